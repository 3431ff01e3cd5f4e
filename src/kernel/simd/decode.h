/* Loading a step of any format as f32 values, and scaling them. */
#ifndef NFP_KERNEL_SIMD_DECODE_H
#define NFP_KERNEL_SIMD_DECODE_H

#include "kernel/simd/vector.h"

/* How elements lie in memory, as far as a loop has to be compiled for it. */
typedef enum storage {
    AS_F32,
    AS_BF16,
    AS_F16,
    AS_BYTES,
    AS_6_BITS,
    AS_4_BITS,
    AS_E8M0,
    AS_I8,
    AS_TF32,
} storage;

NFP_INLINE storage storage_of(nfp_format format, int bits)
{
    switch (format) {
    case NFP_F32:
        return AS_F32;
    case NFP_TF32:
        return AS_TF32;
    case NFP_BF16:
        return AS_BF16;
    case NFP_F16:
        return AS_F16;
    case NFP_E8M0:
        return AS_E8M0;
    case NFP_I8:
        return AS_I8;
    default:
        return bits == 4 ? AS_4_BITS : bits == 6 ? AS_6_BITS : AS_BYTES;
    }
}

NFP_INLINE size_t step_bytes(storage kind)
{
    const size_t bits[] = {32, 16, 16, 8, 6, 4, 8, 8, 32};
    return STEP * bits[kind] / 8;
}

NFP_INLINE bool holds_narrow_floats(storage kind)
{
    return kind == AS_BYTES || kind == AS_6_BITS || kind == AS_4_BITS;
}

NFP_INLINE words power_of_two(int exponent)
{
    return all((uint32_t)(exponent + F32_BIAS) << F32_FRACTION_BITS);
}

NFP_INLINE words times(words a, words b)
{
    return (words)((floats)a * (floats)b);
}

NFP_INLINE words to_floats(words integers)
{
    return (words) __builtin_convertvector((signed_words)integers, floats);
}

/* ---- Formats that are a few instructions from f32 ---- */

NFP_INLINE words load_e8m0(const uint8_t *from)
{
    /* Code 0 is the subnormal 2^-127, and 255 is NaN, not infinity: both set one more bit. */
    const words field = load_widened_i8(from) << 24 >> 1;
    const lane_mask at_an_end = above_unsigned(field - 1, all(F32_INFINITY - 2));
    return choose(at_an_end, field | F32_SMALLEST_NORMAL / 2, field);
}

/* Vector number `k` from `from`, of any storage but narrow floats. */
NFP_INLINE words load_part(const uint8_t *from, size_t k, storage kind)
{
    from += k * (step_bytes(kind) / 4);
    switch (kind) {
    case AS_BF16:
        return load_bf16(from);
    case AS_F16:
        return load_f16(from);
    case AS_E8M0:
        return load_e8m0(from);
    case AS_I8:
        return times(to_floats(load_widened_i8(from)), power_of_two(-6));
    case AS_TF32:
        return load_words(from) >> 13 << 13;
    default:
        return load_words(from);
    }
}

NFP_INLINE quad load_parts(const uint8_t *from, storage kind)
{
    quad values;
    FOR_EACH_PART (k)
        values.part[k] = load_part(from, k, kind);
    return values;
}

/* ---- Narrow floats ---- */

NFP_INLINE bytes load_codes(const uint8_t *from, storage kind)
{
    return kind == AS_4_BITS   ? load_4_bit_codes(from)
           : kind == AS_6_BITS ? load_6_bit_codes(from)
                               : (bytes)load_words(from);
}

/* A narrow float with its fraction moved to an f16's place is that f16 times a power of two,
 * subnormals included. Only special codes, and an exponent that f16 keeps for them, are not. */
typedef struct quick_decoder {
    halves up, down, keep;
    words factor;
    bytes largest_ordinary;
    bytes signless_nan;
    bool has_specials;
} quick_decoder;

NFP_INLINE quick_decoder quick_decoder_for(nfp_layout layout)
{
    enum { F16_EXPONENT_BITS = 5, F16_FRACTION_BITS = 10, F16_BIAS = 15, F16_LARGEST = 0x7BFF };
    const int place = F16_FRACTION_BITS - layout.fraction_bits;
    const uint64_t largest = nfp_layout_largest_magnitude(layout);
    const uint64_t fits = (uint64_t)F16_LARGEST >> place;
    return (quick_decoder){
        .up = (halves){0} + (uint16_t)(16 - layout.bits),
        .down = (halves){0} + (uint16_t)(F16_EXPONENT_BITS - layout.exponent_bits),
        .keep = (halves){0} + (uint16_t)(0x8000 | nfp_layout_magnitude_mask(layout) << place),
        .factor = power_of_two(F16_BIAS - layout.bias),
        .largest_ordinary = (bytes){0} + (uint8_t)(largest < fits ? largest : fits),
        .signless_nan = (bytes){0} + (uint8_t)nfp_nan_code(layout, false),
        .has_specials = layout.specials != NFP_SPECIALS_NONE,
    };
}

NFP_INLINE bool decodes_quickly(bytes codes, const quick_decoder *decoder)
{
    return !decoder->has_specials ||
           !any_byte_above_or_equal_to(codes & 0x7F, decoder->largest_ordinary, codes,
                                       decoder->signless_nan);
}

NFP_INLINE quad decode_quickly(bytes codes, const quick_decoder *decoder)
{
    quad values = widen_through_f16(codes, decoder->up, decoder->down, decoder->keep);
    FOR_EACH_PART (k)
        values.part[k] = times(values.part[k], decoder->factor);
    return values;
}

NFP_INLINE words decode_any_code(words codes, nfp_layout layout)
{
    const int fraction_bits = layout.fraction_bits;
    const uint32_t largest = (uint32_t)nfp_layout_largest_magnitude(layout);
    const words magnitude = codes & (uint32_t)nfp_layout_magnitude_mask(layout);
    const words sign = codes << (32 - layout.bits) & F32_SIGN;

    const words normal =
        (magnitude << (F32_FRACTION_BITS - fraction_bits)) + power_of_two(-layout.bias);
    const words subnormal =
        times(to_floats(magnitude), power_of_two(1 - layout.bias - fraction_bits));
    const lane_mask is_nan =
        above(magnitude, all(largest + (layout.specials == NFP_SPECIALS_IEEE)));
    const words special = choose(is_nan, all(F32_NAN), all(F32_INFINITY));
    const words finite = choose(above(all(1U << fraction_bits), magnitude), subnormal, normal);
    const words value = choose(above(magnitude, all(largest)), special, finite) | sign;
    if (layout.specials != NFP_SPECIALS_FNUZ)
        return value;
    return choose(above(value, all(F32_SIGN)), value, all(F32_NAN));
}

NFP_INLINE quad decode_any_codes(bytes codes, nfp_layout layout)
{
    quad values;
    FOR_EACH_PART (k)
        values.part[k] =
            decode_any_code(load_widened_i8((const uint8_t *)&codes + k * LANES), layout);
    return values;
}

/* ---- Scaling ---- */

/* The factors of the step that starts at element `at`. */
NFP_INLINE quad load_factors(const nfp_scaling *scaling, size_t at)
{
    const float *first = scaling->factors + (at >> scaling->shift);
    if (scaling->shift == 0)
        return load_parts((const uint8_t *)first, AS_F32);
    quad factors;
    FOR_EACH_PART (k) {
        uint32_t factor; /* No block is shorter than 16. */
        memcpy(&factor, &first[(size_t)k * LANES / 16 * 16 >> scaling->shift], sizeof factor);
        factors.part[k] = all(factor);
    }
    return factors;
}

NFP_INLINE quad scale(quad values, const nfp_scaling *scaling, size_t at)
{
    const quad factors = load_factors(scaling, at);
    if (scaling->divides) {
        FOR_EACH_PART (k)
            values.part[k] = (words)((floats)values.part[k] / (floats)factors.part[k]);
    } else {
        FOR_EACH_PART (k)
            values.part[k] = times(values.part[k], factors.part[k]);
    }
    return values;
}

#endif
