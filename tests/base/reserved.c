/* A struct can grow into its `reserved` array only if no release has accepted anything there. */
#include "support.h"

#include <narrowfp/compare.h>
#include <narrowfp/io.h>
#include <narrowfp/matmul.h>
#include <narrowfp/print.h>
#include <narrowfp/simt.h>

#include <stdlib.h>
#include <unistd.h>

#define SPOILT(type) (&(type){.reserved[7] = 1})
#define assert_names(call, type) assert_refused(call, NFP_ERR_ARGUMENT, "member of " #type " is")

static float values[2];
static const nfp_tensor in = {.format = NFP_F32, .rank = 2, .shape = {1, 1}, .data = values};
static nfp_tensor out = {.format = NFP_F32, .rank = 2, .shape = {1, 1}, .data = values + 1};

TEST(tensors)
{
    nfp_tensor spoilt = in;
    spoilt.reserved[5] = 1;
    nfp_comparison *result;
    assert_names(nfp_convert(&out, &spoilt, NULL, &error), nfp_tensor);
    assert_names(nfp_convert(&out, &in, SPOILT(nfp_options), &error), nfp_options);
    assert_names(nfp_print(stdout, &in, SPOILT(nfp_print_options), &error), nfp_print_options);
    assert_names(nfp_matmul(&out, &in, &in, SPOILT(nfp_matmul_options), &error),
                 nfp_matmul_options);
    assert_names(nfp_compare(&result, &in, &in, SPOILT(nfp_compare_options), &error),
                 nfp_compare_options);
}

TEST(files)
{
    nfp_file *file;
    nfp_conversion *conversion;
    char path[] = "/tmp/narrowfp-reserved-XXXXXX.txt";
    const int descriptor = mkstemps(path, strlen(".txt"));
    assert_int_equal(write(descriptor, "1", 1), 1);
    close(descriptor);
    assert_names(nfp_file_open(&file, path, SPOILT(nfp_open_options), &error), nfp_open_options);
    assert_ok(nfp_file_open(&file, path, NULL, &error));
    unlink(path);
    assert_names(
        nfp_conversion_plan(&conversion, "unwritten", file, SPOILT(nfp_conversion_options), &error),
        nfp_conversion_options);
    nfp_file_close(file);
}

NFP_KERNEL(clear, (float *, value))
{
    *value = 0;
}

TEST(launches)
{
    const nfp_launch launch = {.grid.x = 1, .group.x = 1, .reserved[7] = 1};
    assert_names(launch_clear(&launch, values, &error), nfp_launch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors),
        cmocka_unit_test(files),
        cmocka_unit_test(launches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
