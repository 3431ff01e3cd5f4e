/* Rounding a step of f32 values to any format, and storing the codes. */
#ifndef NFP_KERNEL_SIMD_ENCODE_H
#define NFP_KERNEL_SIMD_ENCODE_H

#include "kernel/simd/decode.h"

NFP_INLINE bool drops_negative_zero(const nfp_encoder *encoder)
{
    return encoder->layout.specials == NFP_SPECIALS_FNUZ ||
           encoder->zero_rule == NFP_ZERO_RESULT_IS_POSITIVE;
}

/* The magnitude after the largest one is infinity or NaN, in every format that has either. */
NFP_INLINE uint32_t overflow_magnitude(nfp_layout layout, bool saturate)
{
    return (uint32_t)nfp_layout_largest_magnitude(layout) + !saturate;
}

/* ---- Nearest-even, for values that are not NaN ---- */

/* The code is the result's top half. */
NFP_INLINE words round_to_bf16(words value)
{
    return value + 0x7FFF + (value >> 16 & 1);
}

/* What rounds to a format, or to its values times a power of two. */
typedef struct grid {
    words smallest_normal;

    /* Times a value's binade, this is a float whose last place is the format's step there. Its low
     * byte cancels the smallest binade's exponent field in the code; being even, it moves no tie.
     */
    words spread;
} grid;

/* For values that are 2^exponent times the format's own. */
NFP_INLINE grid scaled_grid(grid plain, words exponent, int fraction_bits)
{
    const words low_byte = (plain.spread - (exponent << fraction_bits)) & 0xFF;
    return (grid){plain.smallest_normal + (exponent << F32_FRACTION_BITS),
                  (plain.spread & ~0xFFU) | low_byte};
}

typedef struct quick_encoder {
    words limit;
    bytes limit_code;
    grid grid;
    int fraction_bits;
    words sign_shift;
    bytes sign_bit;
    bool drops_negative_zero;
    bool twos_complement;
} quick_encoder;

NFP_INLINE quick_encoder quick_encoder_for(const nfp_encoder *encoder)
{
    const nfp_layout layout = encoder->layout;
    const int dropped = F32_FRACTION_BITS - layout.fraction_bits;
    const int min_exponent = nfp_layout_min_exponent(layout);
    const uint32_t first_field = (uint32_t)(min_exponent + dropped + F32_BIAS);
    const words top = all(overflow_magnitude(layout, encoder->saturate));
    return (quick_encoder){
        .limit = layout.exponent_bits
                     ? (top << dropped) + power_of_two(-layout.bias)
                     : times(to_floats(top), power_of_two(min_exponent - layout.fraction_bits)),
        .limit_code = (bytes)(top * 0x01010101),
        .grid = {power_of_two(min_exponent),
                 power_of_two(dropped) | (uint8_t)(0 - (first_field << layout.fraction_bits))},
        .fraction_bits = layout.fraction_bits,
        .sign_shift = all((uint32_t)(8 - layout.bits)),
        .sign_bit = (bytes){0} + (uint8_t)nfp_layout_sign_bit(layout),
        .drops_negative_zero = drops_negative_zero(encoder),
        .twos_complement = encoder->format == NFP_I8,
    };
}

NFP_INLINE words binade_of(words magnitude, grid to)
{
    return larger(magnitude & F32_INFINITY, to.smallest_normal);
}

/* Adding a float whose last place is the narrow format's step makes the adder do the rounding. The
 * sum's low bits count the steps and its exponent field counts the binades, so add_exponent_fields
 * gives the code's magnitude. */
NFP_INLINE words round_by_adding(words magnitude, grid to)
{
    return multiply_add(binade_of(magnitude, to), to.spread, magnitude);
}

/* The same for a value of either sign, which the sum may keep. */
NFP_INLINE words round_without_clamping(words value, grid to)
{
#ifdef HAS_LARGER_MAGNITUDE
    const words binade = larger_magnitude(value & (F32_SIGN | F32_INFINITY), to.smallest_normal);
    return multiply_add(binade, to.spread, value);
#else
    return round_by_adding(value & ~F32_SIGN, to);
#endif
}

NFP_INLINE bool has_plain_signs(const nfp_encoder *encoder)
{
    return encoder->format != NFP_I8 && encoder->layout.specials != NFP_SPECIALS_FNUZ &&
           encoder->zero_rule == NFP_ZERO_KEEPS_SIGN;
}

/* The codes, in order, from their magnitudes as low_bytes leaves them. */
NFP_INLINE bytes add_signs(bytes magnitude, quad values, const quick_encoder *encoder,
                           bool plain_signs)
{
    const bytes signs = sign_bytes(values);
    if (plain_signs)
        return in_order(magnitude | ((bytes)shift_right((words)signs, encoder->sign_shift) &
                                     encoder->sign_bit));

    bytes negative = (bytes)((signed_bytes)signs < 0);
    if (encoder->twos_complement)
        return in_order((magnitude ^ negative) - negative);
    if (encoder->drops_negative_zero)
        negative &= (bytes)(magnitude != 0);
    return in_order(magnitude | (negative & encoder->sign_bit));
}

NFP_INLINE bytes encode_quickly(quad values, const quick_encoder *encoder, bool plain_signs)
{
    quad sums;
    FOR_EACH_PART (k)
        sums.part[k] =
            round_by_adding(clamp_magnitude(values.part[k], encoder->limit), encoder->grid);
    return add_signs(add_exponent_fields(sums, encoder->fraction_bits), values, encoder,
                     plain_signs);
}

/* ---- Any mode and any value, in integers, as <narrowfp/exact.h> does it ---- */

/* Pairs are for a positive and a negative value. */
typedef struct full_encoder {
    words min_field;     /* f32's exponent field for the smallest normal value. */
    words longest_shift; /* The bits that are cut from a value whose field is 0. */
    words threshold[2];  /* A larger cut rounds away from zero. */
    words ties_to_even;
    words overflow[2];
    words infinity;
    words sign_bit;
    words nan[2];
    words lane_offsets; /* For the random bits: each lane's number, plus half of the key. */
    words key;
    bool directed;
    bool has_habits; /* Its signs or zeros are not plain sign-and-magnitude ones. */
} full_encoder;

NFP_INLINE uint32_t threshold_for(nfp_rounding rounding, bool negative)
{
    const uint32_t half = UINT32_C(1) << 31;
    if (nfp_rounds_away(rounding, negative, false, 1, 0))
        return 0;
    if (!nfp_rounds_away(rounding, negative, false, UINT64_MAX, 0))
        return UINT32_MAX;
    return half - nfp_rounds_away(rounding, negative, false, (uint64_t)half << 32, 0);
}

NFP_INLINE full_encoder full_encoder_for(const nfp_encoder *encoder, uint64_t index)
{
    const nfp_layout layout = encoder->layout;
    const bool is_signed = nfp_layout_is_signed(layout);
    const uint32_t min_field = is_signed ? (uint32_t)(F32_BIAS + 1 - layout.bias) : 1;
    /* With no fraction, every significand is 1 and so odd. */
    const nfp_rounding rounding = !is_signed && encoder->rounding == NFP_ROUND_NEAREST_EVEN
                                      ? NFP_ROUND_NEAREST_AWAY
                                      : encoder->rounding;
    const uint64_t key = nfp_rounding_key(encoder->seed, index);
    full_encoder full = {
        .min_field = all(min_field),
        .longest_shift = all(min_field + F32_FRACTION_BITS - (uint32_t)layout.fraction_bits),
        .ties_to_even = all(rounding == NFP_ROUND_NEAREST_EVEN),
        .infinity = all(overflow_magnitude(layout, encoder->saturate)),
        .sign_bit = all((uint32_t)nfp_layout_sign_bit(layout)),
        .key = all((uint32_t)(key >> 32)),
        .directed =
            rounding == NFP_ROUND_ZERO || rounding == NFP_ROUND_UP || rounding == NFP_ROUND_DOWN,
        .has_habits = !is_signed || encoder->format == NFP_TF32 || !has_plain_signs(encoder),
    };
    for (int negative = 0; negative < 2; negative++) {
        const uint32_t threshold = threshold_for(rounding, negative);
        const bool inward = full.directed && threshold == UINT32_MAX;
        full.threshold[negative] = all(threshold);
        full.overflow[negative] = all(overflow_magnitude(layout, encoder->saturate || inward));
        full.nan[negative] = all((uint32_t)encoder->nan_codes[negative]);
    }
    for (uint32_t lane = 0; lane < LANES; lane++)
        full.lane_offsets[lane] = (uint32_t)key + (uint32_t)index + lane;
    return full;
}

/* nfp_rounding_bits for the vector that starts `at` elements past the encoder's index. */
NFP_INLINE words random_words(const full_encoder *encoder, size_t at)
{
    words bits = encoder->lane_offsets + (uint32_t)at;
    bits = (bits ^ bits >> 16) * NFP_HASH_FIRST;
    bits = (bits ^ bits >> 15 ^ encoder->key) * NFP_HASH_SECOND;
    return bits ^ bits >> 15;
}

NFP_INLINE words by_sign(words value, const words pair[2])
{
    return choose(above(all(0), value), pair[1], pair[0]);
}

/* Gives the f32 magnitudes from 2^-127 to 2^-126 the fraction of a normal value with field 0, which
 * is how E8M0 counts them, and makes smaller ones 0. */
NFP_INLINE words as_if_normal(words magnitude)
{
    const words stretched = larger(magnitude * 2 - F32_SMALLEST_NORMAL, all(0));
    return choose(above(all(F32_SMALLEST_NORMAL), magnitude), stretched, magnitude);
}

/* Rounds an f32 magnitude, as if the format's exponent had no upper limit. */
NFP_INLINE words round_magnitude(words magnitude, words value, const full_encoder *encoder,
                                 bool stochastic, size_t at)
{
    /* Lowering the field to 1 leaves the leading one in its place, and any more as the code's. */
    const words field = smaller(larger(magnitude >> F32_FRACTION_BITS, all(1)), encoder->min_field);
    const words significand = magnitude + F32_SMALLEST_NORMAL - (field << F32_FRACTION_BITS);
    const words shift = encoder->longest_shift - field;
    const words kept = shift_right(significand, shift);
    if (stochastic) {
        const words cut =
            shift_left(significand, 32 - shift) | shift_right(significand, shift - 32);
        return add_one_if(above_unsigned(cut, ~random_words(encoder, at)), kept);
    }
    /* Past 32 places the cut is far below a half, and all that matters is that it is not 0. */
    const words cut = shift_left(significand, larger(32 - shift, all(0)));
    const words threshold = encoder->directed
                                ? by_sign(value, encoder->threshold)
                                : encoder->threshold[0] - (kept & encoder->ties_to_even);
    return add_one_if(above_unsigned(cut, threshold), kept);
}

NFP_INLINE words limit_magnitude(words rounded, words value, const full_encoder *encoder,
                                 bool stochastic)
{
    if (stochastic || !encoder->directed)
        return smaller(rounded, encoder->infinity);
    const lane_mask finite = above(all(F32_INFINITY), value & ~F32_SIGN);
    return smaller(rounded, choose(finite, by_sign(value, encoder->overflow), encoder->infinity));
}

NFP_INLINE words sign_with_habits(words magnitude, words value, const nfp_encoder *encoder)
{
    const lane_mask nonzero = above(value & ~F32_SIGN, all(0));
    if (!nfp_layout_is_signed(encoder->layout))
        return choose(above(all(0), choose(nonzero, value, all(0))), all(0xFF), magnitude);
    if (encoder->format == NFP_I8)
        return choose(above(all(0), value), -magnitude, magnitude);

    if (drops_negative_zero(encoder))
        value = choose(above(magnitude, all(0)), value, all(0));
    else if (encoder->zero_rule != NFP_ZERO_KEEPS_SIGN)
        value = choose(nonzero, value,
                       all(encoder->zero_rule == NFP_ZERO_INPUT_IS_NEGATIVE ? F32_SIGN : 0));
    return magnitude << nfp_layout_unused_bits(encoder->layout) |
           (value & F32_SIGN) >> (32 - encoder->layout.bits);
}

/* The codes of a step that starts at element `at`, each in a word, unless its value is NaN. */
NFP_INLINE quad encode_fully(quad values, const full_encoder *full, const nfp_encoder *encoder,
                             bool stochastic, size_t at)
{
    quad codes;
    FOR_EACH_PART (k)
        codes.part[k] = values.part[k] & ~F32_SIGN;
    if (!nfp_layout_is_signed(encoder->layout)) {
        FOR_EACH_PART (k)
            codes.part[k] = as_if_normal(codes.part[k]);
    }
    FOR_EACH_PART (k) {
        const words value = values.part[k];
        const words rounded =
            round_magnitude(codes.part[k], value, full, stochastic, at + k * LANES);
        codes.part[k] = limit_magnitude(rounded, value, full, stochastic);
    }
    if (full->has_habits) {
        FOR_EACH_PART (k)
            codes.part[k] = sign_with_habits(codes.part[k], values.part[k], encoder);
    } else {
        FOR_EACH_PART (k)
            codes.part[k] |= (words)((signed_words)values.part[k] >> 31) & full->sign_bit;
    }
    return codes;
}

/* ---- Storing ---- */

NFP_INLINE bool can_stream_to(const uint8_t *to, const nfp_recoding *how)
{
    return how->bypasses_cache && (uintptr_t)to % 16 == 0;
}

NFP_INLINE void store_vector(uint8_t *to, words stored, bool streaming)
{
    if (RARELY(streaming))
        stream_words(to, stored);
    else
        store_words(to, stored);
}

NFP_INLINE void store_narrow(uint8_t *to, bytes codes, storage kind, bool streaming)
{
    if (kind == AS_4_BITS)
        store_4_bit_codes(to, codes, streaming);
    else if (kind == AS_6_BITS)
        store_6_bit_codes(to, codes, streaming);
    else
        store_vector(to, (words)codes, streaming);
}

/* Stores codes that are each in a word. */
NFP_INLINE void store_codes(uint8_t *to, quad codes, storage kind, bool streaming)
{
    if (kind == AS_F32 || kind == AS_TF32) {
        FOR_EACH_PART (k)
            store_vector(to + k * sizeof(words), codes.part[k], streaming);
    } else if (kind == AS_BF16 || kind == AS_F16) {
        store_vector(to, pack_halves(codes.part[0], codes.part[1]), streaming);
        store_vector(to + sizeof(words), pack_halves(codes.part[2], codes.part[3]), streaming);
    } else {
        store_narrow(to, in_order(low_bytes(codes)), kind, streaming);
    }
}

#endif
