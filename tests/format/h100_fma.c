/* An H100's fma.rn, on inputs among which rounding through f32 gives another answer. */
#include "support.h"

#include <narrowfp/io.h>
#include <narrowfp/scalar.h>

enum { A, B, C, RESULT, TENSORS };

static void check_capture(nfp_format format, const char *name)
{
    static const char *const names[TENSORS] = {"a", "b", "c", "d"};
    nfp_tensor tensors[TENSORS];
    nfp_file *file;
    assert_ok(nfp_file_open(&file, shared_path(name), NULL, &error));
    for (int each = 0; each < TENSORS; each++)
        assert_ok(nfp_entry_read(&tensors[each], nfp_file_find(file, names[each]), &error));
    nfp_file_close(file);

    assert_true(tensors[RESULT].shape[0] > 10000);
    for (uint64_t i = 0; i < tensors[RESULT].shape[0]; i++) {
        uint16_t codes[TENSORS];
        for (int each = 0; each < TENSORS; each++)
            codes[each] = ((const uint16_t *)tensors[each].data)[i];
        /* The preset only gives every NaN the GPU's one code. */
        const nfp_options options = {.like = NFP_LIKE_CUDA};
        uint64_t result;
        assert_ok(
            nfp_multiply_add(&result, format, codes[A], codes[B], codes[C], &options, &error));
        assert_int_equal(result, codes[RESULT]);
    }
    for (int each = 0; each < TENSORS; each++)
        nfp_tensor_free(&tensors[each]);
}

TEST(multiply_add_agrees_with_an_h100)
{
    check_capture(NFP_F16, "hardware/h100/fma_f16.safetensors");
    check_capture(NFP_BF16, "hardware/h100/fma_bf16.safetensors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(multiply_add_agrees_with_an_h100)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
