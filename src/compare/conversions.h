/* The ways of converting EXPECTED that the caller's options leave open. */
#ifndef NFP_COMPARE_CONVERSIONS_H
#define NFP_COMPARE_CONVERSIONS_H

#include "compare/pair.h"

typedef struct nfp_conversions {
    size_t count;
    nfp_options items[4];
} nfp_conversions;

/* Lists those to the format of `target`, the likeliest first. `largest` is EXPECTED's largest
 * magnitude, and is needed only if that format has a global scale. */
nfp_status nfp_conversions_list(nfp_conversions *list, const nfp_pair *pair,
                                const nfp_tensor *target, double largest, nfp_error *error);

#endif
