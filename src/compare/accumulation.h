/* Finding the matrix unit, and the order of summation, that gives a product's very bits. */
#ifndef NFP_COMPARE_ACCUMULATION_H
#define NFP_COMPARE_ACCUMULATION_H

#include "compare/survey.h"
#include "compare/theory.h"

/* Refuses factors whose product has not EXPECTED's shape. */
nfp_status nfp_factors_check(const nfp_factors *factors, const nfp_tensor *expected,
                             nfp_error *error);

/* If some unit reproduces the mismatches in `sample`, once `layout` has moved its results, makes
 * that the cause in `details` and sets how much is explained. */
nfp_status nfp_diagnose_accumulation(nfp_compare_details *details, const nfp_pair *pair,
                                     const nfp_picks *sample, nfp_suspect layout, nfp_error *error);

#endif
