/* Numbers as exact text, both ways. The C library does the decimal work, which it does exactly. */
#include <narrowfp/scalar.h>

#include "base/error.h"
#include "format/encoder.h"
#include "format/text_mode.h"

#include <ctype.h>
#include <fenv.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert(LDBL_MANT_DIG >= 64, "text is read through a long double of at least 64 bits");

size_t nfp_exact_text(char *text, size_t size, nfp_format format, uint64_t code)
{
    const nfp_format_info *info = nfp_format_describe(format);
    if (info && info->kind == NFP_KIND_INTEGER) {
        const nfp_exact value = nfp_exact_from_any(info, code);
        const char *sign = value.negative ? "-" : "";
        return (size_t)snprintf(text, size, "%s%" PRIu64, sign, value.significand);
    }
    if (nfp_classify(format, code) == NFP_CLASS_NAN)
        return (size_t)snprintf(text, size, "nan");

    const nfp_text_mode callers = nfp_text_mode_enter();
    const int length = snprintf(text, size, "%.*g", NFP_MOST_DIGITS, nfp_decode(format, code));
    nfp_text_mode_leave(&callers);
    return (size_t)length;
}

static long double read_rounded(const char *text, char **end, int direction)
{
    fesetround(direction);
    return strtold(text, end);
}

/* The text's value is the long double on both sides of it, or else lies strictly between them. */
static nfp_exact read_exact(const char *text, char **end)
{
    const long double below = read_rounded(text, end, FE_DOWNWARD);
    const long double above = read_rounded(text, end, FE_UPWARD);
    nfp_exact value = {.negative = signbit(below) != 0};
    const long double inner = fabsl(value.negative ? above : below);
    if (!isfinite(inner)) {
        value.kind = isnan(inner) ? NFP_EXACT_NAN : NFP_EXACT_INFINITE;
        return value;
    }
    int exponent = LDBL_MIN_EXP;
    const long double digits = inner == 0 ? 0 : frexpl(inner, &exponent) * 0x1p64L;
    const uint64_t top = (uint64_t)digits;
    value.significand = top | (below != above || (long double)top != digits);
    value.exponent = exponent - 64;
    return value;
}

nfp_status nfp_encode_text(uint64_t *code, nfp_format format, const char *text,
                           const nfp_options *options, nfp_error *error)
{
    const nfp_text_mode callers = nfp_text_mode_enter();
    char *end;
    const nfp_exact value = read_exact(text, &end);
    const bool has_number = end != text;
    while (isspace((unsigned char)*end))
        end++;
    nfp_text_mode_leave(&callers);

    if (!has_number || *end)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "'%.64s' is not a number; expected one such as 1.5, -2e-3, 0x1.8p3 or inf",
                        text);
    return nfp_encode_exact(code, format, value, options, error);
}
