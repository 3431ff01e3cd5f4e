#include "support.h"

#include "base/sizes.h"

#include <narrowfp/scalar.h>
#include <narrowfp/summary.h>

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

static const char *const instruction_sets[] = {"portable", "avx2", "avx512"};

static nfp_tensor vector_of(nfp_format format, const void *data, uint64_t count)
{
    return (nfp_tensor){
        .format = format, .rank = 1, .shape = {count}, .data = (void *)data, .unpacked = true};
}

#define VECTOR(format, type, ...)                                                                  \
    vector_of(format, (type[]){__VA_ARGS__}, NFP_COUNT_OF(((type[]){__VA_ARGS__})))
#define FLOATS(...) VECTOR(NFP_F32, float, __VA_ARGS__)
#define OPTIONS(...) ((nfp_compare_options){__VA_ARGS__})
#define EXACTLY OPTIONS(.ulps = 0)

static nfp_comparison *compared(nfp_tensor actual, nfp_tensor expected, nfp_compare_options options)
{
    nfp_comparison *result;
    assert_ok(nfp_compare(&result, &actual, &expected, &options, &error));
    assert_int_equal(result->match, result->mismatches == 0);
    return result;
}

static uint64_t mismatches(nfp_tensor actual, nfp_tensor expected, nfp_compare_options options)
{
    nfp_comparison *result = compared(actual, expected, options);
    const uint64_t count = result->mismatches;
    nfp_comparison_free(result);
    return count;
}

static char *report_of(nfp_tensor actual, nfp_tensor expected, nfp_compare_options options)
{
    char *report;
    nfp_comparison *result = compared(actual, expected, options);
    assert_ok(nfp_comparison_report(&report, result, NFP_REPORT_JSON, &error));
    nfp_comparison_free(result);
    return report;
}

static nfp_tensor random_matrix(uint64_t rows, uint64_t columns)
{
    nfp_tensor tensor = {.format = NFP_F32, .rank = 2, .shape = {rows, columns}};
    assert_ok(nfp_tensor_allocate(&tensor, &error));
    for (uint64_t i = 0; i < rows * columns; i++)
        ((float *)tensor.data)[i] =
            ldexpf((float)random_below(1 << 20) - (1 << 19), -17 - (int)random_below(4));
    return tensor;
}

static nfp_tensor converted(nfp_tensor like, nfp_tensor from, nfp_options options)
{
    like.rank = from.rank;
    memcpy(like.shape, from.shape, sizeof like.shape);
    assert_ok(nfp_tensor_allocate(&like, &error));
    assert_ok(nfp_convert(&like, &from, &options, &error));
    return like;
}

TEST(expected_is_converted_to_the_actual_format)
{
    const nfp_tensor codes = VECTOR(NFP_E4M3, uint8_t, 0x2A, 0x7E);
    assert_int_equal(mismatches(codes, FLOATS(0.3F, 1000), EXACTLY), 0);
    assert_int_equal(mismatches(FLOATS(0.3F, 1000), codes, EXACTLY), 2);
    assert_int_equal(
        mismatches(codes, FLOATS(0.3F, 1000), OPTIONS(.rounding.rounding = NFP_ROUND_ZERO)), 1);
    assert_int_equal(
        mismatches(codes, FLOATS(0.3F, 1000), OPTIONS(.rounding.overflow = NFP_OVERFLOW_SPECIAL)),
        1);
}

TEST(nans_and_zeros_are_equal_unless_bits_count)
{
    const nfp_tensor actual = VECTOR(NFP_BF16, uint16_t, 0x7FC0, 0x8000, 0x7F80, 0x3F80);
    const nfp_tensor expected = VECTOR(NFP_BF16, uint16_t, 0xFFFF, 0x0000, 0x7F80, 0x3F80);
    assert_int_equal(mismatches(actual, expected, EXACTLY), 0);
    assert_int_equal(mismatches(actual, expected, OPTIONS(.bits = true)), 2);
}

TEST(no_tolerance_lets_a_nan_or_an_infinity_through)
{
    const nfp_tensor actual = FLOATS(NAN, 1, INFINITY, 1, -INFINITY, INFINITY);
    const nfp_tensor expected = FLOATS(1, NAN, 1, INFINITY, INFINITY, INFINITY);
    assert_int_equal(mismatches(actual, expected, OPTIONS(.rtol = 1e300, .atol = 1e300)), 5);
    assert_int_equal(mismatches(actual, expected, OPTIONS(.ulps = UINT64_MAX)), 2);
}

TEST(tolerances_scale_with_expected_and_include_their_edge)
{
    assert_int_equal(mismatches(FLOATS(1), FLOATS(2), OPTIONS(.rtol = 0.5)), 0);
    assert_int_equal(mismatches(FLOATS(2), FLOATS(1), OPTIONS(.rtol = 0.5)), 1);
    assert_int_equal(mismatches(FLOATS(2), FLOATS(1), OPTIONS(.rtol = 0.5, .atol = 0.5)), 0);
    assert_int_equal(mismatches(FLOATS(2), FLOATS(1), OPTIONS(.atol = 1 - 0x1p-50)), 1);
    assert_int_equal(mismatches(FLOATS(1, 0x7p-149F), FLOATS(1, 0x6p-149F), OPTIONS(.rtol = 0.1)),
                     1);

    const nfp_tensor bound = VECTOR(NFP_F64, double, 1, 0.5, NAN);
    assert_int_equal(mismatches(FLOATS(2, 2, 2), FLOATS(1, 1, 1), OPTIONS(.bound = &bound)), 2);
}

TEST(integers_are_compared_exactly)
{
    const nfp_tensor actual = VECTOR(NFP_I64, int64_t, INT64_MAX, INT64_MIN + 2, -1);
    const nfp_tensor expected = VECTOR(NFP_I64, int64_t, INT64_MAX - 1, INT64_MIN, -1);
    assert_int_equal(mismatches(actual, expected, EXACTLY), 2);
    assert_int_equal(mismatches(actual, expected, OPTIONS(.ulps = 1)), 1);
    assert_int_equal(mismatches(actual, expected, OPTIONS(.atol = 2)), 0);
    assert_int_equal(mismatches(VECTOR(NFP_I8, int8_t, -1, 3), FLOATS(-1, 3.25F), EXACTLY), 1);
}

TEST(ulps_agree_with_the_scalar_definition)
{
    for (nfp_format format = NFP_F64; format <= NFP_E8M0; format++) {
        const uint64_t mask = UINT64_MAX >> (64 - nfp_format_describe(format)->bits);
        for (int trial = 0; trial < 150; trial++) {
            setenv("NARROWFP_ISA", instruction_sets[trial % 3], 1);
            const uint64_t a = random_bits() >> (trial % 5 ? 0 : random_below(64)) & mask;
            const uint64_t b = (trial % 2 ? random_bits() : a + random_below(9)) & mask;
            nfp_comparison *result = compared(vector_of(format, &a, 1), vector_of(format, &b, 1),
                                              OPTIONS(.thorough = true));
            assert_int_equal(result->details->first.ulps, nfp_ulp_distance(format, a, b));
            nfp_comparison_free(result);
        }
    }
    unsetenv("NARROWFP_ISA");
}

TEST(one_block_format_is_compared_by_value)
{
    nfp_tensor actual = VECTOR(NFP_MXFP4, uint8_t, 2, 4); /* 1 and 2 */
    nfp_tensor expected = VECTOR(NFP_MXFP4, uint8_t, 4, 6);
    actual.scales = (uint8_t[]){128};
    expected.scales = (uint8_t[]){127};
    assert_int_equal(mismatches(actual, expected, EXACTLY), 0);
    assert_int_equal(mismatches(actual, expected, OPTIONS(.bits = true)), 2);

    actual.data = (uint8_t[]){0, 0}; /* Under a huge scale, every value is within a step of 0. */
    actual.scales = (uint8_t[]){200};
    assert_int_equal(mismatches(actual, expected, OPTIONS(.ulps = 1)), 2);
}

TEST(any_one_scale_rule_passes_and_is_named)
{
    nfp_tensor source = random_matrix(600, 64);
    const nfp_tensor like = {.format = NFP_MXFP4};
    for (nfp_scale_rule rule = NFP_SCALE_FLOOR; rule <= NFP_SCALE_CEIL; rule++) {
        nfp_tensor actual = converted(like, source, (nfp_options){.scale_rule = rule});
        nfp_comparison *result = compared(actual, source, EXACTLY);
        assert_true(result->match);
        assert_int_equal(result->scale_rule, rule);
        nfp_comparison_free(result);
        const nfp_compare_options floor = {.rounding.scale_rule = NFP_SCALE_FLOOR};
        assert_int_equal(mismatches(actual, source, floor) == 0, rule == NFP_SCALE_FLOOR);

        nfp_tensor top = source; /* One rule for half the rows and another for the rest. */
        top.shape[0] = 256;
        nfp_tensor mixed = actual;
        mixed.shape[0] = 256;
        assert_ok(nfp_convert(&mixed, &top, NULL, &error));
        assert_int_equal(mismatches(actual, source, EXACTLY) == 0, rule == NFP_SCALE_FLOOR);
        nfp_tensor_free(&actual);
    }
    nfp_tensor_free(&source);
}

/* Tiles must round as the whole does, whatever the blocks, layout and shape. */
TEST(every_conversion_matches_its_source_until_a_code_changes)
{
    static const uint64_t shapes[][2] = {{1, 1}, {3, 35}, {131, 300}, {2, 70001}};

    for (size_t shape = 0; shape < NFP_COUNT_OF(shapes); shape++) {
        nfp_tensor source = random_matrix(shapes[shape][0], shapes[shape][1]);
        for (nfp_format format = NFP_F32; (format = nfp_format_next(format));) {
            const nfp_format_info *info = nfp_format_describe(format);
            if (info->kind == NFP_KIND_INTEGER || format == NFP_E8M0 ||
                (shape == 3 && format != NFP_FP8_ROW && random_below(4)))
                continue;
            const nfp_options options = {.rounding = NFP_ROUND_STOCHASTIC,
                                         .seed = 5,
                                         .scale_rule =
                                             info->scale == NFP_E8M0 ? NFP_SCALE_FLOOR : 0};
            const bool tiled = info->scale == NFP_E8M0 || info->scale == NFP_E4M3;
            const nfp_tensor like = {.format = format,
                                     .scale_layout =
                                         tiled && shape < 3 ? (nfp_scale_layout)random_below(3) : 0,
                                     .column_blocks = shape < 3 && random_below(2),
                                     .unpacked = random_below(2)};
            nfp_tensor actual = converted(like, source, options);
            assert_int_equal(mismatches(actual, source, OPTIONS(.rounding = options)), 0);

            nfp_tensor_size size;
            assert_ok(nfp_tensor_measure(&size, &actual, &error));
            const uint64_t row = random_below(source.shape[0]);
            ((uint8_t *)actual.data)[row * size.row_bytes + (info->bits - 1) / 8] ^= 1;
            nfp_comparison *result = compared(actual, source, OPTIONS(.rounding = options));
            assert_int_equal(result->mismatches, 1);
            assert_int_equal(result->details->first.index, row * source.shape[1]);
            nfp_comparison_free(result);
            nfp_tensor_free(&actual);
        }
        nfp_tensor_free(&source);
    }
}

TEST(the_report_is_the_same_on_every_instruction_set_thread_count_and_float_mode)
{
    nfp_tensor expected = random_matrix(1031, 1027);
    nfp_tensor actual = converted((nfp_tensor){.format = NFP_BF16}, expected,
                                  (nfp_options){.rounding = NFP_ROUND_STOCHASTIC});
    for (int passing = 0; passing < 2; passing++) {
        nfp_compare_options options = {.rtol = passing ? 0.01 : 0};
        char *first = report_of(actual, expected, options);
        for (uint32_t i = 0; i < 3; i++) {
            setenv("NARROWFP_ISA", instruction_sets[i], 1);
            fesetround(FE_UPWARD);
            options.rounding.threads = i + 1;
            char *again = report_of(actual, expected, options);
            fesetround(FE_TONEAREST);
            assert_string_equal(again, first);
            free(again);
        }
        unsetenv("NARROWFP_ISA");
        free(first);
    }
    nfp_tensor_free(&actual);
    nfp_tensor_free(&expected);
}

TEST(every_length_is_read_to_its_end_and_no_further)
{
    for (size_t count = 1; count <= 70; count++) {
        setenv("NARROWFP_ISA", instruction_sets[count % 3], 1);
        float *actual = guarded_allocate(count * sizeof *actual);
        float *expected = guarded_allocate(count * sizeof *expected);
        for (size_t i = 0; i < count; i++)
            actual[i] = (expected[i] = 1) + 0x1p-10F;
        const nfp_tensor a = vector_of(NFP_F32, actual, count);
        const nfp_tensor e = vector_of(NFP_F32, expected, count);
        nfp_comparison *result = compared(a, e, OPTIONS(.atol = 0.001));
        assert_true(result->match && result->largest_error == 0x1p-10 && result->bias == 0x1p-10);
        assert_float_equal(result->sqnr, 60.206, 1e-3);
        nfp_comparison_free(result);
        actual[count - 1] = 2;
        assert_int_equal(mismatches(a, e, OPTIONS(.atol = 0.001)), 1);
        guarded_free(actual, count * sizeof *actual);
        guarded_free(expected, count * sizeof *expected);
    }
    unsetenv("NARROWFP_ISA");
}

TEST(errors_are_measured_where_f32_squares_would_not_do)
{
    const float scales[] = {0x1p-100F, 0x1p100F};
    for (int i = 0; i < 2; i++) {
        nfp_comparison *result =
            compared(FLOATS(11 * scales[i]), FLOATS(10 * scales[i]), OPTIONS(.rtol = 0.2));
        assert_float_equal(result->sqnr, 20, 1e-6);
        nfp_comparison_free(result);
    }
}

TEST(one_value_too_small_to_square_is_not_taken_for_zero)
{
    enum { COUNT = 37 };
    for (size_t at = 0; at < COUNT; at++) {
        float actual[COUNT] = {0}, expected[COUNT] = {0};
        expected[at] = -0x1p-100F;
        actual[at] = 0x1p-20F;
        nfp_comparison *result =
            compared((nfp_tensor){NFP_F32, 1, {COUNT}, .data = actual},
                     (nfp_tensor){NFP_F32, 1, {COUNT}, .data = expected}, OPTIONS(.atol = 1));
        assert_true(fabs(result->sqnr - 20 * log10(0x1p-80)) < 1e-6);
        nfp_comparison_free(result);
    }
}

TEST(a_tolerance_that_zeros_would_meet_is_flagged)
{
    const nfp_tensor small = FLOATS(1e-9F, -2e-9F);
    const struct {
        nfp_tensor tensor;
        nfp_compare_options options;
        bool flagged;
    } cases[] = {
        {small, {.atol = 1e-8}, true},
        {small, {.atol = 1.5e-9}, false},
        {small, {.rtol = 1}, true},
        {small, {.ulps = 1U << 31}, true},
        {FLOATS(0, 0), {.atol = 1e-8}, false},
    };
    for (size_t i = 0; i < NFP_COUNT_OF(cases); i++) {
        nfp_comparison *result = compared(cases[i].tensor, cases[i].tensor, cases[i].options);
        assert_int_equal(result->zeros_would_pass, cases[i].flagged);
        nfp_comparison_free(result);
    }
}

TEST(shapes_must_agree_apart_from_leading_ones)
{
    nfp_tensor row = FLOATS(1, 2);
    row.rank = 2;
    row.shape[0] = 1;
    row.shape[1] = 2;
    assert_int_equal(mismatches(row, FLOATS(1, 2), EXACTLY), 0);
    assert_int_equal(mismatches(FLOATS(1, 2), FLOATS(1, 2, 3), EXACTLY), 3);
    assert_int_equal(mismatches(vector_of(NFP_F32, NULL, 0), FLOATS(1), EXACTLY), 1);
    assert_int_equal(mismatches(vector_of(NFP_NVFP4, NULL, 0), vector_of(NFP_F32, NULL, 0),
                                OPTIONS(.thorough = true, .atol = 1)),
                     0);
}

TEST(nonsense_is_refused)
{
    nfp_comparison *result;
    const nfp_tensor one = FLOATS(1), two = FLOATS(1, NAN);
    const nfp_tensor codes = VECTOR(NFP_E2M1, uint8_t, 2, 2);
    assert_refused(nfp_compare(&result, &one, &one, &OPTIONS(.rtol = -1), &error), NFP_ERR_ARGUMENT,
                   "rtol is -1");
    assert_refused(nfp_compare(&result, &one, &one, &OPTIONS(.bound = &two), &error),
                   NFP_ERR_ARGUMENT, "bound's shape");
    assert_refused(nfp_compare(&result, &one, &(nfp_tensor){.format = NFP_F32}, NULL, &error),
                   NFP_ERR_ARGUMENT, "expected: the data pointer");
    assert_refused(nfp_compare(&result, &codes, &two, NULL, &error), NFP_ERR_RANGE, "element 1");
}

TEST(a_summary_counts_each_kind_of_code)
{
    const nfp_tensor codes =
        VECTOR(NFP_E5M2, uint8_t, 0x00, 0x80, 0x03, 0x04, 0x3C, 0xFB, 0x7C, 0x7E, 0x3D);
    for (int i = 0; i < 3; i++) {
        setenv("NARROWFP_ISA", instruction_sets[i], 1);
        nfp_summary summary;
        assert_ok(nfp_summarize(&summary, &(nfp_operand){.tensor = &codes}, NULL, &error));
        nfp_summary wanted = {.elements = 9,
                              .least = -57344,
                              .greatest = 1.25,
                              .zeros = 2,
                              .subnormals = 1,
                              .saturated = 1,
                              .nans = 1,
                              .infinities = 1,
                              .first_nan = 7};
        uint64_t *one = wanted.binades + NFP_BINADE_OF_ONE;
        one[-15] = one[-14] = one[15] = 1;
        one[0] = 2;
        assert_memory_equal(&summary, &wanted, sizeof summary);
    }
    unsetenv("NARROWFP_ISA");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(expected_is_converted_to_the_actual_format),
        cmocka_unit_test(nans_and_zeros_are_equal_unless_bits_count),
        cmocka_unit_test(no_tolerance_lets_a_nan_or_an_infinity_through),
        cmocka_unit_test(tolerances_scale_with_expected_and_include_their_edge),
        cmocka_unit_test(integers_are_compared_exactly),
        cmocka_unit_test(ulps_agree_with_the_scalar_definition),
        cmocka_unit_test(one_block_format_is_compared_by_value),
        cmocka_unit_test(any_one_scale_rule_passes_and_is_named),
        cmocka_unit_test(every_conversion_matches_its_source_until_a_code_changes),
        cmocka_unit_test(
            the_report_is_the_same_on_every_instruction_set_thread_count_and_float_mode),
        cmocka_unit_test(every_length_is_read_to_its_end_and_no_further),
        cmocka_unit_test(errors_are_measured_where_f32_squares_would_not_do),
        cmocka_unit_test(one_value_too_small_to_square_is_not_taken_for_zero),
        cmocka_unit_test(a_tolerance_that_zeros_would_meet_is_flagged),
        cmocka_unit_test(shapes_must_agree_apart_from_leading_ones),
        cmocka_unit_test(nonsense_is_refused),
        cmocka_unit_test(a_summary_counts_each_kind_of_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
