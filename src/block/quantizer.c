#include "block/quantizer.h"

#include "base/error.h"
#include "block/recipe.h"

enum { E8M0_BIAS = 127, E8M0_LARGEST = 254, DOUBLE_BIAS = 1023, DOUBLE_FRACTION_BITS = 52 };

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

nfp_scale nfp_nan_scale(const nfp_quantizer *quantizer)
{
    return (nfp_scale){(uint32_t)nfp_nan_code(nfp_layout_of(quantizer->format->scale), false), NAN};
}

nfp_scale nfp_float_scale(float scale)
{
    nfp_scale chosen = {.factor = isnan(scale) ? NAN : scale};
    memcpy(&chosen.code, &chosen.factor, sizeof chosen.code);
    return chosen;
}

/* largest / limit as an f32 that can divide: never 0, never infinite. */
static float ratio_or_one(double largest, double limit)
{
    return largest == 0 ? 1 : (float)fmin(fmax(largest / limit, FLT_TRUE_MIN), FLT_MAX);
}

/* ---- Choosing a block's scale ---- */

static uint64_t rule_carry(const nfp_quantizer *quantizer, nfp_scale_rule rule)
{
    const uint64_t fraction = (UINT64_C(1) << DOUBLE_FRACTION_BITS) - 1;
    const nfp_exact top = nfp_layout_largest(quantizer->element.layout);
    const int precision = 64 - __builtin_clzll(top.significand);
    switch (rule) {
    case NFP_SCALE_EVEN: /* Half of the element's last place. */
        return (fraction + 1) >> precision;
    case NFP_SCALE_RCEIL:
        return fraction - (bits_of(quantizer->element_largest) & fraction);
    case NFP_SCALE_CEIL:
        return fraction;
    default:
        return 0;
    }
}

nfp_scale nfp_choose_mx_scale(const nfp_quantizer *quantizer, double largest)
{
    if (!isfinite(largest))
        return nfp_nan_scale(quantizer);
    const int field = (int)((bits_of(largest) + quantizer->rule_carry) >> DOUBLE_FRACTION_BITS);
    const int wanted = field - DOUBLE_BIAS - quantizer->element_max_exponent + E8M0_BIAS;
    const int code = wanted < 0 ? 0 : wanted > E8M0_LARGEST ? E8M0_LARGEST : wanted;
    return (nfp_scale){(uint32_t)code, (float)nfp_power_of_two(E8M0_BIAS - code)};
}

nfp_scale nfp_choose_nvfp4_scale(const nfp_quantizer *quantizer, double largest)
{
    if (!isfinite(largest))
        return nfp_nan_scale(quantizer);
    const nfp_layout e4m3 = nfp_layout_of(NFP_E4M3);
    const float global = quantizer->global_scale;
    const float wanted = (float)(largest / (6 * global));
    const nfp_exact clamped = nfp_exact_from_float(wanted == 0 ? 1 : fmaxf(wanted, 0x1p-9F));
    const uint64_t code = nfp_exact_to_code(e4m3, clamped, NFP_ROUND_NEAREST_EVEN, true, 0);
    const float scale = nfp_exact_to_float(nfp_exact_from_code(e4m3, code));
    return (nfp_scale){(uint32_t)code, scale * global};
}

nfp_scale nfp_choose_float_scale(const nfp_quantizer *quantizer, double largest)
{
    if (!isfinite(largest))
        return nfp_nan_scale(quantizer);
    return nfp_float_scale(ratio_or_one(largest, quantizer->element_largest));
}

/* ---- Tensor-wide scales ---- */

/* What is stored always multiplies the codes, though a producer may scale by its reciprocal. */
static nfp_scale choose_global_scale(const nfp_quantizer *quantizer, double largest)
{
    (void)largest;
    const float factor = quantizer->global_scale;
    return (nfp_scale){nfp_float_scale(quantizer->divides ? factor : 1 / factor).code, factor};
}

static float calibrate_as_one_block(const nfp_quantizer *quantizer, double largest)
{
    return quantizer->choose_for_tensor(quantizer, largest).factor;
}

static float calibrate_nvfp4(const nfp_quantizer *quantizer, double largest)
{
    const double scale_largest = nfp_format_limit(quantizer->format->scale, NFP_LIMIT_LARGEST);
    return ratio_or_one(largest, quantizer->element_largest * scale_largest);
}

void nfp_quantizer_calibrate(nfp_quantizer *quantizer, double largest)
{
    const bool narrows = quantizer->element.through_f32;
    quantizer->global_scale =
        quantizer->calibrate(quantizer, narrows ? (float)fmin(largest, FLT_MAX) : largest);
}

/* ---- Settling the options ---- */

static void follow_recipe(nfp_quantizer *quantizer, const nfp_recipe *recipe,
                          const nfp_options *options)
{
    quantizer->rule = options->scale_rule ? options->scale_rule : recipe->rule;
    if (quantizer->rule == recipe->rule || recipe->other_rules >> quantizer->rule & 1)
        quantizer->choose = recipe->choose;
    if (recipe->calibrate)
        quantizer->calibrate = recipe->calibrate;
    quantizer->global_divides = recipe->global_divides;
    quantizer->divides = recipe->divides;
    if (recipe->ignores_nan)
        quantizer->counted = NFP_COUNT_ALL_BUT_NAN;
    if (recipe->scales_narrowly && quantizer->working != NFP_F32)
        quantizer->through = quantizer->working;

    nfp_encoder *element = &quantizer->element;
    if (recipe->rounding && !options->rounding)
        element->rounding = recipe->rounding;
    element->zero_rule = recipe->zero_rule;
    element->through_f32 = true;
    const nfp_cast_habit *habit = nfp_cast_habit_of(options->like, element->format);
    if (habit)
        element->nan_codes[0] = element->nan_codes[1] = habit->nan_codes[0];
}

static nfp_status check_scaling(const nfp_format_info *format, const nfp_options *options,
                                nfp_error *error)
{
    if (options->scale_rule && format->scale != NFP_E8M0)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "a scale rule chooses a power of two, which the scales of %s are not",
                        format->name);
    if (nfp_has_global_scale(format) &&
        !(options->global_scale >= 0 && options->global_scale <= FLT_MAX))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the global scale is %g; expected a finite number above 0",
                        options->global_scale);
    return NFP_OK;
}

nfp_status nfp_quantizer_init(nfp_quantizer *quantizer, nfp_format format, nfp_format source,
                              const nfp_options *options, nfp_error *error)
{
    const nfp_format_info *info = nfp_format_describe(format);
    *quantizer = (nfp_quantizer){
        .format = info,
        .counted = NFP_COUNT_ALL,
        .choose = info->scale == NFP_E8M0   ? nfp_choose_mx_scale
                  : info->scale == NFP_E4M3 ? nfp_choose_nvfp4_scale
                                            : nfp_choose_float_scale,
        .divides = info->scale != NFP_E8M0,
        .global_scale = nfp_has_global_scale(info) ? options->global_scale : 0,
        .calibrate = nfp_is_tensor_wide(info) ? calibrate_as_one_block : calibrate_nvfp4,
        .rule = options->scale_rule,
        .working = source == NFP_BF16 || source == NFP_F16 ? source : NFP_F32,
    };
    nfp_encoder *element = &quantizer->element;
    NFP_TRY(nfp_encoder_init(element, format, options, error));
    NFP_TRY(check_scaling(info, options, error));
    element->refuses_nan = false;
    if (!nfp_is_tensor_wide(info))
        element->nan_codes[0] = element->nan_codes[1] = 0;

    if (options->like) {
        const nfp_recipe *recipe;
        NFP_TRY(nfp_recipe_find(&recipe, options->like, format, error));
        follow_recipe(quantizer, recipe, options);
    }
    if (nfp_is_tensor_wide(info)) {
        quantizer->choose_for_tensor = quantizer->choose;
        quantizer->choose = choose_global_scale;
    }
    quantizer->element_largest = nfp_exact_to_float(nfp_layout_largest(element->layout));
    quantizer->element_max_exponent = nfp_layout_max_exponent(element->layout);
    quantizer->rule_carry = rule_carry(quantizer, quantizer->rule);
    return NFP_OK;
}

/* ---- Rounding its elements ---- */

static double scale_double(double value, double factor, bool divides, bool keeps_tiny)
{
    const double scaled = divides ? value / factor : value * factor;
    if (keeps_tiny && scaled == 0 && value != 0)
        return copysign(DBL_TRUE_MIN, scaled);
    return isnan(scaled) ? NAN : scaled;
}

uint64_t nfp_quantize_element(const nfp_quantizer *quantizer, double value, bool wide, float factor,
                              uint64_t index)
{
    const bool keeps_tiny = nfp_quantizer_keeps_tiny(quantizer);
    nfp_exact scaled = nfp_exact_from_double(
        (wide || fabs(value) > FLT_MAX) && !quantizer->element.through_f32
            ? scale_double(value, factor, quantizer->divides, keeps_tiny)
            : nfp_scale_float((float)value, factor, quantizer->divides, keeps_tiny));
    if (quantizer->through) {
        const nfp_layout layout = nfp_layout_of(quantizer->through);
        const uint64_t code = nfp_exact_to_code(layout, scaled, NFP_ROUND_NEAREST_EVEN, false, 0);
        scaled = nfp_exact_from_code(layout, code);
    }
    return nfp_encoder_round(&quantizer->element, scaled, index);
}
