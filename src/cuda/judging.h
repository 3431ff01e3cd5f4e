/* A comparison as its kernels see it. */
#ifndef NFP_CUDA_JUDGING_H
#define NFP_CUDA_JUDGING_H

#include "compare/loops.h"
#include "cuda/device.h"

typedef struct nfp_judging {
    nfp_gpu_view actual;
    nfp_gpu_view expected;
    nfp_gpu_view reference; /* What ACTUAL should be. */
    nfp_gpu_view bound;     /* Its `data` is NULL if there is none. */
    nfp_ruler ruler;
    uint64_t ulps;
    double rtol;
    double atol;
    bool allows_error; /* By `rtol`, `atol` or `bound`. */
    bool needs_bits;   /* Codes and scales must be the reference's. */
} nfp_judging;

/* The figures are of actual - expected, where that is finite. */
typedef struct nfp_findings {
    uint64_t finite;
    double error_sum;
    double noise;
    double signal;
    double largest_error;
    double largest_expected;
    uint32_t flags;
} nfp_findings;

enum {
    NFP_FOUND_MISMATCH = 1,
    NFP_FOUND_ZERO_FAILING = 2, /* An element at which a zero would not pass. */
    NFP_FOUND_OTHER_SCALE = 4,  /* One that is not the reference's. */
};

NFP_INLINE void nfp_findings_add(nfp_findings *total, const nfp_findings *part)
{
    total->finite += part->finite;
    total->error_sum += part->error_sum;
    total->noise += part->noise;
    total->signal += part->signal;
    total->largest_error = fmax(total->largest_error, part->largest_error);
    total->largest_expected = fmax(total->largest_expected, part->largest_expected);
    total->flags |= part->flags;
}

/* Each kernel runs as `count` blocks of threads, and fills an item of `parts` for each. */
enum { NFP_PARTS_PER_PROCESSOR = 2 };

/* The definition. */
void nfp_judge_by_element(nfp_gpu *gpu, nfp_findings *parts, unsigned count,
                          const nfp_judging *job);

/* In f32, for a float ACTUAL, and an EXPECTED that is of its format or is f32 to be rounded to
 * nearest. It may see a mismatch where there is none, and may overlook that zeros fail. Its sums
 * are not finite unless all the values are. */
void nfp_screen(nfp_gpu *gpu, nfp_findings *parts, unsigned count, const nfp_judging *job);

/* Finds a mismatch if the bytes of ACTUAL and EXPECTED differ. */
void nfp_match_bytes(nfp_gpu *gpu, nfp_findings *parts, unsigned count, const nfp_judging *job);

#endif
