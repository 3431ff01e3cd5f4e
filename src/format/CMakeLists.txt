narrowfp_core_sources(arithmetic.c choices.c encoder.c format.c producer.c scalar.c text.c)
