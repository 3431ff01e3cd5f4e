// Kernels with one planted mistake each. The argument names the kernel, and the comment on a line
// says that the report must name it.
#include <hip/hip_cooperative_groups.h>

__device__ bool is_chosen()
{
    return blockIdx.x == 2 && threadIdx.x == 70;
}

__global__ void barriers(int *)
{
    if (is_chosen())
        __syncthreads(); // barriers
    else
        __syncthreads(); // barriers
}

__global__ void mask(int *data)
{
    if (is_chosen())
        __syncthreads(); // mask
    else if (blockIdx.x == 2)
        data[threadIdx.x] = __shfl_sync(~0ULL, 1, 0); // mask
}

// clang-format off
__device__ int descend(volatile int *above) { volatile int frame[64] = {*above}; return *above < 0 ? 0 : descend(frame) + frame[1]; } // overflow
// clang-format on

__global__ void overflow(int *data)
{
    if (is_chosen())
        data[0] = descend(data);
}

__global__ void crash(int *data)
{
    int *volatile target = is_chosen() ? nullptr : data + blockIdx.x * blockDim.x + threadIdx.x;
    __syncthreads();
    *target = 1; // crash
}

__global__ void assertion(int *)
{
    assert(!is_chosen()); // assertion
}

__global__ void grid_sync(int *)
{
    if (is_chosen())
        cooperative_groups::this_grid().sync(); // grid_sync
}

__global__ void past_global(int *data)
{
    __syncthreads();
    if (is_chosen())
        data[gridDim.x * blockDim.x] = 1; // past_global
}

__global__ void past_shared(int *)
{
    extern __shared__ int cache[];
    __syncthreads();
    cache[threadIdx.x + (is_chosen() ? 58 : 0)] = 1; // past_shared
}

__global__ void race(int *data)
{
    __shared__ int cache[128];
    cache[threadIdx.x] = threadIdx.x;                                       // race
    data[blockIdx.x * blockDim.x + threadIdx.x] = cache[127 - threadIdx.x]; // race
}

int main(int, char **argv)
{
    int *data;
    hipMalloc(&data, 4 * 128 * sizeof(int));
    hipMemset(data, 0, 4 * 128 * sizeof(int));
#define OFFER(kernel)                                                                              \
    if (strcmp(argv[1], #kernel) == 0)                                                             \
    kernel<<<4, 128, 128 * sizeof(int)>>>(data)
    OFFER(barriers);
    OFFER(mask);
    OFFER(overflow);
    OFFER(crash);
    OFFER(assertion);
    OFFER(grid_sync);
    OFFER(past_global);
    OFFER(past_shared);
    OFFER(race);
    puts(hipGetErrorName(hipDeviceSynchronize()));
    hipFree(data);
}
