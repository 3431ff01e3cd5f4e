narrowfp_c_test(kernels kernels.c inputs.c LIBRARIES narrowfp_static)
