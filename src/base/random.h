/* Random bits as a pure function of a seed and an index, so that any element can be computed alone,
 * in any order, on any thread or vector lane. */
#ifndef NFP_BASE_RANDOM_H
#define NFP_BASE_RANDOM_H

#include <narrowfp/exact.h>

/* Output number `index` of the SplitMix64 generator. */
NFP_INLINE uint64_t nfp_random64(uint64_t seed, uint64_t index)
{
    uint64_t bits = seed + (index + 1) * UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

/* The multipliers of a low-bias 32-bit hash from Chris Wellons's hash-prospector search. */
enum { NFP_HASH_FIRST = 0x21F0AAAD, NFP_HASH_SECOND = 0x735A2D97 };

/* One key serves 2^32 indexes, which leaves only 32-bit work for each element. */
NFP_INLINE uint64_t nfp_rounding_key(uint64_t seed, uint64_t index)
{
    return nfp_random64(seed, index >> 32);
}

/* The bits that round element `index` stochastically. Users' results depend on every one. */
NFP_INLINE uint32_t nfp_rounding_bits(uint64_t seed, uint64_t index)
{
    const uint64_t key = nfp_rounding_key(seed, index);
    uint32_t bits = (uint32_t)index + (uint32_t)key;
    bits = (bits ^ bits >> 16) * NFP_HASH_FIRST;
    bits = (bits ^ bits >> 15 ^ (uint32_t)(key >> 32)) * NFP_HASH_SECOND;
    return bits ^ bits >> 15;
}

#endif
