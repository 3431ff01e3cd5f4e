/* The recode kernel. A quick loop, compiled for each pair of storages, does nearest-even rounding
 * of ordinary values. It hands any step with a NaN or a special code to the full loop, which is
 * also vector code and does every other mode. */
#ifndef NFP_KERNEL_SIMD_RECODE_H
#define NFP_KERNEL_SIMD_RECODE_H

#include "kernel/simd/encode.h"

enum {
    /* In elements. While one run is rounded, the next is fetched for the search of its maxima. */
    READ_AHEAD = 4096,
    WRITE_AHEAD = 512,
    CACHE_LINE = 64,
};

NFP_INLINE void prefetch_source(const uint8_t *from, storage kind)
{
    const uintptr_t ahead = (uintptr_t)from + READ_AHEAD / STEP * step_bytes(kind);
    UNROLLED_FOR (size_t line = 0; line < step_bytes(kind); line += CACHE_LINE)
        __builtin_prefetch((const void *)(ahead + line), 0, 2);
}

NFP_INLINE void prefetch_target(const uint8_t *to, storage kind)
{
    const uintptr_t ahead = (uintptr_t)to + WRITE_AHEAD / STEP * step_bytes(kind);
    UNROLLED_FOR (size_t line = 0; line < step_bytes(kind); line += CACHE_LINE)
        __builtin_prefetch((const void *)(ahead + line), 1, 3);
}

typedef struct task {
    uint8_t *to;
    const uint8_t *from;
    uint64_t index;
    const nfp_recoding *how;
    storage source, target;
    bool streams_out;
} task;

/* ---- The quick loop ---- */

NFP_INLINE void store_quickly(uint8_t *to, quad values, const quick_encoder *encoder,
                              storage target, bool streaming)
{
    if (holds_narrow_floats(target)) {
        store_narrow(to, encode_quickly(values, encoder), target, streaming);
    } else if (target == AS_F16) {
        store_vector(to, pack_f16(values.part[0], values.part[1]), streaming);
        store_vector(to + sizeof(words), pack_f16(values.part[2], values.part[3]), streaming);
    } else {
        if (target == AS_BF16) {
            FOR_EACH_PART (k)
                values.part[k] = round_to_bf16(values.part[k]);
        }
        store_codes(to, values, target, streaming);
    }
}

/* Does elements from `at` up to `end`, or to the first step that it cannot, and returns where. */
NFP_INLINE size_t quick_loop(const task *job, size_t at, size_t end, storage source, storage target)
{
    const nfp_scaling scaling = job->how->scaling;
    const bool prefetches = job->how->streaming;
    const bool streams_out = job->streams_out;
    const quick_decoder decoder = holds_narrow_floats(source)
                                      ? quick_decoder_for(nfp_layout_of(job->how->from))
                                      : (quick_decoder){.has_specials = false};
    const quick_encoder encoder = holds_narrow_floats(target)
                                      ? quick_encoder_for(job->how->to)
                                      : (quick_encoder){.twos_complement = false};
    const uint8_t *from = job->from + at / STEP * step_bytes(source);
    uint8_t *to = job->to + at / STEP * step_bytes(target);

    for (; at < end; at += STEP, from += step_bytes(source), to += step_bytes(target)) {
        if (prefetches) {
            prefetch_source(from, source);
            if (!streams_out)
                prefetch_target(to, target);
        }
        quad values;
        if (holds_narrow_floats(source)) {
            const bytes codes = load_codes(from, source);
            if (source == AS_BYTES && !decodes_quickly(codes, &decoder))
                break;
            values = decode_quickly(codes, &decoder);
        } else {
            values = load_parts(from, source);
        }
        if (scaling.factors)
            values = scale(values, &scaling, at);
        if ((scaling.factors || !holds_narrow_floats(source)) && any_nan(values))
            break;
        store_quickly(to, values, &encoder, target, streams_out);
    }
    return at;
}

typedef size_t quick_function(const task *job, size_t at, size_t end);

/* clang-format off */
#define TARGETS_OF(X, source) \
    X(source, AS_F32) X(source, AS_BF16) X(source, AS_F16) \
    X(source, AS_BYTES) X(source, AS_6_BITS) X(source, AS_4_BITS)
#define QUICK_PAIRS(X) \
    TARGETS_OF(X, AS_F32) TARGETS_OF(X, AS_BF16) TARGETS_OF(X, AS_F16) TARGETS_OF(X, AS_BYTES) \
    TARGETS_OF(X, AS_6_BITS) TARGETS_OF(X, AS_4_BITS) TARGETS_OF(X, AS_I8) X(AS_E8M0, AS_F32)

#define DEFINE(source, target)                                                      \
    static size_t quick_##source##_##target(const task *job, size_t at, size_t end) \
    {                                                                               \
        return quick_loop(job, at, end, source, target);                            \
    }
QUICK_PAIRS(DEFINE)
#undef DEFINE

#define LIST(source, target) [source][target] = quick_##source##_##target,
static quick_function *const quick_loops[AS_TF32 + 1][AS_TF32 + 1] = {QUICK_PAIRS(LIST)};
#undef LIST
/* clang-format on */

static quick_function *quick_loop_for(const task *job)
{
    const nfp_encoder *encoder = job->how->to;
    const storage target = job->target == AS_I8 ? AS_BYTES : job->target;
    const bool suits = holds_narrow_floats(target)
                           ? encoder->zero_rule <= NFP_ZERO_RESULT_IS_POSITIVE
                           : encoder->zero_rule == NFP_ZERO_KEEPS_SIGN && !encoder->saturate;
    const bool nearest_even = encoder->rounding == NFP_ROUND_NEAREST_EVEN || target == AS_F32;
    return suits && nearest_even && !job->how->scaling.keeps_tiny ? quick_loops[job->source][target]
                                                                  : NULL;
}

/* ---- The full loop ---- */

NFP_INLINE quad load_any(const uint8_t *from, storage source, nfp_layout layout)
{
    switch (source) { /* One branch for the step, not one for each part. */
    case AS_F32:
        return load_parts(from, AS_F32);
    case AS_BF16:
        return load_parts(from, AS_BF16);
    default:
        return holds_narrow_floats(source) ? decode_any_codes(load_codes(from, source), layout)
                                           : load_parts(from, source);
    }
}

/* nfp_scale_float, apart from the sign of a NaN. */
NFP_INLINE quad scale_keeping_tiny(quad values, const nfp_scaling *scaling, size_t at)
{
    quad scaled = scale(values, scaling, at);
    if (scaling->keeps_tiny) {
        FOR_EACH_PART (k) {
            const words least = smaller(values.part[k] & ~F32_SIGN, all(1));
            scaled.part[k] =
                larger(scaled.part[k] & ~F32_SIGN, least) | (scaled.part[k] & F32_SIGN);
        }
    }
    return scaled;
}

/* Returns whether a value was NaN. */
NFP_INLINE bool full_loop(const task *job, size_t at, size_t end, bool stochastic)
{
    const nfp_scaling scaling = job->how->scaling;
    const nfp_encoder encoder = *job->how->to;
    const nfp_layout source_layout = nfp_layout_of(job->how->from);
    const storage source = job->source;
    const storage target = job->target;
    const size_t source_step = step_bytes(source);
    const size_t target_step = step_bytes(target);
    full_encoder full = full_encoder_for(&encoder, job->index);
    if (scaling.factors)
        full.nan[1] = full.nan[0];

    bool met_nan = false;
    for (; at < end; at += STEP) {
        const uint8_t *from = job->from + at / STEP * source_step;
        if (job->how->streaming)
            prefetch_source(from, source);
        quad values = load_any(from, source, source_layout);
        if (scaling.factors)
            values = scale_keeping_tiny(values, &scaling, at);
        quad codes = encode_fully(values, &full, &encoder, stochastic, at);
        if (__builtin_expect(any_nan(values), false)) {
            met_nan = true;
            FOR_EACH_PART (k)
                codes.part[k] = choose(above(values.part[k] & ~F32_SIGN, all(F32_INFINITY)),
                                       by_sign(values.part[k], full.nan), codes.part[k]);
        }
        store_codes(job->to + at / STEP * target_step, codes, target, job->streams_out);
    }
    return met_nan;
}

static bool recode_fully(const task *job, size_t at, size_t end)
{
    return job->how->to->rounding == NFP_ROUND_STOCHASTIC ? full_loop(job, at, end, true)
                                                          : full_loop(job, at, end, false);
}

/* ---- The two together ---- */

static bool recode(uint8_t *to, const uint8_t *from, size_t count, uint64_t index,
                   const nfp_recoding *how)
{
    const storage target = storage_of(how->to->format, how->to_bits);
    const task job = {to,
                      from,
                      index,
                      how,
                      storage_of(how->from, how->from_bits),
                      target,
                      .streams_out = how->bypasses_cache && (uintptr_t)to % 16 == 0};
    quick_function *quick = quick_loop_for(&job);
    bool met_nan = false;
    /* Where special values are frequent, changing loops would cost more than it saves. */
    size_t stretch = quick ? NFP_GROUP : count;
    for (size_t at = 0; at < count;) {
        const size_t stopped = quick ? quick(&job, at, count) : at;
        if (stopped == count)
            break;
        stretch = stopped - at < 8 * NFP_GROUP ? 2 * stretch : NFP_GROUP;
        at = count - stopped > stretch ? stopped + stretch : count;
        met_nan |= recode_fully(&job, stopped, at);
    }
    if (job.streams_out)
        finish_streaming();
    return met_nan;
}

#endif
