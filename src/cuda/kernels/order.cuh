// The order in which a product's chains of steps are added up, as in matmul/steps.c.
#ifndef NFP_CUDA_ORDER_CUH
#define NFP_CUDA_ORDER_CUH

#include "cuda/kernels/launch.cuh"

extern "C" {
#include "cuda/product.h"
#include "matmul/chain.h"
}

#define FOR_EACH_SUM(r, c)                                                                         \
    _Pragma("unroll") for (int r = 0; r < SIDE; r++)                                               \
        _Pragma("unroll") for (int c = 0; c < SIDE; c++)

DEVICE nfp_matmul_operand operand_of(const nfp_gpu_operand &parameter)
{
    nfp_matmul_operand operand = parameter.operand;
    operand.view.format = &parameter.format;
    return operand;
}

// A place in D.
struct corner {
    uint64_t matrix, row, column;
};

// An operand's row, counting its padding. Past the end of the matrix it is the last one.
DEVICE uint64_t padded_row(const nfp_matmul_operand &operand, uint64_t matrix, uint64_t row)
{
    return (operand.matrices > 1 ? matrix : 0) * operand.matrix_rows +
           nfp_min(row, operand.matrix_rows - 1);
}

// Computes a square of D, any part of which may lie outside it. `chain(sums, begin, end)` takes the
// square's accumulators through the steps from `begin` to `end`.
template <int SIDE, class Chain>
DEVICE void sum_in_order(const nfp_gpu_product &job, corner at, Chain chain)
{
    const nfp_matmul_operand &a = job.a.operand, &b = job.b.operand;
    const uint64_t rows = a.view.matrix_rows, columns = b.view.matrix_rows;
    const auto is_inside = [&](int r, int c) {
        return at.row + r < rows && at.column + c < columns;
    };
    const auto place = [&](int r, int c) {
        return (at.matrix * rows + at.row + r) * columns + at.column + c;
    };
    const auto addend = [&](int r, int c) {
        return job.c && is_inside(r, c) ? static_cast<const float *>(job.c)[place(r, c)] : 0;
    };
    float a_scales[SIDE], b_scales[SIDE];
    const auto read_scales = [&](uint64_t k, bool wanted) {
#pragma unroll
        for (int i = 0; i < SIDE; i++) {
            a_scales[i] =
                wanted ? nfp_operand_outer_scale(&a, padded_row(a, at.matrix, at.row + i), k) : 1;
            b_scales[i] =
                wanted ? nfp_operand_outer_scale(&b, padded_row(b, at.matrix, at.column + i), k)
                       : 1;
        }
    };

    float totals[SIDE][SIDE], part[SIDE][SIDE], sums[SIDE][SIDE];
    FOR_EACH_SUM (r, c) {
        totals[r][c] = sums[r][c] = job.starts_from_c ? addend(r, c) : 0;
        part[r][c] = 0;
    }
    const bool promotes = job.run_length != NFP_WHOLE_AXIS;
    for (uint64_t k = 0, part_begin = 0; k < a.depth;) {
        const uint64_t part_end = part_begin + nfp_min(job.part_length, a.depth - part_begin);
        const uint64_t end = k + nfp_min(job.run_length, part_end - k);
        chain(sums, k, end);
        read_scales(k, job.scaling == NFP_SCALING_BLOCKS);
        FOR_EACH_SUM (r, c) {
            part[r][c] =
                promotes ? fmaf(sums[r][c], a_scales[r] * b_scales[c], part[r][c]) : sums[r][c];
            sums[r][c] = 0;
        }
        k = end;
        if (k < part_end)
            continue;
        FOR_EACH_SUM (r, c) {
            totals[r][c] = part_begin == 0 ? part[r][c] : part[r][c] + totals[r][c];
            part[r][c] = 0;
        }
        part_begin = k;
    }

    read_scales(0, job.scaling == NFP_SCALING_TENSOR || job.scaling == NFP_SCALING_ROWS);
    FOR_EACH_SUM (r, c)
        if (is_inside(r, c))
            static_cast<float *>(job.d)[place(r, c)] =
                nfp_epilogue(totals[r][c], job.scaling, a_scales[r], b_scales[c],
                             job.c && !job.starts_from_c, addend(r, c));
}

#endif
