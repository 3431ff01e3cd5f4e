/* Arithmetic on counts and sizes, which may come from a file and so may be anything. */
#ifndef NFP_BASE_SIZES_H
#define NFP_BASE_SIZES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NFP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

static inline bool nfp_add_overflows(uint64_t *sum, uint64_t a, uint64_t b)
{
    return __builtin_add_overflow(a, b, sum);
}

static inline bool nfp_mul_overflows(uint64_t *product, uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, product);
}

static inline uint64_t nfp_min(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t nfp_max(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t nfp_divide_up(uint64_t count, uint64_t size)
{
    return count / size + (count % size != 0);
}

#endif
