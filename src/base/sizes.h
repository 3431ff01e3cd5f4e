/* Arithmetic on counts and sizes, which may come from a file and so may be anything. */
#ifndef NFP_BASE_SIZES_H
#define NFP_BASE_SIZES_H

#include <narrowfp/exact.h>

#define NFP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline bool nfp_add_overflows(uint64_t *sum, uint64_t a, uint64_t b)
{
    return __builtin_add_overflow(a, b, sum);
}

static inline bool nfp_mul_overflows(uint64_t *product, uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, product);
}

NFP_INLINE uint64_t nfp_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

NFP_INLINE uint64_t nfp_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

NFP_INLINE uint64_t nfp_divide_up(uint64_t count, uint64_t size)
{
    return count / size + (count % size != 0);
}

NFP_INLINE int nfp_log2(uint64_t power_of_two)
{
#ifdef __CUDA_ARCH__
    return 63 - __clzll((long long)power_of_two);
#else
    return __builtin_ctzll(power_of_two);
#endif
}

#endif
