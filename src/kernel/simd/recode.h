/* The recode kernel. A quick loop, compiled for each pair of storages, rounds ordinary values to
 * nearest even or stochastically. It hands any step with a NaN or a special code to the full loop,
 * which is also vector code and does every other mode. */
#ifndef NFP_KERNEL_SIMD_RECODE_H
#define NFP_KERNEL_SIMD_RECODE_H

#include "kernel/simd/encode.h"
#include "kernel/simd/prefetch.h"

typedef struct task {
    uint8_t *to;
    const uint8_t *from;
    uint64_t index;
    const nfp_recoding *how;
    storage source, target;
    bool streams_out;
    bool fetches_target;
} task;

/* ---- The quick loop ---- */

/* What a quick loop is compiled to do, besides its two storages. */
typedef enum variant {
    UNSCALED, /* With plain signs. */
    PICKED,   /* Multiplies by picked factors, into a wide format with its default NaN. */
    GENERAL,
    STOCHASTIC, /* As GENERAL, but for its rounding. */
    VARIANT_COUNT,
} variant;

NFP_INLINE void store_quickly(uint8_t *to, quad values, const quick_encoder *encoder,
                              storage source, storage target, variant kind, bool streaming)
{
    const words *part = values.part;
    if (holds_narrow_floats(target)) {
        store_narrow(to, encode_quickly(values, encoder, kind != GENERAL), target, streaming);
    } else if (target == AS_F16) {
        store_vector(to, pack_f16(part[0], part[1]), streaming);
        store_vector(to + sizeof(words), pack_f16(part[2], part[3]), streaming);
    } else if (target == AS_BF16) {
        if (kind != UNSCALED || !holds_narrow_floats(source)) { /* Those are all exact in bf16. */
            FOR_EACH_PART (k)
                values.part[k] = round_to_bf16(part[k]);
        }
        store_vector(to, pack_high_halves(part[0], part[1]), streaming);
        store_vector(to + sizeof(words), pack_high_halves(part[2], part[3]), streaming);
    } else {
        store_codes(to, values, target, streaming);
    }
}

NFP_INLINE void store_stochastically(uint8_t *to, quad values, const quick_encoder *encoder,
                                     const full_encoder *full, storage target, size_t at)
{
    quad codes;
    FOR_EACH_PART (k) {
        const words value = values.part[k];
        const size_t first = at + k * LANES;
        codes.part[k] = target == AS_BF16
                            ? (value + (random_words(full, first) >> 16)) >> 16
                            : smaller(round_magnitude(value & ~F32_SIGN, value, full, true, first),
                                      full->infinity);
    }
    if (target == AS_BF16)
        store_codes(to, codes, target, false);
    else
        store_narrow(to, add_signs(low_bytes(codes), values, encoder, false), target, false);
}

/* Does elements from `at` up to `end`, or to the first step that it cannot, and returns where. */
NFP_INLINE size_t quick_loop(const task *job, size_t at, size_t end, storage source, storage target,
                             variant kind)
{
    const nfp_scaling scaling = job->how->scaling;
    if (kind == PICKED && (scaling.divides || !scaling.picks))
        __builtin_unreachable();
    const bool scales = kind == PICKED || (kind != UNSCALED && scaling.factors);
    /* A picked NaN comes through the arithmetic as the default NaN. */
    const bool checks = kind != PICKED && (scales || !holds_narrow_floats(source));
    const bool streaming = job->how->streaming;
    const bool streams_out = job->streams_out;
    const bool fetches_target = job->fetches_target;
    const quick_decoder decoder = quick_decoder_for(job->how->from, source);
    const quick_encoder encoder = holds_narrow_floats(target)
                                      ? quick_encoder_for(job->how->to)
                                      : (quick_encoder){.twos_complement = false};
    const full_encoder full = kind == STOCHASTIC ? full_encoder_for(job->how->to, job->index)
                                                 : (full_encoder){.directed = false};
    const uint8_t *from = job->from + at / STEP * step_bytes(source);
    uint8_t *to = job->to + at / STEP * step_bytes(target);

    for (; at < end; at += STEP, from += step_bytes(source), to += step_bytes(target)) {
        if (RARELY(streaming))
            prefetch(from, source, FAR_AHEAD, false);
        if (fetches_target)
            prefetch(to, target, NEAR_AHEAD, true);
        if (RARELY(!decodes_quickly(from, &decoder, source)))
            break;
        quad values = decode_quickly(from, &decoder, source);
        if (scales)
            values = scale(values, &scaling, at);
        if (checks && RARELY(any_nan(values)))
            break;
        if (kind == STOCHASTIC)
            store_stochastically(to, values, &encoder, &full, target, at);
        else
            store_quickly(to, values, &encoder, source, target, kind, streams_out);
    }
    return at;
}

typedef size_t quick_function(const task *job, size_t at, size_t end);

/* clang-format off */
#define TO_WIDE(X, kind, source) \
    X(kind, source, AS_F32) X(kind, source, AS_BF16) X(kind, source, AS_F16)
#define TO_NARROW(X, kind, source) \
    X(kind, source, AS_BYTES) X(kind, source, AS_6_BITS) X(kind, source, AS_4_BITS)
#define FROM_WIDE(TO, X, kind) TO(X, kind, AS_F32) TO(X, kind, AS_BF16) TO(X, kind, AS_F16)
#define FROM_NARROW(TO, X, kind)                                           \
    TO(X, kind, AS_BYTES) TO(X, kind, AS_6_BITS) TO(X, kind, AS_4_BITS)    \
    TO(X, kind, AS_E4M3) TO(X, kind, AS_E5M2)
#define QUICK_LOOPS(X)                                                     \
    FROM_WIDE(TO_WIDE, X, UNSCALED) FROM_WIDE(TO_NARROW, X, UNSCALED)      \
    FROM_NARROW(TO_WIDE, X, UNSCALED) TO_WIDE(X, UNSCALED, AS_E8M0)        \
    FROM_NARROW(TO_WIDE, X, PICKED) TO_WIDE(X, PICKED, AS_I8)              \
    FROM_WIDE(TO_WIDE, X, GENERAL) FROM_WIDE(TO_NARROW, X, GENERAL)        \
    FROM_NARROW(TO_WIDE, X, GENERAL) TO_WIDE(X, GENERAL, AS_I8)            \
    FROM_WIDE(TO_NARROW, X, STOCHASTIC) X(STOCHASTIC, AS_F32, AS_BF16)

#define DEFINE(kind, source, target)                                                 \
    static size_t kind##_##source##_##target(const task *job, size_t at, size_t end) \
    {                                                                                \
        return quick_loop(job, at, end, source, target, kind);                       \
    }
QUICK_LOOPS(DEFINE)
#undef DEFINE

#define LIST(kind, source, target) [kind][source][target] = kind##_##source##_##target,
static quick_function *const quick_loops[VARIANT_COUNT][STORAGE_COUNT][STORAGE_COUNT] = {
    QUICK_LOOPS(LIST)
};
#undef LIST
/* clang-format on */

static variant variant_for(const nfp_recoding *how)
{
    if (how->to->rounding == NFP_ROUND_STOCHASTIC && how->to->format != NFP_F32)
        return STOCHASTIC;
    if (!how->scaling.factors)
        return has_plain_signs(how->to) ? UNSCALED : GENERAL;
    const bool default_nan = how->to->nan_codes[0] == nfp_nan_code(how->to->layout, false);
    return how->scaling.picks && !how->scaling.divides && default_nan ? PICKED : GENERAL;
}

/* NULL if there is none. */
static quick_function *quick_loop_for(const task *job)
{
    const nfp_encoder *encoder = job->how->to;
    const bool suits = holds_narrow_floats(job->target)
                           ? encoder->zero_rule <= NFP_ZERO_RESULT_IS_POSITIVE
                           : encoder->zero_rule == NFP_ZERO_KEEPS_SIGN && !encoder->saturate;
    const bool has_loop = encoder->rounding == NFP_ROUND_NEAREST_EVEN ||
                          encoder->rounding == NFP_ROUND_STOCHASTIC || job->target == AS_F32;
    if (!suits || !has_loop || job->how->scaling.keeps_tiny)
        return NULL;
    return quick_loops[variant_for(job->how)][job->source][job->target];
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
            prefetch(from, source, FAR_AHEAD, false);
        quad values = load_any(from, source, source_layout);
        if (scaling.factors)
            values = scale_keeping_tiny(values, &scaling, at);
        quad codes = encode_fully(values, &full, &encoder, stochastic, at);
        if (RARELY(any_nan(values))) {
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
    const bool streams_out = can_stream_to(to, how);
    const task job = {.to = to,
                      .from = from,
                      .index = index,
                      .how = how,
                      .source = storage_of(how->from, how->from_bits, true),
                      .target = storage_of(how->to->format, how->to_bits, false),
                      .streams_out = streams_out,
                      .fetches_target =
                          !streams_out && (how->streaming || !nfp_cpu_fetches_for_stores())};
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
