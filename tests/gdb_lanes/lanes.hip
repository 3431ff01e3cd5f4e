// The HIP program that the lane tests debug.
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>

template <class T>
__device__ T from_neighbour(T value)
{
    return __shfl_xor(value, 1); // the shuffle
}

namespace demo {

template <class T>
__global__ void swap_pairs(T *out)
{
    T mine = 10 * threadIdx.x;                      // first line
    __syncthreads();                                // the barrier
    mine = from_neighbour(mine);                    // the call
    out[threadIdx.x] = float(__hip_fp8_e4m3(mine)); // the store
} // the end

} // namespace demo

int main()
{
    int *out;
    hipMalloc(&out, 4 * sizeof *out);
    demo::swap_pairs<<<1, 4>>>(out); // the launch
    return hipFree(out);
}
