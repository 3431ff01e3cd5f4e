/* What a tensor holds: its range, its special values, and how its magnitudes are spread. */
#ifndef NARROWFP_SUMMARY_H
#define NARROWFP_SUMMARY_H

#include <narrowfp/compare.h>

enum { NFP_BINADES = 256, NFP_BINADE_OF_ONE = 127 };

typedef struct nfp_summary {
    uint64_t elements;
    double least; /**< Of the finite values; NaN if there are none. */
    double greatest;

    /** These count codes, whatever their scales. */
    uint64_t zeros;
    uint64_t subnormals;
    uint64_t saturated; /**< At the format's largest finite magnitude. None in a plain integer. */
    uint64_t nans;

    uint64_t infinities;
    uint64_t nan_scaled; /**< Elements whose code is a number, but whose scale makes them NaN. */
    uint64_t first_nan;  /**< The row-major index of the first of either kind, if there is one. */

    /** Item NFP_BINADE_OF_ONE + e counts the finite magnitudes in [2^e, 2^(e+1)). The first and
     * last also count those beyond them, apart from zero. */
    uint64_t binades[NFP_BINADES];

    uint64_t reserved[8];
} nfp_summary;

/** Reads a tensor once, in bounded memory. Of `options`, only the threads matter. */
NFP_API nfp_status nfp_summarize(nfp_summary *summary, const nfp_operand *operand,
                                 const nfp_options *options, nfp_error *error);

#endif
