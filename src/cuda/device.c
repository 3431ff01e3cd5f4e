#include "cuda/device.h"

#include "base/error.h"

#include <cuda_runtime_api.h>
#include <pthread.h>

enum { MOST_DEVICES = 64, KEPT_BYTES = 256 << 20 };

static nfp_status check(nfp_gpu *gpu, cudaError_t result)
{
    if (result == cudaSuccess || gpu->status != NFP_OK)
        return gpu->status;
    (void)cudaGetLastError(); /* Or the next launch would report it again. */
    const char *advice = result == cudaErrorNoKernelImageForDevice
                             ? "; build narrowfp with this GPU in CMAKE_CUDA_ARCHITECTURES"
                             : "";
    const nfp_status status = result == cudaErrorMemoryAllocation ? NFP_ERR_MEMORY : NFP_ERR_SYSTEM;
    return gpu->status =
               nfp_fail(gpu->error, status, "CUDA: %s%s", cudaGetErrorString(result), advice);
}

static nfp_status find_gpu(nfp_error *error)
{
    int count;
    const cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaSuccess)
        return NFP_OK;
    int version = 0;
    (void)cudaDriverGetVersion(&version);
    return nfp_fail(error, NFP_ERR_SYSTEM, "no GPU can be used: %s",
                    version ? cudaGetErrorString(result) : "there is no NVIDIA driver");
}

/* `*device` is -1 until some memory is found to belong to one. */
static nfp_status place(int *device, nfp_gpu *gpu, const void *memory, const char *part,
                        const char *name)
{
    struct cudaPointerAttributes found;
    NFP_TRY(check(gpu, cudaPointerGetAttributes(&found, memory)));
    if (found.type == cudaMemoryTypeUnregistered)
        return nfp_fail(gpu->error, NFP_ERR_ARGUMENT, "%s: its %s pointer is not to GPU memory",
                        name, part);
    if (found.type != cudaMemoryTypeDevice) /* Every GPU reaches managed and pinned memory. */
        return NFP_OK;
    if (*device >= 0 && *device != found.device)
        return nfp_fail(gpu->error, NFP_ERR_ARGUMENT, "%s is on GPU %d, and the rest on GPU %d",
                        name, found.device, *device);
    *device = found.device;
    return NFP_OK;
}

nfp_status nfp_gpu_open(nfp_gpu *gpu, const nfp_gpu_argument *arguments, size_t count, void *stream,
                        nfp_error *error)
{
    *gpu = (nfp_gpu){.stream = stream, .error = error};
    NFP_TRY(find_gpu(error));
    int device = -1;
    for (const nfp_gpu_argument *each = arguments; count > 0; count--, each++) {
        nfp_view view;
        /* What is wrong with a description is for the call itself to say. */
        if (!each->tensor || nfp_view_init(&view, each->tensor, NULL) != NFP_OK)
            continue;
        if (view.size.data_bytes)
            NFP_TRY(place(&device, gpu, view.data, "data", each->name));
        if (view.size.scale_bytes)
            NFP_TRY(place(&device, gpu, view.scales, "scales", each->name));
    }

    NFP_TRY(check(gpu, cudaGetDevice(&gpu->callers_device)));
    gpu->device = device < 0 ? gpu->callers_device : device;
    if (gpu->device != gpu->callers_device)
        NFP_TRY(check(gpu, cudaSetDevice(gpu->device)));
    return check(
        gpu, cudaDeviceGetAttribute(&gpu->processors, cudaDevAttrMultiProcessorCount, gpu->device));
}

nfp_status nfp_gpu_close(nfp_gpu *gpu, nfp_status status)
{
    while (gpu->buffer_count > 0)
        check(gpu, cudaFreeAsync(gpu->buffers[--gpu->buffer_count], gpu->stream));
    if (gpu->device != gpu->callers_device)
        check(gpu, cudaSetDevice(gpu->callers_device));
    return gpu->status != NFP_OK ? gpu->status : status;
}

/* The default pool gives its memory back at each wait, and getting it again takes longer than most
 * of our kernels. Its settings are the caller's, so we have a pool of our own. */
static cudaMemPool_t pool_of(nfp_gpu *gpu)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static cudaMemPool_t pools[MOST_DEVICES];
    if (gpu->device >= MOST_DEVICES) {
        check(gpu, cudaErrorInvalidDevice);
        return NULL;
    }
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {cudaMemLocationTypeDevice, gpu->device},
    };
    uint64_t kept = KEPT_BYTES;
    cudaMemPool_t *pool = &pools[gpu->device];
    pthread_mutex_lock(&lock);
    if (!*pool && check(gpu, cudaMemPoolCreate(pool, &properties)) == NFP_OK)
        check(gpu, cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold, &kept));
    pthread_mutex_unlock(&lock);
    return *pool;
}

void *nfp_gpu_take(nfp_gpu *gpu, uint64_t size)
{
    assert(gpu->buffer_count < NFP_GPU_MOST_BUFFERS);
    cudaMemPool_t pool = pool_of(gpu);
    void *buffer = NULL;
    if (gpu->status == NFP_OK &&
        check(gpu, cudaMallocFromPoolAsync(&buffer, nfp_max(size, 1), pool, gpu->stream)) == NFP_OK)
        gpu->buffers[gpu->buffer_count++] = buffer;
    return buffer;
}

void nfp_gpu_fill(nfp_gpu *gpu, void *to, int byte, uint64_t size)
{
    if (gpu->status == NFP_OK && size > 0)
        check(gpu, cudaMemsetAsync(to, byte, size, gpu->stream));
}

void nfp_gpu_send(nfp_gpu *gpu, void *to, const void *from, uint64_t size)
{
    if (gpu->status == NFP_OK && size > 0)
        check(gpu, cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, gpu->stream));
}

nfp_status nfp_gpu_fetch(nfp_gpu *gpu, void *to, const void *from, uint64_t size)
{
    nfp_gpu_send(gpu, to, from, size);
    return check(gpu, cudaStreamSynchronize(gpu->stream));
}

void nfp_gpu_launched(nfp_gpu *gpu)
{
    check(gpu, cudaGetLastError());
}
