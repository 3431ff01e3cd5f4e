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

/* Raises maxima[k] to the largest lane of blocks[k]. Folding all of them together takes one fold
 * for each block, where folding each alone would take log2(LANES). */
NFP_INLINE void raise_by_folding(uint32_t *maxima, words blocks[LANES])
{
    UNROLLED_FOR (size_t left = LANES / 2; left > 0; left /= 2) {
        UNROLLED_FOR (size_t k = 0; k < left; k++)
            blocks[k] = fold_neighbours(blocks[2 * k], blocks[2 * k + 1]);
    }
    store_words(maxima, larger(load_words(maxima), blocks[0]));
}

/* Does as many sets of LANES blocks as there are, and returns the count of vectors in them. */
NFP_INLINE size_t raise_short_blocks(uint32_t *maxima, const uint8_t *from, size_t vectors,
                                     storage source, size_t block_vectors)
{
    size_t at = 0;
    for (; vectors - at >= LANES * block_vectors; at += LANES * block_vectors, maxima += LANES) {
        words blocks[LANES];
        UNROLLED_FOR (size_t k = 0; k < LANES; k++)
            blocks[k] =
                largest_by_lane(from, at + k * block_vectors, block_vectors, source, NFP_COUNT_ALL);
        raise_by_folding(maxima, blocks);
    }
    return at;
}

NFP_INLINE void raise_maxima_of(uint32_t *maxima, const uint8_t *from, size_t count,
                                const nfp_search *how, storage source)
{
    const size_t vectors = count / LANES;
    const uint32_t counted = how->counted;
    if (how->shift == 0) {
        for (size_t i = 0; i < vectors; i++, maxima += LANES)
            store_words(maxima,
                        larger(load_words(maxima), load_magnitudes(from, i, source, counted)));
        return;
    }

    const size_t block_vectors = ((size_t)1 << how->shift) / LANES;
    size_t at = 0;
    if (counted == NFP_COUNT_ALL && how->shift <= 5)
        at = how->shift == 5 ? raise_short_blocks(maxima, from, vectors, source, 32 / LANES)
                             : raise_short_blocks(maxima, from, vectors, source, 16 / LANES);
    for (maxima += at * LANES >> how->shift; at < vectors; maxima += LANES) {
        words blocks[LANES];
        for (size_t k = 0; k < LANES; k++) {
            const size_t length = vectors - at < block_vectors ? vectors - at : block_vectors;
            blocks[k] = length ? largest_by_lane(from, at, length, source, counted) : all(0);
            at += length;
        }
        raise_by_folding(maxima, blocks);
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

/* Stores a step's codes and factors; a block that is not finite gets NaN for both. */
NFP_INLINE void store_scales(uint8_t *codes, float *factors, quad code, quad factor, quad largest,
                             uint32_t nan_code)
{
    FOR_EACH_PART (k) {
        const lane_mask finite = above(all(F32_INFINITY), largest.part[k]);
        code.part[k] = choose(finite, code.part[k], all(nan_code));
        store_words(factors + k * LANES, choose(finite, factor.part[k], all(F32_NAN)));
    }
    store_codes(codes, code, AS_BYTES, false);
}

/* nfp_choose_mx_scale */
static void choose_mx_scales(uint8_t *codes, float *factors, const uint32_t *maxima, size_t count,
                             const nfp_quantizer *quantizer)
{
    enum { LARGEST_CODE = 254, BITS_LOST_FROM_DOUBLE = 29 };
    const uint32_t carry = (uint32_t)(quantizer->rule_carry >> BITS_LOST_FROM_DOUBLE);
    const uint32_t headroom = (uint32_t)quantizer->element_max_exponent;
    for (size_t at = 0; at < count; at += STEP) {
        const quad largest = load_parts((const uint8_t *)&maxima[at], AS_F32);
        quad code;
        quad factor;
        FOR_EACH_PART (k) {
            const words field = (as_if_normal(largest.part[k]) + carry) >> F32_FRACTION_BITS;
            code.part[k] = smaller(larger(field - headroom, all(0)), all(LARGEST_CODE));
            factor.part[k] = larger((LARGEST_CODE - code.part[k]) << F32_FRACTION_BITS,
                                    all(F32_SMALLEST_NORMAL / 2));
        }
        store_scales(codes + at, factors + at, code, factor, largest, 0xFF);
    }
}

/* nfp_choose_nvfp4_scale */
static void choose_nvfp4_scales(uint8_t *codes, float *factors, const uint32_t *maxima,
                                size_t count, const nfp_quantizer *quantizer)
{
    const nfp_encoder e4m3 = {NFP_E4M3, nfp_layout_of(NFP_E4M3), .saturate = true};
    const quick_encoder encoder = quick_encoder_for(&e4m3);
    const float global = quantizer->global_scale;
    for (size_t at = 0; at < count; at += STEP) {
        const quad largest = load_parts((const uint8_t *)&maxima[at], AS_F32);
        quad code;
        quad factor;
        FOR_EACH_PART (k) {
            const words wanted = (words)((floats)largest.part[k] / (6 * global));
            const words clamped =
                choose(above(wanted, all(0)), larger(wanted, power_of_two(-9)), power_of_two(0));
            code.part[k] = (round_by_adding(clamped, &encoder) - encoder.first_field[0]) & 0x7F;
            factor.part[k] = (words)((floats)decode_any_code(code.part[k], e4m3.layout) * global);
        }
        store_scales(codes + at, factors + at, code, factor, largest, 0x7F);
    }
}

static void choose_scales(uint8_t *codes, float *factors, const uint32_t *maxima, size_t count,
                          const nfp_quantizer *quantizer)
{
    nfp_scales_kernel *kernel = quantizer->choose == nfp_choose_mx_scale ? choose_mx_scales
                                : quantizer->choose == nfp_choose_nvfp4_scale
                                    ? choose_nvfp4_scales
                                    : nfp_portable_kernels.choose_scales;
    kernel(codes, factors, maxima, count, quantizer);
}

#endif
