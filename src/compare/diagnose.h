/* Finding the faults that reproduce a tensor's mismatches. */
#ifndef NFP_COMPARE_DIAGNOSE_H
#define NFP_COMPARE_DIAGNOSE_H

#include "compare/survey.h"

/* Fills in the causes of `details`, from windows around the mismatches in `sample`. The shapes are
 * the same, or else have their last two axes exchanged.
 *
 * If the causes show by which rule ACTUAL was scaled, `*rule` is set to it. */
nfp_status nfp_diagnose(nfp_compare_details *details, nfp_scale_rule *rule, const nfp_pair *pair,
                        const nfp_picks *sample, nfp_error *error);

#endif
