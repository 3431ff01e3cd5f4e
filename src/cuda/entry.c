/* The public face: each call opens the GPU, does its work and closes it. */
#include <narrowfp/cuda.h>

#include "base/float_mode.h"
#include "cuda/calls.h"

typedef struct call {
    nfp_gpu gpu;
    nfp_float_mode callers;
} call;

static nfp_status enter(call *current, const nfp_gpu_argument *arguments, size_t count,
                        void *stream, nfp_error *error)
{
    current->callers = nfp_float_mode_enter();
    return nfp_gpu_open(&current->gpu, arguments, count, stream, error);
}

static nfp_status leave(call *current, nfp_status status)
{
    nfp_float_mode_leave(current->callers);
    return nfp_gpu_close(&current->gpu, status);
}

nfp_status nfp_cuda_check(nfp_error *error)
{
    call current;
    return leave(&current, enter(&current, NULL, 0, NULL, error));
}

nfp_status nfp_cuda_convert(nfp_tensor *to, const nfp_tensor *from, const nfp_options *options,
                            void *stream, nfp_error *error)
{
    const nfp_gpu_argument arguments[] = {{"the source", from}, {"the target", to}};
    call current;
    nfp_status status = enter(&current, arguments, NFP_COUNT_OF(arguments), stream, error);
    if (status == NFP_OK)
        status = nfp_gpu_convert(&current.gpu, to, from, options);
    return leave(&current, status);
}

nfp_status nfp_cuda_largest_finite(double *largest, const nfp_tensor *tensor, void *stream,
                                   nfp_error *error)
{
    call current;
    nfp_view view;
    nfp_status status =
        enter(&current, &(nfp_gpu_argument){"the tensor", tensor}, 1, stream, error);
    if (status == NFP_OK)
        status = nfp_view_init(&view, tensor, error);
    if (status == NFP_OK)
        status = nfp_gpu_largest_finite(&current.gpu, largest, &view);
    return leave(&current, status);
}

nfp_status nfp_cuda_compare(nfp_comparison **result, const nfp_tensor *actual,
                            const nfp_tensor *expected, const nfp_compare_options *options,
                            void *stream, nfp_error *error)
{
    static const nfp_compare_options defaults;
    options = options ? options : &defaults;
    const nfp_gpu_argument arguments[] = {
        {"actual", actual}, {"expected", expected}, {"bound", options->bound}};
    call current;
    nfp_comparison *made = NULL;
    nfp_status status = enter(&current, arguments, NFP_COUNT_OF(arguments), stream, error);
    if (status == NFP_OK)
        status = nfp_gpu_compare(&current.gpu, &made, actual, expected, options);
    status = leave(&current, status);
    if (status == NFP_OK)
        *result = made;
    else
        nfp_comparison_free(made);
    return status;
}

nfp_status nfp_cuda_matmul(nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                           const nfp_matmul_options *options, void *stream, nfp_error *error)
{
    static const nfp_matmul_options defaults;
    options = options ? options : &defaults;
    const nfp_gpu_argument arguments[] = {{"A", a},
                                          {"B", b},
                                          {"D", d},
                                          {"the accumulator", options->acc},
                                          {"a_scale", options->a_scale},
                                          {"b_scale", options->b_scale}};
    call current;
    nfp_status status = enter(&current, arguments, NFP_COUNT_OF(arguments), stream, error);
    if (status == NFP_OK)
        status = nfp_gpu_matmul(&current.gpu, d, a, b, options);
    return leave(&current, status);
}
