/* Quantising a block has three steps: find its largest magnitude, choose a scale from that, and
 * round each element times (or over) the scale's factor. This is the definition of the last two.
 * It uses float arithmetic, as the formats' producers do: see base/float_mode.h. */
#ifndef NFP_BLOCK_QUANTIZER_H
#define NFP_BLOCK_QUANTIZER_H

#include "format/encoder.h"

#include <float.h>
#include <math.h>

typedef struct nfp_scale {
    uint32_t code; /* As stored. */
    float factor;  /* For the elements. A NaN makes each of them the encoder's NaN code. */
} nfp_scale;

/* Which values take part in a block's largest magnitude: those whose f32 bits are at most this. */
enum {
    NFP_COUNT_FINITE = 0x7F7FFFFF,
    NFP_COUNT_ALL_BUT_NAN = 0x7F800000,
    NFP_COUNT_ALL = 0x7FFFFFFF, /* A NaN outranks everything. */
};

typedef struct nfp_quantizer nfp_quantizer;
typedef nfp_scale nfp_scale_chooser(const nfp_quantizer *quantizer, double largest);
typedef float nfp_calibrator(const nfp_quantizer *quantizer, double largest);

struct nfp_quantizer {
    const nfp_format_info *format;
    nfp_encoder element;
    uint32_t counted;
    nfp_scale_chooser *choose;
    bool divides; /* The factor divides the elements. */

    /* If not NFP_NO_FORMAT, each scaled element is first rounded to this: bf16 or f16. */
    nfp_format through;

    /* MX: added to the largest magnitude as a double's bits, this carries into the exponent just
     * when the scale rule takes the higher scale. */
    uint64_t rule_carry;
    int element_max_exponent;

    /* Where the format has a tensor-wide scale; 0 until it is known. */
    float global_scale;
    bool global_divides;
    nfp_calibrator *calibrate;

    /* For the producers' own choosers. */
    nfp_scale_rule rule;
    nfp_format working; /* The source's format if that is bf16 or f16, else f32. */
    float element_largest;
    nfp_scale_chooser *choose_for_tensor;
};

/* `source` is the format that is being quantised, in which some producers calculate. */
nfp_status nfp_quantizer_init(nfp_quantizer *quantizer, nfp_format format, nfp_format source,
                              const nfp_options *options, nfp_error *error);

NFP_INLINE bool nfp_is_tensor_wide(const nfp_format_info *format)
{
    return format->kind == NFP_KIND_BLOCK && format->block_rows == 0;
}

NFP_INLINE bool nfp_has_global_scale(const nfp_format_info *format)
{
    return nfp_is_tensor_wide(format) || format->scale == NFP_E4M3;
}

/* Sets the global scale from the tensor's largest finite magnitude. */
void nfp_quantizer_calibrate(nfp_quantizer *quantizer, double largest);

/* The default choices that the vector kernels also have. */
nfp_scale_chooser nfp_choose_mx_scale;
nfp_scale_chooser nfp_choose_nvfp4_scale;

NFP_INLINE nfp_scale nfp_nan_scale_in(nfp_format scale)
{
    return (nfp_scale){(uint32_t)nfp_nan_code(nfp_layout_of(scale), false), NAN};
}

NFP_INLINE nfp_scale nfp_nan_scale(const nfp_quantizer *quantizer)
{
    return nfp_nan_scale_in(quantizer->format->scale);
}

/* An f32 scale that is its own factor. */
NFP_INLINE nfp_scale nfp_float_scale(float scale)
{
    nfp_scale chosen = {0, isnan(scale) ? NAN : scale};
    memcpy(&chosen.code, &chosen.factor, sizeof chosen.code);
    return chosen;
}

/* Directed rounding has to see a value that is too small to survive scaling. */
NFP_INLINE bool nfp_quantizer_keeps_tiny(const nfp_quantizer *quantizer)
{
    const nfp_rounding rounding = quantizer->element.rounding;
    return rounding == NFP_ROUND_UP || rounding == NFP_ROUND_DOWN;
}

/* Scaling as the kernels do it. Processors differ on a NaN's sign, so it is made positive. */
NFP_INLINE float nfp_scale_float(float value, float factor, bool divides, bool keeps_tiny)
{
    const float scaled = divides ? value / factor : value * factor;
    if (keeps_tiny && scaled == 0 && value != 0)
        return copysignf(FLT_TRUE_MIN, scaled);
    return isnan(scaled) ? NAN : scaled;
}

NFP_INLINE double nfp_scale_double(double value, double factor, bool divides, bool keeps_tiny)
{
    const double scaled = divides ? value / factor : value * factor;
    if (keeps_tiny && scaled == 0 && value != 0)
        return copysign(DBL_TRUE_MIN, scaled);
    return isnan(scaled) ? NAN : scaled;
}

/* The code of one element. If `wide`, or past f32's range, it is scaled as a double. */
NFP_SHARED uint64_t nfp_quantize_element(const nfp_quantizer *quantizer, double value, bool wide,
                                         float factor, uint64_t index)
{
    const bool keeps_tiny = nfp_quantizer_keeps_tiny(quantizer);
    nfp_exact scaled = nfp_exact_from_double(
        (wide || fabs(value) > FLT_MAX) && !quantizer->element.through_f32
            ? nfp_scale_double(value, factor, quantizer->divides, keeps_tiny)
            : nfp_scale_float((float)value, factor, quantizer->divides, keeps_tiny));
    if (quantizer->through) {
        const nfp_layout layout = nfp_layout_of(quantizer->through);
        const uint64_t code = nfp_exact_to_code(layout, scaled, NFP_ROUND_NEAREST_EVEN, false, 0);
        scaled = nfp_exact_from_code(layout, code);
    }
    return nfp_encoder_round(&quantizer->element, scaled, index);
}

#endif
