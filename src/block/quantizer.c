#include "block/quantizer.h"

#include "base/error.h"
#include "block/default_scales.h"
#include "block/recipe.h"

/* The scale rules and the fused kernels tell MX from NVFP4 by the scale or the block alone. */
#define CHECK_ROW(id, number, name, element, bits, scale, rows, columns)                           \
    _Static_assert(NFP_##scale == NFP_E8M0 ? (rows) == 1 && (columns) == 32                        \
                   : NFP_##scale == NFP_E4M3                                                       \
                       ? (rows) == 1 && (columns) == 16 && NFP_##element == NFP_E2M1               \
                       : NFP_##scale == NFP_F32,                                                   \
                   #name " needs kernels of its own: see docs/extending.md");
NFP_BLOCK_FORMATS(CHECK_ROW)
#undef CHECK_ROW

/* ---- Choosing a block's scale ---- */

static uint64_t rule_carry(const nfp_quantizer *quantizer, nfp_scale_rule rule)
{
    const uint64_t fraction = (UINT64_C(1) << NFP_DOUBLE_FRACTION_BITS) - 1;
    const nfp_exact top = nfp_layout_largest(quantizer->element.layout);
    const int precision = 64 - __builtin_clzll(top.significand);
    switch (rule) {
    case NFP_SCALE_EVEN: /* Half of the element's last place. */
        return (fraction + 1) >> precision;
    case NFP_SCALE_RCEIL:
        return fraction - (nfp_double_bits(quantizer->element_largest) & fraction);
    case NFP_SCALE_CEIL:
        return fraction;
    default:
        return 0;
    }
}

nfp_scale nfp_choose_mx_scale(const nfp_quantizer *quantizer, double largest)
{
    return nfp_mx_scale(quantizer, largest);
}

nfp_scale nfp_choose_nvfp4_scale(const nfp_quantizer *quantizer, double largest)
{
    return nfp_nvfp4_scale(quantizer, largest);
}

static nfp_scale choose_float_scale(const nfp_quantizer *quantizer, double largest)
{
    return nfp_ratio_scale(quantizer, largest);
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
    return nfp_ratio_or_one(largest, quantizer->element_largest * scale_largest);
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
                                            : choose_float_scale,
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
