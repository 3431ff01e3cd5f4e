// D = A B^T for E4M3 matrices with an f32 scale on each row, summed in f32 and rounded to bf16.
#include "example.h"

#include <hip/hip_bf16.h>
#include <hip/hip_fp8.h>

constexpr int TILE = 16;

struct operand {
    const __hip_fp8_e4m3 *codes;
    const float *scales;
    int rows;

    __device__ float at(int row, int column, int k) const
    {
        return row < rows && column < k ? float(codes[row * k + column]) : 0;
    }
};

__global__ void gemm(__hip_bfloat16 *d, operand a, operand b, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE + 1];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0;
    for (int first = 0; first < k; first += TILE) {
        a_tile[y][x] = a.at(row, first + x, k);
        b_tile[y][x] = b.at(blockIdx.x * TILE + y, first + x, k);
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[x][i];
        __syncthreads();
    }
    if (row < a.rows && column < b.rows)
        d[row * b.rows + column] = __float2bfloat16(sum * a.scales[row] * b.scales[column]);
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 6, "K A.e4m3 A_SCALES.f32 B.e4m3 B_SCALES.f32 D.bf16");
    const int k = positive(argv[1]);
    const matrix<__hip_fp8_e4m3> a(argv[2], k), b(argv[4], k);
    const matrix<float> a_scales(argv[3], a.rows), b_scales(argv[5], b.rows);
    const matrix<__hip_bfloat16> d(a.rows, b.rows);
    const dim3 grid(divide_up(b.rows, TILE), divide_up(a.rows, TILE));
    gemm<<<grid, dim3(TILE, TILE)>>>(d.data, operand{a.data, a_scales.data, a.rows},
                                     operand{b.data, b_scales.data, b.rows}, k);
    d.save(argv[6]);
}
