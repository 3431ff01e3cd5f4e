/* The public functions, on a GPU that is open. They need the default float mode. */
#ifndef NFP_CUDA_CALLS_H
#define NFP_CUDA_CALLS_H

#include "cuda/device.h"

struct nfp_comparison;
struct nfp_compare_options;
struct nfp_matmul_options;

nfp_status nfp_gpu_convert(nfp_gpu *gpu, nfp_tensor *to, const nfp_tensor *from,
                           const nfp_options *options);
nfp_status nfp_gpu_largest_finite(nfp_gpu *gpu, double *largest, const nfp_view *view);
nfp_status nfp_gpu_compare(nfp_gpu *gpu, struct nfp_comparison **result, const nfp_tensor *actual,
                           const nfp_tensor *expected, const struct nfp_compare_options *options);
nfp_status nfp_gpu_matmul(nfp_gpu *gpu, nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                          const struct nfp_matmul_options *options);

/* Points a description at scratch memory. */
static inline nfp_status nfp_gpu_allocate(nfp_gpu *gpu, nfp_tensor *tensor)
{
    nfp_tensor_size size;
    if (gpu->status == NFP_OK)
        gpu->status = nfp_tensor_measure(&size, tensor, gpu->error);
    if (gpu->status != NFP_OK)
        return gpu->status;
    tensor->data = nfp_gpu_take(gpu, size.data_bytes);
    tensor->scales = size.scale_bytes ? nfp_gpu_take(gpu, size.scale_bytes) : NULL;
    return gpu->status;
}

#endif
