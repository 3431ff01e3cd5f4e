// From f32, bf16 or f16 to codes of 8 bits or fewer, rounded to nearest, at the memory's speed.
//
// A thread takes one chunk. Its choices among formats are the same as every other thread's, and so
// cost next to nothing; that leaves a kernel for each source and way of scaling.
#include "cuda/kernels/chunk.cuh"

extern "C" {
#include "block/default_scales.h"
#include "cuda/conversion.h"
}

constexpr int QUADS = NFP_CHUNK / 4;
constexpr uint32_t F32_INFINITY = 0x7F800000;

// ---- Rounding ----

// Rounds magnitudes to any signed format. Adding a power of two whose last bit is worth one step
// makes the adder round, and leaves the number of steps in the low bits of the sum.
struct rounder {
    float cap; // The largest value; or the next, whose code is what overflow should give.
    float least_normal;
    int dropped_bits; // Of an f32's fraction.

    __device__ __forceinline__ float binade(float capped) const
    {
        return __uint_as_float(__float_as_uint(fmaxf(capped, least_normal)) & F32_INFINITY);
    }

    // The code is in the low byte.
    __device__ __forceinline__ uint32_t code(float value) const
    {
        const float capped = fminf(fabsf(value), cap);
        const float sum = fmaf(binade(capped), float(1 << dropped_bits), capped);
        return __float_as_uint(sum) + (__float_as_uint(binade(capped)) >> dropped_bits) -
               (__float_as_uint(least_normal) >> dropped_bits);
    }

    __device__ __forceinline__ float magnitude(float value) const
    {
        const float capped = fminf(fabsf(value), cap);
        const float anchor = binade(capped) * float(1 << dropped_bits);
        return capped + anchor - anchor;
    }
};

static rounder rounder_for(const nfp_encoder &encoder)
{
    nfp_exact cap = nfp_layout_largest(encoder.layout);
    cap.significand += !encoder.saturate;
    return {nfp_exact_to_float(cap),
            float(nfp_power_of_two(nfp_layout_min_exponent(encoder.layout))),
            23 - encoder.layout.fraction_bits};
}

// As a function of the magnitude, E2M1's code is the least of four straight lines. Adding 2^23
// rounds each to an integer. A NaN gets the last.
DEVICE uint32_t e2m1_code(float value)
{
    const float x = fabsf(value), anchor = 0x1p23F;
    const auto bits = [](float line) { return __float_as_uint(line); };
    return min(min(bits(fmaf(x, 2, anchor)), bits(x + (anchor + 2))),
               min(bits(fmaf(x, 0.5F, anchor + 4)), bits(anchor + 7)));
}

template <class Round>
DEVICE uint32_t four_codes(const float *values, Round round)
{
    return __byte_perm(__byte_perm(round(values[0]), round(values[1]), 0x40),
                       __byte_perm(round(values[2]), round(values[3]), 0x40), 0x5410);
}

template <class Chunk>
DEVICE void add_signs(uint32_t *codes, const Chunk &source, const nfp_encoder &encoder)
{
    if (encoder.format == NFP_I8) {
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            const uint32_t negative = (source.signs(q) >> 7) * 0xFF;
            codes[q] = (codes[q] & ~negative) | (((0x80808080 - codes[q]) ^ 0x80808080) & negative);
        }
    } else if (encoder.layout.specials == NFP_SPECIALS_FNUZ) {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            codes[q] |= source.signs(q) & (codes[q] + 0x7F7F7F7F); // Zero has none.
    } else {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            codes[q] |= source.signs(q) >> (8 - encoder.layout.bits);
    }
}

template <nfp_format FORMAT>
DEVICE void round_to_fp8(uint32_t *codes, const float *values)
{
#pragma unroll
    for (int q = 0; q < QUADS; q++, values += 4)
        codes[q] = __byte_perm(round_pair<FORMAT>(values[0], values[1]),
                               round_pair<FORMAT>(values[2], values[3]), 0x5410);
}

// Scales are never negative, so the signs are the source's.
template <class Chunk>
DEVICE void round_to_e2m1(uint32_t *codes, const float *values, const Chunk &source)
{
#pragma unroll
    for (int q = 0; q < QUADS; q++)
        codes[q] =
            four_codes(values + 4 * q, [](float x) { return e2m1_code(x); }) | source.signs(q) >> 4;
}

// Gives a byte for each value.
template <class Chunk>
DEVICE void round_chunk(uint32_t *codes, const float *values, const Chunk &source,
                        const nfp_encoder &encoder, const rounder &round)
{
    if (encoder.format == NFP_E2M1) {
        round_to_e2m1(codes, values, source);
    } else if (ROUNDS_TO_FP8 && encoder.saturate && encoder.format == NFP_E4M3) {
        round_to_fp8<NFP_E4M3>(codes, values);
    } else if (ROUNDS_TO_FP8 && encoder.saturate && encoder.format == NFP_E5M2) {
        round_to_fp8<NFP_E5M2>(codes, values);
    } else {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            codes[q] = four_codes(values + 4 * q, [&](float x) { return round.code(x); });
        add_signs(codes, source, encoder);
    }
}

template <class Chunk>
DEVICE void mend_nans(uint32_t *codes, const float *values, const Chunk &source,
                      const nfp_conversion &job, uint64_t place)
{
    const nfp_encoder &encoder = job.quantizer.element;
    const bool keeps_sign = job.to.format.kind != NFP_KIND_BLOCK;
    int first = NFP_CHUNK;
#pragma unroll
    for (int i = NFP_CHUNK - 1; i >= 0; i--) {
        if (!isnan(values[i]))
            continue;
        const bool negative = keeps_sign && source.code(i) & Chunk::SIGN;
        const auto code = uint32_t(negative ? encoder.nan_codes[1] : encoder.nan_codes[0]);
        codes[i / 4] = (codes[i / 4] & ~(0xFFU << i % 4 * 8)) | code << i % 4 * 8;
        first = i;
    }
    if (encoder.refuses_nan)
        atomicMin(job.first_refused, (unsigned long long)(place + first));
}

DEVICE void store_chunk(uint8_t *data, uint64_t number, int bits, uint32_t *codes)
{
    if (bits == 8) {
        reinterpret_cast<uint4 *>(data)[number] =
            make_uint4(codes[0], codes[1], codes[2], codes[3]);
    } else if (bits == 4) {
#pragma unroll
        for (int q = 0; q < QUADS; q++)
            codes[q] |= codes[q] >> 4;
        reinterpret_cast<uint2 *>(data)[number] = make_uint2(
            __byte_perm(codes[0], codes[1], 0x6420), __byte_perm(codes[2], codes[3], 0x6420));
    } else {
#pragma unroll
        for (int q = 0; q < QUADS; q++) {
            const uint32_t pairs = (codes[q] & 0x003F003F) | (codes[q] >> 2 & ~0x003F003F);
            codes[q] = (pairs & 0xFFF) | (pairs >> 4 & ~0xFFF);
        }
        uint32_t *to = reinterpret_cast<uint32_t *>(data) + 3 * number;
        to[0] = __byte_perm(codes[0], codes[1], 0x4210);
        to[1] = __byte_perm(codes[1], codes[2], 0x5421);
        to[2] = __byte_perm(codes[2], codes[3], 0x6542);
    }
}

// ---- Scaling ----

// nfp_nvfp4_scale in f32. A quotient of two floats rounds the same with or without a double
// between.
DEVICE nfp_scale nvfp4_scale(float largest, float global)
{
    if (!isfinite(largest))
        return nfp_nan_scale_in(NFP_E4M3);
    const rounder e4m3 = {448, 0x1p-6F, 20};
    const float wanted = largest / (6 * global);
    const float clamped = wanted == 0 ? 1 : fmaxf(wanted, 0x1p-9F);
    return {e4m3.code(clamped) & 0xFF, e4m3.magnitude(clamped) * global};
}

// The first correction brings a quotient within one step, and the second then rounds it correctly
// (Markstein, 1990). That fails only where E2M1 has no use for it: for a quotient that is tiny, or
// that overflows and comes out as NaN.
DEVICE void divide_for_e2m1(float *values, float divisor)
{
    const float reciprocal = __frcp_rn(divisor);
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++) {
        float quotient = values[i] * reciprocal;
        quotient = fmaf(fmaf(-quotient, divisor, values[i]), reciprocal, quotient);
        values[i] = fmaf(fmaf(-quotient, divisor, values[i]), reciprocal, quotient);
    }
}

DEVICE void multiply(float *values, float factor)
{
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++)
        values[i] *= factor;
}

// Also stores the block's scale. Returns whether a value is now NaN.
DEVICE bool scale_from_cell(float *values, const nfp_conversion &job, position at)
{
    const nfp_view &to = job.to.view;
    const nfp_scale scale = job.cells[nfp_cell_index(&to, at.row, at.column)].scale;
    if (job.quantizer.divides) {
#pragma unroll
        for (int i = 0; i < NFP_CHUNK; i++)
            values[i] /= scale.factor;
    } else {
        multiply(values, scale.factor);
    }
    if (to.matrix_slots != 0 && nfp_view_starts_block(&to, at.row, at.column))
        nfp_store_code(to.scales, nfp_view_slot_at(&to, at.row, at.column), to.scale_bits,
                       scale.code);
    bool met_nan = false;
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++)
        met_nan |= isnan(values[i]);
    return met_nan;
}

// ---- The kernels ----

template <class Chunk>
DEVICE void widen_all(float *values, const Chunk &source)
{
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++)
        values[i] = source.value(i);
}

// A cast, or blocks whose scales have been chosen.
template <nfp_format FORMAT, bool SCALED>
static __global__ void __launch_bounds__(THREADS)
    encode(PARAMETER nfp_conversion job, PARAMETER locator locate, PARAMETER rounder round,
           uint64_t count)
{
    const uint64_t number = thread_index(), place = number * NFP_CHUNK;
    if (number >= count)
        return;
    chunk<FORMAT> source;
    source.load(job.from.view.data, number);
    float values[NFP_CHUNK];
    widen_all(values, source);
    const bool met_nan =
        SCALED ? scale_from_cell(values, job, locate(place)) : source.largest() > F32_INFINITY;

    uint32_t codes[QUADS];
    round_chunk(codes, values, source, job.quantizer.element, round);
    if (met_nan)
        mend_nans(codes, values, source, job, place);
    store_chunk(job.to.view.data, number, job.to.view.bits, codes);
}

// An MX format, in which two threads share a block, or NVFP4.
template <nfp_format FORMAT, bool MX>
static __global__ void __launch_bounds__(THREADS)
    quantize(PARAMETER nfp_conversion job, PARAMETER locator locate, PARAMETER rounder round,
             uint64_t count)
{
    const uint64_t number = thread_index();
    chunk<FORMAT> source;
    source.load(job.from.view.data, nfp_min(number, count - 1));
    uint32_t largest = source.largest();
    if (MX)
        largest = max(largest, __shfl_xor_sync(WHOLE_WARP, largest, 1));
    if (number >= count)
        return;

    const nfp_quantizer &quantizer = job.quantizer;
    const nfp_scale scale = MX ? nfp_mx_scale(&quantizer, __uint_as_float(largest))
                               : nvfp4_scale(__uint_as_float(largest), quantizer.global_scale);
    float values[NFP_CHUNK];
    uint32_t codes[QUADS];
    widen_all(values, source);
    if (MX) {
        multiply(values, scale.factor);
        round_chunk(codes, values, source, quantizer.element, round);
    } else {
        divide_for_e2m1(values, scale.factor);
        round_to_e2m1(codes, values, source);
    }
    if (largest >= F32_INFINITY)
        codes[0] = codes[1] = codes[2] = codes[3] = 0;
    store_chunk(job.to.view.data, number, job.to.view.bits, codes);
    if (!MX || threadIdx.x % 2 == 0)
        job.to.view.scales[locate.slot(job.to.view, number * NFP_CHUNK)] = uint8_t(scale.code);
}

template <class Chunk>
DEVICE uint32_t largest_counted(const Chunk &source, uint32_t counted)
{
    uint32_t largest = source.largest();
    if (largest <= counted)
        return largest;
    largest = 0;
#pragma unroll
    for (int i = 0; i < NFP_CHUNK; i++) {
        const uint32_t magnitude = __float_as_uint(source.value(i)) & INT32_MAX;
        largest = magnitude <= counted ? max(largest, magnitude) : largest;
    }
    return largest;
}

// A thread takes several chunks only if they all have one cell.
template <nfp_format FORMAT>
static __global__ void search(PARAMETER nfp_conversion job, PARAMETER locator locate,
                              uint64_t count)
{
    uint32_t largest = 0;
    for (uint64_t number = thread_index(); number < count; number += thread_count()) {
        chunk<FORMAT> source;
        source.load(job.from.view.data, number);
        largest = max(largest, largest_counted(source, job.quantizer.counted));
    }
    const position at = locate(nfp_min(thread_index(), count - 1) * NFP_CHUNK);
    const uint64_t cell = nfp_cell_index(&job.to.view, at.row, at.column);

    // Among neighbouring lanes that have the same cell, the first speaks for all.
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const uint32_t other = __shfl_down_sync(WHOLE_WARP, largest, distance);
        if (__shfl_down_sync(WHOLE_WARP, uint32_t(cell), distance) == uint32_t(cell))
            largest = max(largest, other);
    }
    if (__shfl_up_sync(WHOLE_WARP, uint32_t(cell), 1) != uint32_t(cell) ||
        threadIdx.x % WARP == 0) {
        const double found = largest > F32_INFINITY ? double(NAN) : __uint_as_float(largest);
        atomicMax(&job.cells[cell].order, (unsigned long long)nfp_double_bits(found));
    }
}

void nfp_search_chunks(nfp_gpu *gpu, const nfp_conversion *job, uint64_t chunks)
{
    const uint64_t resident = uint64_t(gpu->processors) * 2048;
    const uint64_t threads = job->to.view.matrix_slots ? chunks : nfp_min(chunks, resident);
    launch_for(gpu, FOR_FLOAT_FORMAT(job->from.format.format, search), threads, *job,
               locator(job->to.view), chunks);
}

template <nfp_format FORMAT>
static auto encoder_for(const nfp_conversion *job)
{
    if (job->to.format.kind != NFP_KIND_BLOCK)
        return encode<FORMAT, false>;
    if (job->cells)
        return encode<FORMAT, true>;
    return job->to.format.scale == NFP_E8M0 ? quantize<FORMAT, true> : quantize<FORMAT, false>;
}

void nfp_encode_chunks(nfp_gpu *gpu, const nfp_conversion *job, uint64_t chunks)
{
    launch_for(gpu, FOR_FLOAT_FORMAT(job->from.format.format, encoder_for)(job), chunks, *job,
               locator(job->to.view), rounder_for(job->quantizer.element), chunks);
}
