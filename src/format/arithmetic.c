/* Correctly rounded arithmetic for every signed format at once: compute in integers to more bits
 * than any format has, remember whether anything was left over, and round that once. */
#include <narrowfp/scalar.h>

#include "base/error.h"
#include "format/encoder.h"

__extension__ typedef unsigned __int128 uint128;

/* As nfp_exact, with room for a whole product. */
typedef struct wide {
    uint128 significand;
    int exponent;
    bool negative;
} wide;

static const nfp_exact not_a_number = {.kind = NFP_EXACT_NAN};

static bool is_nan(nfp_exact value)
{
    return value.kind == NFP_EXACT_NAN;
}

static bool is_infinite(nfp_exact value)
{
    return value.kind == NFP_EXACT_INFINITE;
}

static nfp_exact infinity(bool negative)
{
    return (nfp_exact){.negative = negative, .kind = NFP_EXACT_INFINITE};
}

static int bit_length(uint128 value)
{
    const uint64_t high = (uint64_t)(value >> 64);
    if (high)
        return 128 - __builtin_clzll(high);
    return value ? 64 - __builtin_clzll((uint64_t)value) : 0;
}

/* The same value with another exponent. Bits that fall off the end set the last one. */
static wide with_exponent(wide value, int exponent)
{
    const int shift = exponent - value.exponent;
    const uint128 bits = value.significand;
    if (bits == 0 || shift >= 128)
        value.significand = bits != 0;
    else if (shift <= 0)
        value.significand = bits << -shift;
    else
        value.significand = bits >> shift | (bits << (128 - shift) != 0);
    value.exponent = exponent;
    return value;
}

static int top_of(wide value)
{
    return value.exponent + bit_length(value.significand);
}

static nfp_exact narrow(wide value)
{
    value = with_exponent(value, top_of(value) - 64);
    return (nfp_exact){(uint64_t)value.significand, value.exponent, value.negative,
                       NFP_EXACT_FINITE};
}

/* Neither term has more than 106 bits. So the smaller loses bits only when it lies 20 or more
 * places lower, and then no cancellation can bring the loss near the bits that are kept. */
static nfp_exact sum_of(wide a, wide b, nfp_rounding rounding)
{
    const bool a_leads = b.significand == 0 || (a.significand != 0 && top_of(a) > top_of(b));
    const int exponent = top_of(a_leads ? a : b) - 126;
    a = with_exponent(a, exponent);
    b = with_exponent(b, exponent);

    wide sum = a.significand > b.significand ? a : b;
    if (a.negative == b.negative)
        sum.significand = a.significand + b.significand;
    else if (a.significand == b.significand)
        sum = (wide){.negative = rounding == NFP_ROUND_DOWN};
    else
        sum.significand -= a.significand > b.significand ? b.significand : a.significand;
    return narrow(sum);
}

static nfp_exact multiply_add(nfp_exact a, nfp_exact b, nfp_exact c, nfp_rounding rounding)
{
    const bool negative = a.negative != b.negative;
    if (is_nan(a) || is_nan(b) || is_nan(c))
        return not_a_number;
    if (is_infinite(a) || is_infinite(b)) {
        const bool cancels = is_infinite(c) && c.negative != negative;
        return nfp_exact_is_zero(a) || nfp_exact_is_zero(b) || cancels ? not_a_number
                                                                       : infinity(negative);
    }
    if (is_infinite(c))
        return c;
    const wide product = {(uint128)a.significand * b.significand, a.exponent + b.exponent,
                          negative};
    return sum_of(product, (wide){c.significand, c.exponent, c.negative}, rounding);
}

static nfp_exact divide(nfp_exact a, nfp_exact b)
{
    const bool negative = a.negative != b.negative;
    if (is_nan(a) || is_nan(b) || (is_infinite(a) && is_infinite(b)) ||
        (nfp_exact_is_zero(a) && nfp_exact_is_zero(b)))
        return not_a_number;
    if (is_infinite(a) || nfp_exact_is_zero(b))
        return infinity(negative);
    if (is_infinite(b) || nfp_exact_is_zero(a))
        return (nfp_exact){.negative = negative};

    a = nfp_exact_normalize(a);
    b = nfp_exact_normalize(b);
    const uint128 dividend = (uint128)a.significand << 64;
    const uint128 quotient = dividend / b.significand | (dividend % b.significand != 0);
    return narrow((wide){quotient, a.exponent - 64 - b.exponent, negative});
}

static nfp_exact square_root(nfp_exact a)
{
    if (is_nan(a) || (a.negative && !nfp_exact_is_zero(a)))
        return not_a_number;
    if (is_infinite(a) || nfp_exact_is_zero(a))
        return a;

    /* Fill 127 or 128 bits, whichever leaves an even exponent to halve. */
    a = nfp_exact_normalize(a);
    const int shift = a.exponent % 2 ? 63 : 64;
    const uint128 square = (uint128)a.significand << shift;
    uint64_t root = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1)
        if ((uint128)(root | bit) * (root | bit) <= square)
            root |= bit;
    return (nfp_exact){.significand = root | ((uint128)root * root != square),
                       .exponent = (a.exponent - shift) / 2};
}

typedef enum operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, SQUARE_ROOT, MULTIPLY_ADD } operation;

static nfp_exact evaluate(operation op, nfp_exact a, nfp_exact b, nfp_exact c,
                          nfp_rounding rounding)
{
    const nfp_exact one = {.significand = 1};
    const nfp_exact minus_one = {.significand = 1, .negative = true};
    /* Adding a zero of the product's own sign changes nothing, in any rounding mode. */
    const nfp_exact nothing = {.negative = a.negative != b.negative};
    switch (op) {
    case ADD:
        return multiply_add(b, one, a, rounding);
    case SUBTRACT:
        return multiply_add(b, minus_one, a, rounding);
    case MULTIPLY:
        return multiply_add(a, b, nothing, rounding);
    case DIVIDE:
        return divide(a, b);
    case SQUARE_ROOT:
        return square_root(a);
    default:
        return multiply_add(a, b, c, rounding);
    }
}

static nfp_status calculate(uint64_t *result, nfp_format format, operation op, uint64_t a,
                            uint64_t b, uint64_t c, const nfp_options *options, nfp_error *error)
{
    const nfp_layout layout = nfp_layout_of(format);
    if (layout.bits == 0 || !nfp_layout_is_signed(layout))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "arithmetic needs a signed float format, and %s is not one",
                        nfp_format_name(format));
    const nfp_exact value =
        evaluate(op, nfp_exact_from_code(layout, a), nfp_exact_from_code(layout, b),
                 nfp_exact_from_code(layout, c), nfp_options_or_defaults(options)->rounding);
    return nfp_encode_exact(result, format, value, options, error);
}

nfp_status nfp_add(uint64_t *sum, nfp_format format, uint64_t a, uint64_t b,
                   const nfp_options *options, nfp_error *error)
{
    return calculate(sum, format, ADD, a, b, 0, options, error);
}

nfp_status nfp_subtract(uint64_t *difference, nfp_format format, uint64_t a, uint64_t b,
                        const nfp_options *options, nfp_error *error)
{
    return calculate(difference, format, SUBTRACT, a, b, 0, options, error);
}

nfp_status nfp_multiply(uint64_t *product, nfp_format format, uint64_t a, uint64_t b,
                        const nfp_options *options, nfp_error *error)
{
    return calculate(product, format, MULTIPLY, a, b, 0, options, error);
}

nfp_status nfp_divide(uint64_t *quotient, nfp_format format, uint64_t a, uint64_t b,
                      const nfp_options *options, nfp_error *error)
{
    return calculate(quotient, format, DIVIDE, a, b, 0, options, error);
}

nfp_status nfp_sqrt(uint64_t *root, nfp_format format, uint64_t a, const nfp_options *options,
                    nfp_error *error)
{
    return calculate(root, format, SQUARE_ROOT, a, 0, 0, options, error);
}

nfp_status nfp_multiply_add(uint64_t *result, nfp_format format, uint64_t a, uint64_t b, uint64_t c,
                            const nfp_options *options, nfp_error *error)
{
    return calculate(result, format, MULTIPLY_ADD, a, b, c, options, error);
}
