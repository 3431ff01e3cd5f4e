narrowfp_core_sources(dispatch.c portable.c)
