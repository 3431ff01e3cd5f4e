/* Each producer's scales, in its own order of f32 operations. docs/producers.md names the functions
 * that these follow. On input for which a producer is undefined, a block gets the NaN scale. */
#include "block/recipe.h"

#include "base/sizes.h"

enum { BIAS = 127, FRACTION_BITS = 23, FRACTION = (1 << FRACTION_BITS) - 1 };
enum { E8M0_LARGEST = 254, E8M0_NAN = 255 };
enum { E2M1_LARGEST = 6, E4M3_LARGEST = 448, NVFP4_LARGEST = E2M1_LARGEST * E4M3_LARGEST };

/* ---- Steps that several share ---- */

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static float power_of_two(int exponent)
{
    return nfp_exact_to_float((nfp_exact){.significand = 1, .exponent = exponent});
}

NFP_INLINE uint32_t code_in(nfp_format format, float value, nfp_rounding rounding)
{
    const nfp_layout layout = nfp_layout_of(format);
    return (uint32_t)nfp_exact_to_code(layout, nfp_exact_from_float(value), rounding,
                                       layout.bits <= 8, 0);
}

NFP_INLINE float value_in(nfp_format format, uint32_t code)
{
    return nfp_exact_to_float(nfp_exact_from_element(format, code));
}

/* PyTorch calculates in f32, and rounds each result to the tensor's own format. */
static float narrowed(const nfp_quantizer *quantizer, float value)
{
    if (quantizer->working == NFP_BF16)
        return value_in(NFP_BF16, code_in(NFP_BF16, value, NFP_ROUND_NEAREST_EVEN));
    if (quantizer->working == NFP_F16)
        return value_in(NFP_F16, code_in(NFP_F16, value, NFP_ROUND_NEAREST_EVEN));
    return value;
}

static int floor_field(float value)
{
    return (int)(bits_of(value) >> FRACTION_BITS);
}

static int ceiling_field(float value)
{
    return (int)((bits_of(value) + FRACTION) >> FRACTION_BITS);
}

/* The exponent field once the value is rounded, ties away, to `kept` bits of fraction. */
static int nearest_field(float value, int kept)
{
    return (int)((bits_of(value) + (1U << (FRACTION_BITS - 1 - kept))) >> FRACTION_BITS);
}

/* A log2f that is the same in every C library: few of theirs are correctly rounded. */
static float rounded_log2(double value)
{
    return (float)log2(value);
}

/* 127 + the floor or ceiling of a log2f, which rounds to an integer close beside a power of two.
 * The value is finite and above 0. */
static int log2_field(float value, bool ceiling)
{
    enum { CLOSE = 256 }; /* f32 steps */
    const uint32_t fraction = bits_of(value) & FRACTION;
    if (value >= FLT_MIN && (fraction == 0 || (fraction > CLOSE && fraction < FRACTION - CLOSE)))
        return ceiling ? ceiling_field(value) : floor_field(value);
    const float logarithm = rounded_log2(value);
    return BIAS + (int)(ceiling ? ceilf(logarithm) : floorf(logarithm));
}

static nfp_scale mx_scale(int code)
{
    code = code < 0 ? 0 : code > E8M0_LARGEST ? E8M0_LARGEST : code;
    return (nfp_scale){(uint32_t)code, power_of_two(BIAS - code)};
}

/* ceil(log2(largest / the element's largest)), as torchao and ModelOpt write it. */
static nfp_scale log2_rceil_scale(const nfp_quantizer *quantizer, double largest)
{
    const float ratio = (float)largest / quantizer->element_largest;
    if (isnan(ratio))
        return nfp_nan_scale(quantizer);
    return mx_scale(ratio == 0 ? 0 : isinf(ratio) ? E8M0_LARGEST : log2_field(ratio, true));
}

/* The exponent field of an f32 ratio, as aiter and Triton take it: 255 past the largest f32. */
static int ratio_field(const nfp_quantizer *quantizer, float largest)
{
    const float top_power = power_of_two(quantizer->element_max_exponent);
    switch (quantizer->rule) {
    case NFP_SCALE_RCEIL:
        return ceiling_field(largest / quantizer->element_largest);
    case NFP_SCALE_CEIL:
        return ceiling_field(largest / top_power);
    case NFP_SCALE_EVEN: {
        const int field = nearest_field(largest, quantizer->element.layout.fraction_bits);
        return floor_field(power_of_two(field - BIAS) / top_power);
    }
    default:
        return floor_field(largest / top_power);
    }
}

/* An E4M3 scale, with its own value as the factor. */
static nfp_scale e4m3_scale(float wanted, nfp_rounding rounding)
{
    const uint32_t code = code_in(NFP_E4M3, fabsf(wanted), rounding);
    return (nfp_scale){code, value_in(NFP_E4M3, code)};
}

static float no_global_scale(const nfp_quantizer *quantizer, double largest)
{
    (void)quantizer;
    (void)largest;
    return 1;
}

/* ---- torchao ---- */

static nfp_scale torchao_mx(const nfp_quantizer *quantizer, double largest)
{
    if (quantizer->rule == NFP_SCALE_RCEIL) {
        const nfp_scale scale = log2_rceil_scale(quantizer, largest);
        return scale.code == 0 ? (nfp_scale){0, 1} : scale;
    }
    if (isnan(largest))
        return (nfp_scale){E8M0_NAN, 0};
    /* Infinity's exponent field is read like any other, and no divisor is subnormal. */
    const nfp_scale scale = nfp_choose_mx_scale(quantizer, fmin((float)largest, 0x1p128));
    return scale.code == 0 ? (nfp_scale){0, 1 / FLT_MIN} : scale;
}

static nfp_scale torchao_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    const float wanted = (float)largest / E2M1_LARGEST / quantizer->global_scale;
    const nfp_scale scale = e4m3_scale(wanted < 0x1p-6F ? 0x1p-6F : wanted, NFP_ROUND_NEAREST_EVEN);
    return (nfp_scale){scale.code, 1 / quantizer->global_scale / scale.factor};
}

static nfp_scale torchao_fp8(const nfp_quantizer *quantizer, double largest)
{
    return nfp_float_scale(narrowed(quantizer, (float)largest / quantizer->element_largest));
}

/* ---- ggml ---- */

static nfp_scale ggml_mx(const nfp_quantizer *quantizer, double wide)
{
    const float largest = (float)wide;
    if (largest == 0 || isinf(largest))
        return (nfp_scale){0, NAN};
    /* There is no clamp: below 2^-125 the byte wraps, as it does on x86-64. */
    const uint8_t code = (uint8_t)(log2_field(largest, false) - quantizer->element_max_exponent);
    return (nfp_scale){code, power_of_two(BIAS - code)};
}

static nfp_scale ggml_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    float wanted = (float)largest / E2M1_LARGEST / quantizer->global_scale;
    if (wanted >= 248) /* It takes the top binade for an overflow. */
        wanted = E4M3_LARGEST;
    else if (wanted < 0x1p-6F) /* A subnormal is cut from an f32 sum, and never carries. */
        wanted = fminf(truncf(wanted * 0x1p9F + 0.5F), 7) * 0x1p-9F;
    const nfp_scale scale = e4m3_scale(wanted, NFP_ROUND_NEAREST_AWAY);
    return (nfp_scale){scale.code, scale.code ? scale.factor * quantizer->global_scale : NAN};
}

/* ---- compressed-tensors ---- */

static nfp_scale compressed_mx(const nfp_quantizer *quantizer, double wide)
{
    /* MXFP8 has E2M1's threshold. */
    const int kept = quantizer->format->bits == 6 ? 3 : 1;
    const float largest = (float)wide;
    int field = nearest_field(largest, kept);
    if (!isfinite(largest))
        return nfp_nan_scale(quantizer);
    if (field - BIAS > nfp_layout_of(quantizer->working).bias)
        return (nfp_scale){BIAS, 0}; /* The scale is infinite, and on x86-64 is stored as 1. */

    /* It rounds the source's own bits, which takes a subnormal to 0 or the least normal value. */
    if (quantizer->working == NFP_F16 && largest < 0x1p-14F) {
        field = nearest_field(largest + 0x1p-14F, kept) - 1;
        if (field < BIAS - 14)
            return mx_scale(BIAS); /* 2^-127 is 0 in f16, and a scale of 0 becomes 1. */
    }
    return mx_scale(field - quantizer->element_max_exponent);
}

static float compressed_global(const nfp_quantizer *quantizer, double largest)
{
    const float least = (float)nfp_format_limit(quantizer->working, NFP_LIMIT_SMALLEST_NORMAL);
    /* PyTorch divides a number by a tensor through the reciprocal. */
    const float reciprocal = narrowed(quantizer, 1 / fmaxf((float)largest, least));
    const float global = narrowed(quantizer, reciprocal * NVFP4_LARGEST);
    return isinf(global) || global == 0 ? 1 : global;
}

static nfp_scale compressed_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    const float local = narrowed(quantizer, (float)largest / E2M1_LARGEST);
    nfp_scale scale = e4m3_scale(quantizer->global_scale * local, NFP_ROUND_NEAREST_EVEN);
    if (scale.code == 0)
        scale = e4m3_scale(0.125F, NFP_ROUND_NEAREST_EVEN);
    return (nfp_scale){scale.code, scale.factor / quantizer->global_scale};
}

static nfp_scale compressed_fp8(const nfp_quantizer *quantizer, double largest)
{
    const nfp_scale scale = torchao_fp8(quantizer, largest);
    if (scale.factor != 0)
        return scale;
    return nfp_float_scale((float)nfp_format_limit(quantizer->working, NFP_LIMIT_EPSILON));
}

/* ---- ModelOpt ---- */

static nfp_scale modelopt_mxfp8(const nfp_quantizer *quantizer, double largest)
{
    return log2_rceil_scale(quantizer, isnan(largest) ? 0 : largest);
}

/* Its export replaces a largest magnitude of 0 or NaN, and keeps the rest normal and finite. */
static nfp_scale modelopt_fp8(const nfp_quantizer *quantizer, double largest)
{
    const double least = nfp_format_limit(quantizer->working, NFP_LIMIT_SMALLEST_NORMAL);
    const double most = nfp_format_limit(quantizer->working, NFP_LIMIT_LARGEST);
    const float wanted = (float)largest;
    return nfp_float_scale(wanted > 0 ? (float)fmin(fmax(wanted, least), most) / E4M3_LARGEST : 1);
}

/* ---- Quark ---- */

static float or_epsilon(float scale)
{
    return scale == 0 ? FLT_EPSILON : scale;
}

static nfp_scale quark_mx(const nfp_quantizer *quantizer, double wide)
{
    const float largest = (float)wide;
    if (isnan(largest))
        return nfp_nan_scale(quantizer);
    if (quantizer->rule == NFP_SCALE_EVEN) {
        const int kept =
            quantizer->element.format == NFP_I8 ? 8 : quantizer->element.layout.fraction_bits;
        const int field =
            nearest_field(largest == 0 ? narrowed(quantizer, FLT_MIN) : largest, kept);
        return mx_scale(field == E8M0_NAN ? field : field - quantizer->element_max_exponent);
    }
    const float logarithm = narrowed(quantizer, rounded_log2(largest));
    const float whole = quantizer->rule == NFP_SCALE_CEIL ? ceilf(logarithm) : floorf(logarithm);
    const float scale = narrowed(quantizer, exp2f(whole - (float)quantizer->element_max_exponent));
    if (isinf(scale))
        return nfp_nan_scale(quantizer);
    return mx_scale(floor_field(or_epsilon(scale)));
}

static float quark_global(const nfp_quantizer *quantizer, double largest)
{
    (void)quantizer;
    return or_epsilon((float)largest / NVFP4_LARGEST);
}

static nfp_scale quark_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    const float wanted = or_epsilon((float)largest / E2M1_LARGEST) / quantizer->global_scale;
    const nfp_scale scale = e4m3_scale(wanted, NFP_ROUND_NEAREST_EVEN);
    return (nfp_scale){scale.code, or_epsilon(scale.factor * quantizer->global_scale)};
}

static nfp_scale quark_fp8(const nfp_quantizer *quantizer, double largest)
{
    const float scale = or_epsilon((float)largest / quantizer->element_largest);
    /* It stores the f32, but divides a row by that in the source's format. */
    return (nfp_scale){nfp_float_scale(scale).code,
                       quantizer->format->block_rows ? narrowed(quantizer, scale) : scale};
}

/* ---- Transformer Engine ---- */

static nfp_scale engine_mx(const nfp_quantizer *quantizer, double largest)
{
    const float ratio = (float)largest * (1 / quantizer->element_largest);
    return mx_scale(ratio <= 0x1p-127F ? 0 : ceiling_field(ratio));
}

static float engine_global(const nfp_quantizer *quantizer, double largest)
{
    (void)quantizer;
    const float global = fminf(NVFP4_LARGEST / (float)largest, FLT_MAX);
    return largest == 0 || global == 0 ? 1 : global;
}

static nfp_scale engine_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    const float global = quantizer->global_scale;
    const nfp_scale scale =
        e4m3_scale((float)largest * (global * (1.0F / E2M1_LARGEST)), NFP_ROUND_NEAREST_EVEN);
    return (nfp_scale){scale.code, fminf(1 / (scale.factor * (1 / global)), FLT_MAX)};
}

/* It multiplies by 448 / largest, cut to a power of two for a tile, and stores the reciprocal. */
static nfp_scale engine_fp8(const nfp_quantizer *quantizer, double largest)
{
    float factor = largest == 0 ? 1 : quantizer->element_largest / (float)largest;
    if (factor == 0)
        return nfp_nan_scale(quantizer);
    if (isinf(factor))
        factor = (float)nfp_format_limit(quantizer->working, NFP_LIMIT_LARGEST);
    if (quantizer->format->block_rows)
        factor = power_of_two(floor_field(factor) - BIAS);
    return (nfp_scale){bits_of(1 / factor), factor};
}

/* ---- Triton and aiter ---- */

static nfp_scale triton_mx(const nfp_quantizer *quantizer, double largest)
{
    /* Rounding a NaN's bits upward carries out of the exponent. */
    if (isnan(largest))
        return quantizer->rule == NFP_SCALE_RCEIL ? (nfp_scale){0, 0} : (nfp_scale){E8M0_NAN, 0};
    const int field = ratio_field(quantizer, (float)largest);
    return field == 0 || field == E8M0_NAN ? (nfp_scale){(uint32_t)field, 0} : mx_scale(field);
}

static nfp_scale triton_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    const float global = quantizer->global_scale;
    const nfp_scale scale =
        e4m3_scale((float)largest / global / E2M1_LARGEST, NFP_ROUND_NEAREST_EVEN);
    return (nfp_scale){scale.code, scale.code ? 1 / scale.factor / global : 0};
}

static nfp_scale aiter_mx(const nfp_quantizer *quantizer, double largest)
{
    const int field = isnan(largest) ? E8M0_NAN : ratio_field(quantizer, (float)largest);
    return field == E8M0_NAN ? nfp_nan_scale(quantizer) : mx_scale(field);
}

static nfp_scale aiter_fp8(const nfp_quantizer *quantizer, double largest)
{
    const float scale = (float)largest / quantizer->element_largest;
    return nfp_float_scale(scale == 0 && quantizer->format->block_rows ? 1 : scale);
}

/* ---- The recipes ---- */

#define ONLY(id) NFP_FORMAT_BIT(NFP_##id)
#define ANY_MXFP8 (ONLY(MXFP8) | ONLY(MXFP8_E5M2))
#define ANY_MXFP6 (ONLY(MXFP6_E2M3) | ONLY(MXFP6_E3M2))
#define ANY_FP8 (ONLY(FP8_TENSOR) | ONLY(FP8_ROW) | ONLY(FP8_BLOCK))
#define ANY_FNUZ (ONLY(FP8_TENSOR_FNUZ) | ONLY(FP8_ROW_FNUZ) | ONLY(FP8_BLOCK_FNUZ))
#define RULE(id) (1U << NFP_SCALE_##id)

static const nfp_recipe no_recipes[] = {{0}};

static const nfp_recipe torchao_recipes[] = {
    {ANY_MXFP8 | ANY_MXFP6 | ONLY(MXFP4), torchao_mx, .rule = NFP_SCALE_FLOOR,
     .other_rules = RULE(EVEN) | RULE(RCEIL) | RULE(CEIL)},
    {ONLY(NVFP4), .choose = torchao_nvfp4},
    {ANY_FP8 | ANY_FNUZ, torchao_fp8, .divides = true},
    {0},
};

static const nfp_recipe ggml_recipes[] = {
    {ONLY(MXFP4), ggml_mx, .rule = NFP_SCALE_FLOOR, .rounding = NFP_ROUND_NEAREST_ZERO,
     .zero_rule = NFP_ZERO_RESULT_IS_POSITIVE, .ignores_nan = true},
    {ONLY(NVFP4), ggml_nvfp4, no_global_scale, .rounding = NFP_ROUND_NEAREST_ZERO,
     .zero_rule = NFP_ZERO_RESULT_IS_POSITIVE, .ignores_nan = true, .divides = true},
    {0},
};

static const nfp_recipe compressed_recipes[] = {
    {ONLY(MXFP6_E2M3), compressed_mx, .rule = NFP_SCALE_EVEN},
    {ONLY(MXFP8) | ONLY(MXFP4), compressed_mx, .rule = NFP_SCALE_EVEN,
     .zero_rule = NFP_ZERO_INPUT_IS_POSITIVE, .scales_narrowly = true},
    {ONLY(NVFP4), compressed_nvfp4, compressed_global, .global_divides = true,
     .zero_rule = NFP_ZERO_INPUT_IS_POSITIVE, .divides = true},
    {ANY_FP8, compressed_fp8, .zero_rule = NFP_ZERO_INPUT_IS_POSITIVE, .divides = true,
     .scales_narrowly = true},
    {0},
};

static const nfp_recipe modelopt_recipes[] = {
    {ONLY(MXFP8), modelopt_mxfp8, .rule = NFP_SCALE_RCEIL},
    {ONLY(MXFP4), log2_rceil_scale, .rule = NFP_SCALE_RCEIL, .rounding = NFP_ROUND_NEAREST_ZERO,
     .zero_rule = NFP_ZERO_INPUT_IS_NEGATIVE},
    {ONLY(NVFP4), nfp_choose_nvfp4_scale, .zero_rule = NFP_ZERO_INPUT_IS_POSITIVE, .divides = true},
    {ANY_FP8, modelopt_fp8, .divides = true},
    {0},
};

static const nfp_recipe quark_recipes[] = {
    {ANY_MXFP8 | ONLY(MXINT8), quark_mx, .rule = NFP_SCALE_EVEN,
     .other_rules = RULE(FLOOR) | RULE(CEIL)},
    {ANY_MXFP6 | ONLY(MXFP4), quark_mx, .rule = NFP_SCALE_EVEN,
     .other_rules = RULE(FLOOR) | RULE(CEIL), .zero_rule = NFP_ZERO_RESULT_IS_POSITIVE},
    {ONLY(NVFP4), quark_nvfp4, quark_global, .zero_rule = NFP_ZERO_RESULT_IS_POSITIVE,
     .divides = true},
    {ONLY(FP8_TENSOR) | ONLY(FP8_ROW), quark_fp8, .divides = true, .scales_narrowly = true},
    {0},
};

static const nfp_recipe engine_recipes[] = {
    {ANY_MXFP8, engine_mx, .rule = NFP_SCALE_RCEIL, .ignores_nan = true},
    {ONLY(NVFP4), engine_nvfp4, engine_global, .global_divides = true, .ignores_nan = true},
    {ONLY(FP8_TENSOR) | ONLY(FP8_BLOCK), engine_fp8, .ignores_nan = true},
    {0},
};

static const nfp_recipe triton_recipes[] = {
    {ANY_MXFP8 | ONLY(MXFP4), triton_mx, .rule = NFP_SCALE_RCEIL, .other_rules = RULE(FLOOR)},
    {ONLY(NVFP4), triton_nvfp4, .calibrate = no_global_scale},
    {0},
};

static const nfp_recipe aiter_recipes[] = {
    {ONLY(MXFP8) | ONLY(MXFP8_FNUZ) | ONLY(MXFP4), aiter_mx, .rule = NFP_SCALE_RCEIL,
     .other_rules = RULE(FLOOR) | RULE(EVEN) | RULE(CEIL)},
    {ONLY(FP8_TENSOR) | ONLY(FP8_ROW) | ONLY(FP8_TENSOR_FNUZ) | ONLY(FP8_ROW_FNUZ), aiter_fp8,
     .divides = true},
    {0},
};

#define RECIPES(id, name, version, own, inherited, blocks) [NFP_LIKE_##id] = blocks##_recipes,
static const nfp_recipe *const recipes[] = {no_recipes, NFP_PRODUCERS(RECIPES)};

nfp_status nfp_recipe_find(const nfp_recipe **recipe, nfp_producer producer, nfp_format format,
                           nfp_error *error)
{
    uint64_t formats = 0;
    for (*recipe = recipes[producer]; (*recipe)->formats; ++*recipe) {
        if ((*recipe)->formats & NFP_FORMAT_BIT(format))
            return NFP_OK;
        formats |= (*recipe)->formats;
    }
    return nfp_producer_lacks(producer, format, formats, error);
}
