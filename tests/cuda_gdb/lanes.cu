// Kernels for cuda-gdb's lane commands. The tests find their lines by the comments that say "Stop".
#include <cuda_fp4.h>

__device__ int sink;

// The kernel works out its own place, for the debugger's account to be held against.
__global__ void positions()
{
    const int flat = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int group = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const int wave = flat / warpSize;
    int lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    const __nv_fp4x2_e2m1 packed(float2{static_cast<float>(lane % 4), -0.5F});
    sink = group + wave + lane + packed.__x; // Stop: positions
}

// In the last of three waves, lane 1 returns, and lanes from 5 up are unused.
__global__ void ragged(bool traps)
{
    const int square = threadIdx.x * threadIdx.x;
    if (threadIdx.x == 65)
        return;
    __syncthreads();
    sink = square; // Stop: ragged
    if (traps && threadIdx.x == 67)
        __trap();
    __syncthreads();
}

__global__ void million()
{
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    sink = index; // Stop: million
}

// With an argument, a lane traps.
int main(int argc, char **)
{
    positions<<<dim3(3, 2, 4), dim3(16, 4, 2)>>>();
    ragged<<<1, 69>>>(argc > 1);
    million<<<4096, 256>>>();
    return cudaDeviceSynchronize() != cudaSuccess;
}
