#include "support.h"

#include <narrowfp/scalar.h>
#include <narrowfp/testkit.h>

#include <fenv.h>
#include <math.h>

enum { COUNT = 20000 };
static float floats[COUNT];
static double doubles[COUNT];

static nfp_tensor vector_of(nfp_format format, void *data)
{
    return (nfp_tensor){.format = format, .rank = 1, .shape = {COUNT}, .data = data};
}

#define SEED(n) (&(nfp_random){.seed = (n)})

static int count_of(float value)
{
    int count = 0;
    for (int i = 0; i < COUNT; i++)
        count += floats[i] == value && !signbit(floats[i]) == !signbit(value);
    return count;
}

TEST(a_seed_gives_the_published_splitmix64_stream)
{
    const uint64_t published[] = {UINT64_C(6457827717110365317), UINT64_C(3203168211198807973),
                                  UINT64_C(9817491932198370423)};
    nfp_random random = {.seed = 1234567};
    for (int i = 0; i < 3; i++)
        assert_int_equal(nfp_random_int32(&random, 0, 999999), published[i] % 1000000);
}

TEST(integers_cover_their_range_evenly_and_stay_in_it)
{
    nfp_random random = {0};
    int counts[100] = {0};
    for (int i = 0; i < 100000; i++) {
        const int16_t value = nfp_random_int16(&random, 0, 99);
        assert_true(value >= 0 && value <= 99);
        counts[value]++;
    }
    for (int i = 0; i < 100; i++)
        assert_in_range(counts[i], 850, 1150);
    assert_int_equal(nfp_random_int16(&random, 0, 0), 0);
    assert_in_range(nfp_random_int32(&random, 9, 7), 7, 9);
}

TEST(the_full_ranges_are_half_negative)
{
    nfp_random random = {0};
    int short_negatives = 0, long_negatives = 0;
    for (int i = 0; i < 10000; i++) {
        short_negatives += nfp_random_int16(&random, INT16_MIN, INT16_MAX) < 0;
        long_negatives += nfp_random_int32(&random, INT32_MIN, INT32_MAX) < 0;
    }
    assert_in_range(short_negatives, 4800, 5200);
    assert_in_range(long_negatives, 4800, 5200);
}

TEST(bf16_covers_bias_to_bias_plus_scale)
{
    nfp_random random = {0};
    float least = INFINITY, most = -INFINITY;
    for (int i = 0; i < COUNT; i++) {
        const nfp_bf16 value =
            nfp_random_bf16(&random, nfp_bf16_from_float(4), nfp_bf16_from_float(-1));
        least = fminf(least, nfp_bf16_to_float(value));
        most = fmaxf(most, nfp_bf16_to_float(value));
    }
    assert_true(least == -1 && most == 3);
}

static double share_below(double limit)
{
    int count = 0;
    for (int i = 0; i < COUNT; i++)
        count += doubles[i] < limit;
    return (double)count / COUNT;
}

TEST(fills_follow_their_distributions)
{
    nfp_tensor tensor = vector_of(NFP_F64, doubles);
    assert_ok(nfp_fill_uniform(&tensor, SEED(1), -2, 6, &error));
    assert_true(share_below(-2) == 0 && share_below(6) == 1);
    for (int x = -2; x <= 6; x++)
        assert_true(fabs(share_below(x) - (x + 2) / 8.0) < 0.012);

    assert_ok(nfp_fill_normal(&tensor, SEED(1), 10, 2, &error));
    for (int z = -3; z <= 3; z++)
        assert_true(fabs(share_below(10 + 2 * z) - erfc(-z / sqrt(2)) / 2) < 0.012);

    assert_ok(nfp_fill_uniform(&tensor, SEED(1), -DBL_MAX, DBL_MAX, &error));
    assert_true(fabs(share_below(0) - 0.5) < 0.012);
}

TEST(a_fill_depends_on_its_seed_alone)
{
    static double again[COUNT];
    nfp_tensor first = vector_of(NFP_F64, doubles), second = vector_of(NFP_F64, again);
    assert_ok(nfp_fill_normal(&first, SEED(5), 0.1, 3, &error));
    fesetround(FE_UPWARD);
    assert_ok(nfp_fill_normal(&second, SEED(5), 0.1, 3, &error));
    fesetround(FE_TONEAREST);
    assert_memory_equal(doubles, again, sizeof again);
    assert_ok(nfp_fill_normal(&second, SEED(6), 0.1, 3, &error));
    assert_true(doubles[0] != again[0]);
}

TEST(integer_fills_take_each_integer_in_range)
{
    static int8_t bytes[COUNT];
    nfp_tensor tensor = vector_of(NFP_I8, bytes);
    assert_ok(nfp_fill_uniform(&tensor, SEED(0), -1000, -124.5, &error));
    int counts[256] = {0};
    for (int i = 0; i < COUNT; i++)
        counts[bytes[i] + 128]++;
    for (int i = 0; i < 4; i++)
        assert_in_range(counts[i], COUNT / 4 - 250, COUNT / 4 + 250);
    assert_int_equal(counts[0] + counts[1] + counts[2] + counts[3], COUNT);

    assert_ok(nfp_fill_normal(&tensor, SEED(0), 1e30, 1, &error));
    assert_int_equal(bytes[0], 127);
    assert_refused(nfp_fill_uniform(&tensor, SEED(0), 0.25, 0.75, &error), NFP_ERR_RANGE,
                   "i8 has no value from 0.25 to 0.75");
}

static void assert_finite_and_varied(const nfp_tensor *tensor)
{
    nfp_element first, element;
    bool varied = false;
    assert_ok(nfp_tensor_element(&first, tensor, 0, &error));
    for (uint64_t i = 0; i < tensor->shape[0] * tensor->shape[1]; i++) {
        assert_ok(nfp_tensor_element(&element, tensor, i, &error));
        if (!isfinite(element.value))
            fail_msg("%s holds %g", nfp_format_name(tensor->format), element.value);
        varied |= element.value != first.value;
    }
    assert_true(varied);
}

TEST(every_format_can_be_filled)
{
    for (nfp_format format = nfp_format_next(0); format; format = nfp_format_next(format)) {
        nfp_tensor tensor = {.format = format, .rank = 2, .shape = {33, 35}};
        assert_ok(nfp_tensor_allocate(&tensor, &error));
        assert_ok(nfp_fill_uniform(&tensor, SEED(0), -3, 3, &error));
        assert_finite_and_varied(&tensor);
        assert_ok(nfp_fill_normal(&tensor, SEED(0), 0, 1e6, &error));
        assert_finite_and_varied(&tensor);
        assert_ok(nfp_fill_hard_cases(&tensor, SEED(0), format, &error));
        assert_finite_and_varied(&tensor);
        nfp_tensor_free(&tensor);
    }
}

TEST(hard_cases_hold_ties_their_neighbours_subnormals_and_extremes)
{
    nfp_tensor tensor = vector_of(NFP_F32, floats);
    assert_ok(nfp_fill_hard_cases(&tensor, SEED(0), NFP_E4M3, &error));
    const float ties[] = {0x1p-10F, 1.0625F, 432, 464};
    for (int i = 0; i < 4; i++)
        assert_true(count_of(ties[i]) && count_of(nextafterf(ties[i], 0)) &&
                    count_of(-nextafterf(ties[i], 1000)));
    const float values[] = {0, -0.0F, 0x1p-9F, 0x7p-9F, 0x1p-6F, 448, -448};
    for (int i = 0; i < 7; i++)
        assert_true(count_of(values[i]));
}

TEST(hard_cases_for_blocks_keep_a_scale_of_one)
{
    nfp_tensor tensor = vector_of(NFP_F32, floats), blocks = vector_of(NFP_MXFP4, NULL);
    assert_ok(nfp_fill_hard_cases(&tensor, SEED(0), NFP_MXFP4, &error));
    assert_true(count_of(0.25F) && count_of(2.5F) && count_of(-5));
    assert_ok(nfp_tensor_allocate(&blocks, &error));
    assert_ok(nfp_convert(&blocks, &tensor, NULL, &error));
    for (int i = 0; i < COUNT / 32; i++)
        assert_int_equal(((uint8_t *)blocks.scales)[i], 127);
    nfp_tensor_free(&blocks);
}

TEST(senseless_fills_are_refused)
{
    nfp_tensor tensor = vector_of(NFP_F32, floats), hollow = vector_of(NFP_F32, NULL);
    assert_refused(nfp_fill_uniform(&tensor, SEED(0), 1, 0, &error), NFP_ERR_ARGUMENT, "lower");
    assert_refused(nfp_fill_normal(&tensor, SEED(0), NAN, 1, &error), NFP_ERR_ARGUMENT, "finite");
    assert_refused(nfp_fill_hard_cases(&tensor, SEED(0), 0, &error), NFP_ERR_ARGUMENT, "no format");
    assert_refused(nfp_fill_normal(&hollow, SEED(0), 0, 1, &error), NFP_ERR_ARGUMENT, "no data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seed_gives_the_published_splitmix64_stream),
        cmocka_unit_test(integers_cover_their_range_evenly_and_stay_in_it),
        cmocka_unit_test(the_full_ranges_are_half_negative),
        cmocka_unit_test(bf16_covers_bias_to_bias_plus_scale),
        cmocka_unit_test(fills_follow_their_distributions),
        cmocka_unit_test(a_fill_depends_on_its_seed_alone),
        cmocka_unit_test(integer_fills_take_each_integer_in_range),
        cmocka_unit_test(every_format_can_be_filled),
        cmocka_unit_test(hard_cases_hold_ties_their_neighbours_subnormals_and_extremes),
        cmocka_unit_test(hard_cases_for_blocks_keep_a_scale_of_one),
        cmocka_unit_test(senseless_fills_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
