/* The true sum. Doubles settle nearly every element: either they hold it exactly, or their error
 * is too small to change its rounding. The rest are summed in one very long integer.
 * It is inline so that GPU code can share it. */
#ifndef NFP_MATMUL_TRUE_SUM_H
#define NFP_MATMUL_TRUE_SUM_H

#include "matmul/operand.h"

#include <float.h>

/* ---- The long integer ---- */

enum {
    NFP_LIMB_BITS = 32,
    NFP_LOWEST_BIT =
        2 * (DBL_MIN_EXP - DBL_MANT_DIG) - 2 * NFP_LIMB_BITS, /* With two limbs to spare. */
    NFP_LIMBS = (2 * DBL_MAX_EXP - NFP_LOWEST_BIT) / NFP_LIMB_BITS + 6,
    NFP_PRODUCTS_BETWEEN_CARRIES = 1 << 24,
};

__extension__ typedef unsigned __int128 nfp_uint128;

/* Between carries a limb may be negative, or have more than its share of bits. */
typedef struct nfp_long_sum {
    int64_t limbs[NFP_LIMBS];
    double special; /* The sum of the products that are not finite. */
} nfp_long_sum;

NFP_SHARED void nfp_long_add(nfp_long_sum *sum, double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) {
        sum->special += a * b;
        return;
    }
    const nfp_exact x = nfp_exact_from_double(a);
    const nfp_exact y = nfp_exact_from_double(b);
    const unsigned place = (unsigned)(x.exponent + y.exponent - NFP_LOWEST_BIT);
    const int64_t sign = x.negative != y.negative ? -1 : 1;
    int64_t *limb = sum->limbs + place / NFP_LIMB_BITS;
    for (nfp_uint128 rest = (nfp_uint128)x.significand * y.significand; rest;
         rest >>= NFP_LIMB_BITS, limb++) {
        const uint64_t piece = (uint64_t)(uint32_t)rest << place % NFP_LIMB_BITS;
        limb[0] += sign * (uint32_t)piece;
        limb[1] += sign * (int64_t)(piece >> NFP_LIMB_BITS);
    }
}

/* Afterwards only the last limb can be negative. */
NFP_SHARED void nfp_long_carry(nfp_long_sum *sum)
{
    for (size_t i = 0; i + 1 < NFP_LIMBS; i++) {
        sum->limbs[i + 1] += sum->limbs[i] >> NFP_LIMB_BITS;
        sum->limbs[i] = (uint32_t)sum->limbs[i];
    }
}

NFP_SHARED nfp_exact nfp_long_value(nfp_long_sum *sum)
{
    if (!isfinite(sum->special))
        return nfp_exact_from_double(sum->special);
    nfp_long_carry(sum);
    const bool negative = sum->limbs[NFP_LIMBS - 1] < 0;
    for (size_t i = 0; negative && i < NFP_LIMBS; i++)
        sum->limbs[i] = -sum->limbs[i];
    nfp_long_carry(sum);

    int top = NFP_LIMBS - 1;
    while (top >= 0 && sum->limbs[top] == 0)
        top--;
    if (top < 0)
        return (nfp_exact){0, 0, false, NFP_EXACT_FINITE};
    nfp_uint128 head = 0;
    for (int i = top; i > top - 3; i--)
        head = head << NFP_LIMB_BITS | (uint64_t)sum->limbs[i];
    const int extra = 64 - __builtin_clzll((uint64_t)sum->limbs[top]);
    bool inexact = head << (128 - extra) != 0;
    for (int i = 0; i < top - 2; i++)
        inexact |= sum->limbs[i] != 0;
    return (nfp_exact){(uint64_t)(head >> extra) | inexact,
                       NFP_LOWEST_BIT + (top - 2) * NFP_LIMB_BITS + extra, negative,
                       NFP_EXACT_FINITE};
}

/* A row of an operand, which is one side of a dot product. */
typedef struct nfp_side {
    const nfp_matmul_operand *operand;
    uint64_t row;
} nfp_side;

NFP_SHARED nfp_exact nfp_long_dot(nfp_side a, nfp_side b, double c)
{
    nfp_long_sum sum = {{0}, 0};
    nfp_long_add(&sum, c, 1);
    for (uint64_t k = 0; k < a.operand->depth; k++) {
        nfp_long_add(&sum, nfp_operand_value(a.operand, a.row, k),
                     nfp_operand_value(b.operand, b.row, k));
        if ((k + 1) % NFP_PRODUCTS_BETWEEN_CARRIES == 0)
            nfp_long_carry(&sum);
    }
    return nfp_long_value(&sum);
}

/* ---- When doubles will do ---- */

/* Of a row's finite values. */
typedef struct nfp_row_figures {
    double norm;
    double grain; /* A power of two that divides them all. */
    bool extreme; /* Their products could overflow or underflow a double. */
} nfp_row_figures;

NFP_SHARED void nfp_row_include(nfp_row_figures *row, double value)
{
    const double magnitude = fabs(value);
    if (magnitude == 0 || !isfinite(value))
        return;
    uint64_t code;
    memcpy(&code, &magnitude, sizeof code);
    const uint64_t fraction = code << (64 - (DBL_MANT_DIG - 1));
    code = fraction ? code & (code - 1) : 0;
    double without_last_bit;
    memcpy(&without_last_bit, &code, sizeof code);

    const double last_bit = magnitude - without_last_bit;
    row->grain = last_bit < row->grain ? last_bit : row->grain;
    row->norm += value * value;
    row->extreme |= magnitude < 0x1p-400 || magnitude > 0x1p400;
}

NFP_SHARED nfp_row_figures nfp_no_values(void)
{
    return (nfp_row_figures){0, 0x1p400, false};
}

/* How far a sum in doubles can be from the true one. By Cauchy and Schwarz, the product of the
 * norms is at least the sum of the products' magnitudes. A factor of two is to spare. */
NFP_SHARED double nfp_error_of_doubles(const nfp_row_figures *a, const nfp_row_figures *b, double c,
                                       uint64_t depth)
{
    nfp_row_figures addend = nfp_no_values();
    nfp_row_include(&addend, c);
    if (a->extreme || b->extreme || addend.extreme)
        return INFINITY;
    const double size = (a->norm * b->norm + fabs(c)) * DBL_EPSILON;
    return size <= a->grain * b->grain && size <= addend.grain ? 0 : size * (double)(depth + 2);
}

/* Keeps two bits more than f32 has, and a third that says whether any others were set. Rounding
 * that again, to f32 or less, is as good as rounding once. */
NFP_SHARED double nfp_shorten(double value, bool inexact)
{
    const uint64_t last = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 3);
    uint64_t code;
    memcpy(&code, &value, sizeof code);
    code = (code & ~(last - 1)) | (inexact || code & (last - 1) ? last : 0);
    memcpy(&value, &code, sizeof value);
    return value;
}

/* An element of D, from `products`, which is its sum in doubles. If `to_doubles` is NULL, the
 * result is for a narrower format, and else it is rounded that way. */
NFP_SHARED double nfp_settle_sum(nfp_side a, nfp_side b, double products, double c, double error,
                                 const nfp_rounding *to_doubles)
{
    const double sum = products + c + 0.0;
    if (!isfinite(sum) && error != INFINITY)
        return sum;
    if (error == 0)
        return to_doubles ? sum : nfp_shorten(sum, false);
    if (!to_doubles && error < fabs(sum) &&
        nfp_shorten(sum - error, true) == nfp_shorten(sum + error, true))
        return nfp_shorten(sum, true);

    const nfp_exact truth = nfp_long_dot(a, b, c);
    const nfp_layout layout = nfp_layout_of(NFP_F64);
    const nfp_rounding rounding = to_doubles ? *to_doubles : NFP_ROUND_ZERO;
    const uint64_t code = nfp_exact_to_code(layout, truth, rounding, false, 0);
    const double rounded = nfp_exact_to_double(nfp_exact_from_code(layout, code));
    if (to_doubles || !nfp_is_finite(truth))
        return rounded;
    return nfp_shorten(rounded,
                       code != nfp_exact_to_code(layout, truth,
                                                 truth.negative ? NFP_ROUND_DOWN : NFP_ROUND_UP,
                                                 false, 0));
}

#endif
