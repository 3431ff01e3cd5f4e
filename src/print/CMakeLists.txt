narrowfp_core_sources(number.c print.c)
