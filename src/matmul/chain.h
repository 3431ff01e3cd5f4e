/* The definition of one element's chain of steps, and of what is done to its total last. It is
 * inline so that GPU code can share it. */
#ifndef NFP_MATMUL_CHAIN_H
#define NFP_MATMUL_CHAIN_H

#include "matmul/operand.h"

/* The accumulator after the steps from `begin` to `end`. */
NFP_SHARED float nfp_chain(const nfp_arithmetic *unit, const nfp_matmul_operand *a, uint64_t a_row,
                           const nfp_matmul_operand *b, uint64_t b_row, float start, uint64_t begin,
                           uint64_t end)
{
    const size_t length = (size_t)unit->length;
    nfp_exact sum = nfp_exact_from_float(start);
    for (uint64_t k = begin; k < end && sum.kind != NFP_EXACT_NAN; k += length) {
        nfp_term products[NFP_LONGEST_STEP];
        for (size_t i = 0; i < length; i++)
            products[i] = nfp_term_product(nfp_operand_term(a, a_row, k + i),
                                           nfp_operand_term(b, b_row, k + i));
        sum = nfp_step(unit, products, sum);
    }
    return nfp_exact_to_float(sum);
}

/* Applies the scales that come last, and C. A NaN becomes the one that NVIDIA's units give. */
NFP_INLINE float nfp_epilogue(float total, nfp_scaling scaling, float a_scale, float b_scale,
                              bool adds_c, float c)
{
    const bool in_turn = scaling == NFP_SCALING_ROWS;
    const float scale = in_turn ? a_scale : a_scale * b_scale;
    total = in_turn ? total * b_scale : total;
    float result = adds_c ? fmaf(total, scale, c) : total * scale;
    const uint32_t nan_code = INT32_MAX;
    if (isnan(result))
        memcpy(&result, &nan_code, sizeof result);
    return result;
}

/* NVIDIA's units and conversions have one NaN for each of f32, bf16 and f16. */
NFP_INLINE void nfp_use_one_nan(uint8_t *codes, uint64_t index, nfp_format format, int bits)
{
    const uint64_t all_but_sign = (UINT64_C(1) << (bits - 1)) - 1;
    const uint64_t infinity = all_but_sign & ~UINT64_C(0) << nfp_layout_of(format).fraction_bits;
    if ((nfp_load_code(codes, index, bits) & all_but_sign) > infinity)
        nfp_store_code(codes, index, bits, all_but_sign);
}

#endif
