/* The table of formats, and their names. */
#include "format/format.h"

#include "base/error.h"
#include "base/sizes.h"

#include <math.h>
#include <strings.h>

#define FLOAT_ROW(id, number, text, width, exponent, fraction, offset, special)                    \
    [number] = {.name = #text,                                                                     \
                .format = NFP_##id,                                                                \
                .kind = NFP_KIND_FLOAT,                                                            \
                .element = NFP_##id,                                                               \
                .bits = (width),                                                                   \
                .is_signed = NFP_SPECIALS_##special != NFP_SPECIALS_FNU,                           \
                .exponent_bits = (exponent),                                                       \
                .fraction_bits = (fraction),                                                       \
                .bias = (offset),                                                                  \
                .specials = NFP_SPECIALS_##special},

#define INTEGER_ROW(id, number, text, width, has_sign)                                             \
    [number] = {.name = #text,                                                                     \
                .format = NFP_##id,                                                                \
                .kind = NFP_KIND_INTEGER,                                                          \
                .element = NFP_##id,                                                               \
                .bits = (width),                                                                   \
                .is_signed = (has_sign),                                                           \
                .specials = NFP_SPECIALS_NONE},

#define BLOCK_ROW(id, number, text, element_id, width, scale_id, rows, columns)                    \
    [number] = {.name = #text,                                                                     \
                .format = NFP_##id,                                                                \
                .kind = NFP_KIND_BLOCK,                                                            \
                .element = NFP_##element_id,                                                       \
                .bits = (width),                                                                   \
                .is_signed = true,                                                                 \
                .specials = NFP_SPECIALS_NONE,                                                     \
                .scale = NFP_##scale_id,                                                           \
                .block_rows = (rows),                                                              \
                .block_columns = (columns)},

static const nfp_format_info formats[] = {
    NFP_FLOAT_FORMATS(FLOAT_ROW) NFP_INTEGER_FORMATS(INTEGER_ROW) NFP_BLOCK_FORMATS(BLOCK_ROW)};

/* What PyTorch, NumPy, ml_dtypes and safetensors call them. */
static const char *const other_names[NFP_COUNT_OF(formats)][4] = {
    [NFP_F64] = {"float64", "double", "fp64"},
    [NFP_F32] = {"float32", "float", "fp32"},
    [NFP_TF32] = {"tfloat32"},
    [NFP_BF16] = {"bfloat16"},
    [NFP_F16] = {"float16", "half", "fp16"},
    [NFP_E4M3] = {"float8_e4m3fn", "f8_e4m3", "e4m3fn"},
    [NFP_E5M2] = {"float8_e5m2", "f8_e5m2"},
    [NFP_E4M3FNUZ] = {"float8_e4m3fnuz", "f8_e4m3fnuz"},
    [NFP_E5M2FNUZ] = {"float8_e5m2fnuz", "f8_e5m2fnuz"},
    [NFP_E4M3B11FNUZ] = {"float8_e4m3b11fnuz"},
    [NFP_E4M3IEEE] = {"float8_e4m3"},
    [NFP_E3M4] = {"float8_e3m4"},
    [NFP_E2M3] = {"float6_e2m3fn", "f6_e2m3"},
    [NFP_E3M2] = {"float6_e3m2fn", "f6_e3m2"},
    [NFP_E2M1] = {"float4_e2m1fn", "float4_e2m1fn_x2", "f4"},
    [NFP_E8M0] = {"float8_e8m0fnu", "f8_e8m0"},
    [NFP_I8] = {"int8"},
    [NFP_U8] = {"uint8"},
    [NFP_I16] = {"int16"},
    [NFP_U16] = {"uint16"},
    [NFP_I32] = {"int32"},
    [NFP_U32] = {"uint32"},
    [NFP_I64] = {"int64"},
    [NFP_U64] = {"uint64"},
    [NFP_MXFP8] = {"mxfp8_e4m3"},
    [NFP_MXFP4] = {"mxfp4_e2m1"},
};

const nfp_format_info *nfp_format_describe(nfp_format format)
{
    return (size_t)format < NFP_COUNT_OF(formats) && formats[format].name ? &formats[format] : NULL;
}

nfp_format nfp_format_next(nfp_format format)
{
    for (size_t next = (size_t)format + 1; next < NFP_COUNT_OF(formats); next++)
        if (formats[next].name)
            return formats[next].format;
    return NFP_NO_FORMAT;
}

const char *nfp_format_name(nfp_format format)
{
    const nfp_format_info *info = nfp_format_describe(format);
    return info ? info->name : "unknown";
}

static bool is_called(nfp_format format, const char *name)
{
    for (const char *const *other = other_names[format]; *other; other++)
        if (strcasecmp(name, *other) == 0)
            return true;
    return strcasecmp(name, formats[format].name) == 0;
}

static const char *without_module(const char *name)
{
    static const char *const modules[] = {"torch.", "ml_dtypes.", "numpy.", "np.", "jnp."};
    for (size_t i = 0; i < NFP_COUNT_OF(modules); i++)
        if (strncasecmp(name, modules[i], strlen(modules[i])) == 0)
            return name + strlen(modules[i]);
    return name;
}

#define LISTED(id, number, text, ...) " " #text

nfp_status nfp_format_parse(nfp_format *format, const char *name, nfp_error *error)
{
    const char *bare = without_module(name);
    for (nfp_format each = nfp_format_next(NFP_NO_FORMAT); each; each = nfp_format_next(each)) {
        if (is_called(each, bare)) {
            *format = each;
            return NFP_OK;
        }
    }
    return nfp_fail(error, NFP_ERR_ARGUMENT, "unknown format '%.64s'; expected one of%s%s", name,
                    NFP_FLOAT_FORMATS(LISTED), NFP_BLOCK_FORMATS(LISTED));
}

double nfp_format_limit(nfp_format format, nfp_limit limit)
{
    const nfp_layout layout = nfp_layout_of(format);
    if (layout.bits == 0)
        return NAN;
    const int min_exponent = nfp_layout_min_exponent(layout);
    switch (limit) {
    case NFP_LIMIT_LARGEST:
        return nfp_exact_to_double(nfp_layout_largest(layout));
    case NFP_LIMIT_SMALLEST_NORMAL:
        return nfp_power_of_two(min_exponent);
    case NFP_LIMIT_SMALLEST:
        return nfp_power_of_two(min_exponent - layout.fraction_bits);
    case NFP_LIMIT_EPSILON:
        return nfp_power_of_two(-layout.fraction_bits);
    }
    return NAN;
}
