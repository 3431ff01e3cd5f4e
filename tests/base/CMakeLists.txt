narrowfp_c_test(reserved reserved.c LIBRARIES narrowfp-io narrowfp-simt)
