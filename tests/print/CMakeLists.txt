narrowfp_c_test(print test_print.c LIBRARIES narrowfp)
