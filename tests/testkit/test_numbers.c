#include "support.h"

#include <narrowfp/testkit.h>

#include <fenv.h>
#include <math.h>
#include <mpfr.h>

static float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static nfp_bf16 any_bf16(void)
{
    return nfp_bf16_from_bits((uint16_t)random_bits());
}

/* MPFR with bf16's precision and range, in its convention of a significand from 1/2 to 1. */
static mpfr_t left, right, result;

static void use_bf16_range(void)
{
    mpfr_set_emin(-132);
    mpfr_set_emax(128);
    mpfr_inits2(8, left, right, result, NULL);
}

static void assert_is_result(nfp_bf16 got, int inexact)
{
    mpfr_subnormalize(result, mpfr_check_range(result, inexact, MPFR_RNDN), MPFR_RNDN);
    const float want = mpfr_get_flt(result, MPFR_RNDN);
    const float value = nfp_bf16_to_float(got);
    if (isnan(want) ? !isnan(value) : value != want || !signbit(value) != !signbit(want))
        fail_msg("got %a; MPFR gives %a", value, want);
}

static void clear_mpfr(void)
{
    mpfr_clears(left, right, result, NULL);
    mpfr_free_cache();
}

TEST(tanh_is_correctly_rounded_on_every_input)
{
    use_bf16_range();
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const nfp_bf16 x = nfp_bf16_from_bits((uint16_t)bits);
        fesetround(bits % 2 ? FE_UPWARD : FE_TONEAREST);
        const nfp_bf16 got = nfp_bf16_tanh(x);
        fesetround(FE_TONEAREST);
        mpfr_set_flt(left, nfp_bf16_to_float(x), MPFR_RNDN);
        assert_is_result(got, mpfr_tanh(result, left, MPFR_RNDN));
    }
    clear_mpfr();
}

TEST(arithmetic_agrees_with_mpfr)
{
    use_bf16_range();
    for (int i = 0; i < 100000; i++) {
        const nfp_bf16 a = any_bf16();
        const nfp_bf16 near_a = nfp_bf16_from_bits((uint16_t)(a.bits ^ (random_bits() & 0x83FF)));
        const nfp_bf16 b = i % 2 ? any_bf16() : near_a;
        mpfr_set_flt(left, nfp_bf16_to_float(a), MPFR_RNDN);
        mpfr_set_flt(right, nfp_bf16_to_float(b), MPFR_RNDN);
        assert_is_result(nfp_bf16_add(a, b), mpfr_add(result, left, right, MPFR_RNDN));
        assert_is_result(nfp_bf16_subtract(a, b), mpfr_sub(result, left, right, MPFR_RNDN));
        assert_is_result(nfp_bf16_multiply(a, b), mpfr_mul(result, left, right, MPFR_RNDN));
        assert_is_result(nfp_bf16_divide(a, b), mpfr_div(result, left, right, MPFR_RNDN));
    }
    clear_mpfr();
}

TEST(floats_round_to_nearest_even)
{
    assert_int_equal(nfp_bf16_from_float(1).bits, 0x3F80);
    assert_int_equal(nfp_bf16_from_float(float_from_bits(0x3F808000)).bits, 0x3F80);
    assert_int_equal(nfp_bf16_from_float(float_from_bits(0x3F808001)).bits, 0x3F81);
    assert_int_equal(nfp_bf16_from_float(float_from_bits(0x3F818000)).bits, 0x3F82);
    assert_int_equal(nfp_bf16_from_float(FLT_MAX).bits, 0x7F80);
    assert_int_equal(nfp_bf16_from_float(-0.0F).bits, 0x8000);
    assert_int_equal(nfp_bf16_from_double(1 + 0x1p-8 + 0x1p-40).bits, 0x3F81);
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const float value = nfp_bf16_to_float(nfp_bf16_from_bits((uint16_t)bits));
        if (!isnan(value))
            assert_int_equal(nfp_bf16_from_float(value).bits, bits);
    }
}

/* mlir-aie makes infinity or zero of all but the last. */
TEST(nan_stays_nan)
{
    const uint32_t nans[] = {0x7F800001, 0x7F808000, 0xFF800001, 0xFF808000,
                             0x7FFF8000, 0x7FFFFFFF, 0xFFFFFFFF, 0x7FC00000};
    for (size_t i = 0; i < sizeof nans / sizeof *nans; i++)
        assert_int_equal(nfp_bf16_from_float(float_from_bits(nans[i])).bits,
                         nans[i] >> 31 ? 0xFFC0 : 0x7FC0);
}

TEST(nearly_equal_is_relative_to_the_sum)
{
    assert_true(nfp_nearly_equal(1, 1 + 256 * FLT_EPSILON));
    assert_false(nfp_nearly_equal(1, 1 + 257 * FLT_EPSILON));
    assert_false(nfp_nearly_equal_within(1, 3, 0.5F, 0)); /* strictly below */
    assert_true(nfp_nearly_equal_within(1, 2.99F, 0.5F, 0));
    assert_false(nfp_nearly_equal(FLT_MAX, FLT_MAX * 0.75F)); /* whose sum overflows */
    assert_true(nfp_nearly_equal(FLT_MAX, nextafterf(FLT_MAX, 0)));
}

TEST(nearly_equal_near_zero_and_at_special_values)
{
    assert_true(nfp_nearly_equal(0, -0.0F));
    assert_true(nfp_nearly_equal(0, FLT_MIN / 2));
    assert_false(nfp_nearly_equal(0, FLT_MIN));
    assert_true(nfp_nearly_equal_within(0, 0.09F, FLT_EPSILON, 0.1F));
    assert_true(nfp_nearly_equal(INFINITY, INFINITY));
    assert_false(nfp_nearly_equal(INFINITY, -INFINITY));
    assert_false(nfp_nearly_equal(INFINITY, FLT_MAX));
    assert_false(nfp_nearly_equal(NAN, NAN));
    assert_false(nfp_nearly_equal_within(NAN, 1, 0.5F, INFINITY));
}

TEST(neighbouring_bf16_values_need_a_wider_epsilon)
{
    const nfp_bf16 one = {0x3F80}, next = {0x3F81};
    assert_true(nfp_bf16_nearly_equal(one, one));
    assert_false(nfp_bf16_nearly_equal(one, next));
    assert_true(nfp_bf16_nearly_equal_within(one, next, 0x1p-8F, 0));
    assert_true(nfp_bf16_nearly_equal((nfp_bf16){1}, (nfp_bf16){2}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tanh_is_correctly_rounded_on_every_input),
        cmocka_unit_test(arithmetic_agrees_with_mpfr),
        cmocka_unit_test(floats_round_to_nearest_even),
        cmocka_unit_test(nan_stays_nan),
        cmocka_unit_test(nearly_equal_is_relative_to_the_sum),
        cmocka_unit_test(nearly_equal_near_zero_and_at_special_values),
        cmocka_unit_test(neighbouring_bf16_values_need_a_wider_epsilon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
