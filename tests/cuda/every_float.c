/* Casts all 2^32 floats to each format of 8 bits or fewer, on the GPU and on the CPU. */
#include <narrowfp/cuda.h>

#include "base/parallel.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { SLICE = 1 << 22, SLICES = (UINT64_C(1) << 32) / SLICE, THREADS = 12 };

#define FORMAT(id, ...) NFP_##id,
static const nfp_format formats[] = {NFP_NARROW_FLOAT_FORMATS(FORMAT) NFP_NO_FORMAT};

static atomic_ullong equal_codes;

typedef struct buffers {
    cudaStream_t stream;
    void *floats, *gpu_floats;
    void *codes, *gpu_codes, *fetched;
} buffers;

static void require(bool condition, const char *what, const char *more)
{
    if (!condition) {
        printf("%s: %s\n", what, more);
        exit(1);
    }
}

static void check(cudaError_t result)
{
    require(result == cudaSuccess, "CUDA", cudaGetErrorString(result));
}

static void cast_slice(const buffers *own, nfp_format format, nfp_options options)
{
    nfp_tensor to = {format, 1, {SLICE}, own->gpu_codes, .unpacked = true};
    const nfp_tensor from = {NFP_F32, 1, {SLICE}, .data = own->gpu_floats};
    nfp_error error = {0}, gpu_error = {0};
    nfp_cuda_convert(&to, &from, &options, own->stream, &gpu_error);
    check(cudaMemcpyAsync(own->fetched, to.data, SLICE, cudaMemcpyDeviceToHost, own->stream));
    nfp_cast(own->codes, format, own->floats, NFP_F32, SLICE, &options, &error);
    check(cudaStreamSynchronize(own->stream));
    require(strcmp(error.message, gpu_error.message) == 0, "the GPU says", gpu_error.message);

    if (error.status == NFP_ERR_RANGE && !options.like) { /* Then do it in a way that takes NaN. */
        options.like = NFP_LIKE_CUDA;
        cast_slice(own, format, options);
        return;
    }
    require(error.status == NFP_OK, "both say", error.message);
    char where[80];
    snprintf(where, sizeof where, "codes differ after %#x, with overflow %d",
             *(uint32_t *)own->floats, options.overflow);
    require(memcmp(own->codes, own->fetched, SLICE) == 0, nfp_format_name(format), where);
    equal_codes += SLICE;
}

static void cast_slices(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)context, (void)worker;
    buffers own;
    check(cudaStreamCreateWithFlags(&own.stream, cudaStreamNonBlocking));
    check(cudaMallocHost(&own.floats, 6 * SLICE));
    check(cudaMalloc(&own.gpu_floats, 5 * SLICE));
    own.codes = (float *)own.floats + SLICE;
    own.fetched = (uint8_t *)own.codes + SLICE;
    own.gpu_codes = (float *)own.gpu_floats + SLICE;

    for (uint64_t slice = begin; slice < end; slice++) {
        for (uint32_t i = 0; i < SLICE; i++)
            ((uint32_t *)own.floats)[i] = (uint32_t)slice * SLICE + i;
        check(cudaMemcpyAsync(own.gpu_floats, own.floats, 4 * SLICE, cudaMemcpyHostToDevice,
                              own.stream));
        for (const nfp_format *format = formats; *format; format++) {
            cast_slice(&own, *format, (nfp_options){.threads = 1});
            if (nfp_format_describe(*format)->specials != NFP_SPECIALS_NONE)
                cast_slice(&own, *format,
                           (nfp_options){.overflow = NFP_OVERFLOW_SPECIAL, .threads = 1});
        }
    }
}

int main(void)
{
    nfp_parallel_for(cast_slices, NULL, SLICES, THREADS);
    printf("%g casts of every float are equal\n", (double)equal_codes / 0x1p32);
    return 0;
}
