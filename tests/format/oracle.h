/* The float formats as their specifications give them, and rounding to them by MPFR. Nothing here
 * uses the library's tables or its rounding. */
#ifndef NFP_TEST_ORACLE_H
#define NFP_TEST_ORACLE_H

#include "support.h"

#include <narrowfp/scalar.h>

#include <mpfr.h>

typedef struct spec {
    nfp_format format;
    int bits;
    int precision;    /* With the leading one. */
    int min_exponent; /* Of a normal value. */
    double largest;
    bool has_infinity, has_nan, has_minus_zero;
} spec;

enum { SPEC_COUNT = 16, SIGNED_SPEC_COUNT = 15 }; /* e8m0 comes last. */
extern const spec specs[SPEC_COUNT];

const spec *spec_of(nfp_format format);
double spec_value(const spec *format, uint64_t code);

/* The code that is `steps` values above code 0. */
uint64_t spec_code(const spec *format, uint64_t steps);

/* Rounds to the format's precision and least exponent, but leaves a result that is too large. */
void oracle_round(mpfr_t rounded, const spec *format, const mpfr_t exact, nfp_rounding rounding);

/* What the result of oracle_round becomes in the format. */
double oracle_settle(const spec *format, const mpfr_t rounded, nfp_rounding rounding,
                     nfp_overflow overflow);

/* The last overflow mode that the format takes. */
nfp_overflow last_overflow(const spec *format);

/* Tells -0 from 0, and no NaN from another. */
bool same_value(double a, double b);

#define FOR_EACH_DETERMINED_ROUNDING(each)                                                         \
    for (nfp_rounding each = NFP_ROUND_NEAREST_EVEN; (each) <= NFP_ROUND_DOWN; (each)++)

#endif
