/* Choosing the kernels for a matrix product. */
#include "cuda/calls.h"

#include "base/error.h"
#include "cuda/product.h"
#include "matmul/job.h"

static nfp_status load(nfp_gpu *gpu, nfp_gpu_operand *loaded, const nfp_matmul_operand *described,
                       const nfp_arithmetic *unit)
{
    *loaded = (nfp_gpu_operand){*described, .format = *described->view.format};
    nfp_matmul_operand *operand = &loaded->operand;
    if (operand->given_scales) {
        nfp_view view;
        NFP_TRY(nfp_view_init(&view, operand->given_scales, gpu->error));
        loaded->given_scales = nfp_gpu_view_of(&view);
    }
    const uint64_t rows = operand->matrices * operand->matrix_rows;
    if (loaded->format.format == NFP_F64)
        operand->wide_values = nfp_gpu_take(gpu, rows * operand->depth * sizeof(double));
    else
        operand->values = nfp_gpu_take(gpu, rows * operand->depth * sizeof(float));
    if (operand->scales_inside || operand->scaling != NFP_SCALING_NONE) {
        operand->scales = nfp_gpu_take(gpu, rows * operand->spans * sizeof(float));
        nfp_gpu_fill(gpu, operand->scales, 0, rows * operand->spans * sizeof(float));
    }
    if (unit->scheme == NFP_SCHEME_EXACT)
        loaded->figures = nfp_gpu_take(gpu, rows * sizeof *loaded->figures);
    nfp_load_operand(gpu, loaded, unit);
    return gpu->status;
}

/* Replaces `tensor` by a copy in `format`. */
static nfp_status copy_as(nfp_gpu *gpu, nfp_tensor *tensor, nfp_format format,
                          const nfp_product *product)
{
    const nfp_tensor original = *tensor;
    *tensor = product->shape;
    tensor->format = format;
    NFP_TRY(nfp_gpu_allocate(gpu, tensor));
    return nfp_gpu_convert(gpu, tensor, &original, NULL);
}

static nfp_status sum(nfp_gpu *gpu, const nfp_tensor *sums, const nfp_product *product,
                      nfp_format result)
{
    const nfp_arithmetic *unit = product->unit;
    nfp_gpu_product job = {
        .unit = *unit,
        .scaling = product->scaling,
        .run_length = product->run_length,
        .part_length = product->part_length,
        .starts_from_c = nfp_product_starts_from_c(product),
        .elements = product->elements,
        .d = sums->data,
        .to_doubles = result == NFP_F64,
        .rounding = product->options.rounding.rounding,
    };
    NFP_TRY(load(gpu, &job.a, &product->a, unit));
    NFP_TRY(load(gpu, &job.b, &product->b, unit));
    if (product->options.acc) {
        nfp_tensor c = *product->options.acc;
        if (job.starts_from_c && unit->accumulator == NFP_F16)
            NFP_TRY(copy_as(gpu, &c, NFP_F16, product));
        NFP_TRY(copy_as(gpu, &c, sums->format, product));
        job.c = c.data;
    }

    if (unit->scheme == NFP_SCHEME_EXACT) {
        nfp_sum_exactly(gpu, &job);
        return gpu->status;
    }
    if (unit->scheme == NFP_SCHEME_ALIGNED && unit->accumulator == NFP_F32)
        nfp_sum_in_tiles(gpu, &job);
    else
        nfp_gpu_fill(gpu, job.d, 0xFF, job.elements * sizeof(float));
    nfp_sum_remaining(gpu, &job);
    return gpu->status;
}

nfp_status nfp_gpu_matmul(nfp_gpu *gpu, nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                          const nfp_matmul_options *options)
{
    nfp_product product;
    NFP_TRY(nfp_product_plan(&product, d, a, b, options, gpu->error));
    nfp_tensor sums = product.shape;
    sums.format = product.unit->scheme == NFP_SCHEME_EXACT ? NFP_F64 : NFP_F32;
    NFP_TRY(nfp_gpu_allocate(gpu, &sums));
    if (product.elements != 0)
        NFP_TRY(sum(gpu, &sums, &product, d->format));
    NFP_TRY(nfp_gpu_convert(gpu, d, &sums, &options->rounding));
    nfp_unify_nans(gpu, d, product.elements);
    return gpu->status;
}
