#include "format/encoder.h"

#include "base/error.h"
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
    for (size_t i = 0; i < NFP_COUNT_OF(options->reserved); i++)
        if (options->reserved[i] != 0)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "options: a reserved member is set; initialise the struct with {0}");
    return NFP_OK;
}

nfp_status nfp_encoder_init(nfp_encoder *encoder, nfp_format format, const nfp_options *options,
                            nfp_error *error)
{
    NFP_TRY(nfp_options_check(options, error));
    const nfp_layout layout = nfp_layout_of(format);
    if (layout.bits == 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s is not a float format such as f32 or e4m3",
                        nfp_format_name(format));
    if (options->overflow == NFP_OVERFLOW_SPECIAL && layout.specials == NFP_SPECIALS_NONE)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "%s has neither infinity nor NaN, so its overflow mode must be saturate",
                        nfp_format_name(format));

    *encoder = (nfp_encoder){
        .format = format,
        .layout = layout,
        .rounding = options->rounding ? options->rounding : NFP_ROUND_NEAREST_EVEN,
        .saturate =
            options->overflow ? options->overflow == NFP_OVERFLOW_SATURATE : layout.bits <= 8,
        .seed = options->seed,
    };
    return NFP_OK;
}

nfp_status nfp_encode_exact(uint64_t *code, nfp_format format, nfp_exact value,
                            const nfp_options *options, nfp_error *error)
{
    options = nfp_options_or_defaults(options);
    nfp_encoder encoder;
    NFP_TRY(nfp_encoder_init(&encoder, format, options, error));
    if (value.kind == NFP_EXACT_NAN && nfp_encoder_refuses_nan(&encoder))
        return nfp_fail(error, NFP_ERR_RANGE, "the result is NaN, and %s has no NaN",
                        nfp_format_name(format));
    *code = nfp_encoder_round(&encoder, value, options->first_index);
    return NFP_OK;
}
