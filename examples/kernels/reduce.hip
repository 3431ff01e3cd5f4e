// The sum of each row: shuffles within a wave, shared memory between waves.
#include "example.h"

constexpr int LANES = 256;

__device__ float wave_sum(float value)
{
    for (int distance = warpSize / 2; distance > 0; distance /= 2)
        value += __shfl_down(value, distance);
    return value; // Whole only in the wave's first lane.
}

__global__ void __launch_bounds__(LANES) row_sums(float *sums, const float *x, int columns)
{
    __shared__ float partial[LANES / 32];
    const int lane = threadIdx.x % warpSize, wave = threadIdx.x / warpSize;

    float sum = 0;
    for (int column = threadIdx.x; column < columns; column += LANES)
        sum += x[blockIdx.x * columns + column];
    sum = wave_sum(sum);
    if (lane == 0)
        partial[wave] = sum;
    __syncthreads();

    if (wave == 0) {
        sum = wave_sum(lane < LANES / warpSize ? partial[lane] : 0);
        if (lane == 0)
            sums[blockIdx.x] = sum;
    }
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "COLUMNS X.f32 SUMS.f32");
    const matrix<float> x(argv[2], positive(argv[1])), sums(x.rows, 1);
    row_sums<<<x.rows, LANES>>>(sums.data, x.data, x.columns);
    sums.save(argv[3]);
}
