/* How a block's scale follows from its largest magnitude when no producer is named. It is inline so
 * that GPU code can share it. */
#ifndef NFP_BLOCK_DEFAULT_SCALES_H
#define NFP_BLOCK_DEFAULT_SCALES_H

#include "block/quantizer.h"

enum { NFP_DOUBLE_FRACTION_BITS = 52 };

NFP_INLINE uint64_t nfp_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* largest / limit as an f32 that can divide: never 0, never infinite. */
NFP_INLINE float nfp_ratio_or_one(double largest, double limit)
{
    return largest == 0 ? 1
                        : (float)fmin(fmax(largest / limit, (double)FLT_TRUE_MIN), (double)FLT_MAX);
}

NFP_INLINE nfp_scale nfp_mx_scale(const nfp_quantizer *quantizer, double largest)
{
    enum { E8M0_BIAS = 127, E8M0_LARGEST = 254, DOUBLE_BIAS = 1023 };
    if (!isfinite(largest))
        return nfp_nan_scale_in(NFP_E8M0);
    const int field =
        (int)((nfp_double_bits(largest) + quantizer->rule_carry) >> NFP_DOUBLE_FRACTION_BITS);
    const int wanted = field - DOUBLE_BIAS - quantizer->element_max_exponent + E8M0_BIAS;
    const int code = wanted < 0 ? 0 : wanted > E8M0_LARGEST ? E8M0_LARGEST : wanted;

    /* The factor's exponent field mirrors the code. The last one, 2^-127, is subnormal. */
    const uint32_t bits = code < E8M0_LARGEST ? (uint32_t)(E8M0_LARGEST - code) << 23 : 1U << 22;
    nfp_scale chosen = {(uint32_t)code, 0};
    memcpy(&chosen.factor, &bits, sizeof bits);
    return chosen;
}

NFP_INLINE nfp_scale nfp_nvfp4_scale(const nfp_quantizer *quantizer, double largest)
{
    if (!isfinite(largest))
        return nfp_nan_scale_in(NFP_E4M3);
    const nfp_layout e4m3 = nfp_layout_of(NFP_E4M3);
    const float global = quantizer->global_scale;
    const float wanted = (float)(largest / (6 * global));
    const nfp_exact clamped = nfp_exact_from_float(wanted == 0 ? 1 : fmaxf(wanted, 0x1p-9F));
    const uint64_t code = nfp_exact_to_code(e4m3, clamped, NFP_ROUND_NEAREST_EVEN, true, 0);
    const float scale = nfp_exact_to_float(nfp_exact_from_code(e4m3, code));
    return (nfp_scale){(uint32_t)code, scale * global};
}

NFP_INLINE nfp_scale nfp_ratio_scale(const nfp_quantizer *quantizer, double largest)
{
    if (!isfinite(largest))
        return nfp_nan_scale_in(NFP_F32);
    return nfp_float_scale(nfp_ratio_or_one(largest, quantizer->element_largest));
}

#endif
