// Whether two tensors match, and how far apart they are.
#include "cuda/kernels/chunk.cuh"

extern "C" {
#include "block/default_scales.h"
#include "cuda/judging.h"
}

constexpr unsigned JUDGES = 512; // Threads in a block.

DEVICE nfp_findings sum_over_warp(nfp_findings own)
{
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        const auto other = [&](auto member) {
            return __shfl_xor_sync(WHOLE_WARP, member, distance);
        };
        const nfp_findings others = {other(own.finite),        other(own.error_sum),
                                     other(own.noise),         other(own.signal),
                                     other(own.largest_error), other(own.largest_expected),
                                     other(own.flags)};
        nfp_findings_add(&own, &others);
    }
    return own;
}

DEVICE void hand_in(nfp_findings *parts, nfp_findings own)
{
    __shared__ nfp_findings warps[JUDGES / WARP];
    own = sum_over_warp(own);
    if (threadIdx.x % WARP == 0)
        warps[threadIdx.x / WARP] = own;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
#pragma unroll 1
    for (unsigned warp = 1; warp < JUDGES / WARP; warp++)
        nfp_findings_add(&own, &warps[warp]);
    parts[blockIdx.x] = own;
}

// ---- By the definition, which is that of compare/loops_body.h ----

DEVICE uint64_t position_on(const nfp_ruler &ruler, double value)
{
    const double size = fabs(value) < ruler.end ? fabs(value) : ruler.end;
    const uint64_t lifted = size < ruler.least_normal ? nfp_double_bits(size + ruler.least_normal)
                                                      : nfp_double_bits(size) + (uint64_t(1) << 52);
    const uint64_t steps = lifted - nfp_double_bits(ruler.least_normal);
    return value < 0 ? -steps : steps;
}

// `unit` is the reciprocal of the scale under which steps are counted.
DEVICE bool is_within_ulps(const nfp_judging &job, double actual, double reference, double unit)
{
    if (isnan(actual) || isnan(reference))
        return isnan(actual) && isnan(reference);
    if (actual == reference || job.ulps == 0)
        return actual == reference;
    actual *= unit, reference *= unit;
    const uint64_t ahead = position_on(job.ruler, actual) - position_on(job.ruler, reference);
    const uint64_t apart = actual < reference ? -ahead : ahead;
    return (apart + (uint64_t(1) << job.ruler.shift >> 1)) >> job.ruler.shift <= job.ulps;
}

DEVICE void judge_element(nfp_findings &found, const nfp_judging &job, nfp_element actual,
                          nfp_element reference, double expected, double bound)
{
    const double error = actual.value - expected;
    if (isfinite(error)) {
        const nfp_findings own = {1, error, error * error, expected * expected, fabs(error), 0, 0};
        nfp_findings_add(&found, &own);
    }
    if (isfinite(expected))
        found.largest_expected = fmax(found.largest_expected, fabs(expected));

    double unit = 1;
    if (job.ulps > 0 && job.actual.format.kind == NFP_KIND_BLOCK) {
        const double own = fabs(actual.scale), other = fabs(reference.scale);
        unit = 1 / fmax(own < other ? own : other, 0x1p-400);
    }
    const auto passes = [&](double value) {
        const double allowance = fabs(expected) * job.rtol + job.atol + bound;
        return (job.allows_error && isfinite(value - expected) &&
                fabs(value - expected) <= allowance) ||
               is_within_ulps(job, value, reference.value, unit);
    };
    const bool same_scale = actual.scale_code == reference.scale_code;
    if (!passes(actual.value) || (job.needs_bits && !(same_scale && actual.code == reference.code)))
        found.flags |= NFP_FOUND_MISMATCH;
    if (!passes(0 * actual.scale))
        found.flags |= NFP_FOUND_ZERO_FAILING;
    if (!same_scale)
        found.flags |= NFP_FOUND_OTHER_SCALE;
}

static __device__ __noinline__ nfp_element element_of(const nfp_gpu_view &tensor, position at)
{
    const nfp_view view = view_of(tensor);
    return nfp_view_element(&view, at.row, at.column);
}

static __global__ void __launch_bounds__(JUDGES)
    judge(nfp_findings *parts, PARAMETER nfp_judging job, PARAMETER locator locate)
{
    nfp_findings found = {};
    const bool converted = job.reference.view.data != job.expected.view.data;
    for (uint64_t i = thread_index(); i < job.actual.view.size.elements; i += thread_count()) {
        const position at = locate(i);
        const nfp_element expected = element_of(job.expected, at);
        judge_element(found, job, element_of(job.actual, at),
                      converted ? element_of(job.reference, at) : expected, expected.value,
                      job.bound.view.data ? element_of(job.bound, at).value : 0);
    }
    hand_in(parts, found);
}

// ---- In f32 ----

// The tolerance, drawn in by more than f32's rounding can add.
struct caution {
    float rtol, atol;
    uint32_t ulps;
};

template <nfp_format TO, nfp_format FROM>
DEVICE chunk<TO> rounded(const chunk<FROM> &from)
{
    if constexpr (TO == FROM) {
        return from;
    } else {
        chunk<TO> to;
#pragma unroll
        for (int i = 0; i < chunk<TO>::WORDS; i++)
            to.words[i] = round_pair<TO>(from.value(2 * i), from.value(2 * i + 1));
        return to;
    }
}

template <class Chunk>
DEVICE uint32_t steps_between(const Chunk &a, const Chunk &b, int i)
{
    const uint32_t own = a.code(i) & (Chunk::SIGN - 1), other = b.code(i) & (Chunk::SIGN - 1);
    return (a.code(i) ^ b.code(i)) & Chunk::SIGN ? own + other : max(own, other) - min(own, other);
}

template <nfp_format ACTUAL, nfp_format EXPECTED>
DEVICE bool is_close(const chunk<ACTUAL> &actual, const chunk<EXPECTED> &expected,
                     const nfp_judging &job, caution safe)
{
    const chunk<ACTUAL> reference = rounded<ACTUAL>(expected);
    uint32_t differences = 0;
#pragma unroll
    for (int i = 0; i < chunk<ACTUAL>::WORDS; i++)
        differences |= actual.words[i] ^ reference.words[i];
    if (differences == 0 || job.needs_bits)
        return differences == 0;

    // A step short of the allowance makes up for its rounding among subnormals.
    const auto is_allowed = [&](int i) {
        return fabsf(actual.value(i) - expected.value(i)) <
               fmaf(fabsf(expected.value(i)), safe.rtol, safe.atol);
    };
    bool close = true;
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++)
        close &= is_allowed(i);
    if (close)
        return true;
    close = true;
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++)
        close &= is_allowed(i) | (steps_between(actual, reference, i) <= safe.ulps);
    return close;
}

// The elements after the last whole chunk, and zeros.
template <nfp_format FORMAT>
static __device__ __noinline__ chunk<FORMAT> load_tail(const nfp_view &view)
{
    const uint64_t count = view.size.data_bytes % sizeof(chunk<FORMAT>);
    chunk<FORMAT> tail = {};
    memcpy(&tail, view.data + view.size.data_bytes - count, count);
    return tail;
}

template <nfp_format ACTUAL, nfp_format EXPECTED = ACTUAL>
static __global__ void __launch_bounds__(JUDGES, EXPECTED == NFP_F32 ? 1 : NFP_PARTS_PER_PROCESSOR)
    screen(nfp_findings *parts, PARAMETER nfp_judging job, caution safe)
{
    const uint64_t elements = job.actual.view.size.elements;
    nfp_findings found = {};
    float largest_error = 0, largest_expected = 0;
    for (uint64_t number = thread_index(); number * NFP_CHUNK < elements;
         number += thread_count()) {
        chunk<ACTUAL> actual;
        chunk<EXPECTED> expected;
        if (number < elements / NFP_CHUNK) {
            actual.load(job.actual.view.data, number);
            expected.load(job.expected.view.data, number);
        } else {
            actual = load_tail<ACTUAL>(job.actual.view);
            expected = load_tail<EXPECTED>(job.expected.view);
        }
        float error_sum = 0, noise = 0, signal = 0;
#pragma unroll
        for (int i = 0; i < NFP_CHUNK; i++) {
            const float error = actual.value(i) - expected.value(i);
            error_sum += error;
            noise = fmaf(error, error, noise);
            signal = fmaf(expected.value(i), expected.value(i), signal);
            largest_error = fmaxf(largest_error, fabsf(error));
        }
        largest_expected = fmaxf(largest_expected, __uint_as_float(expected.largest()));
        found.error_sum += error_sum, found.noise += noise, found.signal += signal;
        if (!is_close(actual, expected, job, safe))
            found.flags |= NFP_FOUND_MISMATCH;
    }

    // If a zero fails anywhere, it is likeliest to where the expected value is largest.
    uint32_t steps = __float_as_uint(largest_expected);
    if constexpr (ACTUAL != NFP_F32)
        steps = round_pair<ACTUAL>(largest_expected, 0);
    if (steps > job.ulps && largest_expected > largest_expected * job.rtol + job.atol)
        found.flags |= NFP_FOUND_ZERO_FAILING;
    found.finite = thread_index() == 0 ? elements : 0;
    found.largest_error = largest_error, found.largest_expected = largest_expected;
    hand_in(parts, found);
}

// ---- As bytes ----

DEVICE bool differ(const uint8_t *a, const uint8_t *b, uint64_t size)
{
    const bool aligned = (uintptr_t(a) | uintptr_t(b)) % sizeof(uint4) == 0;
    const uint64_t vectors = aligned ? size / sizeof(uint4) : 0;
    uint32_t differences = 0;
    for (uint64_t i = thread_index(); i < vectors; i += thread_count()) {
        const uint4 x = __ldg(reinterpret_cast<const uint4 *>(a) + i);
        const uint4 y = __ldg(reinterpret_cast<const uint4 *>(b) + i);
        differences |= (x.x ^ y.x) | (x.y ^ y.y) | (x.z ^ y.z) | (x.w ^ y.w);
    }
    for (uint64_t i = vectors * sizeof(uint4) + thread_index(); i < size; i += thread_count())
        differences |= a[i] ^ b[i];
    return differences != 0;
}

static __global__ void __launch_bounds__(JUDGES, NFP_PARTS_PER_PROCESSOR)
    match_bytes(nfp_findings *parts, PARAMETER nfp_judging job)
{
    const nfp_view &a = job.actual.view, &b = job.expected.view;
    nfp_findings found = {};
    if (differ(a.data, b.data, a.size.data_bytes) || differ(a.scales, b.scales, a.size.scale_bytes))
        found.flags = NFP_FOUND_MISMATCH;
    hand_in(parts, found);
}

void nfp_judge_by_element(nfp_gpu *gpu, nfp_findings *parts, unsigned count, const nfp_judging *job)
{
    launch(gpu, judge, count, JUDGES, parts, *job, locator(job->actual.view));
}

void nfp_screen(nfp_gpu *gpu, nfp_findings *parts, unsigned count, const nfp_judging *job)
{
    const double margin = 1 - 0x1p-20;
    const caution safe = {float(fmin(job->rtol * margin, 0x1p20)),
                          float(fmin(job->atol * margin, 0x1p100)),
                          uint32_t(nfp_min(job->ulps, UINT32_MAX))};
    const nfp_format format = job->actual.format.format;
    const auto kernel = job->expected.format.format == format ? FOR_FLOAT_FORMAT(format, screen)
                        : format == NFP_BF16                  ? screen<NFP_BF16, NFP_F32>
                                                              : screen<NFP_F16, NFP_F32>;
    launch(gpu, kernel, count, JUDGES, parts, *job, safe);
}

void nfp_match_bytes(nfp_gpu *gpu, nfp_findings *parts, unsigned count, const nfp_judging *job)
{
    launch(gpu, match_bytes, count, JUDGES, parts, *job);
}
