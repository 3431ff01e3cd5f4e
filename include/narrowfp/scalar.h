/* One number at a time: encode, decode, classify, measure, calculate, read and write as text.
 *
 * A code is a format's bit pattern, in the low bits of a uint64_t. Every result is rounded once,
 * whatever the floating-point environment. */
#ifndef NARROWFP_SCALAR_H
#define NARROWFP_SCALAR_H

#include <narrowfp/format.h>
#include <narrowfp/options.h>

/** Rounds `value` to a float format.
 *
 * Returns NFP_ERR_RANGE for a NaN if the format has none, and NFP_ERR_ARGUMENT for
 * NFP_OVERFLOW_SPECIAL if it has neither NaN nor infinity. */
NFP_API nfp_status nfp_encode(uint64_t *code, nfp_format format, double value,
                              const nfp_options *options, nfp_error *error);

/** Returns the value of a float or integer code; NaN for a format of another kind.
 *
 * It is exact for every float format. Bits outside the format's fields are ignored. */
NFP_API double nfp_decode(nfp_format format, uint64_t code);

typedef enum nfp_class {
    NFP_CLASS_ZERO,
    NFP_CLASS_SUBNORMAL,
    NFP_CLASS_NORMAL,
    NFP_CLASS_INFINITE,
    NFP_CLASS_NAN,
} nfp_class;

/** Says what kind of value a float or integer code holds. */
NFP_API nfp_class nfp_classify(nfp_format format, uint64_t code);

/** Returns how many steps of a float or integer format lie between two codes.
 *
 * Both zeros are one point, and infinity is one step past the largest value. Two NaNs are 0 apart;
 * a NaN and a number, UINT64_MAX. */
NFP_API uint64_t nfp_ulp_distance(nfp_format format, uint64_t a, uint64_t b);

/* ---- Text, the same in every locale ---- */

enum { NFP_EXACT_TEXT_SIZE = 800 }; /**< Enough for any code of any format. */

/** Writes every digit of a float or integer code's value: "448", "-0", "6.103515625e-05", "nan".
 *
 * Like snprintf, it writes at most `size` bytes and returns the length of the whole text. */
NFP_API size_t nfp_exact_text(char *text, size_t size, nfp_format format, uint64_t code);

/** As nfp_encode, for a decimal or hexadecimal number of any length, "inf" or "nan".
 *
 * The text's own value is rounded, not the double nearest to it. */
NFP_API nfp_status nfp_encode_text(uint64_t *code, nfp_format format, const char *text,
                                   const nfp_options *options, nfp_error *error);

/* ---- Arithmetic on the codes of any signed float format ----
 *
 * Each gives the true result, rounded once, with the special cases of IEEE 754. A result that is
 * NaN is NFP_ERR_RANGE if the format has none. */

NFP_API nfp_status nfp_add(uint64_t *sum, nfp_format format, uint64_t a, uint64_t b,
                           const nfp_options *options, nfp_error *error);
NFP_API nfp_status nfp_subtract(uint64_t *difference, nfp_format format, uint64_t a, uint64_t b,
                                const nfp_options *options, nfp_error *error);
NFP_API nfp_status nfp_multiply(uint64_t *product, nfp_format format, uint64_t a, uint64_t b,
                                const nfp_options *options, nfp_error *error);
NFP_API nfp_status nfp_divide(uint64_t *quotient, nfp_format format, uint64_t a, uint64_t b,
                              const nfp_options *options, nfp_error *error);
NFP_API nfp_status nfp_sqrt(uint64_t *root, nfp_format format, uint64_t a,
                            const nfp_options *options, nfp_error *error);

/** a * b + c. <narrowfp/fma.h> has the same for C's own types. */
NFP_API nfp_status nfp_multiply_add(uint64_t *result, nfp_format format, uint64_t a, uint64_t b,
                                    uint64_t c, const nfp_options *options, nfp_error *error);

#endif
