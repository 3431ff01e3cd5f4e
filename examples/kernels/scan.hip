// The running sums of each row, a workgroup's worth at a time.
#include "example.h"

constexpr int LANES = 256;

__global__ void running_sums(int *sums, const int *x, int columns)
{
    __shared__ int wave_totals[LANES / 32];
    const int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;

    int carry = 0;
    for (int first = 0; first < columns; first += LANES) {
        const int column = first + threadIdx.x;
        int sum = column < columns ? x[blockIdx.x * columns + column] : 0;
        for (int distance = 1; distance < warpSize; distance *= 2) {
            const int earlier = __shfl_up(sum, distance);
            sum += lane >= distance ? earlier : 0;
        }
        if (lane == warpSize - 1)
            wave_totals[wave] = sum;
        __syncthreads();

        for (int other = 0; other < LANES / warpSize; other++) {
            if (other == wave && column < columns)
                sums[blockIdx.x * columns + column] = carry + sum;
            carry += wave_totals[other];
        }
        __syncthreads();
    }
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "COLUMNS X.i32 SUMS.i32");
    const matrix<int> x(argv[2], positive(argv[1])), sums(x.rows, x.columns);
    running_sums<<<x.rows, LANES>>>(sums.data, x.data, x.columns);
    sums.save(argv[3]);
}
