// What every file of kernels starts with.
#ifndef NFP_CUDA_LAUNCH_CUH
#define NFP_CUDA_LAUNCH_CUH

// These come first, since our own headers are read as C.
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

extern "C" {
#include "cuda/device.h"
}

#define DEVICE static __device__ __forceinline__

// Unlike a plain one, such a parameter is not copied when its address is taken.
#define PARAMETER const __grid_constant__

constexpr unsigned WARP = 32, WHOLE_WARP = 0xFFFFFFFF, THREADS = 256;

template <class... Parameters, class... Arguments>
static void launch(nfp_gpu *gpu, void (*kernel)(Parameters...), uint64_t blocks, unsigned threads,
                   const Arguments &...arguments)
{
    if (gpu->status != NFP_OK || blocks == 0)
        return;
    // No GPU has the memory for a tensor that needs 2^31 blocks.
    kernel<<<unsigned(blocks), threads, 0, cudaStream_t(gpu->stream)>>>(arguments...);
    nfp_gpu_launched(gpu);
}

// With a thread for each of `count` items, and some to spare.
template <class Kernel, class... Arguments>
static void launch_for(nfp_gpu *gpu, Kernel kernel, uint64_t count, const Arguments &...arguments)
{
    launch(gpu, kernel, nfp_divide_up(count, THREADS), THREADS, arguments...);
}

DEVICE uint64_t thread_index()
{
    return uint64_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

DEVICE uint64_t thread_count()
{
    return uint64_t(gridDim.x) * blockDim.x;
}

DEVICE nfp_view view_of(const nfp_gpu_view &parameter)
{
    nfp_view view = parameter.view;
    view.format = &parameter.format;
    return view;
}

#endif
