/* Loading a step of any format as f32 values, and scaling them. */
#ifndef NFP_KERNEL_SIMD_DECODE_H
#define NFP_KERNEL_SIMD_DECODE_H

#include "kernel/simd/vector.h"

/* How elements lie in memory, as far as a loop is compiled for it. AS_BYTES is any narrow float
 * with a byte to itself; when decoding, the commonest two gain from loops of their own. */
typedef enum storage {
    AS_F32,
    AS_TF32,
    AS_BF16,
    AS_F16,
    AS_E8M0,
    AS_I8,
    AS_BYTES,
    AS_6_BITS,
    AS_4_BITS,
    AS_E4M3,
    AS_E5M2,
    STORAGE_COUNT,
} storage;

NFP_INLINE storage storage_of(nfp_format format, int bits, bool decoding)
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
        return decoding ? AS_I8 : AS_BYTES;
    case NFP_E4M3:
        return decoding ? AS_E4M3 : AS_BYTES;
    case NFP_E5M2:
        return decoding ? AS_E5M2 : AS_BYTES;
    default:
        return bits == 4 ? AS_4_BITS : bits == 6 ? AS_6_BITS : AS_BYTES;
    }
}

NFP_INLINE size_t step_bytes(storage kind)
{
    const size_t bits = kind <= AS_TF32     ? 32
                        : kind <= AS_F16    ? 16
                        : kind == AS_6_BITS ? 6
                        : kind == AS_4_BITS ? 4
                                            : 8;
    return STEP * bits / 8;
}

NFP_INLINE bool holds_narrow_floats(storage kind)
{
    return kind >= AS_BYTES;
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

/* Vector number `k` from `from`. Of the narrow floats, it takes only E5M2. */
NFP_INLINE words load_part(const uint8_t *from, size_t k, storage kind)
{
    from += k * (step_bytes(kind) / 4);
    switch (kind) {
    case AS_BF16:
        return load_bf16(from);
    case AS_F16:
        return load_f16(from);
    case AS_E5M2:
        return load_e5m2(from);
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

/* A narrow float with its fraction moved to an f16's place is that f16 times a power of two,
 * subnormals included. Only special codes, and an exponent that f16 keeps for them, are not. */
enum { F16_EXPONENT_BITS = 5, F16_FRACTION_BITS = 10, F16_BIAS = 15, F16_LARGEST = 0x7BFF };

typedef struct quick_decoder {
    nfp_layout layout;
    bytes largest_ordinary;
    bytes signless_nan;
    quad table; /* For packed codes. */
} quick_decoder;

NFP_INLINE quick_decoder quick_decoder_for(nfp_format format, storage kind)
{
    const nfp_layout layout = nfp_layout_of(kind == AS_E4M3             ? NFP_E4M3
                                            : kind == AS_E5M2           ? NFP_E5M2
                                            : holds_narrow_floats(kind) ? format
                                                                        : NFP_E4M3);
    const uint64_t largest = nfp_layout_largest_magnitude(layout);
    const uint64_t fits = (uint64_t)F16_LARGEST >> (F16_FRACTION_BITS - layout.fraction_bits);
    quick_decoder decoder = {
        .layout = layout,
        .largest_ordinary = (bytes){0} + (uint8_t)(largest < fits ? largest : fits),
        .signless_nan = (bytes){0} + (uint8_t)nfp_nan_code(layout, false),
    };
    if (kind == AS_4_BITS) {
        uint32_t values[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        for (size_t i = 0; i < 16; i += LANES)
            store_words(&values[i], decode_any_code(load_words(&values[i]), layout));
        decoder.table = nibble_table(values);
    }
#ifdef HAS_TABLES_OF_64
    if (kind == AS_6_BITS) {
        const words lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        for (uint32_t side = 0; side < 2; side++)
            decoder.table.part[side] =
                pack_halves(decode_any_code(lanes + 32 * side, layout) >> 16,
                            decode_any_code(lanes + 32 * side + 16, layout) >> 16);
    }
#endif
    return decoder;
}

NFP_INLINE bool decodes_quickly(const uint8_t *from, const quick_decoder *decoder, storage kind)
{
    if (!holds_narrow_floats(kind) || step_bytes(kind) < STEP || decoder->layout.bits < 8)
        return true;
    const bytes codes = (bytes)load_words(from);
    if (kind != AS_BYTES)
        return !any_byte_above(codes & 0x7F, decoder->largest_ordinary);
    const bytes is_nan = (bytes)(codes == decoder->signless_nan);
    return !any_byte_above(codes & 0x7F, decoder->largest_ordinary | is_nan); /* -1 for a NaN */
}

NFP_INLINE halves as_f16(halves codes, nfp_layout layout, storage kind)
{
    const int place = F16_FRACTION_BITS - layout.fraction_bits;
    const uint16_t fields = (uint16_t)(0x8000 | nfp_layout_magnitude_mask(layout) << place);
    if (kind == AS_E4M3) /* Widening has put copies of the sign all the way up. */
        return codes << place & fields;
    const signed_halves at_top = (signed_halves)(codes * (uint16_t)(1 << (16 - layout.bits)));
    return (halves)(at_top >> (F16_EXPONENT_BITS - layout.exponent_bits)) & fields;
}

NFP_INLINE quad decode_quickly(const uint8_t *from, const quick_decoder *decoder, storage kind)
{
    if (!holds_narrow_floats(kind) || kind == AS_E5M2)
        return load_parts(from, kind);
    quad values;
    if (kind == AS_4_BITS) {
        FOR_EACH_PART (k)
            values.part[k] = look_up_nibbles(from + k * LANES / 2, &decoder->table);
        return values;
    }
#ifdef HAS_TABLES_OF_64
    if (kind == AS_6_BITS)
        return look_up_6_bit_codes(from, &decoder->table);
#endif
    const bytes codes = load_codes(from, kind);
    FOR_EACH_PART (k) {
        const words value = widen_f16(as_f16(widen_i8(codes, k / 2), decoder->layout, kind), k % 2);
        values.part[k] = times(value, power_of_two(F16_BIAS - decoder->layout.bias));
    }
    return values;
}

/* ---- Scaling ---- */

/* The factors of the step that starts at element `at`. */
NFP_INLINE quad load_factors(const nfp_scaling *scaling, size_t at)
{
    const size_t first = at >> scaling->shift;
    if (!scaling->picks && scaling->shift == 0)
        return load_parts((const uint8_t *)&scaling->factors[first], AS_F32);
    quad factors;
    FOR_EACH_PART (k) { /* No block is shorter than 16. */
        const size_t block = first + ((size_t)k * LANES / 16 * 16 >> scaling->shift);
        factors.part[k] =
            load_repeated(&scaling->factors[scaling->picks ? scaling->picks[block] : block]);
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
