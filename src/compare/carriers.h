/* The narrow formats that decoded floats may have come from. */
#ifndef NFP_COMPARE_CARRIERS_H
#define NFP_COMPARE_CARRIERS_H

#include "compare/theory.h"

/* Whether either tensor looks, around `index`, like a decoding of a format whose blocks are larger
 * than a probe. Returns that format, to which the probes must then be cut, or NFP_NO_FORMAT. */
nfp_format nfp_large_block_carrier(nfp_inquiry *inquiry, uint64_t index);

enum { NFP_MAX_CARRIERS = 12 };

/* Lists faultless theories, one for each format in which the codes may have been made: ACTUAL's
 * first, and for decoded floats those that they fit. Their options are left to the caller. */
size_t nfp_list_carriers(nfp_theory theories[NFP_MAX_CARRIERS], nfp_inquiry *inquiry);

/* Whether ACTUAL has room for the decoded values of some narrower format. */
static inline bool nfp_may_be_decoded(const nfp_pair *pair)
{
    const nfp_format_info *actual = pair->actual.view.format;
    return actual->kind == NFP_KIND_FLOAT && actual->bits > 8 &&
           pair->expected.view.format->kind != NFP_KIND_INTEGER;
}

#endif
