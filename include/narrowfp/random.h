/* Random inputs that a seed brings back, on any machine. Part of <narrowfp/testkit.h>. */
#ifndef NARROWFP_RANDOM_H
#define NARROWFP_RANDOM_H

#include <narrowfp/bf16.h>
#include <narrowfp/tensor.h>

/** A stream of numbers (SplitMix64), for one thread at a time: `nfp_random random = {.seed = 7}`.
 */
typedef struct nfp_random {
    uint64_t seed;
    uint64_t position;
} nfp_random;

/** Each integer between the two bounds, which are included, is equally likely. */
NFP_API int16_t nfp_random_int16(nfp_random *random, int16_t low, int16_t high);
NFP_API int32_t nfp_random_int32(nfp_random *random, int32_t low, int32_t high);

/** The bf16 nearest to bias + scale * u, for u uniform from 0 to 1. Both ends can come up. */
NFP_API nfp_bf16 nfp_random_bf16(nfp_random *random, nfp_bf16 scale, nfp_bf16 bias);

/* ---- Filling a tensor of any format ----
 *
 * Values are drawn as doubles in row-major order, then rounded or quantised to nearest with
 * saturation: so they are finite, and one seed gives every float format the same data. A packed or
 * block format borrows 8 bytes for each element meanwhile. */

/** Uniform from `low` to `high`. An integer format gets each integer within them equally often. */
NFP_API nfp_status nfp_fill_uniform(nfp_tensor *tensor, nfp_random *random, double low, double high,
                                    nfp_error *error);

NFP_API nfp_status nfp_fill_normal(nfp_tensor *tensor, nfp_random *random, double mean,
                                   double deviation, nfp_error *error);

/** Fills `tensor` with the values that code working in the format `target` gets wrong.
 *
 * They are the target's zeros, subnormals and extremes, the ties between its neighbours (those at
 * underflow and overflow too), and the tensor's own closest values on each side of a tie. Only a
 * tensor wider than the target can hold a tie. For a block format these are its element's cases,
 * and the largest element starts each block of a row so that the scale is 1. */
NFP_API nfp_status nfp_fill_hard_cases(nfp_tensor *tensor, nfp_random *random, nfp_format target,
                                       nfp_error *error);

#endif
