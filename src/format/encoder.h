/* A float format with the caller's options checked and every default settled. */
#ifndef NFP_FORMAT_ENCODER_H
#define NFP_FORMAT_ENCODER_H

#include "base/random.h"
#include "format/format.h"
#include "format/producer.h"

typedef struct nfp_encoder {
    nfp_format format;
    nfp_layout layout;
    nfp_rounding rounding; /* Never the default. */
    bool saturate;
    uint64_t seed;
} nfp_encoder;

/* `options`, or the defaults if it is NULL. */
const nfp_options *nfp_options_or_defaults(const nfp_options *options);

/* Refuses values outside their enums, and members that only a later version knows. */
nfp_status nfp_options_check(const nfp_options *options, nfp_error *error);

nfp_status nfp_encoder_init(nfp_encoder *encoder, nfp_format format, const nfp_options *options,
                            nfp_error *error);

/* Whether a NaN is an error. */
static inline bool nfp_encoder_refuses_nan(const nfp_encoder *encoder)
{
    return encoder->layout.specials == NFP_SPECIALS_NONE;
}

/* The code of `value`, which is element `index` of its array. */
NFP_INLINE uint64_t nfp_encoder_round(const nfp_encoder *encoder, nfp_exact value, uint64_t index)
{
    const bool stochastic = encoder->rounding == NFP_ROUND_STOCHASTIC;
    return nfp_exact_to_code(encoder->layout, value, encoder->rounding, encoder->saturate,
                             stochastic ? nfp_rounding_bits(encoder->seed, index) : 0);
}

/* Checks the options and rounds one value, as every scalar function does last. */
nfp_status nfp_encode_exact(uint64_t *code, nfp_format format, nfp_exact value,
                            const nfp_options *options, nfp_error *error);

#endif
