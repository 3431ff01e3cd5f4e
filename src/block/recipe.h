/* How each producer quantises, as data and two small functions. */
#ifndef NFP_BLOCK_RECIPE_H
#define NFP_BLOCK_RECIPE_H

#include "block/quantizer.h"

/* One library's way with some block formats. A list of them ends with an empty set of formats. */
typedef struct nfp_recipe {
    uint64_t formats; /* Of NFP_FORMAT_BIT. */
    nfp_scale_chooser *choose;
    nfp_calibrator *calibrate; /* For nvfp4. */
    bool global_divides;

    nfp_scale_rule rule;  /* The producer's default. */
    unsigned other_rules; /* A bit for each further rule that `choose` knows. */

    nfp_rounding rounding;
    nfp_zero_rule zero_rule;
    bool ignores_nan;     /* In a block's largest magnitude. */
    bool divides;         /* See nfp_quantizer. */
    bool scales_narrowly; /* A bf16 or f16 element is scaled in its own format. */
} nfp_recipe;

/* Fails, and lists the producer's formats, if it lacks this one. */
nfp_status nfp_recipe_find(const nfp_recipe **recipe, nfp_producer producer, nfp_format format,
                           nfp_error *error);

#endif
