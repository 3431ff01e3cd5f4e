// The positive values of each row, moved to its front in order. A ballot gives each its place.
#include "example.h"

__global__ void keep_positive(float *kept, const float *x, int columns)
{
    const unsigned long long earlier_lanes = (1ULL << threadIdx.x) - 1;
    kept += blockIdx.x * columns;

    // Lanes leave this loop at different turns; the ballot counts those that remain.
    for (int column = threadIdx.x; column < columns; column += warpSize) {
        const float value = x[blockIdx.x * columns + column];
        const unsigned long long keepers = __ballot(value > 0);
        if (value > 0)
            kept[__popcll(keepers & earlier_lanes)] = value;
        kept += __popcll(keepers);
    }
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "COLUMNS X.f32 KEPT.f32");
    const matrix<float> x(argv[2], positive(argv[1])), kept(x.rows, x.columns);
    hipDeviceProp_t device;
    check(hipGetDeviceProperties(&device, 0));
    keep_positive<<<x.rows, device.warpSize>>>(kept.data, x.data, x.columns);
    kept.save(argv[3]);
}
