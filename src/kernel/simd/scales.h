/* The kernels that find blocks' largest magnitudes and choose their scales. */
#ifndef NFP_KERNEL_SIMD_SCALES_H
#define NFP_KERNEL_SIMD_SCALES_H

#include "kernel/simd/encode.h"

/* ---- Maxima. As integers, f32 magnitudes are in order, with NaN above infinity. ---- */

NFP_INLINE words load_magnitudes(const uint8_t *from, size_t vector, storage source,
                                 uint32_t counted)
{
    const words magnitude = load_part(from, vector, source) & ~F32_SIGN;
    return counted == NFP_COUNT_ALL ? magnitude
                                    : choose(above(magnitude, all(counted)), all(0), magnitude);
}

NFP_INLINE words largest_by_lane(const uint8_t *from, size_t first, size_t count, storage source,
                                 uint32_t counted)
{
    words largest = load_magnitudes(from, first, source, counted);
    UNROLLED_FOR (size_t i = 1; i < count; i++)
        largest = larger(largest, load_magnitudes(from, first + i, source, counted));
    return largest;
}

/* Lane k of the result is the largest lane of blocks[k]. Folding all of them together takes one
 * fold for each block, where folding each alone would take log2(LANES). */
NFP_INLINE words fold_blocks(words blocks[LANES])
{
    UNROLLED_FOR (int level = 0; LANES >> level > 1; level++) {
        UNROLLED_FOR (size_t k = 0; k < (size_t)LANES / 2 >> level; k++)
            blocks[k] = fold_pair(blocks[2 * k], blocks[2 * k + 1], level);
    }
    return blocks[0];
}

/* As largest_by_lane without widening, for an even count; the low 16 bits mean nothing. */
NFP_INLINE words largest_bf16_by_lane(const uint8_t *from, size_t first, size_t count)
{
    words largest;
    UNROLLED_FOR (size_t i = 0; i < count / 2; i++) {
        const words pairs = load_words(from + (first / 2 + i) * sizeof(words)) & 0x7FFF7FFF;
        largest = larger(i ? larger(largest, pairs) : pairs, pairs << 16);
    }
    return largest;
}

NFP_INLINE bool searches_in_pairs(storage source, size_t block)
{
    return source == AS_BF16 && block > LANES;
}

/* Block `k` of 16 or 32, with each lane's largest magnitude. */
NFP_INLINE words search_short_block(const uint8_t *from, size_t k, storage source, size_t block)
{
    const size_t count = block / LANES;
    return searches_in_pairs(source, block)
               ? largest_bf16_by_lane(from, k * count, count)
               : largest_by_lane(from, k * count, count, source, NFP_COUNT_ALL);
}

NFP_INLINE words fold_short_blocks(words blocks[LANES], storage source, size_t block)
{
    return fold_blocks(blocks) & (searches_in_pairs(source, block) ? 0xFFFF0000 : UINT32_MAX);
}

/* The maxima of LANES blocks of 16 or 32. */
NFP_INLINE words short_blocks_maxima(const uint8_t *from, storage source, size_t block)
{
    words blocks[LANES];
    UNROLLED_FOR (size_t k = 0; k < LANES; k++)
        blocks[k] = search_short_block(from, k, source, block);
    return fold_short_blocks(blocks, source, block);
}

NFP_INLINE void raise_to(uint32_t *maxima, words found)
{
    store_words(maxima, larger(load_words(maxima), found));
}

NFP_INLINE void raise_maxima_of(uint32_t *maxima, const uint8_t *from, size_t count,
                                const nfp_search *how, storage source)
{
    const size_t vectors = count / LANES;
    const uint32_t counted = how->counted;
    if (how->shift == 0) {
        for (size_t i = 0; i < vectors; i++, maxima += LANES)
            raise_to(maxima, load_magnitudes(from, i, source, counted));
        return;
    }

    const size_t block_vectors = ((size_t)1 << how->shift) / LANES;
    size_t at = 0;
    if (counted == NFP_COUNT_ALL && how->shift <= 5) {
        for (; vectors - at >= LANES * block_vectors;
             at += LANES * block_vectors, maxima += LANES) {
            const uint8_t *first = from + at * (step_bytes(source) / 4);
            raise_to(maxima, how->shift == 5 ? short_blocks_maxima(first, source, 32)
                                             : short_blocks_maxima(first, source, 16));
        }
    }
    for (; at < vectors; maxima += LANES) {
        words blocks[LANES];
        for (size_t k = 0; k < LANES; k++) {
            const size_t length = vectors - at < block_vectors ? vectors - at : block_vectors;
            blocks[k] = length ? largest_by_lane(from, at, length, source, counted) : all(0);
            at += length;
        }
        raise_to(maxima, fold_blocks(blocks));
    }
}

static void raise_maxima(uint32_t *maxima, const uint8_t *from, size_t count, const nfp_search *how)
{
    if (how->from == NFP_BF16)
        raise_maxima_of(maxima, from, count, how, AS_BF16);
    else if (how->from == NFP_F16)
        raise_maxima_of(maxima, from, count, how, AS_F16);
    else
        raise_maxima_of(maxima, from, count, how, AS_F32);
}

/* ---- Scales ---- */

typedef struct scale_vector {
    words codes;
    words factors;
} scale_vector;

/* nfp_choose_mx_scale, for finite blocks. */
NFP_INLINE scale_vector mx_scales(words largest, const nfp_quantizer *quantizer)
{
    enum { LARGEST_CODE = 254, BITS_LOST_FROM_DOUBLE = 29 };
    const uint32_t carry = (uint32_t)(quantizer->rule_carry >> BITS_LOST_FROM_DOUBLE);
    const words field = (as_if_normal(largest) + carry) >> F32_FRACTION_BITS;
    const words wanted = field - (uint32_t)quantizer->element_max_exponent;
    const words code = smaller(larger(wanted, all(0)), all(LARGEST_CODE));
    const words reciprocal = (LARGEST_CODE - code) << F32_FRACTION_BITS;
    return (scale_vector){code, larger(reciprocal, all(F32_SMALLEST_NORMAL / 2))};
}

/* nfp_choose_nvfp4_scale, for finite blocks. */
NFP_INLINE scale_vector nvfp4_scales(words largest, const nfp_quantizer *quantizer)
{
    const nfp_encoder e4m3 = {NFP_E4M3, nfp_layout_of(NFP_E4M3), .saturate = true};
    const quick_encoder encoder = quick_encoder_for(&e4m3);
    const float global = quantizer->global_scale;
    const words wanted = (words)((floats)largest / (6 * global));
    const words clamped =
        choose(above(wanted, all(0)), larger(wanted, power_of_two(-9)), power_of_two(0));
    const words magnitude = smaller(clamped, encoder.limit);
    const words sum = round_by_adding(magnitude, encoder.grid);
    /* Taking the addend off again is exact, and gives the scale sooner than decoding its code. */
    const words added = times(binade_of(magnitude, encoder.grid), encoder.grid.spread);
    const words code = (sum + (sum >> (F32_FRACTION_BITS - encoder.fraction_bits))) & 0x7F;
    return (scale_vector){code, (words)(((floats)sum - (floats)added) * global)};
}

/* Chooses STEP scales. A block that is not finite gets NaN for its code and its factor. */
NFP_INLINE void choose_step(uint8_t *codes, float *factors, const uint32_t *maxima,
                            const nfp_quantizer *quantizer, bool mx)
{
    quad chosen;
    FOR_EACH_PART (k) {
        const words largest = load_words(maxima + k * LANES);
        const scale_vector scales =
            mx ? mx_scales(largest, quantizer) : nvfp4_scales(largest, quantizer);
        const lane_mask finite = above(all(F32_INFINITY), largest);
        chosen.part[k] = choose(finite, scales.codes, all(mx ? 0xFF : 0x7F));
        store_words(factors + k * LANES, choose(finite, scales.factors, all(F32_NAN)));
    }
    store_codes(codes, chosen, AS_BYTES, false);
}

static void choose_scales(uint8_t *codes, float *factors, const uint32_t *maxima, size_t count,
                          const nfp_quantizer *quantizer)
{
    const bool mx = quantizer->choose == nfp_choose_mx_scale;
    if (!mx && quantizer->choose != nfp_choose_nvfp4_scale) {
        nfp_portable_kernels.choose_scales(codes, factors, maxima, count, quantizer);
        return;
    }
    for (size_t at = 0; at < count; at += STEP)
        choose_step(codes + at, factors + at, maxima + at, quantizer, mx);
}

#endif
