narrowfp_c_test(compare test_compare.c LIBRARIES narrowfp)
