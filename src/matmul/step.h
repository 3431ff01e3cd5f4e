/* The definition of every matrix unit: what one step makes of its products and its accumulator.
 *
 * Like <narrowfp/exact.h> it is inline and all in integers, so GPU code can share it. The vector
 * kernels must equal it bit for bit, and leave to it whatever they cannot do. */
#ifndef NFP_MATMUL_STEP_H
#define NFP_MATMUL_STEP_H

#include <narrowfp/exact.h>

typedef enum nfp_scheme {
    NFP_SCHEME_EXACT, /* It has no steps. */
    NFP_SCHEME_FMA,
    NFP_SCHEME_ALIGNED,
    NFP_SCHEME_ALIGNED_HALVES,
    NFP_SCHEME_ALIGNED_GROUPS,
    NFP_SCHEME_PAIRWISE,
    NFP_SCHEME_FLOORED,
    NFP_SCHEME_FLOORED_HALVES,
} nfp_scheme;

typedef struct nfp_arithmetic {
    nfp_scheme scheme;
    int length;      /* The products in a step. */
    int kept_bits;   /* A term is cut off this far below the largest lead. */
    int lowest_lead; /* The largest lead counts as at least this. */
    int result_bits; /* The fraction bits of a step's result. */
    nfp_format accumulator;
} nfp_arithmetic;

enum {
    NFP_LONGEST_STEP = 64,
    NFP_GROUP_LENGTH = 16,     /* The FP4 products that Blackwell sums exactly. */
    NFP_FLOORED_SUM_BITS = 31, /* The fraction bits of CDNA3's sum before it is rounded. */
    NFP_NO_LEAD = -300,        /* Below the lead of any product. */
};

/* A value with a significand of at most 48 bits (24 for a factor), and the exponent by which a unit
 * lines it up. That is the exponent field as it stands: a subnormal is not normalised, nor is a
 * product. An E8M0 scale adds to it; in a group, it is the scale's alone. */
typedef struct nfp_term {
    nfp_exact value;
    int lead;
} nfp_term;

/* The value count * 2^exponent. */
typedef struct nfp_fixed {
    int64_t count;
    int exponent;
} nfp_fixed;

/* ---- Pieces ---- */

NFP_INLINE int nfp_larger(int a, int b)
{
    return a > b ? a : b;
}

NFP_INLINE bool nfp_is_finite(nfp_exact value)
{
    return value.kind == NFP_EXACT_FINITE;
}

NFP_INLINE bool nfp_is_nothing(nfp_exact value)
{
    return nfp_is_finite(value) && value.significand == 0;
}

/* The exponent of a value's first bit, but at least `lowest`. */
NFP_INLINE int nfp_lead_of(nfp_exact value, int lowest)
{
    return value.significand ? nfp_larger(nfp_exact_normalize(value).exponent + 63, lowest)
                             : lowest;
}

NFP_INLINE nfp_term nfp_term_product(nfp_term a, nfp_term b)
{
    nfp_term product = {{a.value.significand * b.value.significand,
                         a.value.exponent + b.value.exponent, a.value.negative != b.value.negative,
                         NFP_EXACT_FINITE},
                        a.lead + b.lead};
    if (!nfp_is_finite(a.value) || !nfp_is_finite(b.value)) {
        const bool undefined = a.value.kind == NFP_EXACT_NAN || b.value.kind == NFP_EXACT_NAN ||
                               nfp_is_nothing(a.value) || nfp_is_nothing(b.value);
        product.value.kind = undefined ? NFP_EXACT_NAN : NFP_EXACT_INFINITE;
    }
    return product;
}

/* The sum of two values, if either is not finite; else some finite value. */
NFP_INLINE nfp_exact nfp_special_sum(nfp_exact a, nfp_exact b)
{
    if (nfp_is_finite(a) || nfp_is_finite(b))
        return nfp_is_finite(a) ? b : a;
    if (a.negative != b.negative || b.kind == NFP_EXACT_NAN)
        a.kind = NFP_EXACT_NAN;
    return a;
}

/* value / 2^exponent, cut toward zero. */
NFP_INLINE int64_t nfp_cut(nfp_exact value, int exponent)
{
    const int shift = exponent - value.exponent;
    if (value.significand == 0 || shift >= 64)
        return 0;
    const uint64_t kept = shift < 0 ? value.significand << -shift : value.significand >> shift;
    return value.negative ? -(int64_t)kept : (int64_t)kept;
}

/* value / 2^exponent, cut toward minus infinity. */
NFP_INLINE int64_t nfp_floor(nfp_exact value, int exponent)
{
    const int shift = exponent - value.exponent;
    const bool inexact =
        shift > 0 && (shift >= 64 ? value.significand : value.significand << (64 - shift)) != 0;
    return nfp_cut(value, exponent) - (value.negative && inexact);
}

NFP_INLINE nfp_exact nfp_exact_from_fixed(nfp_fixed fixed)
{
    const nfp_exact value = {(uint64_t)(fixed.count < 0 ? -fixed.count : fixed.count),
                             fixed.exponent, fixed.count < 0, NFP_EXACT_FINITE};
    return value;
}

NFP_INLINE nfp_exact nfp_nearest(nfp_format format, nfp_exact value)
{
    const nfp_layout layout = nfp_layout_of(format);
    return nfp_exact_from_code(layout,
                               nfp_exact_to_code(layout, value, NFP_ROUND_NEAREST_EVEN, false, 0));
}

/* IEEE addition. The smaller term loses bits only if it lies 13 or more places lower, and then a
 * last bit that says so rounds as they would. */
NFP_INLINE nfp_exact nfp_nearest_sum(nfp_format format, nfp_exact a, nfp_exact b)
{
    if (!nfp_is_finite(a) || !nfp_is_finite(b))
        return nfp_special_sum(a, b);
    const int exponent = nfp_lead_of(a, nfp_lead_of(b, NFP_NO_LEAD)) - 61;
    const bool both_negative = a.negative && b.negative;
    nfp_fixed sum = {0, exponent};
    for (int i = 0; i < 2; i++) {
        nfp_exact term = i ? b : a;
        const int64_t below = nfp_floor(term, exponent);
        term.negative = !term.negative;
        sum.count += below | (below != -nfp_floor(term, exponent));
    }
    nfp_exact result = nfp_exact_from_fixed(sum);
    result.negative = result.negative || both_negative;
    return nfp_nearest(format, result);
}

/* Lines up `count` finite terms, `stride` apart, with the largest lead or with `lead`, cuts each
 * toward zero and adds them exactly. */
NFP_INLINE nfp_fixed nfp_aligned_sum(const nfp_term *terms, int count, int stride, int lead,
                                     int kept_bits)
{
    for (int i = 0; i < count * stride; i += stride)
        if (terms[i].value.significand != 0)
            lead = nfp_larger(lead, terms[i].lead);
    nfp_fixed sum = {0, lead - kept_bits};
    for (int i = 0; i < count * stride; i += stride)
        sum.count += nfp_cut(terms[i].value, sum.exponent);
    return sum;
}

/* ---- NVIDIA ---- */

/* The accumulator is one more term. An f16 result is rounded to nearest. An f32 result is cut
 * toward zero, yet overflows to infinity. Zero is always positive. */
NFP_INLINE nfp_exact nfp_aligned_step(const nfp_arithmetic *unit, const nfp_term *terms, int count,
                                      int lead, nfp_exact c)
{
    nfp_exact special = c;
    for (int i = 0; i < count; i++)
        special = nfp_special_sum(special, terms[i].value);
    if (!nfp_is_finite(special))
        return special;

    nfp_layout layout = nfp_layout_of(unit->accumulator);
    if (c.significand != 0)
        lead = nfp_larger(lead, nfp_lead_of(c, nfp_layout_min_exponent(layout)));
    nfp_fixed sum = nfp_aligned_sum(terms, count, 1, lead, unit->kept_bits);
    sum.count += nfp_cut(c, sum.exponent);

    layout.fraction_bits = unit->result_bits;
    nfp_exact result = nfp_exact_from_fixed(sum);
    if (nfp_lead_of(result, 0) > layout.bias)
        result.kind = NFP_EXACT_INFINITE;
    const nfp_rounding rounding =
        unit->accumulator == NFP_F16 ? NFP_ROUND_NEAREST_EVEN : NFP_ROUND_ZERO;
    result = nfp_exact_from_code(layout, nfp_exact_to_code(layout, result, rounding, false, 0));
    result.negative = result.negative && !nfp_is_nothing(result);
    return result;
}

/* Where the element `index` of one half of a step lies in the whole step. */
NFP_INLINE int nfp_place_in_step(nfp_scheme scheme, int half, int index)
{
    if (scheme == NFP_SCHEME_ALIGNED_HALVES)
        return index / 2 * 4 + half * 2 + index % 2;
    return scheme == NFP_SCHEME_FLOORED_HALVES ? index * 2 + half : index;
}

/* Hopper has no FP8 mma.sync of its own. The compiler widens the low and then the high half of each
 * register to f16, chains two f16 steps from zero, and adds the accumulator last. */
NFP_INLINE nfp_exact nfp_aligned_halves_step(const nfp_arithmetic *unit, const nfp_term *products,
                                             nfp_exact c)
{
    nfp_exact sum = {0, 0, false, NFP_EXACT_FINITE};
    for (int half = 0; half < 2; half++) {
        nfp_term terms[NFP_LONGEST_STEP / 2];
        for (int i = 0; i < unit->length / 2; i++)
            terms[i] = products[nfp_place_in_step(unit->scheme, half, i)];
        sum = nfp_aligned_step(unit, terms, unit->length / 2, unit->lowest_lead, sum);
    }
    return nfp_nearest_sum(unit->accumulator, sum, c);
}

/* Blackwell's FP4: each group's exact sum is a term. It leads even if its products cancel. */
NFP_INLINE nfp_exact nfp_aligned_groups_step(const nfp_arithmetic *unit, const nfp_term *products,
                                             nfp_exact c)
{
    enum { GROUPS = NFP_LONGEST_STEP / NFP_GROUP_LENGTH };
    nfp_term groups[GROUPS];
    int lead = unit->lowest_lead;
    for (int g = 0; g < GROUPS; g++, products += NFP_GROUP_LENGTH) {
        if (!nfp_is_finite(products->value))
            return products->value; /* Only a NaN scale does this. */
        const nfp_fixed sum =
            nfp_aligned_sum(products, NFP_GROUP_LENGTH, 1, NFP_NO_LEAD, unit->kept_bits);
        groups[g].value = nfp_exact_from_fixed(sum);
        groups[g].lead = sum.exponent + unit->kept_bits;
        lead = nfp_larger(lead, groups[g].lead);
    }
    return nfp_aligned_step(unit, groups, GROUPS, lead, c);
}

/* ---- AMD ---- */

NFP_INLINE nfp_exact nfp_flush(nfp_exact value)
{
    if (nfp_lead_of(value, -127) == -127)
        value.significand = 0;
    return value;
}

NFP_INLINE nfp_exact nfp_flushed_sum(nfp_exact a, nfp_exact b)
{
    return nfp_flush(nfp_nearest_sum(NFP_F32, a, b));
}

/* CDNA2: f32 arithmetic without subnormals. A factor that is subnormal or zero must come as +0. */
NFP_INLINE nfp_exact nfp_pairwise_step(const nfp_arithmetic *unit, const nfp_term *products,
                                       nfp_exact c)
{
    c = nfp_flush(c);
    c.negative = c.negative && !nfp_is_nothing(c);
    for (int first = 0; first < unit->length; first += 4) {
        nfp_exact four[4];
        for (int i = 0; i < 4; i++)
            four[i] = nfp_flush(nfp_nearest(NFP_F32, products[first + i].value));
        c = nfp_flushed_sum(c, nfp_flushed_sum(nfp_flushed_sum(four[0], four[1]),
                                               nfp_flushed_sum(four[2], four[3])));
    }
    return c;
}

/* CDNA3's sum of products. For FP8 the even and the odd ones are summed apart. */
NFP_INLINE nfp_fixed nfp_floored_dot(const nfp_arithmetic *unit, const nfp_term *products)
{
    if (unit->scheme == NFP_SCHEME_FLOORED)
        return nfp_aligned_sum(products, unit->length, 1, NFP_NO_LEAD, unit->kept_bits);
    const int count = unit->length / 2;
    const nfp_fixed even = nfp_aligned_sum(products, count, 2, NFP_NO_LEAD, unit->kept_bits);
    const nfp_fixed odd = nfp_aligned_sum(products + 1, count, 2, NFP_NO_LEAD, unit->kept_bits);
    nfp_fixed sum = {0, nfp_larger(even.exponent, odd.exponent)};
    sum.count = nfp_floor(nfp_exact_from_fixed(even), sum.exponent) +
                nfp_floor(nfp_exact_from_fixed(odd), sum.exponent);
    return sum;
}

/* CDNA3: the products meet the accumulator only once they are summed, and from there on whatever is
 * cut is cut toward minus infinity. */
NFP_INLINE nfp_exact nfp_floored_step(const nfp_arithmetic *unit, const nfp_term *products,
                                      nfp_exact c)
{
    nfp_exact special = c;
    for (int i = 0; i < unit->length; i++) {
        nfp_exact product = products[i].value;
        if (nfp_is_finite(product) && nfp_lead_of(product, 0) > 127)
            product.kind = NFP_EXACT_INFINITE;
        special = nfp_special_sum(special, product);
    }
    if (!nfp_is_finite(special))
        return special;

    const nfp_fixed dot = nfp_floored_dot(unit, products);
    const int c_lead = nfp_lead_of(c, -126);
    const int lead = nfp_larger(dot.exponent + unit->kept_bits, c_lead);
    nfp_fixed addend = {nfp_floor(c, lead - unit->kept_bits), lead - unit->kept_bits};
    if (unit->scheme == NFP_SCHEME_FLOORED_HALVES && c_lead < addend.exponent - 1)
        addend.count = 0;

    nfp_fixed sum = {0, lead - NFP_FLOORED_SUM_BITS - 1};
    sum.count = nfp_floor(nfp_exact_from_fixed(dot), sum.exponent) +
                nfp_cut(nfp_exact_from_fixed(addend), sum.exponent);
    const nfp_exact whole = nfp_exact_from_fixed(sum);
    sum.exponent = nfp_lead_of(whole, -126) - NFP_FLOORED_SUM_BITS;
    sum.count = nfp_floor(whole, sum.exponent);
    return nfp_nearest(NFP_F32, nfp_exact_from_fixed(sum));
}

/* ---- Any unit ---- */

/* The accumulator after a step, from `unit->length` results of nfp_term_product. */
NFP_INLINE nfp_exact nfp_step(const nfp_arithmetic *unit, const nfp_term *products, nfp_exact c)
{
    switch (unit->scheme) {
    case NFP_SCHEME_ALIGNED:
        return nfp_aligned_step(unit, products, unit->length, unit->lowest_lead, c);
    case NFP_SCHEME_ALIGNED_HALVES:
        return nfp_aligned_halves_step(unit, products, c);
    case NFP_SCHEME_ALIGNED_GROUPS:
        return nfp_aligned_groups_step(unit, products, c);
    case NFP_SCHEME_PAIRWISE:
        return nfp_pairwise_step(unit, products, c);
    case NFP_SCHEME_FLOORED:
    case NFP_SCHEME_FLOORED_HALVES:
        return nfp_floored_step(unit, products, c);
    default:
        return nfp_nearest_sum(NFP_F32, products->value, c);
    }
}

#endif
