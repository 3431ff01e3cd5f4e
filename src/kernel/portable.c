/* The kernels in plain C, on the library's one definition of rounding. */
#include "kernel/kernel.h"

#include "block/packing.h"

/* Naming the wide formats lets the compiler fold their layouts into the loop. */
NFP_INLINE nfp_exact load_value(const uint8_t *from, size_t i, nfp_format format, int bits)
{
    switch (format) {
    case NFP_F32:
        return nfp_exact_from_element(NFP_F32, nfp_load_code(from, i, 32));
    case NFP_BF16:
        return nfp_exact_from_element(NFP_BF16, nfp_load_code(from, i, 16));
    default:
        return nfp_exact_from_element(format, nfp_load_code(from, i, bits));
    }
}

static bool recode(uint8_t *to, const uint8_t *from, size_t count, uint64_t index,
                   const nfp_recoding *how)
{
    const nfp_scaling scaling = how->scaling;
    const nfp_encoder encoder = *how->to;
    bool met_nan = false;
    for (size_t i = 0; i < count; i++) {
        nfp_exact value = load_value(from, i, how->from, how->from_bits);
        if (scaling.factors) {
            const size_t block = i >> scaling.shift;
            const float factor = scaling.factors[scaling.picks ? scaling.picks[block] : block];
            value = nfp_exact_from_float(nfp_scale_float(nfp_exact_to_float(value), factor,
                                                         scaling.divides, scaling.keeps_tiny));
        }
        met_nan |= value.kind == NFP_EXACT_NAN;
        nfp_store_code(to, i, how->to_bits, nfp_encoder_round(&encoder, value, index + i));
    }
    return met_nan;
}

static void raise_maxima(uint32_t *maxima, const uint8_t *from, size_t count, const nfp_search *how)
{
    for (size_t i = 0; i < count; i++) {
        const float value = fabsf(nfp_exact_to_float(load_value(from, i, how->from, 16)));
        uint32_t bits;
        memcpy(&bits, &value, sizeof bits);
        uint32_t *largest = &maxima[i >> how->shift];
        if (bits <= how->counted && bits > *largest)
            *largest = bits;
    }
}

static void choose_scales(uint8_t *codes, float *factors, const uint32_t *maxima, size_t count,
                          const nfp_quantizer *quantizer)
{
    const int bits = nfp_layout_of(quantizer->format->scale).bits;
    for (size_t i = 0; i < count; i++) {
        float largest;
        memcpy(&largest, &maxima[i], sizeof largest);
        const nfp_scale scale = quantizer->choose(quantizer, largest);
        nfp_store_code(codes, i, bits, scale.code);
        factors[i] = scale.factor;
    }
}

const nfp_kernels nfp_portable_kernels = {recode, raise_maxima, choose_scales, NULL};
