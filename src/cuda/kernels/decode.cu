// From codes of 8 bits or fewer to f32, bf16 or f16, at the memory's speed.
//
// Each block of threads fills tables of what the codes and the one-byte scales mean, by their
// definitions, while its loads are on their way. A thread takes halves of chunks, so that a warp's
// stores lie side by side.
#include "cuda/kernels/chunk.cuh"

extern "C" {
#include "cuda/conversion.h"
}

constexpr int HALF = NFP_CHUNK / 2;
constexpr int HALVES = 8; // For each thread.
static_assert(THREADS == 256, "a thread fills one entry of each table");

template <int BITS>
DEVICE uint64_t load_half(const uint8_t *data, unsigned number)
{
    const uint32_t *words = reinterpret_cast<const uint32_t *>(data);
    if (BITS == 4)
        return __ldg(words + number);
    if (BITS == 8)
        return __ldg(reinterpret_cast<const unsigned long long *>(data) + number);
    words += number * 3 / 2;
    return (uint64_t(__ldg(words + 1)) << 32 | __ldg(words)) >> number % 2 * 16;
}

DEVICE uint32_t load_scale(const nfp_view &view, uint64_t slot)
{
    return view.scale_bits == 8 ? __ldg(view.scales + slot)
                                : __ldg(reinterpret_cast<const uint32_t *>(view.scales) + slot);
}

template <nfp_format FORMAT>
DEVICE void round_half(uint32_t *words, const float *values)
{
#pragma unroll
    for (int i = 0; i < HALF; i += 2)
        words[i / 2] = round_pair<FORMAT>(values[i], values[i + 1]);
}

DEVICE void store_half(uint8_t *data, unsigned number, const float *values, bool met_nan,
                       const nfp_encoder &encoder)
{
    const auto nan_code = [&](float nan) {
        return uint32_t(signbit(nan) ? encoder.nan_codes[1] : encoder.nan_codes[0]);
    };
    uint32_t words[HALF];
    uint4 *to = reinterpret_cast<uint4 *>(data);
    if (encoder.format == NFP_F32) {
#pragma unroll
        for (int i = 0; i < HALF; i++)
            words[i] = isnan(values[i]) ? nan_code(values[i]) : __float_as_uint(values[i]);
        to[2 * number] = make_uint4(words[0], words[1], words[2], words[3]);
        to[2 * number + 1] = make_uint4(words[4], words[5], words[6], words[7]);
        return;
    }
    if (encoder.format == NFP_BF16)
        round_half<NFP_BF16>(words, values);
    else
        round_half<NFP_F16>(words, values);
    if (met_nan) {
#pragma unroll
        for (int i = 0; i < HALF; i++)
            if (isnan(values[i]))
                words[i / 2] =
                    __byte_perm(words[i / 2], nan_code(values[i]), i % 2 ? 0x5410 : 0x3254);
    }
    to[number] = make_uint4(words[0], words[1], words[2], words[3]);
}

template <int BITS>
static __global__ void __launch_bounds__(THREADS)
    decode(PARAMETER nfp_conversion job, PARAMETER locator locate, uint64_t count)
{
    const nfp_view from = view_of(job.from);
    const bool scaled = nfp_view_has_blocks(&from);
    const uint64_t first = uint64_t(blockIdx.x) * THREADS * HALVES;
    const auto last = unsigned(nfp_min(count - first, THREADS * HALVES) - 1);
    const auto own = [&](int h) { return min(h * THREADS + threadIdx.x, last); };
    uint64_t codes[HALVES];
#pragma unroll
    for (int h = 0; h < HALVES; h++)
        codes[h] = load_half<BITS>(from.data + first * BITS, own(h));

    // Finding a scale can take longer than decoding a half, so each is found just once.
    const int run_shift = locate.block_shift > 4 && from.columns % 32 == 0 ? 2 : 1; // Halves.
    uint32_t found[HALVES / 2] = {};
#pragma unroll
    for (int turn = 0; turn < HALVES / 2; turn++) {
        const unsigned half = (turn * THREADS + threadIdx.x) << run_shift;
        if (scaled && half <= last)
            found[turn] = load_scale(from, locate.slot(from, (first + half) * HALF));
    }

    __shared__ float meanings[THREADS], factors[THREADS];
    __shared__ uint32_t scales[THREADS * HALVES / 2];
    if (threadIdx.x < 1 << BITS)
        meanings[threadIdx.x] =
            nfp_exact_to_float(nfp_exact_from_element(from.format->element, threadIdx.x));
    if (from.scale_bits == 8)
        factors[threadIdx.x] = nfp_view_factor(&from, threadIdx.x);
#pragma unroll
    for (int turn = 0; turn < HALVES / 2; turn++)
        scales[turn * THREADS + threadIdx.x] = found[turn];
    __syncthreads();

#pragma unroll
    for (int h = 0; h < HALVES; h++) {
        float values[HALF];
#pragma unroll
        for (int i = 0; i < HALF; i++)
            values[i] = meanings[codes[h] >> i * BITS & ((1 << BITS) - 1)];
        if (scaled) {
            const uint32_t scale = scales[(h * THREADS + threadIdx.x) >> run_shift];
            const float factor = from.scale_bits == 8 ? factors[scale] : __uint_as_float(scale);
#pragma unroll
            for (int i = 0; i < HALF; i++)
                values[i] *= factor;
        }
        bool met_nan = false;
#pragma unroll
        for (int i = 0; i < HALF; i++)
            met_nan |= isnan(values[i]);
        if (h * THREADS + threadIdx.x <= last)
            store_half(job.to.view.data + first * job.to.view.bits, h * THREADS + threadIdx.x,
                       values, met_nan, job.quantizer.element);
    }
}

void nfp_decode_chunks(nfp_gpu *gpu, const nfp_conversion *job, uint64_t chunks)
{
    nfp_conversion own = *job;
    uint64_t *nan_codes = own.quantizer.element.nan_codes;
    if (nfp_view_has_blocks(&job->from.view)) // Scaling makes a NaN positive.
        nan_codes[1] = nan_codes[0];
    const int bits = job->from.view.bits;
    launch_for(gpu,
               bits == 8   ? decode<8>
               : bits == 6 ? decode<6>
                           : decode<4>,
               nfp_divide_up(2 * chunks, HALVES), own, locator(job->from.view), 2 * chunks);
}
