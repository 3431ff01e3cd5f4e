/* Gathering what theories are tried on: windows around the mismatches. */
#ifndef NFP_COMPARE_INQUIRY_H
#define NFP_COMPARE_INQUIRY_H

#include "compare/survey.h"
#include "compare/theory.h"

/* Whatever this returns, nfp_inquiry_close must follow. `inquiry` starts as zeros. */
nfp_status nfp_inquiry_open(nfp_inquiry *inquiry, const nfp_pair *pair, const nfp_picks *sample,
                            nfp_error *error);

/* Returns the error that reading met, if any. */
nfp_status nfp_inquiry_close(nfp_inquiry *inquiry, nfp_error *error);

#endif
