/* A float format with the caller's options checked and every default settled. */
#ifndef NFP_FORMAT_ENCODER_H
#define NFP_FORMAT_ENCODER_H

#include "base/random.h"
#include "format/format.h"
#include "format/producer.h"

/* Libraries differ on the sign of zero. */
typedef enum nfp_zero_rule {
    NFP_ZERO_KEEPS_SIGN,
    NFP_ZERO_RESULT_IS_POSITIVE, /* -0 is never written. */
    NFP_ZERO_INPUT_IS_POSITIVE,  /* -0 becomes +0, though a small negative value becomes -0. */
    NFP_ZERO_INPUT_IS_NEGATIVE,  /* +0 becomes -0, though a small positive value becomes +0. */
} nfp_zero_rule;

/* The vector kernels honour every member but `prepare`, as nfp_encoder_round does. */
typedef struct nfp_encoder {
    nfp_format format; /* NFP_I8 stands for mxint8's element. */
    nfp_layout layout;
    nfp_rounding rounding; /* Never the default. */
    bool saturate;
    uint64_t seed;
    uint64_t nan_codes[2]; /* For a positive and a negative NaN. */
    bool refuses_nan;
    nfp_zero_rule zero_rule;
    bool through_f32;        /* A wider value is rounded to f32 first. */
    nfp_preparation prepare; /* This comes next. */
} nfp_encoder;

/* `options`, or the defaults if it is NULL. */
const nfp_options *nfp_options_or_defaults(const nfp_options *options);

/* Refuses values outside their enums, and members that only a later version knows. */
nfp_status nfp_options_check(const nfp_options *options, nfp_error *error);

/* For a float format, or the elements of a block format. */
nfp_status nfp_encoder_init(nfp_encoder *encoder, nfp_format format, const nfp_options *options,
                            nfp_error *error);

/* With the default options, which cannot fail. */
nfp_encoder nfp_default_encoder(nfp_format format);

/* The code of `value`, which is element `index` of its array. */
NFP_INLINE uint64_t nfp_encoder_round(const nfp_encoder *encoder, nfp_exact value, uint64_t index)
{
    if (encoder->through_f32)
        value = nfp_exact_from_float(nfp_exact_to_float(value));
    if (encoder->prepare == NFP_DROP_SIGN)
        value.negative = false;
    if (encoder->prepare == NFP_ZERO_TO_NAN && nfp_exact_is_zero(value))
        value.kind = NFP_EXACT_NAN;
    if (value.kind == NFP_EXACT_NAN)
        return encoder->nan_codes[value.negative];
    if (nfp_exact_is_zero(value) && encoder->zero_rule != NFP_ZERO_KEEPS_SIGN)
        value.negative = encoder->zero_rule == NFP_ZERO_INPUT_IS_NEGATIVE;

    const bool stochastic = encoder->rounding == NFP_ROUND_STOCHASTIC;
    const uint64_t code =
        nfp_exact_to_code(encoder->layout, value, encoder->rounding, encoder->saturate,
                          stochastic ? nfp_rounding_bits(encoder->seed, index) : 0);
    const uint64_t sign = nfp_layout_sign_bit(encoder->layout);
    if (encoder->format == NFP_I8 && value.negative)
        return (uint8_t)(sign - code);
    return code == sign && encoder->zero_rule == NFP_ZERO_RESULT_IS_POSITIVE &&
                   encoder->layout.specials != NFP_SPECIALS_FNUZ
               ? 0
               : code;
}

/* Checks the options and rounds one value, as every scalar function does last. */
nfp_status nfp_encode_exact(uint64_t *code, nfp_format format, nfp_exact value,
                            const nfp_options *options, nfp_error *error);

#endif
