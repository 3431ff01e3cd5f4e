/* Gathering what theories are tried on: the probes, and the formats that the data may be in. */
#ifndef NFP_COMPARE_INQUIRY_H
#define NFP_COMPARE_INQUIRY_H

#include "compare/survey.h"
#include "compare/theory.h"

/* Whatever this returns, nfp_inquiry_close must follow. `inquiry` starts as zeros. */
nfp_status nfp_inquiry_open(nfp_inquiry *inquiry, const nfp_pair *pair, const nfp_picks *sample,
                            nfp_error *error);

/* Returns the error that reading met, if any. */
nfp_status nfp_inquiry_close(nfp_inquiry *inquiry, nfp_error *error);

enum { NFP_MAX_CARRIERS = 4 };

/* Lists faultless theories, one for each format in which the codes may have been made: ACTUAL's
 * first, and for decoded floats those that they fit. Their options are left to the caller. */
size_t nfp_list_carriers(nfp_theory theories[NFP_MAX_CARRIERS], nfp_inquiry *inquiry);

#endif
