#include "matmul/job.h"

#include "base/float_mode.h"
#include "block/packing.h"

NFP_INLINE void set_nans(nfp_tensor *d, uint64_t count, nfp_format format, int bits)
{
    const uint64_t all_but_sign = (UINT64_C(1) << (bits - 1)) - 1;
    const uint64_t infinity = all_but_sign & ~UINT64_C(0) << nfp_layout_of(format).fraction_bits;
    for (uint64_t i = 0; i < count; i++)
        if ((nfp_load_code(d->data, i, bits) & all_but_sign) > infinity)
            nfp_store_code(d->data, i, bits, all_but_sign);
}

/* NVIDIA's units and conversions have one NaN for each format. */
static void use_one_nan(nfp_tensor *d, uint64_t count)
{
    if (d->format == NFP_F32)
        set_nans(d, count, NFP_F32, 32);
    else if (d->format == NFP_F16 || d->format == NFP_BF16)
        set_nans(d, count, d->format, 16);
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
