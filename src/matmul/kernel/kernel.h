/* The inner loops of a matrix product. One source serves every instruction set: lanes32.c and
 * lanes64.c are compiled once for each. */
#ifndef NFP_MATMUL_KERNEL_H
#define NFP_MATMUL_KERNEL_H

#include "matmul/operand.h"

enum {
    NFP_BLOCK_ROWS = 256,
    NFP_BLOCK_COLUMNS = 256,
    NFP_WIDEST_TILE = 64,       /* In columns. A block's arrays have room for whole tiles. */
    NFP_SCRATCH_PER_ROW = 1280, /* The bytes that a kernel may use for each row of A and of B. */
    NFP_SURVEY_LENGTH = 64,     /* The most k that one call of a survey takes. */
};

/* The part of D that a thread works on. Its arrays are aligned for vectors, and have `stride`
 * elements in each of `rows` rows; those in the padding are computed too, and mean nothing. */
typedef struct nfp_block {
    const nfp_arithmetic *unit;
    const nfp_matmul_operand *a;
    const nfp_matmul_operand *b;
    uint64_t a_row;
    uint64_t b_row;
    size_t rows;    /* A multiple of NFP_PANEL. */
    size_t columns; /* Likewise. */
    size_t stride;  /* A multiple of NFP_WIDEST_TILE. */
    void *scratch;

    /* An f32 accumulator may overflow or be subnormal, which takes a slower rounding. */
    bool near_limits;
    float *spare; /* An array that a kernel may use. */
} nfp_block;

/* Takes the accumulators in `sums` through the steps from `begin` to `end`, as nfp_step would.
 * Where it leaves a value that is not finite, it has given up. */
typedef void nfp_chain_kernel(const nfp_block *block, float *sums, uint64_t begin, uint64_t end);

/* totals = parts * (a_scales[row] * b_scales[column]) + totals, in two roundings. */
typedef void nfp_promote_kernel(const nfp_block *block, float *totals, const float *parts,
                                const float *a_scales, const float *b_scales);

/* What a walk along K finds, in doubles. Without `sizes`, only `sums` is kept up. */
typedef struct nfp_survey {
    double *sums;
    double *sizes;   /* The sum of the products' magnitudes. */
    double *highest; /* The extremes of `sums` on the way. */
    double *lowest;
} nfp_survey;

typedef void nfp_survey_kernel(const nfp_block *block, const nfp_survey *survey, uint64_t begin,
                               uint64_t end);

typedef struct nfp_lanes32_kernels {
    nfp_chain_kernel *fma;
    nfp_chain_kernel *pairwise;
    nfp_chain_kernel *aligned; /* For FP8 inputs and at most 13 kept bits. */
    nfp_promote_kernel *promote;
} nfp_lanes32_kernels;

typedef struct nfp_lanes64_kernels {
    nfp_chain_kernel *aligned;
    nfp_chain_kernel *aligned_halves;
    nfp_chain_kernel *aligned_groups;
    nfp_chain_kernel *floored;
    nfp_survey_kernel *survey;
} nfp_lanes64_kernels;

extern const nfp_lanes32_kernels nfp_lanes32_portable, nfp_lanes32_avx2, nfp_lanes32_avx512;
extern const nfp_lanes64_kernels nfp_lanes64_portable, nfp_lanes64_avx2, nfp_lanes64_avx512;

#endif
