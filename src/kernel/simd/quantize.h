/* The usual quantisation in one loop: STEP blocks at a time, which stay in the first cache level
 * while the next are fetched into it. */
#ifndef NFP_KERNEL_SIMD_QUANTIZE_H
#define NFP_KERNEL_SIMD_QUANTIZE_H

#include "kernel/simd/prefetch.h"
#include "kernel/simd/scales.h"

/* Blocks of 32 are MX and blocks of 16 NVFP4. Stops before any that are not finite. */
NFP_INLINE size_t quantize_loop(uint8_t *to, uint8_t *scales, const uint8_t *from, size_t count,
                                const nfp_recoding *how, const nfp_quantizer *quantizer,
                                storage source, storage target, size_t block)
{
    const size_t batch = STEP * block;
    const bool mx = block == 32;
    const bool streaming = how->streaming;
    const quick_encoder encoder = quick_encoder_for(how->to);
    _Alignas(words) uint32_t maxima[STEP];
    _Alignas(words) float factors[STEP];
    const nfp_scaling scaling = {factors, .shift = mx ? 5 : 4, .divides = !mx};

    size_t done = 0;
    for (; count - done >= batch; done += batch, scales += STEP) {
        for (size_t k = 0; k < 4; k++)
            store_words(
                maxima + k * LANES,
                short_blocks_maxima(from + k * block / 4 * step_bytes(source), source, block));
        choose_step(scales, factors, maxima, quantizer, mx);
        if (any_nan(load_parts((const uint8_t *)factors, AS_F32)))
            break;

        for (size_t at = 0; at < batch; at += STEP) {
            if (RARELY(streaming))
                prefetch(from, source, batch + FAR_AHEAD, false);
            prefetch(from, source, batch, true);
            prefetch(to, target, NEAR_AHEAD, true);
            const quad values = scale(load_parts(from, source), &scaling, at);
            store_narrow(to, encode_quickly(values, &encoder, true), target, false);
            from += step_bytes(source);
            to += step_bytes(target);
        }
    }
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
