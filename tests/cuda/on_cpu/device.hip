// src/cuda/device.c for our CPU runtime.
#include "cuda/kernels/launch.cuh"

#include <stdlib.h>

nfp_status nfp_gpu_open(nfp_gpu *gpu, const nfp_gpu_argument *, size_t, void *, nfp_error *error)
{
    *gpu = {};
    gpu->processors = 1;
    gpu->error = error;
    return NFP_OK;
}

nfp_status nfp_gpu_close(nfp_gpu *gpu, nfp_status status)
{
    while (gpu->buffer_count > 0)
        free(gpu->buffers[--gpu->buffer_count]);
    return status;
}

void *nfp_gpu_take(nfp_gpu *gpu, uint64_t size)
{
    assert(gpu->buffer_count < NFP_GPU_MOST_BUFFERS);
    return gpu->buffers[gpu->buffer_count++] = memset(malloc(size + 1), 0x5A, size);
}

void nfp_gpu_fill(nfp_gpu *, void *to, int byte, uint64_t size)
{
    memset(to, byte, size);
}

void nfp_gpu_send(nfp_gpu *, void *to, const void *from, uint64_t size)
{
    memcpy(to, from, size);
}

nfp_status nfp_gpu_fetch(nfp_gpu *, void *to, const void *from, uint64_t size)
{
    memcpy(to, from, size);
    return NFP_OK;
}

void nfp_gpu_launched(nfp_gpu *)
{
    if (hipGetLastError() != hipSuccess || hipDeviceSynchronize() != hipSuccess)
        abort();
}
