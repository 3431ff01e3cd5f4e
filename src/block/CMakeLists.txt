narrowfp_core_sources(quantizer.c recipes.c)
