// How often each byte occurs. A workgroup counts in dynamic shared memory, then adds its counts in.
#include "example.h"

constexpr int BINS = 256;

__global__ void histogram(unsigned *counts, const unsigned char *bytes, int size)
{
    extern __shared__ unsigned own[];
    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
        own[bin] = 0;
    __syncthreads();

    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
        atomicAdd(&own[bytes[i]], 1U);
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += blockDim.x)
        atomicAdd(&counts[bin], own[bin]);
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 2, "BYTES.u8 COUNTS.u32");
    const matrix<unsigned char> bytes(argv[1], 1);
    const matrix<unsigned> counts(1, BINS);
    histogram<<<32, 128, BINS * sizeof(unsigned)>>>(counts.data, bytes.data, bytes.rows);
    counts.save(argv[2]);
}
