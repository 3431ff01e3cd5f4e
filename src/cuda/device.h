/* One call's use of a GPU: its stream, its scratch memory and its first failure.
 *
 * After a failure the functions here do nothing, so a chain of them is checked once, where the host
 * needs a result or at its end. Apart from launches, only device.c speaks to CUDA. */
#ifndef NFP_CUDA_DEVICE_H
#define NFP_CUDA_DEVICE_H

#include "tensor/view.h"

enum { NFP_GPU_MOST_BUFFERS = 32 };

typedef struct nfp_gpu {
    void *stream;
    int device;
    int callers_device;
    int processors; /* Streaming multiprocessors. */
    nfp_status status;
    nfp_error *error;
    size_t buffer_count;
    void *buffers[NFP_GPU_MOST_BUFFERS];
} nfp_gpu;

/* An argument of a call. `tensor` is NULL if it was left out. */
typedef struct nfp_gpu_argument {
    const char *name;
    const nfp_tensor *tensor;
} nfp_gpu_argument;

/* Makes the GPU that holds the arguments the current one. Close it whether or not this succeeds. */
nfp_status nfp_gpu_open(nfp_gpu *gpu, const nfp_gpu_argument *arguments, size_t count, void *stream,
                        nfp_error *error);

/* Returns the GPU's failure if it had one, and else `status`. */
nfp_status nfp_gpu_close(nfp_gpu *gpu, nfp_status status);

/* Memory that lasts until the GPU is closed and the stream has got that far. */
void *nfp_gpu_take(nfp_gpu *gpu, uint64_t size);

void nfp_gpu_fill(nfp_gpu *gpu, void *to, int byte, uint64_t size);

/* `from` may be freed as soon as this returns. */
void nfp_gpu_send(nfp_gpu *gpu, void *to, const void *from, uint64_t size);

/* Waits for the stream. */
nfp_status nfp_gpu_fetch(nfp_gpu *gpu, void *to, const void *from, uint64_t size);

/* To be called after each launch. */
void nfp_gpu_launched(nfp_gpu *gpu);

/* A view as a kernel's parameter. Its own pointer to its format means nothing there. */
typedef struct nfp_gpu_view {
    nfp_view view;
    nfp_format_info format;
} nfp_gpu_view;

static inline nfp_gpu_view nfp_gpu_view_of(const nfp_view *view)
{
    return (nfp_gpu_view){*view, *view->format};
}

/* Whether the fast kernels can read or write it as values. */
static inline bool nfp_gpu_holds_floats(const nfp_view *view)
{
    const nfp_format format = view->format->format;
    return (format == NFP_F32 || format == NFP_BF16 || format == NFP_F16) &&
           (uintptr_t)view->data % 16 == 0;
}

/* The fast kernels take whole chunks of this many elements. */
enum { NFP_CHUNK = 16 };

#endif
