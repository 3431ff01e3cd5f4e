#include "format/encoder.h"

#include "base/error.h"
#include "base/reserved.h"
#include "base/sizes.h"

const nfp_options *nfp_options_or_defaults(const nfp_options *options)
{
    static const nfp_options defaults;
    return options ? options : &defaults;
}

static nfp_status check_choice(const char *member, nfp_choice choice, int value, nfp_error *error)
{
    if (!nfp_choice_name(choice, value))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "options: %s is %d, which means nothing", member,
                        value);
    return NFP_OK;
}

nfp_status nfp_options_check(const nfp_options *options, nfp_error *error)
{
    NFP_TRY(check_choice("rounding", NFP_CHOICE_ROUNDING, (int)options->rounding, error));
    NFP_TRY(check_choice("overflow", NFP_CHOICE_OVERFLOW, (int)options->overflow, error));
    NFP_TRY(check_choice("scale_rule", NFP_CHOICE_SCALE_RULE, (int)options->scale_rule, error));
    NFP_TRY(check_choice("like", NFP_CHOICE_PRODUCER, (int)options->like, error));
    NFP_TRY(NFP_CHECK_RESERVED(options, nfp_options, error));
    return NFP_OK;
}

nfp_encoder nfp_default_encoder(nfp_format format)
{
    const nfp_format element = nfp_format_describe(format)->element;
    const nfp_layout layout = nfp_element_layout(element);
    return (nfp_encoder){
        .format = element,
        .layout = layout,
        .rounding = NFP_ROUND_NEAREST_EVEN,
        .saturate = layout.bits <= 8,
        .nan_codes = {nfp_nan_code(layout, false), nfp_nan_code(layout, true)},
        .refuses_nan = layout.specials == NFP_SPECIALS_NONE,
    };
}

static void adopt_habit(nfp_encoder *encoder, const nfp_cast_habit *habit)
{
    if (habit->rounding)
        encoder->rounding = habit->rounding;
    encoder->saturate = habit->overflow == NFP_OVERFLOW_SATURATE;
    memcpy(encoder->nan_codes, habit->nan_codes, sizeof encoder->nan_codes);
    encoder->refuses_nan = false;
    encoder->through_f32 = habit->through_f32;
    encoder->prepare = habit->prepare;
}

nfp_status nfp_encoder_init(nfp_encoder *encoder, nfp_format format, const nfp_options *options,
                            nfp_error *error)
{
    NFP_TRY(nfp_options_check(options, error));
    *encoder = nfp_default_encoder(format);
    if (options->overflow == NFP_OVERFLOW_SPECIAL && encoder->layout.specials == NFP_SPECIALS_NONE)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "%s has neither infinity nor NaN, so its overflow mode must be saturate",
                        nfp_format_name(encoder->format));
    /* Whether a producer has a block format is for the quantizer to say. */
    const nfp_cast_habit *habit = nfp_cast_habit_of(options->like, format);
    if (habit)
        adopt_habit(encoder, habit);
    else if (options->like && format == encoder->format)
        return nfp_producer_lacks(options->like, format, 0, error);
    if (options->rounding)
        encoder->rounding = options->rounding;
    if (options->overflow)
        encoder->saturate = options->overflow == NFP_OVERFLOW_SATURATE;
    encoder->seed = options->seed;
    return NFP_OK;
}

nfp_status nfp_encode_exact(uint64_t *code, nfp_format format, nfp_exact value,
                            const nfp_options *options, nfp_error *error)
{
    if (nfp_layout_of(format).bits == 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s is not a float format such as f32 or e4m3",
                        nfp_format_name(format));
    options = nfp_options_or_defaults(options);
    nfp_encoder encoder;
    NFP_TRY(nfp_encoder_init(&encoder, format, options, error));
    if (value.kind == NFP_EXACT_NAN && encoder.refuses_nan)
        return nfp_fail(error, NFP_ERR_RANGE, "the result is NaN, and %s has no NaN",
                        nfp_format_name(format));
    *code = nfp_encoder_round(&encoder, value, options->first_index);
    return NFP_OK;
}
