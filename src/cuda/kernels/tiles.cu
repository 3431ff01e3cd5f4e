// nfp_aligned_step for a tile of D at a time, at a few instructions a product.
//
// A step first finds each element's largest lead, from 16-bit leads that are added and compared in
// pairs. Then every product, which f32 holds exactly, is scaled so that the last bit that the unit
// keeps is worth one, cut toward zero and added as an integer.
#include "cuda/kernels/order.cuh"

constexpr int SIDE = 4;          // Of a thread's square.
constexpr int TILE = 16 * SIDE;  // Of a block's.
constexpr int STAGE = 32;        // The k in shared memory: whole steps of any unit.
constexpr int ZERO_LEAD = -1000; // A product with a zero lies below all others,
constexpr int UNFIT_LEAD = 2000; // unless its other factor is one that we give up on.
static_assert(THREADS == 16 * 16, "a block is a square of threads");

DEVICE float power_of_two(int exponent)
{
    return __uint_as_float(uint32_t(exponent + 127) << 23);
}

DEVICE int exponent_of(float value)
{
    return int(__float_as_uint(value) >> 23 & 0xFF) - 127;
}

// ---- Two ways to cut and add ----

// Where a sum has fewer than 24 bits, the subnormal floats serve as the integers, and multiplying
// toward zero cuts. No f32 is small enough to scale by, so A comes scaled a part of the way.
struct subnormal_sum {
    static constexpr int LEAST_LEAD = -40, MOST_LEAD = 50;
    static constexpr float A_SCALE = 0x1p-64F;
    float factor, count;

    __device__ __forceinline__ void start(int last_bit, float c)
    {
        factor = power_of_two(-149 + 64 - last_bit);
        count = __fmul_rz(c * A_SCALE, factor);
    }

    __device__ __forceinline__ void add(const float *a, const float *b)
    {
#pragma unroll
        for (int i = 0; i < 4; i++)
            count += __fmul_rz(a[i] * b[i], factor);
    }

    // Adding 0 makes a zero positive.
    __device__ __forceinline__ float value(int last_bit) const
    {
        return fmaf(count * 0x1p100F, power_of_two(last_bit + 49), 0);
    }
};

struct integer_sum {
    static constexpr int LEAST_LEAD = -90, MOST_LEAD = 100;
    static constexpr float A_SCALE = 1;
    float factor;
    long long count;

    __device__ __forceinline__ void start(int last_bit, float c)
    {
        factor = power_of_two(-last_bit);
        count = __float2int_rz(c * factor);
    }

    __device__ __forceinline__ void add(const float *a, const float *b)
    {
        int four = 0;
#pragma unroll
        for (int i = 0; i < 4; i++)
            four += __float2int_rz(a[i] * b[i] * factor);
        count += four;
    }

    __device__ __forceinline__ float value(int last_bit) const
    {
        return __ll2float_rz(count) * power_of_two(last_bit);
    }
};

// ---- One operand's rows of a tile ----

struct alignas(16) stage {
    float values[STAGE][TILE];
    uint32_t leads[STAGE / 2][TILE]; // Of two k.
};

DEVICE void fill(stage &to, const nfp_matmul_operand &operand, uint64_t row, uint64_t k, int count,
                 float prescale)
{
    const int own = threadIdx.x % TILE;
    const float *values = nfp_operand_values(&operand, row, k);
    const float scale = operand.scales_inside ? *nfp_operand_scales(&operand, row, k) : 1;
#pragma unroll
    for (int turn = 0; turn < STAGE / 2 / (THREADS / TILE); turn++) {
        const int pair = turn * (THREADS / TILE) + threadIdx.x / TILE;
        uint32_t leads[2];
#pragma unroll
        for (int i = 0; i < 2; i++) {
            const float value = 2 * pair < count ? __ldg(values + (2 * pair + i) * NFP_PANEL) : 0;
            const float scaled = value * scale;
            int lead = max(exponent_of(value), operand.min_exponent) + exponent_of(scale);
            if (operand.scales_inside && fabsf(scaled) < FLT_MIN)
                lead = UNFIT_LEAD; // Bits may have been lost.
            leads[i] = !isfinite(scaled) ? UNFIT_LEAD : value == 0 ? ZERO_LEAD : lead;
            to.values[2 * pair + i][own] = scaled * prescale;
        }
        to.leads[pair][own] = __byte_perm(leads[0], leads[1], 0x5410);
    }
}

// A thread's items of one row of a stage.
template <class Item>
struct alignas(16) side {
    Item at[SIDE];
};

template <class Item>
DEVICE side<Item> side_at(const Item *row, int first)
{
    side<Item> items;
    memcpy(&items, __builtin_assume_aligned(row + first, sizeof items), sizeof items);
    return items;
}

// ---- The product ----

template <class Sum>
DEVICE void take_step(float (&sums)[SIDE][SIDE], const nfp_arithmetic &unit, const stage &a,
                      const stage &b, int begin)
{
    const int row = threadIdx.x / 16 * SIDE, column = threadIdx.x % 16 * SIDE;
    uint32_t leads[SIDE][SIDE];
    FOR_EACH_SUM (r, c)
        leads[r][c] =
            uint32_t(sums[r][c] == 0 ? ZERO_LEAD : exponent_of(sums[r][c])) << 16 | 0x8000;
#pragma unroll 2
    for (int pair = begin / 2; pair < (begin + unit.length) / 2; pair++) {
        const auto a_leads = side_at(a.leads[pair], row), b_leads = side_at(b.leads[pair], column);
        FOR_EACH_SUM (r, c)
            leads[r][c] = __viaddmax_s16x2(a_leads.at[r], b_leads.at[c], leads[r][c]);
    }

    Sum running[SIDE][SIDE];
    int last_bits[SIDE][SIDE];
    FOR_EACH_SUM (r, c) {
        int lead = max(int(leads[r][c]) >> 16, int(int16_t(leads[r][c])));
        lead = lead < ZERO_LEAD / 2 ? 0 : lead;
        const bool fits = lead >= Sum::LEAST_LEAD && lead <= Sum::MOST_LEAD;
        last_bits[r][c] = fits ? lead - unit.kept_bits : UNFIT_LEAD;
        running[r][c].start(last_bits[r][c], sums[r][c]);
    }
#pragma unroll 1
    for (int k = begin; k < begin + unit.length; k += 4) {
        float a_values[SIDE][4], b_values[SIDE][4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const auto a_side = side_at(a.values[k + i], row),
                       b_side = side_at(b.values[k + i], column);
#pragma unroll
            for (int s = 0; s < SIDE; s++)
                a_values[s][i] = a_side.at[s], b_values[s][i] = b_side.at[s];
        }
        FOR_EACH_SUM (r, c)
            running[r][c].add(a_values[r], b_values[c]);
    }

    const uint32_t kept = ~0U << (23 - unit.result_bits);
    FOR_EACH_SUM (r, c) {
        const float sum =
            __uint_as_float(__float_as_uint(running[r][c].value(last_bits[r][c])) & kept);
        sums[r][c] = last_bits[r][c] == UNFIT_LEAD ? NAN : sum;
    }
}

template <class Sum>
static __global__ void __launch_bounds__(THREADS, 2)
    sum_tiles(PARAMETER nfp_gpu_product job, unsigned down, unsigned across)
{
    __shared__ stage a_stage, b_stage;
    const nfp_matmul_operand &a = job.a.operand, &b = job.b.operand;
    const corner tile = {blockIdx.x / across / down, uint64_t(blockIdx.x / across % down) * TILE,
                         uint64_t(blockIdx.x % across) * TILE};
    const corner own = {tile.matrix, tile.row + threadIdx.x / 16 * SIDE,
                        tile.column + threadIdx.x % 16 * SIDE};
    sum_in_order<SIDE>(job, own, [&](float(&sums)[SIDE][SIDE], uint64_t begin, uint64_t end) {
        for (uint64_t k = begin; k < end; k += STAGE) {
            const int count = int(nfp_min(STAGE, end - k));
            fill(a_stage, a, padded_row(a, tile.matrix, tile.row + threadIdx.x % TILE), k, count,
                 Sum::A_SCALE);
            fill(b_stage, b, padded_row(b, tile.matrix, tile.column + threadIdx.x % TILE), k, count,
                 1);
            __syncthreads();
#pragma unroll 1
            for (int step = 0; step < count; step += job.unit.length)
                take_step<Sum>(sums, job.unit, a_stage, b_stage, step);
            __syncthreads();
        }
    });
}

void nfp_sum_in_tiles(nfp_gpu *gpu, const nfp_gpu_product *job)
{
    constexpr int FP8_KEPT_BITS = 13;
    const nfp_matmul_operand &a = job->a.operand, &b = job->b.operand;
    const uint64_t down = nfp_divide_up(a.matrix_rows, TILE),
                   across = nfp_divide_up(b.matrix_rows, TILE);
    launch(gpu,
           job->unit.kept_bits == FP8_KEPT_BITS ? sum_tiles<subnormal_sum> : sum_tiles<integer_sum>,
           a.matrices * down * across, THREADS, *job, unsigned(down), unsigned(across));
}
