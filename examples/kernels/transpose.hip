// A transpose through a tile of shared memory, so that both reads and writes run along rows.
#include "example.h"

constexpr int TILE = 32;

__global__ void transpose(float *out, const float *in, int rows, int columns)
{
    __shared__ float tile[TILE][TILE + 1]; // The padding spreads a column over a GPU's banks.
    const int top = blockIdx.y * TILE, left = blockIdx.x * TILE, x = threadIdx.x;

    for (int y = threadIdx.y; y < TILE; y += blockDim.y)
        if (top + y < rows && left + x < columns)
            tile[y][x] = in[(top + y) * columns + left + x];
    __syncthreads();

    for (int y = threadIdx.y; y < TILE; y += blockDim.y)
        if (left + y < columns && top + x < rows)
            out[(left + y) * rows + top + x] = tile[x][y];
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "COLUMNS IN.f32 OUT.f32");
    const matrix<float> in(argv[2], positive(argv[1])), out(in.columns, in.rows);
    const dim3 grid(divide_up(in.columns, TILE), divide_up(in.rows, TILE));
    transpose<<<grid, dim3(TILE, 8)>>>(out.data, in.data, in.rows, in.columns);
    out.save(argv[3]);
}
