// RMS normalisation of bf16 rows, worked out in f32. A cooperative tile of 16 lanes takes each row.
#include "example.h"

#include <hip/hip_bf16.h>
#include <hip/hip_cooperative_groups.h>

namespace cg = cooperative_groups;

constexpr int TILE = 16, ROWS_IN_GROUP = 8;

__constant__ float epsilon;

__global__ void rms_norm(__hip_bfloat16 *y, const __hip_bfloat16 *x, int rows, int columns)
{
    const auto tile = cg::tiled_partition<TILE>(cg::this_thread_block());
    const int row = blockIdx.x * ROWS_IN_GROUP + tile.meta_group_rank();
    if (row >= rows)
        return;
    x += row * columns;
    y += row * columns;

    float squares = 0;
    for (int i = tile.thread_rank(); i < columns; i += TILE)
        squares += __bfloat162float(x[i]) * __bfloat162float(x[i]);
    for (int flip = TILE / 2; flip > 0; flip /= 2)
        squares += tile.shfl_xor(squares, flip);

    const float rms = sqrtf(squares / columns + epsilon);
    for (int i = tile.thread_rank(); i < columns; i += TILE)
        y[i] = __float2bfloat16(__bfloat162float(x[i]) / rms);
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "COLUMNS X.bf16 Y.bf16");
    const matrix<__hip_bfloat16> x(argv[2], positive(argv[1])), y(x.rows, x.columns);
    const float usual_epsilon = 1e-5F;
    check(hipMemcpyToSymbol(epsilon, &usual_epsilon, sizeof usual_epsilon));
    const int groups = divide_up(x.rows, ROWS_IN_GROUP);
    rms_norm<<<groups, ROWS_IN_GROUP * TILE>>>(y.data, x.data, x.rows, x.columns);
    y.save(argv[3]);
}
