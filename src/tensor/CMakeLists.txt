narrowfp_core_sources(by_element.c by_kernel.c convert.c repack.c view.c)
