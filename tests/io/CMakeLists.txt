narrowfp_c_test(io_entries entries.c LIBRARIES narrowfp-io)
