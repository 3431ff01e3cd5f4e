/* Every vector kernel against the definition in step.h, bit for bit. */
#include "random_tensor.h"

#include "base/cpu.h"
#include "matmul/job.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>

typedef struct trial {
    nfp_tensor a;
    nfp_tensor b;
    nfp_tensor c;
    nfp_matmul_options options;
} trial;

static nfp_tensor by_definition(const trial *run)
{
    nfp_product product;
    nfp_tensor sums;
    assert_ok(nfp_product_open(&product, &run->c, &run->a, &run->b, &run->options, &error));
    assert_ok(nfp_product_in_steps(&sums, &product, true, &error));
    nfp_product_close(&product);
    return sums;
}

static void check_isa(const trial *run, const nfp_tensor *expected, nfp_isa isa)
{
    nfp_tensor d = *expected;
    assert_ok(nfp_tensor_allocate(&d, &error));
    setenv("NARROWFP_ISA", nfp_isa_name(isa), 1);
    fesetround(FE_UPWARD);
    assert_ok(nfp_matmul(&d, &run->a, &run->b, &run->options, &error));
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);

    const uint32_t *got = d.data;
    const uint32_t *want = expected->data;
    for (uint64_t i = 0; i < d.shape[0] * d.shape[1]; i++)
        if (got[i] != want[i])
            fail_msg("%s on %s, %s by %s into %s, K = %" PRIu64 ": element %" PRIu64
                     " is %08x, not %08x",
                     nfp_unit_name(run->options.unit), nfp_isa_name(isa),
                     nfp_format_name(run->a.format), nfp_format_name(run->b.format),
                     nfp_format_name(run->options.accumulator), run->a.shape[1], i, got[i],
                     want[i]);
    nfp_tensor_free(&d);
}

static void check(const nfp_instruction *instruction, uint64_t m, uint64_t n, uint64_t k)
{
    const flavour kind = random_flavour(instruction);
    const flavour anything = {0, 150, 1, 0, false};
    trial run = {
        .a = random_tensor(random_input(instruction), m, k, kind),
        .b = random_tensor(random_input(instruction), n, k, kind),
        .c = random_tensor(NFP_F32, m, n, random_below(4) ? squared(kind) : anything),
        .options = {.unit = instruction->unit,
                    .accumulator = instruction->accumulator,
                    .acc = random_below(4) ? &run.c : NULL,
                    .promote_every = random_below(6) ? 0 : 64,
                    .split_k = random_below(6) ? 0 : 2,
                    .rounding.threads = 3},
    };
    nfp_tensor expected = by_definition(&run);
    for (nfp_isa isa = 0; isa < NFP_ISA_COUNT; isa++)
        if (nfp_isa_is_supported(isa))
            check_isa(&run, &expected, isa);
    nfp_tensor_free(&expected);
    nfp_tensor_free(&run.a);
    nfp_tensor_free(&run.b);
    nfp_tensor_free(&run.c);
}

/* Row 0 is the exact sum, which has no steps. */
TEST(kernels_equal_the_definition)
{
    for (size_t row = 1; nfp_instruction_at(row); row++)
        for (int round = 0; round < 80; round++) {
            const uint64_t longest = round % 2 ? 150 : 2 * nfp_instruction_at(row)->step;
            check(nfp_instruction_at(row), 1 + random_below(18), 1 + random_below(20),
                  random_below(longest + 1));
        }
}

TEST(tiles_blocks_and_threads_join_up)
{
    for (size_t row = 1; nfp_instruction_at(row); row++) {
        check(nfp_instruction_at(row), NFP_BLOCK_ROWS + 3, 5, 40);
        check(nfp_instruction_at(row), 5, NFP_BLOCK_COLUMNS + 70, 40);
        if (nfp_instruction_at(row)->inputs >> NFP_E2M1 & 1)
            check(nfp_instruction_at(row), 70, 60, 520);
    }
}

static void note_progress(void *context, uint64_t done, uint64_t total)
{
    uint64_t *calls = context;
    assert_int_equal(done, (*calls)++);
    assert_int_equal(total, 3);
}

TEST(progress_is_reported_for_each_block)
{
    const flavour ordinary = {0, 2, 0, 0, false};
    nfp_tensor a = random_tensor(NFP_F32, UINT64_C(3) * NFP_BLOCK_ROWS, 1, ordinary);
    nfp_tensor b = random_tensor(NFP_F32, 1, 1, ordinary);
    uint64_t calls = 0;
    const nfp_matmul_options options = {
        .rounding.threads = 1, .progress = note_progress, .progress_context = &calls};
    assert_ok(nfp_matmul(&a, &a, &b, &options, &error));
    assert_int_equal(calls, 3);
    nfp_tensor_free(&a);
    nfp_tensor_free(&b);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_equal_the_definition),
        cmocka_unit_test(tiles_blocks_and_threads_join_up),
        cmocka_unit_test(progress_is_reported_for_each_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
