/* The six operations against MPFR, and nfp_fma's types. With the argument "all" it takes every
 * pair of codes of every 8-bit format; without, a sample for those other than E4M3 and E5M2. */
#include "oracle.h"

#include <narrowfp/fma.h>

#include <fenv.h>

static bool takes_all;

typedef enum operation { ADD, SUBTRACT, MULTIPLY, DIVIDE, SQUARE_ROOT, MULTIPLY_ADD } operation;

static nfp_status ours(uint64_t *result, operation op, nfp_format format, const uint64_t codes[3],
                       const nfp_options *options)
{
    static __typeof__(nfp_add) *const binary[] = {nfp_add, nfp_subtract, nfp_multiply, nfp_divide};
    if (op == SQUARE_ROOT)
        return nfp_sqrt(result, format, codes[0], options, NULL);
    if (op == MULTIPLY_ADD)
        return nfp_multiply_add(result, format, codes[0], codes[1], codes[2], options, NULL);
    return binary[op](result, format, codes[0], codes[1], options, NULL);
}

static int theirs(mpfr_t result, operation op, const spec *format, const uint64_t codes[3],
                  mpfr_rnd_t mode)
{
    static __typeof__(mpfr_add) *const binary[] = {mpfr_add, mpfr_sub, mpfr_mul, mpfr_div};
    MPFR_DECL_INIT(a, 53);
    MPFR_DECL_INIT(b, 53);
    MPFR_DECL_INIT(c, 53);
    mpfr_set_d(a, spec_value(format, codes[0]), MPFR_RNDN);
    mpfr_set_d(b, spec_value(format, codes[1]), MPFR_RNDN);
    mpfr_set_d(c, spec_value(format, codes[2]), MPFR_RNDN);
    if (op == SQUARE_ROOT)
        return mpfr_sqrt(result, a, mode);
    return op == MULTIPLY_ADD ? mpfr_fma(result, a, b, c, mode) : binary[op](result, a, b, mode);
}

static void check(operation op, const spec *format, uint64_t a, uint64_t b, uint64_t c)
{
    /* The result rounded to odd at 61 bits, from which any format rounds as from the true one. */
    const uint64_t codes[3] = {a, b, c};
    MPFR_DECL_INIT(cut, 60);
    MPFR_DECL_INIT(odd, 61);
    MPFR_DECL_INIT(rounded, 64);
    const int inexact = theirs(cut, op, format, codes, MPFR_RNDZ);
    mpfr_set(odd, cut, MPFR_RNDN);
    if (inexact)
        (inexact < 0 ? mpfr_nextabove : mpfr_nextbelow)(odd);

    FOR_EACH_DETERMINED_ROUNDING(rounding)
    {
        if (rounding == NFP_ROUND_DOWN && mpfr_zero_p(odd))
            theirs(odd, op, format, codes, MPFR_RNDD); /* The sign of an exact zero. */
        oracle_round(rounded, format, odd, rounding);
        for (nfp_overflow overflow = 1; overflow <= last_overflow(format); overflow++) {
            const double expected = oracle_settle(format, rounded, rounding, overflow);
            uint64_t code = 0;
            const nfp_options options = {.rounding = rounding, .overflow = overflow};
            const nfp_status status = ours(&code, op, format->format, codes, &options);
            if (isnan(expected) && !format->has_nan
                    ? status != NFP_ERR_RANGE
                    : status != NFP_OK || !same_value(spec_value(format, code), expected))
                fail_msg("%s, operation %d of %a %a %a, rounding %d, overflow %d: %a, not %a",
                         nfp_format_name(format->format), op, spec_value(format, a),
                         spec_value(format, b), spec_value(format, c), rounding, overflow,
                         spec_value(format, code), expected);
        }
    }
}

static uint64_t wrapped(const spec *format, uint64_t code)
{
    return code & UINT64_MAX >> (64 - format->bits);
}

/* Half of them have few bits set in the fraction, or are at an end of the range. */
static uint64_t random_code(const spec *format)
{
    const uint64_t fraction = spec_code(format, UINT64_C(1) << (format->precision - 1)) - 1;
    const uint64_t sign = UINT64_C(1) << (format->bits - 1);
    uint64_t code = random_bits();
    if (random_below(2))
        code = (code & ~fraction) + spec_code(format, random_below(5) - 2);
    if (random_below(8) == 0)
        code = random_below(2) ? code & (sign | fraction) : code | (sign - 1 - 2 * fraction - 1);
    return wrapped(format, code);
}

/* A code within a few steps or a few binades of `value`, with either sign. */
static uint64_t code_near(const spec *format, double value)
{
    const int binades = random_below(2) ? (int)random_below(2 * format->precision + 4) : 0;
    uint64_t code = 0;
    (void)nfp_encode(&code, format->format, ldexp(random_below(4) ? -value : value, -binades), NULL,
                     NULL);
    return wrapped(format, code + spec_code(format, random_below(5) - 2));
}

static void check_multiply_add(const spec *format, uint64_t a, uint64_t b)
{
    const double product = spec_value(format, a) * spec_value(format, b);
    check(MULTIPLY_ADD, format, a, b,
          random_below(3) ? code_near(format, product) : random_code(format));
}

TEST(pairs_of_8_bits_or_fewer)
{
    for (const spec *format = spec_of(NFP_E4M3); format < specs + SIGNED_SPEC_COUNT; format++) {
        const bool sampled = !takes_all && format->bits == 8 && format->format > NFP_E5M2;
        for (uint64_t a = 0; a >> format->bits == 0; a++) {
            check(SQUARE_ROOT, format, a, 0, 0);
            for (uint64_t b = 0; b >> format->bits == 0; b += sampled ? 1 + random_below(16) : 1) {
                for (operation op = ADD; op <= DIVIDE; op++)
                    check(op, format, a, b, 0);
                check_multiply_add(format, a, b);
                for (uint64_t c = 0; format->bits == 4 && c < 16; c++)
                    check(MULTIPLY_ADD, format, a, b, c);
            }
        }
    }
}

TEST(samples_of_the_wider_formats)
{
    for (const spec *format = specs; format->bits > 8; format++) {
        for (int trial = 0; trial < 12000; trial++) {
            const uint64_t a = random_code(format);
            const uint64_t b =
                trial % 2 ? random_code(format) : code_near(format, spec_value(format, a));
            for (operation op = ADD; op <= SQUARE_ROOT; op++)
                check(op, format, a, b, 0);
            check_multiply_add(format, a, b);
        }
    }
}

TEST(only_signed_floats_have_arithmetic)
{
    uint64_t sum;
    assert_refused(nfp_add(&sum, NFP_E8M0, 1, 1, NULL, &error), NFP_ERR_ARGUMENT, "signed float");
    assert_refused(nfp_add(&sum, NFP_I8, 1, 1, NULL, &error), NFP_ERR_ARGUMENT, "signed float");
}

#define HAS_TYPE(type, value) __extension__ __builtin_types_compatible_p(type, __typeof__(value))

TEST(fma_promotes_as_hip_does)
{
    assert_true(HAS_TYPE(float, nfp_fma(1.0F, 1.0F, 1.0F)));
    assert_true(HAS_TYPE(double, nfp_fma(1.0F, 1.0, 1.0F)));
    assert_true(HAS_TYPE(double, nfp_fma(1.0F, 1.0F, 1)));
    assert_true(HAS_TYPE(double, nfp_fma((char)1, true, 1ULL)));
    assert_true(HAS_TYPE(long double, nfp_fma(1, 1.0L, 1.0F)));
#ifdef __FLT16_MANT_DIG__
    __extension__ const _Float16 half = 0x1.004p0;
    assert_true(HAS_TYPE(_Float16, nfp_fma(half, half, half)));
    assert_true(HAS_TYPE(float, nfp_fma(half, 1.0F, half)));
    assert_true(HAS_TYPE(double, nfp_fma(half, half, 1)));
    __extension__ const _Float16 square = 0x1.008p0;
    assert_true((double)nfp_fma(half, -half, square) == -0x1p-20);
#endif
    int evaluations = 0;
    assert_true(nfp_fma(++evaluations, 2, 3) == 5 && evaluations == 1);
}

TEST(fma_equals_the_c_library_in_any_rounding_mode)
{
    for (int trial = 0; trial < 20000; trial++) {
        const spec *format = spec_of(trial % 2 ? NFP_F32 : NFP_F64);
        const double a = spec_value(format, random_code(format));
        const double b = spec_value(format, random_code(format));
        const double c = spec_value(format, code_near(format, a * b));
        const volatile double expected =
            trial % 2 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
        fesetround(FE_UPWARD);
        const double actual = trial % 2 ? nfp_fma((float)a, (float)b, (float)c) : nfp_fma(a, b, c);
        fesetround(FE_TONEAREST);
        assert_true(same_value(actual, expected));
    }
}

int main(int argc, char **argv)
{
    takes_all = argc > 1 && strcmp(argv[1], "all") == 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_of_8_bits_or_fewer),
        cmocka_unit_test(samples_of_the_wider_formats),
        cmocka_unit_test(only_signed_floats_have_arithmetic),
        cmocka_unit_test(fma_promotes_as_hip_does),
        cmocka_unit_test(fma_equals_the_c_library_in_any_rounding_mode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
