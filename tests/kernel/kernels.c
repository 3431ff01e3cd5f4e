/* Every way of doing a conversion gives the same bytes: each instruction set, thread count and
 * float mode, and the element-by-element worker. tests/format and tests/block say that they are
 * right. */
#include "base/cpu.h"
#include "base/sizes.h"
#include "inputs.h"
#include "kernel/kernel.h"
#include "support.h"

#include <fenv.h>
#include <stdio.h>
#include <stdlib.h>

/* Slow builds run one in this many of the random trials. */
#ifndef THINNING
#define THINNING 1
#endif

static nfp_status convert_on(nfp_isa isa, guarded_tensor *to, const nfp_tensor *from,
                             const nfp_options *options, nfp_error *error)
{
    setenv("NARROWFP_ISA", nfp_isa_name(isa), 1);
    assert_string_equal(nfp_instruction_set(), nfp_isa_name(isa));
    memset(to->tensor.data, 0x11 * (1 + (int)isa), to->size.data_bytes);
    memset(to->tensor.scales, 0x11 * (1 + (int)isa), to->size.scale_bytes);
    const nfp_status status = nfp_convert(&to->tensor, from, options, error);
    unsetenv("NARROWFP_ISA");
    return status;
}

/* One conversion of random values, with the portable kernels' result. */
typedef struct trial {
    guarded_tensor from, want, got;
    nfp_options options;
    nfp_error failure;
} trial;

static trial prepare_trial(nfp_format from, nfp_format to, const nfp_tensor *shape,
                           nfp_options options, size_t slack)
{
    const nfp_tensor target = random_description(to, shape);
    return (trial){guarded_tensor_create(random_description(from, shape), slack),
                   guarded_tensor_create(target, 0), guarded_tensor_create(target, slack), options,
                   .failure = {0}};
}

static trial with_portable_result(trial run)
{
    convert_on(NFP_ISA_PORTABLE, &run.want, &run.from.tensor, &run.options, &run.failure);
    assert_true(run.failure.status == NFP_OK || run.failure.status == NFP_ERR_RANGE);
    return run;
}

static trial start_trial(nfp_format from, nfp_format to, const nfp_tensor *shape,
                         nfp_options options, size_t slack)
{
    trial run = prepare_trial(from, to, shape, options, slack);
    fill_with_hard_values(&run.from);
    return with_portable_result(run);
}

static void check_on(nfp_isa isa, trial *run, const nfp_tensor *from)
{
    nfp_error error = {0};
    convert_on(isa, &run->got, from, &run->options, &error);
    assert_string_equal(error.message, run->failure.message);
    if (error.status == NFP_OK)
        assert_same_tensors(&run->got, &run->want, &run->from.tensor, &run->options,
                            nfp_isa_name(isa));
}

static void end_trial(trial *run)
{
    guarded_tensor_destroy(&run->from);
    guarded_tensor_destroy(&run->want);
    guarded_tensor_destroy(&run->got);
}

static void check_vector_kernels(trial run)
{
    for (nfp_isa isa = NFP_ISA_PORTABLE + 1; isa < NFP_ISA_COUNT; isa++)
        if (nfp_isa_is_supported(isa))
            check_on(isa, &run, &run.from.tensor);
    end_trial(&run);
}

static nfp_tensor random_shape(void)
{
    static const uint64_t widths[] = {1, 33, 35, 64, 128, 192, 544, 1024, 4096, 4100, 8256, 66000};
    const uint64_t columns = widths[random_below(NFP_COUNT_OF(widths))];
    const uint64_t rows = 1 + random_below(columns < 200 ? 140 : columns < 10000 ? 3 : 1);
    return (nfp_tensor){.rank = 3, .shape = {1 + random_below(2), rows, columns}};
}

static trial random_trial(const nfp_tensor *shape)
{
    const nfp_format to = random_format();
    return start_trial(random_format(), to, shape, random_options(to), random_below(2));
}

TEST(every_length_and_alignment)
{
    static const nfp_format wide[] = {NFP_F32, NFP_BF16, NFP_F16};
    for (nfp_format format = NFP_F32; format; format = nfp_format_next(format)) {
        if (nfp_format_describe(format)->kind == NFP_KIND_INTEGER)
            continue;
        for (uint64_t length = 0; length <= 2 * 64 + 1; length++) {
            const nfp_tensor row = {.rank = 1, .shape = {length}};
            for (size_t i = length % 3; i < length % 3 + 3; i += THINNING) {
                const size_t slack = i == length % 3 ? 0 : random_below(64);
                check_vector_kernels(
                    start_trial(wide[i % 3], format, &row, (nfp_options){0}, slack));
                check_vector_kernels(
                    start_trial(format, wide[i % 3], &row, (nfp_options){0}, slack));
            }
        }
    }
}

/* Every pattern of a float's top 12 bits, over low bits that make and just miss each tie. */
TEST(every_mode_on_every_kind_of_value)
{
    static const uint32_t endings[] = {0,       1,       0xFFF,   0x1000,  0x3000,  0x8000, 0x8001,
                                       0x18000, 0x40000, 0x7FFFF, 0x80000, 0x80001, 0xFFFFF};
    const nfp_tensor row = {.rank = 1, .shape = {4096 * NFP_COUNT_OF(endings)}};
    for (nfp_format to = NFP_TF32; to <= NFP_E8M0; to++) {
        const bool has_nan = nfp_format_describe(to)->specials != NFP_SPECIALS_NONE;
        for (int mode = 0; mode < 7 * (1 + has_nan); mode++) {
            const nfp_options options = {NFP_ROUND_NEAREST_EVEN + mode % 7,
                                         .overflow = NFP_OVERFLOW_SATURATE + mode / 7};
            trial run = prepare_trial(NFP_F32, to, &row, options, 0);
            uint32_t *bits = run.from.tensor.data;
            for (uint32_t i = 0; i < row.shape[0]; i++) {
                bits[i] = i % 4096 << 20 | endings[i / 4096];
                if (!has_nan && (bits[i] & 0x7FFFFFFF) > 0x7F800000)
                    bits[i] = 0;
            }
            check_vector_kernels(with_portable_result(run));
        }
    }
}

TEST(any_formats_shapes_and_options)
{
    for (int i = 0; i < 1000 / THINNING; i++) {
        const nfp_tensor shape = random_shape();
        check_vector_kernels(random_trial(&shape));
    }
}

TEST(every_producers_habits)
{
    for (int done = 0; done < 400 / THINNING;) {
        const nfp_format from = random_format();
        const nfp_format to = random_format();
        const nfp_options options = {.like = (nfp_producer)(1 + random_below(NFP_LIKE_CUDA))};
        const nfp_tensor source = {.format = from, .rank = 1, .scales = &(float){1}};
        nfp_tensor target = {.format = to, .rank = 1, .scales = &(float){1}};
        if (nfp_convert(&target, &source, &options, NULL) != NFP_OK)
            continue; /* The producer lacks this format. */
        const nfp_tensor shape = random_shape();
        check_vector_kernels(start_trial(from, to, &shape, options, 0));
        done++;
    }
}

/* Under an E8M0 scale or none, an f64 source takes the other worker and must give the same. */
TEST(doubles_round_as_floats_do)
{
    for (int i = 0; i < 400 / THINNING; i++) {
        const nfp_tensor shape = random_shape();
        const nfp_format to = random_format();
        const nfp_format scale = nfp_format_describe(to)->scale;
        if (to == NFP_F32 || to == NFP_F64 || (scale && scale != NFP_E8M0))
            continue;
        trial run = start_trial(NFP_F32, to, &shape, random_options(to), 0);
        guarded_tensor doubles = guarded_tensor_create(random_description(NFP_F64, &shape), 0);
        assert_ok(nfp_convert(&doubles.tensor, &run.from.tensor, NULL, &error));
        check_on(NFP_ISA_PORTABLE, &run, &doubles.tensor);
        guarded_tensor_destroy(&doubles);
        end_trial(&run);
    }
}

static void flush_subnormals(void)
{
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1 << 24));
#endif
}

TEST(the_callers_float_mode_changes_nothing)
{
    for (int i = 0; i < 300 / THINNING; i++) {
        const nfp_tensor shape = random_shape();
        trial run = random_trial(&shape);
        const int direction = i % 2 ? FE_UPWARD : FE_DOWNWARD;
        fesetround(direction);
        flush_subnormals();
        check_on(NFP_ISA_PORTABLE, &run, &run.from.tensor);
        check_vector_kernels(run);

        volatile float smallest_normal = 0x1p-126F;
        assert_int_equal(fegetround(), direction);
        assert_true(smallest_normal / 2 == 0);
        fesetenv(FE_DFL_ENV);
    }
}

/* These are also large enough for the loops that prefetch. */
TEST(threads_change_nothing)
{
    static const nfp_format pairs[][2] = {{NFP_F32, NFP_E2M1},
                                          {NFP_F32, NFP_NVFP4},
                                          {NFP_BF16, NFP_FP8_BLOCK},
                                          {NFP_MXFP4, NFP_F32},
                                          {NFP_F32, NFP_MXFP6_E2M3}};
    for (size_t i = 0; i < NFP_COUNT_OF(pairs); i += THINNING) {
        const nfp_tensor shape = {.rank = 2, .shape = {1031, i % 2 ? 4096 : 4099}};
        nfp_options options = random_options(pairs[i][1]);
        options.threads = 1;
        trial run = start_trial(pairs[i][0], pairs[i][1], &shape, options, 0);
        run.options.threads = 5;
        check_vector_kernels(run);
    }
}

/* Only some processors are given this path, so ask for it by name. */
TEST(bypassing_the_cache_changes_nothing)
{
    enum { COUNT = 1000 };
    _Alignas(64) uint8_t codes[COUNT];
    _Alignas(64) uint8_t want[4 * COUNT];
    _Alignas(64) uint8_t got[4 * COUNT + 64];
    random_fill(codes, sizeof codes);
    for (nfp_format to = NFP_F32; to <= NFP_E2M1; to++) {
        const nfp_encoder encoder = nfp_default_encoder(to);
        const nfp_recoding how = {NFP_E4M3,          8,
                                  .to = &encoder,    .to_bits = encoder.layout.bits,
                                  .streaming = true, .bypasses_cache = true};
        nfp_recode(&nfp_portable_kernels, want, codes, COUNT, 0, &how);
        for (nfp_isa isa = NFP_ISA_PORTABLE + 1; isa < NFP_ISA_COUNT; isa++) {
            for (size_t offset = 0; nfp_isa_is_supported(isa) && offset < 64; offset += 4) {
                nfp_recode(nfp_kernels_for(isa), got + offset, codes, COUNT, 0, &how);
                assert_memory_equal(got + offset, want, COUNT * (size_t)how.to_bits / 8);
            }
        }
    }
}

/* Large enough to bypass the cache. Each row has its own top binade, and many ties below it. */
TEST(quantising_at_every_scale)
{
    enum { ROWS = 4 * 256, COLUMNS = 4096 };
    static const nfp_format formats[] = {NFP_MXFP8,      NFP_MXFP4, NFP_MXFP8_E5M2,
                                         NFP_MXFP6_E2M3, NFP_NVFP4, NFP_MXFP6_E3M2};
    nfp_tensor plain = {.format = NFP_F32, .rank = 2, .shape = {ROWS, COLUMNS}};
    guarded_tensor from = guarded_tensor_create(plain, 0);
    for (uint32_t i = 0, *words = from.tensor.data; i < ROWS * COLUMNS; i++) {
        const uint32_t top = i / COLUMNS % 256;
        const uint32_t bits = (uint32_t)random_bits();
        const uint32_t depth = bits % (i / COLUMNS < ROWS / 2 ? 4 : 36);
        const uint32_t fraction = bits & (bits >> 8 & 1 ? 0x7C0000 : 0x7FFFFF);
        const uint32_t magnitude = (top > depth ? top - depth : 0) << 23 | fraction;
        words[i] = (bits & 0x80000000) | (i / 32 % 101 ? magnitude : 0);
    }
    for (size_t i = 0; i < NFP_COUNT_OF(formats); i += THINNING) {
        plain.format = formats[i];
        const nfp_scale_rule rule = formats[i] == NFP_NVFP4 ? NFP_SCALE_DEFAULT : i % 5;
        trial run = with_portable_result(
            (trial){from, guarded_tensor_create(plain, 0), guarded_tensor_create(plain, 0),
                    .options = {.scale_rule = rule, .global_scale = 1}});
        for (nfp_isa isa = NFP_ISA_PORTABLE + 1; isa < NFP_ISA_COUNT; isa++)
            if (nfp_isa_is_supported(isa))
                check_on(isa, &run, &from.tensor);
        guarded_tensor_destroy(&run.want);
        guarded_tensor_destroy(&run.got);
    }
    guarded_tensor_destroy(&from);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_and_alignment),
        cmocka_unit_test(every_mode_on_every_kind_of_value),
        cmocka_unit_test(any_formats_shapes_and_options),
        cmocka_unit_test(every_producers_habits),
        cmocka_unit_test(doubles_round_as_floats_do),
        cmocka_unit_test(the_callers_float_mode_changes_nothing),
        cmocka_unit_test(threads_change_nothing),
        cmocka_unit_test(bypassing_the_cache_changes_nothing),
        cmocka_unit_test(quantising_at_every_scale),
    };
    for (nfp_isa isa = NFP_ISA_PORTABLE + 1; isa < NFP_ISA_COUNT; isa++)
        if (nfp_isa_is_supported(isa))
            printf("checking %s\n", nfp_isa_name(isa));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
