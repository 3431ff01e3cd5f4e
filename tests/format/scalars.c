/* Decoding, classes, limits, distances, names and text. */
#include "oracle.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef void code_check(const spec *format, uint64_t code);

/* Every code, up to `most` for each format; else that many at random, and the ends of the range. */
static void for_codes(code_check *check, uint64_t most)
{
    for (const spec *format = specs; format < specs + SPEC_COUNT; format++) {
        const uint64_t mask = UINT64_MAX >> (64 - format->bits);
        for (uint64_t i = 0; i < most && i <= mask; i++) {
            const uint64_t code = mask < most || i < 4 ? i : random_bits() >> (i % 8 ? 0 : 20);
            check(format, spec_code(format, code) & mask);
        }
    }
}

static void check_decoding(const spec *format, uint64_t code)
{
    const double value = spec_value(format, code);
    assert_true(same_value(nfp_decode(format->format, code), value));
    const nfp_class expected = isnan(value)                                   ? NFP_CLASS_NAN
                               : isinf(value)                                 ? NFP_CLASS_INFINITE
                               : value == 0                                   ? NFP_CLASS_ZERO
                               : fabs(value) < ldexp(1, format->min_exponent) ? NFP_CLASS_SUBNORMAL
                                                                              : NFP_CLASS_NORMAL;
    assert_int_equal(nfp_classify(format->format, code), expected);
    if (format->bits < 64)
        assert_true(
            same_value(nfp_decode(format->format, code | UINT64_MAX << format->bits), value));
}

TEST(every_code_decodes_and_has_its_class)
{
    for_codes(check_decoding, 1 << 16);
    assert_true(nfp_decode(NFP_I8, 0x80) == -128 && nfp_decode(NFP_U16, 0xFFFF) == 65535);
    assert_true(nfp_decode(NFP_TF32, 0x3F801FFF) == 1);
    assert_true(isnan(nfp_decode(NFP_MXFP4, 1)) && isnan(nfp_decode(NFP_NO_FORMAT, 1)));
}

TEST(limits)
{
    for (const spec *each = specs; each < specs + SPEC_COUNT; each++) {
        const double epsilon = ldexp(1, 1 - each->precision);
        const double normal = ldexp(1, each->min_exponent);
        assert_true(nfp_format_limit(each->format, NFP_LIMIT_LARGEST) == each->largest);
        assert_true(nfp_format_limit(each->format, NFP_LIMIT_SMALLEST_NORMAL) == normal);
        assert_true(nfp_format_limit(each->format, NFP_LIMIT_SMALLEST) == normal * epsilon);
        assert_true(nfp_format_limit(each->format, NFP_LIMIT_EPSILON) == epsilon);
    }
    assert_true(isnan(nfp_format_limit(NFP_I8, NFP_LIMIT_LARGEST)));
}

/* How many distinct values of the format are below `value`. */
static int64_t rank_of(const spec *format, double value)
{
    int64_t rank = 0;
    for (uint64_t code = 0; code >> format->bits == 0; code++)
        rank += spec_value(format, code) < value && !same_value(spec_value(format, code), -0.0);
    return rank;
}

TEST(ulp_distance_counts_the_values_between)
{
    for (const spec *format = spec_of(NFP_E4M3); format < specs + SPEC_COUNT; format++) {
        int64_t ranks[256];
        for (uint64_t a = 0; a >> format->bits == 0; a++) {
            ranks[a] = rank_of(format, spec_value(format, a));
            for (uint64_t b = 0; b <= a; b++) {
                const int nans = !!isnan(spec_value(format, a)) + !!isnan(spec_value(format, b));
                const uint64_t expected = nans == 1 ? UINT64_MAX : llabs(ranks[a] - ranks[b]);
                assert_int_equal(nfp_ulp_distance(format->format, a, b), expected);
                assert_int_equal(nfp_ulp_distance(format->format, b, a), expected);
            }
        }
    }
    assert_int_equal(nfp_ulp_distance(NFP_TF32, 0x3F800000, 0x40000000), 1024);
    assert_int_equal(nfp_ulp_distance(NFP_F64, 0x7FF0000000000000, 0xFFF0000000000000),
                     0xFFE0000000000000);
    assert_int_equal(nfp_ulp_distance(NFP_I8, 0x80, 0x7F), 255);
}

TEST(names)
{
    nfp_format parsed;
    int count = 0;
    for (nfp_format each = nfp_format_next(NFP_NO_FORMAT); each; each = nfp_format_next(each)) {
        assert_ok(nfp_format_parse(&parsed, nfp_format_name(each), &error));
        assert_int_equal(parsed, each);
        count += nfp_format_describe(each)->kind == NFP_KIND_FLOAT;
    }
    assert_int_equal(count, SPEC_COUNT);

    static const struct {
        const char *name;
        nfp_format format;
    } others[] = {{"F8_E4M3", NFP_E4M3}, {"torch.float8_e4m3fn", NFP_E4M3},
                  {"F8_E8M0", NFP_E8M0}, {"Float8_E4M3", NFP_E4M3IEEE},
                  {"F6_E3M2", NFP_E3M2}, {"float4_e2m1fn_x2", NFP_E2M1},
                  {"F4", NFP_E2M1},      {"BF16", NFP_BF16}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        assert_ok(nfp_format_parse(&parsed, others[i].name, &error));
        assert_int_equal(parsed, others[i].format);
    }
    assert_refused(nfp_format_parse(&parsed, "fp8", &error), NFP_ERR_ARGUMENT, "f16 e4m3 e5m2");
    assert_null(nfp_format_describe((nfp_format)-1));
}

TEST(names_of_choices)
{
    int parsed;
    for (nfp_choice choice = 0; choice <= NFP_CHOICE_SCALE_LAYOUT; choice++) {
        for (int value = 0; nfp_choice_name(choice, value); value++) {
            assert_ok(nfp_choice_parse(&parsed, choice, nfp_choice_name(choice, value), &error));
            assert_int_equal(parsed, value);
        }
        assert_null(nfp_choice_name(choice, -1));
    }
    assert_string_equal(nfp_choice_name(NFP_CHOICE_ROUNDING, NFP_ROUND_DOWN), "down");
    assert_string_equal(nfp_choice_name(NFP_CHOICE_SCALE_RULE, NFP_SCALE_RCEIL), "rceil");
    assert_refused(nfp_choice_parse(&parsed, NFP_CHOICE_PRODUCER, "x", &error), NFP_ERR_ARGUMENT,
                   "torchao ggml compressed-tensors modelopt quark transformer-engine triton aiter "
                   "ml_dtypes torch cuda");
}

static void check_exact_text(const spec *format, uint64_t code)
{
    char text[NFP_EXACT_TEXT_SIZE];
    const size_t length = nfp_exact_text(text, sizeof text, format->format, code);
    assert_int_equal(length, strlen(text));

    MPFR_DECL_INIT(read, 53);
    assert_int_equal(mpfr_strtofr(read, text, NULL, 10, MPFR_RNDN), 0); /* Exactly. */
    assert_true(same_value(mpfr_get_d(read, MPFR_RNDN), spec_value(format, code)));

    uint64_t back;
    const nfp_options options = {.overflow = last_overflow(format)};
    assert_ok(nfp_encode_text(&back, format->format, text, &options, &error));
    assert_true(same_value(spec_value(format, back), spec_value(format, code)));
}

TEST(text_has_every_digit_and_reads_back)
{
    for_codes(check_exact_text, 1 << 12);
    char text[8];
    assert_int_equal(nfp_exact_text(text, sizeof text, NFP_F16, 0x0400), 15);
    assert_string_equal(text, "6.10351");
    nfp_exact_text(text, sizeof text, NFP_E4M3, 0x80);
    assert_string_equal(text, "-0");
    assert_int_equal(nfp_exact_text(NULL, 0, NFP_I64, UINT64_C(1) << 63), 20);
}

static void check_reading(const spec *format, const char *text, const mpfr_t exact)
{
    MPFR_DECL_INIT(rounded, 300);
    FOR_EACH_DETERMINED_ROUNDING(rounding)
    {
        const nfp_options options = {.rounding = rounding, .overflow = last_overflow(format)};
        uint64_t code;
        assert_ok(nfp_encode_text(&code, format->format, text, &options, &error));
        oracle_round(rounded, format, exact, rounding);
        const double expected = oracle_settle(format, rounded, rounding, options.overflow);
        if (!same_value(spec_value(format, code), expected))
            fail_msg("%s to %s, rounding %d: %a, not %a", text, nfp_format_name(format->format),
                     rounding, spec_value(format, code), expected);
    }
}

/* A value or a tie, exactly or off by far less than a long double can tell. */
static void check_text_beside(const spec *format, uint64_t code)
{
    const double value = spec_value(format, code);
    if (!isnormal(value))
        return;
    MPFR_DECL_INIT(exact, 200);
    const int step = (int)fmax(ilogb(value), format->min_exponent) - format->precision + 1;
    mpfr_set_ui_2exp(exact, random_below(2), step - 1, MPFR_RNDN);
    mpfr_add_d(exact, exact, value, MPFR_RNDN);
    if (random_below(3))
        (random_below(2) ? mpfr_nextabove : mpfr_nextbelow)(exact);
    char text[1200];
    mpfr_snprintf(text, sizeof text, random_below(2) ? "%.1100Rg" : "%Ra", exact);
    check_reading(format, text, exact);
}

TEST(text_is_rounded_once)
{
    fesetround(FE_DOWNWARD);
    for_codes(check_text_beside, 256);
    assert_int_equal(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);

    static const char *const extremes[] = {"1e-400",  "-1e-4945", "1e-99999", "-1e-99999", "1e400",
                                           "1e99999", "-1e99999", "-inf",     "-0",        "0.1"};
    MPFR_DECL_INIT(exact, 200);
    for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++) {
        mpfr_set_str(exact, extremes[i], 10, MPFR_RNDN);
        for (const spec *format = specs; format < specs + SPEC_COUNT; format++)
            check_reading(format, extremes[i], exact);
    }
}

TEST(text_that_is_no_number_is_refused)
{
    static const char *const texts[] = {"", " ", "1,5", "1e", "0x", "1 2", "--1", "one"};
    uint64_t code;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_refused(nfp_encode_text(&code, NFP_F32, texts[i], NULL, &error), NFP_ERR_ARGUMENT,
                       "not a number");
    assert_ok(nfp_encode_text(&code, NFP_E4M3, " +1.5\r\n", NULL, &error));
    assert_int_equal(code, 0x3C);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_decodes_and_has_its_class),
        cmocka_unit_test(limits),
        cmocka_unit_test(ulp_distance_counts_the_values_between),
        cmocka_unit_test(names),
        cmocka_unit_test(names_of_choices),
        cmocka_unit_test(text_has_every_digit_and_reads_back),
        cmocka_unit_test(text_is_rounded_once),
        cmocka_unit_test(text_that_is_no_number_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
