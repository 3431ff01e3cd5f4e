/* Encoding, decoding and measuring single codes. */
#include <narrowfp/scalar.h>

#include "format/encoder.h"

static nfp_exact value_of(nfp_format format, uint64_t code)
{
    const nfp_format_info *info = nfp_format_describe(format);
    if (!info || info->kind == NFP_KIND_BLOCK)
        return (nfp_exact){.kind = NFP_EXACT_NAN};
    return nfp_exact_from_any(info, code);
}

nfp_status nfp_encode(uint64_t *code, nfp_format format, double value, const nfp_options *options,
                      nfp_error *error)
{
    return nfp_encode_exact(code, format, nfp_exact_from_double(value), options, error);
}

double nfp_decode(nfp_format format, uint64_t code)
{
    return nfp_exact_to_double(value_of(format, code));
}

nfp_class nfp_classify(nfp_format format, uint64_t code)
{
    const nfp_exact value = value_of(format, code);
    if (value.kind != NFP_EXACT_FINITE)
        return value.kind == NFP_EXACT_NAN ? NFP_CLASS_NAN : NFP_CLASS_INFINITE;
    if (value.significand == 0)
        return NFP_CLASS_ZERO;
    const bool has_leading_one = value.significand >> nfp_layout_of(format).fraction_bits;
    return has_leading_one ? NFP_CLASS_NORMAL : NFP_CLASS_SUBNORMAL;
}

static uint64_t steps_from_zero(nfp_format format, uint64_t code)
{
    const nfp_layout layout = nfp_layout_of(format);
    return layout.bits ? nfp_code_magnitude(layout, code) : value_of(format, code).significand;
}

uint64_t nfp_ulp_distance(nfp_format format, uint64_t a, uint64_t b)
{
    const nfp_exact first = value_of(format, a);
    const nfp_exact second = value_of(format, b);
    if (first.kind == NFP_EXACT_NAN || second.kind == NFP_EXACT_NAN)
        return first.kind == second.kind ? 0 : UINT64_MAX;

    const uint64_t to_a = steps_from_zero(format, a);
    const uint64_t to_b = steps_from_zero(format, b);
    if (first.negative != second.negative)
        return to_a + to_b;
    return to_a > to_b ? to_a - to_b : to_b - to_a;
}
