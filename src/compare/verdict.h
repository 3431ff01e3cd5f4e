/* Filling in an nfp_comparison, on the CPU or after a GPU has done the looking. */
#ifndef NFP_COMPARE_VERDICT_H
#define NFP_COMPARE_VERDICT_H

#include "compare/pair.h"

#include <math.h>

static inline void nfp_comparison_begin(nfp_comparison *result, const nfp_pair *pair)
{
    result->actual = *pair->actual.operand.tensor;
    result->expected = *pair->expected.operand.tensor;
    result->actual.data = result->actual.scales = NULL;
    result->expected.data = result->expected.scales = NULL;
    result->elements = pair->actual.view.size.elements;
    result->same_shape = nfp_same_shape(&result->actual, &result->expected);
}

static inline void nfp_comparison_record(nfp_comparison *result, const nfp_figures *figures)
{
    result->mismatches = figures->mismatches;
    result->largest_error = figures->largest_error;
    result->bias = figures->finite ? figures->error_sum / (double)figures->finite : 0;
    result->sqnr = figures->noise == 0 ? INFINITY : 10 * log10(figures->signal / figures->noise);
}

#endif
