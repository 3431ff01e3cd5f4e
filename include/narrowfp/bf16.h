/* bfloat16 for host code. Part of <narrowfp/testkit.h>.
 *
 * Every result is the true one rounded once to nearest-even, whatever the floating-point
 * environment. Overflow gives infinity, and NaN stays NaN. */
#ifndef NARROWFP_BF16_H
#define NARROWFP_BF16_H

#include <narrowfp/exact.h>

/** A struct, so that arithmetic on the bits does not compile. An array of them is NFP_BF16 data. */
typedef struct nfp_bf16 {
    uint16_t bits;
} nfp_bf16;

static inline nfp_bf16 nfp_bf16_from_bits(uint16_t bits)
{
    const nfp_bf16 value = {bits};
    return value;
}

static inline nfp_bf16 nfp_bf16_from_exact(nfp_exact value)
{
    return nfp_bf16_from_bits((uint16_t)nfp_exact_to_code(nfp_layout_of(NFP_BF16), value,
                                                          NFP_ROUND_NEAREST_EVEN, false, 0));
}

static inline nfp_bf16 nfp_bf16_from_float(float value)
{
    return nfp_bf16_from_exact(nfp_exact_from_float(value));
}

/** Going by way of float would round twice. */
static inline nfp_bf16 nfp_bf16_from_double(double value)
{
    return nfp_bf16_from_exact(nfp_exact_from_double(value));
}

/** Exact: a bf16 is the upper half of a float. */
static inline float nfp_bf16_to_float(nfp_bf16 value)
{
    const uint32_t bits = (uint32_t)value.bits << 16;
    float result;
    memcpy(&result, &bits, sizeof result);
    return result;
}

NFP_API nfp_bf16 nfp_bf16_add(nfp_bf16 a, nfp_bf16 b);
NFP_API nfp_bf16 nfp_bf16_subtract(nfp_bf16 a, nfp_bf16 b);
NFP_API nfp_bf16 nfp_bf16_multiply(nfp_bf16 a, nfp_bf16 b);
NFP_API nfp_bf16 nfp_bf16_divide(nfp_bf16 a, nfp_bf16 b);
NFP_API nfp_bf16 nfp_bf16_tanh(nfp_bf16 x);

#endif
