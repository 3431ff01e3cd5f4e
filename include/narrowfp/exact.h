/* The one place where a number is decoded or rounded.
 *
 * A code is unpacked to an exact value, significand * 2^exponent, and an exact value is rounded to
 * a code. Every conversion is those two steps, so it rounds once. All of it is integer arithmetic,
 * so the floating-point environment has no say; and all of it is inline, so the HIP headers and GPU
 * code share it, and a constant format folds away.
 *
 * Nothing here checks its arguments. <narrowfp/scalar.h> is the checked interface. */
#ifndef NARROWFP_EXACT_H
#define NARROWFP_EXACT_H

#include <narrowfp/format.h>
#include <narrowfp/options.h>

#include <string.h>

#ifdef __CUDACC__
#define NFP_INLINE static __host__ __device__ __forceinline__
#elif defined(__OPTIMIZE__)
#define NFP_INLINE static inline __attribute__((always_inline))
#else
#define NFP_INLINE static inline
#endif

/** The fields of a float format. */
typedef struct nfp_layout {
    int bits;
    int exponent_bits;
    int fraction_bits;
    int bias;
    nfp_specials specials;
} nfp_layout;

typedef enum nfp_exact_kind { NFP_EXACT_FINITE, NFP_EXACT_INFINITE, NFP_EXACT_NAN } nfp_exact_kind;

/** The value significand * 2^exponent, with a sign.
 *
 * A result that needs more than 64 bits keeps its top 64, and sets the last of them if any of the
 * rest is set. That rounds as the true value would, to any format of up to 62 bits' precision. */
typedef struct nfp_exact {
    uint64_t significand;
    int exponent;
    bool negative;
    nfp_exact_kind kind;
} nfp_exact;

/* ---- Facts about a layout ---- */

/** The layout of a float format; all zero for a format of another kind. */
NFP_INLINE nfp_layout nfp_layout_of(nfp_format format)
{
    const nfp_layout none = {0, 0, 0, 0, NFP_SPECIALS_NONE};
    switch (format) {
#define NFP_LAYOUT_CASE(id, number, name, bits, exponent, fraction, bias, specials)                \
    case NFP_##id: {                                                                               \
        const nfp_layout layout = {bits, exponent, fraction, bias, NFP_SPECIALS_##specials};       \
        return layout;                                                                             \
    }
        NFP_FLOAT_FORMATS(NFP_LAYOUT_CASE)
#undef NFP_LAYOUT_CASE
    default:
        return none;
    }
}

NFP_INLINE bool nfp_layout_is_signed(nfp_layout layout)
{
    return layout.specials != NFP_SPECIALS_FNU;
}

/** The low bits of a code that carry nothing: 13 for tf32, else 0. */
NFP_INLINE int nfp_layout_unused_bits(nfp_layout layout)
{
    return layout.bits - nfp_layout_is_signed(layout) - layout.exponent_bits - layout.fraction_bits;
}

NFP_INLINE uint64_t nfp_layout_sign_bit(nfp_layout layout)
{
    return nfp_layout_is_signed(layout) ? UINT64_C(1) << (layout.bits - 1) : 0;
}

/** The exponent of the smallest normal value. E8M0 has no subnormals, so its field 0 is normal. */
NFP_INLINE int nfp_layout_min_exponent(nfp_layout layout)
{
    return nfp_layout_is_signed(layout) - layout.bias;
}

/* A "magnitude" is a code's exponent and fraction fields as one integer. Magnitudes count up
 * through the values in order, one unit in the last place at a time. */

NFP_INLINE uint64_t nfp_layout_magnitude_mask(nfp_layout layout)
{
    return (UINT64_C(1) << (layout.exponent_bits + layout.fraction_bits)) - 1;
}

NFP_INLINE uint64_t nfp_layout_largest_magnitude(nfp_layout layout)
{
    const uint64_t all_ones = nfp_layout_magnitude_mask(layout);
    switch (layout.specials) {
    case NFP_SPECIALS_IEEE:
        return all_ones - (UINT64_C(1) << layout.fraction_bits);
    case NFP_SPECIALS_FN:
    case NFP_SPECIALS_FNU:
        return all_ones - 1;
    default:
        return all_ones;
    }
}

NFP_INLINE uint64_t nfp_code_magnitude(nfp_layout layout, uint64_t code)
{
    return (code >> nfp_layout_unused_bits(layout)) & nfp_layout_magnitude_mask(layout);
}

NFP_INLINE uint64_t nfp_code_from_magnitude(nfp_layout layout, bool negative, uint64_t magnitude)
{
    if (layout.specials == NFP_SPECIALS_FNUZ && magnitude == 0)
        return 0;
    return (negative ? nfp_layout_sign_bit(layout) : 0) | magnitude
                                                              << nfp_layout_unused_bits(layout);
}

/** The format's quiet NaN; for a format that has none, its largest value. */
NFP_INLINE uint64_t nfp_nan_code(nfp_layout layout, bool negative)
{
    if (layout.specials == NFP_SPECIALS_FNUZ)
        return nfp_layout_sign_bit(layout);
    uint64_t magnitude = nfp_layout_magnitude_mask(layout);
    if (layout.specials == NFP_SPECIALS_IEEE)
        magnitude &= ~(((UINT64_C(1) << layout.fraction_bits) - 1) >> 1);
    return nfp_code_from_magnitude(layout, negative, magnitude);
}

/* ---- Decoding ---- */

/** The value of `code`. Bits outside the format's fields are ignored. */
NFP_INLINE nfp_exact nfp_exact_from_code(nfp_layout layout, uint64_t code)
{
    const uint64_t magnitude = nfp_code_magnitude(layout, code);
    const uint64_t largest = nfp_layout_largest_magnitude(layout);
    nfp_exact value = {0, 0, (code & nfp_layout_sign_bit(layout)) != 0, NFP_EXACT_FINITE};

    if (magnitude > largest) {
        const bool infinite = layout.specials == NFP_SPECIALS_IEEE && magnitude == largest + 1;
        value.kind = infinite ? NFP_EXACT_INFINITE : NFP_EXACT_NAN;
    } else if (layout.specials == NFP_SPECIALS_FNUZ && value.negative && magnitude == 0) {
        value.kind = NFP_EXACT_NAN;
        value.negative = false;
    } else {
        const uint64_t leading_one = UINT64_C(1) << layout.fraction_bits;
        const int field = (int)(magnitude >> layout.fraction_bits);
        const bool normal = field != 0 || !nfp_layout_is_signed(layout);
        value.significand = (magnitude & (leading_one - 1)) | (normal ? leading_one : 0);
        value.exponent = (normal ? field : 1) - layout.bias - layout.fraction_bits;
    }
    return value;
}

/** The same value with the top bit of its significand set. It must be finite and not zero. */
NFP_INLINE nfp_exact nfp_exact_normalize(nfp_exact value)
{
#ifdef __CUDA_ARCH__
    const int spare = __clzll((long long)value.significand);
#else
    const int spare = __builtin_clzll(value.significand);
#endif
    value.significand <<= spare;
    value.exponent -= spare;
    return value;
}

/* ---- Rounding ---- */

/** Whether a magnitude goes up a step, given the part of a step that was cut off, in 2^-64ths. */
NFP_INLINE bool nfp_rounds_away(nfp_rounding rounding, bool negative, bool odd, uint64_t cut,
                                uint32_t random)
{
    const uint64_t half = UINT64_C(1) << 63;
    switch (rounding) {
    case NFP_ROUND_NEAREST_AWAY:
        return cut >= half;
    case NFP_ROUND_NEAREST_ZERO:
        return cut > half;
    case NFP_ROUND_ZERO:
        return false;
    case NFP_ROUND_UP:
        return cut != 0 && !negative;
    case NFP_ROUND_DOWN:
        return cut != 0 && negative;
    case NFP_ROUND_STOCHASTIC:
        return ((cut >> 32) + random) >> 32 != 0;
    default:
        return cut > half - odd;
    }
}

/** The magnitude of a finite, non-zero value, rounded as if the exponent had no upper limit. */
NFP_INLINE uint64_t nfp_round_magnitude(nfp_layout layout, nfp_exact value, nfp_rounding rounding,
                                        uint32_t random)
{
    value = nfp_exact_normalize(value);
    const int binade = value.exponent + 63 - nfp_layout_min_exponent(layout);
    if (binade >= 1 << layout.exponent_bits)
        return UINT64_MAX;

    /* Below the first binade the step stops shrinking, so more bits are cut. */
    const int shift = 63 - layout.fraction_bits + (binade < 0 ? -binade : 0);
    uint64_t kept = 0;
    uint64_t cut = 1;
    if (shift < 64) {
        kept = value.significand >> shift;
        cut = value.significand << (64 - shift);
    } else if (shift < 128) {
        cut = value.significand >> (shift - 64);
        cut |= cut << (shift - 64) != value.significand;
    }
    kept += nfp_rounds_away(rounding, value.negative, kept & 1, cut, random);

    /* The leading one, and any carry out of the fraction, add themselves to the exponent field. */
    const uint64_t magnitude = ((uint64_t)(binade < 0 ? 0 : binade) << layout.fraction_bits) + kept;
    /* E8M0 spends no code on zero, so its codes are one lower, and what underflows gets code 0. */
    return nfp_layout_is_signed(layout) ? magnitude : magnitude - (magnitude != 0);
}

/** Rounds `value` to a code.
 *
 * Past the largest value the result is that value if `saturate` is set, and otherwise infinity, or
 * NaN where there is none. A NaN keeps its sign but not its payload. Stochastic rounding adds
 * random / 2^32 of a step to the magnitude and truncates; other modes ignore `random`. */
NFP_INLINE uint64_t nfp_exact_to_code(nfp_layout layout, nfp_exact value, nfp_rounding rounding,
                                      bool saturate, uint32_t random)
{
    const bool finite = value.kind == NFP_EXACT_FINITE;
    if (finite && value.significand == 0)
        return nfp_code_from_magnitude(layout, value.negative, 0);
    if (value.kind == NFP_EXACT_NAN || (value.negative && !nfp_layout_is_signed(layout)))
        return nfp_nan_code(layout, value.negative);

    const uint64_t largest = nfp_layout_largest_magnitude(layout);
    if (finite) {
        const uint64_t magnitude = nfp_round_magnitude(layout, value, rounding, random);
        if (magnitude <= largest)
            return nfp_code_from_magnitude(layout, value.negative, magnitude);
        /* Rounding toward zero never leaves the finite values. */
        const nfp_rounding inward = value.negative ? NFP_ROUND_UP : NFP_ROUND_DOWN;
        saturate = saturate || rounding == NFP_ROUND_ZERO || rounding == inward;
    }
    if (saturate)
        return nfp_code_from_magnitude(layout, value.negative, largest);
    if (layout.specials == NFP_SPECIALS_IEEE)
        return nfp_code_from_magnitude(layout, value.negative, largest + 1);
    return nfp_nan_code(layout, value.negative);
}

/* ---- The machine's own floats ---- */

NFP_INLINE nfp_exact nfp_exact_from_float(float value)
{
    uint32_t code;
    memcpy(&code, &value, sizeof code);
    return nfp_exact_from_code(nfp_layout_of(NFP_F32), code);
}

NFP_INLINE nfp_exact nfp_exact_from_double(double value)
{
    uint64_t code;
    memcpy(&code, &value, sizeof code);
    return nfp_exact_from_code(nfp_layout_of(NFP_F64), code);
}

/** The nearest float, with ties to even. */
NFP_INLINE float nfp_exact_to_float(nfp_exact value)
{
    const uint32_t code = (uint32_t)nfp_exact_to_code(nfp_layout_of(NFP_F32), value,
                                                      NFP_ROUND_NEAREST_EVEN, false, 0);
    float result;
    memcpy(&result, &code, sizeof result);
    return result;
}

/** The nearest double, with ties to even. */
NFP_INLINE double nfp_exact_to_double(nfp_exact value)
{
    const uint64_t code =
        nfp_exact_to_code(nfp_layout_of(NFP_F64), value, NFP_ROUND_NEAREST_EVEN, false, 0);
    double result;
    memcpy(&result, &code, sizeof result);
    return result;
}

#endif
