/* The loops that touch every element, one set for each instruction set. All add in the same order,
 * so their sums are the same bits. */
#ifndef NFP_COMPARE_LOOPS_H
#define NFP_COMPARE_LOOPS_H

#include "base/cpu.h"

#include <narrowfp/summary.h>

/* Of actual - expected, where that is finite. */
typedef struct nfp_figures {
    uint64_t finite;
    uint64_t mismatches;
    double error_sum;
    double noise;  /* The sum of its squares. */
    double signal; /* And of the expected values'. */
    double largest_error;
    double largest_relative_error;
    bool rescaled; /* Some scale is not the reference's. */
} nfp_figures;

/* Counts the steps of a format between doubles. A double's bits count its own steps, and the
 * format's are 2^shift of those, except below `least_normal`, where they stop shrinking. */
typedef struct nfp_ruler {
    double least_normal;
    double end; /* Where infinity lies. */
    int shift;
} nfp_ruler;

/* A window's values, each array followed by a vector's worth of zeros. */
typedef struct nfp_docket {
    size_t count;
    const double *actual;
    const double *reference;
    const double *expected;
    const double *bound; /* NULL for none. */
    const double *scale; /* Of the steps; NULL for 1. */

    /* The verdicts. */
    uint8_t *misses; /* 0 or 1. */
    uint64_t *ulps;
} nfp_docket;

/* The values of codes below the first are subnormal, and at the second saturated. */
typedef struct nfp_code_limits {
    double least_normal;
    double largest;
} nfp_code_limits;

typedef struct nfp_loops {
    /* Measures floats of any alignment at memory speed, leaving the relative error out. Returns
     * false if f32 cannot do that. `*close` is set only if all are surely within the tolerance. */
    bool (*screen)(nfp_figures *figures, bool *close, const void *actual, const void *expected,
                   size_t count, double rtol, double atol);

    /* From floats of any alignment. */
    void (*widen)(double *values, const void *floats, size_t count);

    /* The definition of a mismatch, by value. */
    void (*judge)(nfp_figures *figures, const nfp_docket *docket, const nfp_ruler *ruler,
                  const nfp_compare_options *options);

    /* Adds to a histogram and raises `*largest`, which leaves NaNs out. */
    void (*count_ulps)(uint64_t histogram[NFP_ULP_BINS], uint64_t *largest, const uint64_t *ulps,
                       size_t count);

    /* Fills in a cleared summary, apart from `first_nan`. `codes` are the values without their
     * scales, and both are followed by a vector's worth of zeros. */
    void (*summarize)(nfp_summary *summary, const double *values, const double *codes, size_t count,
                      nfp_code_limits limits);
} nfp_loops;

/* The most ULPs in each bin of a histogram. */
extern const uint64_t nfp_ulp_bin_limits[NFP_ULP_BINS];

extern const nfp_loops nfp_portable_loops, nfp_avx2_loops, nfp_avx512_loops;

#endif
