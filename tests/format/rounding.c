/* Every code and every rounding boundary, one value at a time and in arrays, against MPFR. */
#include "oracle.h"

#include <narrowfp/tensor.h>

#include <float.h>
#include <math.h>

enum { MOST = 1 << 19 };

/* Inputs in one source format. */
static struct {
    const spec *source;
    size_t count;
    double values[MOST];
    uint8_t bytes[MOST * sizeof(double)];
} inputs;

static void start_inputs(nfp_format source)
{
    inputs.source = spec_of(source);
    inputs.count = 0;
}

static void add_code(const spec *target, uint64_t code)
{
    const double value = spec_value(inputs.source, code);
    const size_t size = ((size_t)inputs.source->bits + 7) / 8;
    if (isnan(value) && !target->has_nan)
        return;
    assert_true(inputs.count < MOST);
    memcpy(&inputs.bytes[inputs.count * size], &code, size);
    inputs.values[inputs.count++] = value;
}

/* The f32 or f64 nearest to `value` and its two neighbours, with both signs. */
static void add_around(const spec *target, double value)
{
    const float narrow = (float)value;
    const int bits = inputs.source->bits;
    uint64_t code = 0;
    memcpy(&code, bits == 64 ? (const void *)&value : &narrow, (size_t)bits / 8);
    for (uint64_t near = code - (code != 0); near <= code + 1; near++) {
        add_code(target, near);
        add_code(target, near | UINT64_C(1) << (bits - 1));
    }
}

static void add_boundaries_after(const spec *target, uint64_t steps)
{
    const double value = spec_value(target, spec_code(target, steps));
    if (!isfinite(value))
        return;
    const int exponent = value == 0 ? target->min_exponent : ilogb(value);
    const double step =
        ldexp(1, (int)fmax(exponent, target->min_exponent) - (target->precision - 1));
    add_around(target, value);
    add_around(target, value + step / 2);
    if (value == target->largest)
        add_around(target, value + step);
}

static void make_boundaries(nfp_format source, const spec *target)
{
    start_inputs(source);
    const uint64_t count =
        (UINT64_C(1) << (target->bits - (target->format != NFP_E8M0))) / spec_code(target, 1);
    if (target->bits <= 16) {
        for (uint64_t steps = 0; steps < count; steps++)
            add_boundaries_after(target, steps);
    } else {
        const uint64_t binade = UINT64_C(1) << (target->precision - 1);
        for (uint64_t first = 0; first < count; first += binade) {
            add_boundaries_after(target, first);
            add_boundaries_after(target, first + random_below(binade));
            add_boundaries_after(target, first + binade - 1);
        }
    }
    const double extremes[] = {0, 0x1p-128, DBL_MIN, FLT_MIN, FLT_MAX, DBL_MAX, INFINITY};
    for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++)
        add_around(target, extremes[i]);
    for (int i = 0; i < 2000; i++)
        add_code(target, random_bits() >> (64 - inputs.source->bits));
}

/* The inputs' codes in `target`, by nfp_cast. */
static const uint8_t *cast_inputs(uint8_t *codes, const spec *target, const nfp_options *options)
{
    assert_ok(nfp_cast(codes, target->format, inputs.bytes, inputs.source->format, inputs.count,
                       options, &error));
    return codes;
}

static uint64_t code_at(const uint8_t *codes, const spec *format, size_t i)
{
    const size_t size = ((size_t)format->bits + 7) / 8;
    uint64_t code = 0;
    memcpy(&code, codes + i * size, size);
    return code;
}

static void check_code(const spec *target, uint64_t code, double expected, size_t i,
                       const nfp_options *options)
{
    const bool clean = code >> (target->bits - 1) <= 1 && code % spec_code(target, 1) == 0;
    if (!clean || !same_value(spec_value(target, code), expected))
        fail_msg("%s %a to %s, %s, %s: code %#llx, not %a", nfp_format_name(inputs.source->format),
                 inputs.values[i], nfp_format_name(target->format),
                 nfp_choice_name(NFP_CHOICE_ROUNDING, (int)options->rounding),
                 nfp_choice_name(NFP_CHOICE_OVERFLOW, (int)options->overflow),
                 (unsigned long long)code, expected);
}

static void check_rounding(const spec *target, nfp_rounding rounding)
{
    static uint8_t codes[NFP_OVERFLOW_SPECIAL + 1][sizeof inputs.bytes];
    nfp_options options = {.rounding = rounding, .threads = 1};
    for (options.overflow = 1; options.overflow <= last_overflow(target); options.overflow++)
        cast_inputs(codes[options.overflow], target, &options);

    MPFR_DECL_INIT(exact, 53);
    MPFR_DECL_INIT(rounded, 64);
    for (size_t i = 0; i < inputs.count; i++) {
        mpfr_set_d(exact, inputs.values[i], MPFR_RNDN);
        oracle_round(rounded, target, exact, rounding);
        for (options.overflow = 1; options.overflow <= last_overflow(target); options.overflow++) {
            const double expected = oracle_settle(target, rounded, rounding, options.overflow);
            uint64_t code = code_at(codes[options.overflow], target, i);
            check_code(target, code, expected, i, &options);
            if (inputs.source->format == NFP_F64) {
                assert_int_equal(nfp_encode(&code, target->format, inputs.values[i], &options, 0),
                                 0);
                check_code(target, code, expected, i, &options);
            }
        }
    }
}

/* Stochastic rounding gives what rounding down or rounding up does, and the same for one value. */
static void check_stochastic(const spec *target)
{
    static uint8_t down[sizeof inputs.bytes], up[sizeof inputs.bytes], codes[sizeof inputs.bytes];
    nfp_options options = {NFP_ROUND_DOWN, NFP_OVERFLOW_SATURATE, .seed = random_bits()};
    cast_inputs(down, target, &options);
    options.rounding = NFP_ROUND_UP;
    cast_inputs(up, target, &options);
    options.rounding = NFP_ROUND_STOCHASTIC;
    cast_inputs(codes, target, &options);
    for (size_t i = 0; i < inputs.count; i++) {
        uint64_t code = code_at(codes, target, i);
        const uint8_t *side = code == code_at(up, target, i) ? up : down;
        const double expected = spec_value(target, code_at(side, target, i));
        check_code(target, code, expected, i, &options);
        options.first_index = i;
        assert_int_equal(nfp_encode(&code, target->format, inputs.values[i], &options, NULL), 0);
        check_code(target, code, expected, i, &options);
    }
}

static void check_every_mode(const spec *target)
{
    FOR_EACH_DETERMINED_ROUNDING(rounding)
    check_rounding(target, rounding);
    check_stochastic(target);
}

TEST(boundaries_from_f64_and_f32)
{
    for (const spec *target = specs; target < specs + SPEC_COUNT; target++) {
        for (nfp_format source = NFP_F64; source <= NFP_F32; source++) {
            make_boundaries(source, target);
            check_every_mode(target);
        }
    }
}

TEST(every_code_of_16_bits_or_fewer_to_every_format)
{
    for (const spec *source = spec_of(NFP_BF16); source < specs + SPEC_COUNT; source++) {
        for (const spec *target = specs; target < specs + SPEC_COUNT; target++) {
            start_inputs(source->format);
            for (uint64_t code = 0; code >> source->bits == 0; code++)
                add_code(target, code);
            check_every_mode(target);
        }
    }
}

TEST(stochastic_rounding_has_the_right_mean)
{
    enum { DRAWS = 1 << 15 };
    static uint8_t codes[DRAWS * sizeof(float)];
    for (const spec *target = spec_of(NFP_TF32); target < specs + SPEC_COUNT; target++) {
        for (int trial = 0; trial < 8; trial++) {
            /* In a subnormal and a normal step, with either sign. */
            const uint64_t steps = trial % 2 ? UINT64_C(3) << (target->precision - 1) : 0;
            const double low = spec_value(target, spec_code(target, steps));
            const double step = spec_value(target, spec_code(target, steps + 1)) - low;
            const double sign = trial & 2 && target->format != NFP_E8M0 ? -1 : 1;
            const double share = (double)(1 + random_below(63)) / 64;
            const float value = (float)(sign * (low + share * step));

            start_inputs(NFP_F32);
            while (inputs.count < DRAWS)
                add_code(target, code_at((const uint8_t *)&value, inputs.source, 0));
            cast_inputs(codes, target, &(nfp_options){NFP_ROUND_STOCHASTIC, .seed = random_bits()});
            double mean = 0;
            for (size_t i = 0; i < DRAWS; i++)
                mean += spec_value(target, code_at(codes, target, i)) / DRAWS;
            assert_true(fabs(mean - value) < 5 * step * sqrt(share * (1 - share) / DRAWS));
        }
    }
}

TEST(defaults_saturate_up_to_8_bits)
{
    for (const spec *format = specs; format < specs + SPEC_COUNT; format++) {
        uint64_t code;
        assert_ok(nfp_encode(&code, format->format, INFINITY, NULL, &error));
        assert_true(spec_value(format, code) == (format->bits <= 8 ? format->largest : INFINITY));
    }
}

TEST(what_a_format_cannot_hold_is_refused)
{
    uint64_t code;
    const nfp_options special = {.overflow = NFP_OVERFLOW_SPECIAL};
    assert_refused(nfp_encode(&code, NFP_E2M1, NAN, NULL, &error), NFP_ERR_RANGE, "no NaN");
    assert_refused(nfp_encode(&code, NFP_E3M2, 1, &special, &error), NFP_ERR_ARGUMENT, "neither");
    assert_refused(nfp_encode(&code, NFP_MXFP4, 1, NULL, &error), NFP_ERR_ARGUMENT, "not a float");
    assert_refused(nfp_encode(&code, NFP_F16, 1, &(nfp_options){.rounding = 99}, &error),
                   NFP_ERR_ARGUMENT, "rounding is 99");

    float values[200] = {[131] = NAN, [170] = NAN};
    uint8_t codes[200];
    assert_refused(nfp_cast(codes, NFP_E2M3, values, NFP_F32, 200, NULL, &error), NFP_ERR_RANGE,
                   "element 131 is NaN");
}

TEST(large_integers_are_rounded_once)
{
    const int64_t values[] = {(INT64_C(1) << 60) + (INT64_C(1) << 52) + 1, INT64_MIN, -3};
    uint16_t codes[3];
    assert_ok(nfp_cast(codes, NFP_BF16, values, NFP_I64, 3, NULL, &error));
    assert_true(spec_value(spec_of(NFP_BF16), codes[0]) == 0x1.02p60);
    assert_true(spec_value(spec_of(NFP_BF16), codes[1]) == -0x1p63);
    assert_true(spec_value(spec_of(NFP_BF16), codes[2]) == -3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boundaries_from_f64_and_f32),
        cmocka_unit_test(every_code_of_16_bits_or_fewer_to_every_format),
        cmocka_unit_test(stochastic_rounding_has_the_right_mean),
        cmocka_unit_test(defaults_saturate_up_to_8_bits),
        cmocka_unit_test(what_a_format_cannot_hold_is_refused),
        cmocka_unit_test(large_integers_are_rounded_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
