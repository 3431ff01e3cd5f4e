#include "matmul/job.h"

#include "base/float_mode.h"
#include "matmul/chain.h"

static void use_one_nan(nfp_tensor *d, uint64_t count)
{
    for (uint64_t i = 0; d->format == NFP_F32 && i < count; i++)
        nfp_use_one_nan(d->data, i, NFP_F32, 32);
    for (uint64_t i = 0; (d->format == NFP_F16 || d->format == NFP_BF16) && i < count; i++)
        nfp_use_one_nan(d->data, i, d->format, 16);
}

static nfp_status multiply(nfp_tensor *d, const nfp_product *product, nfp_error *error)
{
    nfp_tensor sums = product->shape;
    sums.format = NFP_F32;
    nfp_status status = NFP_OK;
    if (product->elements != 0)
        status = product->unit->scheme == NFP_SCHEME_EXACT
                     ? nfp_product_exactly(&sums, product, d->format, error)
                     : nfp_product_in_steps(&sums, product, false, error);
    if (status == NFP_OK)
        status = nfp_convert(d, &sums, &product->options.rounding, error);
    if (status == NFP_OK)
        use_one_nan(d, product->elements);
    nfp_tensor_free(&sums);
    return status;
}

nfp_status nfp_matmul(nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                      const nfp_matmul_options *options, nfp_error *error)
{
    const nfp_float_mode callers = nfp_float_mode_enter();
    nfp_product product;
    nfp_status status = nfp_product_open(&product, d, a, b, options, error);
    if (status == NFP_OK)
        status = multiply(d, &product, error);
    nfp_product_close(&product);
    nfp_float_mode_leave(callers);
    return status;
}
