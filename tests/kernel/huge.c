/* Arrays of more than 2^32 elements. The source is mostly untouched pages, which read as zeros. */
#include "support.h"

#include <narrowfp/scalar.h>
#include <narrowfp/tensor.h>

#include <math.h>

#define COUNT ((UINT64_C(1) << 32) + 1035)
static const uint64_t marks[] = {5, (UINT64_C(1) << 32) - 1, UINT64_C(1) << 32, COUNT - 1};
enum { MARKS = sizeof marks / sizeof marks[0] };

static void check_marks(nfp_format format, nfp_tensor shape)
{
    float *values = guarded_allocate(COUNT * sizeof(float));
    for (int i = 0; i < MARKS; i++)
        values[marks[i]] = (float)(-3 * (1 << i));
    nfp_tensor from = shape;
    from.format = NFP_F32;
    from.data = values;
    nfp_tensor to = shape;
    to.format = format;
    assert_ok(nfp_tensor_allocate(&to, &error));
    assert_ok(nfp_convert(&to, &from, NULL, &error));

    for (int i = 0; i < MARKS; i++) {
        nfp_element element;
        assert_ok(nfp_tensor_element(&element, &to, marks[i], &error));
        assert_true(fabs(element.value / values[marks[i]] - 1) < 1e-6);
        assert_ok(nfp_tensor_element(&element, &to, marks[i] - 2, &error));
        assert_true(element.value == 0);
    }
    double largest;
    assert_ok(nfp_largest_finite(&largest, &to, NULL, &error));
    assert_true(fabs(largest - 24) < 1e-5);
    nfp_tensor_free(&to);
    guarded_free(values, COUNT * sizeof(float));
}

TEST(values_arrive_where_they_belong)
{
    check_marks(NFP_E4M3, (nfp_tensor){.rank = 1, .shape = {COUNT}});
    check_marks(NFP_MXFP4, (nfp_tensor){.rank = 1, .shape = {COUNT}});
    check_marks(NFP_NVFP4, (nfp_tensor){.rank = 1, .shape = {COUNT}});
}

TEST(a_nan_is_found_and_random_bits_follow_the_index)
{
    float *values = guarded_allocate(COUNT * sizeof(float));
    nfp_tensor from = {NFP_F32, 1, {COUNT}, .data = values};
    nfp_tensor to = {NFP_E2M1, 1, {COUNT}, .data = NULL};
    assert_ok(nfp_tensor_allocate(&to, &error));
    for (uint64_t i = COUNT - 2000; i < COUNT; i++)
        values[i] = 2.5F;
    nfp_options options = {.rounding = NFP_ROUND_STOCHASTIC, .seed = 3};
    assert_ok(nfp_convert(&to, &from, &options, &error));
    for (options.first_index = COUNT - 2000; options.first_index < COUNT; options.first_index++) {
        uint64_t code;
        nfp_element element;
        assert_ok(nfp_encode(&code, NFP_E2M1, 2.5, &options, &error));
        assert_ok(nfp_tensor_element(&element, &to, options.first_index, &error));
        assert_int_equal(element.code, code);
    }

    values[COUNT - 7] = NAN;
    assert_refused(nfp_convert(&to, &from, NULL, &error), NFP_ERR_RANGE,
                   "element 4294968324 is NaN");
    nfp_tensor_free(&to);
    guarded_free(values, COUNT * sizeof(float));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_arrive_where_they_belong),
        cmocka_unit_test(a_nan_is_found_and_random_bits_follow_the_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
