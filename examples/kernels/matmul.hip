// C = A B, with A of m x k and B of k x n, in square tiles of shared memory.
#include "example.h"

template <int TILE>
__global__ void matmul(float *c, const float *a, const float *b, int m, int n, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;

    float sum = 0;
    for (int first = 0; first < k; first += TILE) {
        a_tile[y][x] = row < m && first + x < k ? a[row * k + first + x] : 0;
        b_tile[y][x] = column < n && first + y < k ? b[(first + y) * n + column] : 0;
        __syncthreads();
#pragma unroll
        for (int i = 0; i < TILE; i++)
            sum += a_tile[y][i] * b_tile[i][x];
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = sum;
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 5, "K N A.f32 B.f32 C.f32");
    const matrix<float> a(argv[3], positive(argv[1])), b(argv[4], positive(argv[2]));
    if (b.rows != a.columns)
        fail(argv[4], "expected K rows");
    const matrix<float> c(a.rows, b.columns);
    const dim3 grid(divide_up(c.columns, 16), divide_up(c.rows, 16));
    matmul<16><<<grid, dim3(16, 16)>>>(c.data, a.data, b.data, c.rows, c.columns, a.columns);
    c.save(argv[5]);
}
