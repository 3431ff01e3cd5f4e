/* The closer look at every element: how large the errors are, and where the mismatches lie. */
#ifndef NFP_COMPARE_SURVEY_H
#define NFP_COMPARE_SURVEY_H

#include "compare/pair.h"

enum { NFP_MAX_PICKS = 64 };

/* Elements with the least keys so far, in order of key. */
typedef struct nfp_picks {
    size_t count;
    double keys[NFP_MAX_PICKS];
    uint64_t indexes[NFP_MAX_PICKS];
} nfp_picks;

/* Fills in `details`, apart from its causes; the caller frees the map. `sample` gets mismatches
 * drawn at random, the same ones every time. */
nfp_status nfp_survey(nfp_compare_details *details, nfp_figures *figures, nfp_picks *sample,
                      const nfp_pair *pair, nfp_error *error);

#endif
