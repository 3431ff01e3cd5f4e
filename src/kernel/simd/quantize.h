/* The usual quantisation in one loop, a group of LANES blocks at a time. The search of one group is
 * spread among the rounding of an earlier one, so that memory is read at an even pace. */
#ifndef NFP_KERNEL_SIMD_QUANTIZE_H
#define NFP_KERNEL_SIMD_QUANTIZE_H

#include "kernel/simd/prefetch.h"
#include "kernel/simd/scales.h"

/* What a group's blocks are rounded with, a lane for each. An MX block is not scaled: its scale
 * moves the grid. */
typedef struct group_plan {
    _Alignas(words) float smallest_normals[LANES];
    float spreads[LANES];
    float divisors[LANES];
} group_plan;

/* Blocks of 32 are MX and blocks of 16 NVFP4. Stores the scales, unless one is not a usual one. */
NFP_INLINE bool plan_group(group_plan *plan, uint8_t *scales, words largest,
                           const quick_encoder *encoder, const nfp_quantizer *quantizer,
                           size_t block)
{
    /* Between these, every float that a moved grid takes is a normal one. */
    enum { LOWEST_MX_CODE = 32, HIGHEST_MX_CODE = 200 };
    const scale_vector chosen =
        block == 32 ? mx_scales(largest, quantizer) : nvfp4_scales(largest, quantizer);
    if (block == 32) {
        const words code = choose(above(largest, all(0)), chosen.codes, all(F32_BIAS));
        if (RARELY(
                any(above_unsigned(code - LOWEST_MX_CODE, all(HIGHEST_MX_CODE - LOWEST_MX_CODE)))))
            return false;
        const grid moved = scaled_grid(encoder->grid, code - F32_BIAS, encoder->fraction_bits);
        store_words(plan->smallest_normals, moved.smallest_normal);
        store_words(plan->spreads, moved.spread);
    } else {
        if (RARELY(any(above(largest, all(F32_INFINITY - 1)))))
            return false;
        store_words(plan->divisors, chosen.factors);
    }
    const bytes codes =
        in_order(low_bytes((quad){{chosen.codes, chosen.codes, chosen.codes, chosen.codes}}));
    memcpy(scales, &codes, LANES);
    return true;
}

/* The codes of a step that starts in block `first` of the group. */
NFP_INLINE bytes encode_by_plan(quad values, const group_plan *plan, size_t first,
                                const quick_encoder *encoder, size_t block)
{
    if (block == 16) {
        FOR_EACH_PART (k) {
            const words divisor = load_repeated(&plan->divisors[first + (size_t)k * LANES / 16]);
            values.part[k] = (words)((floats)values.part[k] / (floats)divisor);
        }
        return encode_quickly(values, encoder, true);
    }
    quad sums;
    FOR_EACH_PART (k) {
        const size_t lane = first + (size_t)k * LANES / 32;
        const grid moved = {load_repeated(&plan->smallest_normals[lane]),
                            load_repeated(&plan->spreads[lane])};
        sums.part[k] = round_without_clamping(values.part[k], moved);
    }
    /* No element is past its format's top binade, so it is enough to clamp the codes. */
    const bytes magnitudes = add_exponent_fields(sums, encoder->fraction_bits);
    return add_signs(smaller_bytes(magnitudes, encoder->limit_code), values, encoder, true);
}

NFP_INLINE size_t quantize_loop(uint8_t *to, uint8_t *scales, const uint8_t *from, size_t count,
                                const nfp_recoding *how, const nfp_quantizer *shared,
                                storage source, storage target, size_t block)
{
    const size_t group = LANES * block;
    const size_t group_bytes = group / STEP * step_bytes(source);
    const bool streaming = how->streaming;
    const bool streams_out = can_stream_to(to, how);
    const nfp_quantizer quantizer = *shared; /* A copy, which no store can change. */
    const quick_encoder encoder = quick_encoder_for(how->to);
    if (count < group)
        return 0;

    /* Each turn rounds one group, plans the second and searches the third. */
    const uint8_t *last = from + (count / group - 1) * group_bytes;
    group_plan plans[2];
    bool planned = plan_group(&plans[0], scales, short_blocks_maxima(from, source, block), &encoder,
                              &quantizer, block);
    words largest = short_blocks_maxima(from < last ? from + group_bytes : last, source, block);
    size_t done = 0;
    for (size_t turn = 0; planned; turn ^= 1) {
        done += group;
        scales += LANES;
        const bool has_second = from < last;
        const uint8_t *third = from + group_bytes < last ? from + 2 * group_bytes : last;
        words blocks[LANES];
        UNROLLED_FOR (size_t at = 0; at < group; at += STEP) {
            /* Folding and planning are long chains. Set apart, each overlaps other work. */
            if (at == group / 2)
                planned = has_second && plan_group(&plans[turn ^ 1], scales, largest, &encoder,
                                                   &quantizer, block);
            if (RARELY(streaming))
                prefetch(from, source, FAR_AHEAD, false);
            if (!RARELY(streams_out))
                prefetch(to, target, NEAR_AHEAD, true);
            UNROLLED_FOR (size_t k = at / block; k < (at + STEP) / block; k++)
                blocks[k] = search_short_block(third, k, source, block);
            const quad values = load_parts(from, source);
            store_narrow(to, encode_by_plan(values, &plans[turn], at / block, &encoder, block),
                         target, streams_out);
            from += step_bytes(source);
            to += step_bytes(target);
        }
        largest = fold_short_blocks(blocks, source, block);
    }
    if (streams_out)
        finish_streaming();
    return done;
}

/* clang-format off */
#define BLOCKS_FROM(X, source) \
    X(source, AS_BYTES, 32) X(source, AS_6_BITS, 32) X(source, AS_4_BITS, 32) X(source, AS_4_BITS, 16)
#define QUANTIZE_LOOPS(X) BLOCKS_FROM(X, AS_F32) BLOCKS_FROM(X, AS_BF16) BLOCKS_FROM(X, AS_F16)
/* clang-format on */

static size_t quantize(uint8_t *to, uint8_t *scales, const uint8_t *from, size_t count,
                       const nfp_recoding *how, const nfp_quantizer *quantizer)
{
    /* An NVFP4 factor could underflow to 0 and so make a NaN, which this loop would not see. */
    const bool usual_scales = quantizer->divides ? quantizer->choose == nfp_choose_nvfp4_scale &&
                                                       quantizer->global_scale >= FLT_MIN
                                                 : quantizer->choose == nfp_choose_mx_scale;
    if (!usual_scales || quantizer->counted != NFP_COUNT_ALL || quantizer->through ||
        how->to->rounding != NFP_ROUND_NEAREST_EVEN || !has_plain_signs(how->to))
        return 0;

    const storage source = storage_of(how->from, how->from_bits, true);
    const storage target = storage_of(how->to->format, how->to_bits, false);
#define RUN_IF_IT_FITS(from_storage, to_storage, block)                                            \
    if (source == (from_storage) && target == (to_storage) && 1 << how->scaling.shift == (block))  \
        return quantize_loop(to, scales, from, count, how, quantizer, from_storage, to_storage,    \
                             block);
    QUANTIZE_LOOPS(RUN_IF_IT_FITS)
#undef RUN_IF_IT_FITS
    return 0;
}

#endif
