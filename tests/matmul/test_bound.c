/* A bound holds however a kernel orders its sum, yet a dropped block of K lies outside it. */
#include "random_tensor.h"

#include "base/sizes.h"

#include <inttypes.h>

enum { M = 6, N = 7, LONGEST = 1024 };

typedef struct trial {
    nfp_tensor a;
    nfp_tensor b;
    nfp_tensor c;
    nfp_format result;
    nfp_matmul_options options;
} trial;

typedef struct matrix {
    double at[M * N];
} matrix;

static matrix product(const trial *run, const nfp_matmul_options *options, nfp_format format)
{
    matrix stored;
    matrix values;
    nfp_tensor d = {format, 2, {M, N}, .data = stored.at};
    assert_ok(nfp_matmul(&d, &run->a, &run->b, options, &error));
    assert_ok(nfp_cast(values.at, NFP_F64, stored.at, format, (size_t)M * N, NULL, &error));
    return values;
}

static matrix exact_product(const trial *run, nfp_format format)
{
    return product(run, &(nfp_matmul_options){.acc = run->options.acc}, format);
}

static matrix bound_of(const trial *run, nfp_order order)
{
    matrix values;
    nfp_tensor bound = {NFP_F64, 2, {M, N}, .data = values.at};
    assert_ok(
        nfp_matmul_bound(&bound, &run->a, &run->b, order, run->result, &run->options, &error));
    return values;
}

static void release(trial *run)
{
    nfp_tensor_free(&run->a);
    nfp_tensor_free(&run->b);
    nfp_tensor_free(&run->c);
}

/* ---- Reordering K ---- */

static void swap_codes(uint8_t *row, uint64_t i, uint64_t j, int bits)
{
    for (uint64_t x = i * (uint64_t)bits, y = j * (uint64_t)bits; bits-- > 0; x++, y++) {
        const int differ = (row[x / 8] >> x % 8 ^ row[y / 8] >> y % 8) & 1;
        row[x / 8] ^= (uint8_t)(differ << x % 8);
        row[y / 8] ^= (uint8_t)(differ << y % 8);
    }
}

static void swap_columns(nfp_tensor *tensor, uint64_t i, uint64_t j, uint64_t count)
{
    const nfp_format_info *info = nfp_format_describe(tensor->format);
    nfp_tensor_size size;
    assert_ok(nfp_tensor_measure(&size, tensor, &error));
    for (uint64_t row = 0; row < tensor->shape[0]; row++)
        for (uint64_t k = 0; k < count; k++)
            swap_codes((uint8_t *)tensor->data + row * size.row_bytes, i + k, j + k, info->bits);
    if (count == 1 || size.scale_columns < 2)
        return;
    const uint64_t block = (uint64_t)info->block_columns;
    for (uint64_t first = 0; first < size.scale_rows * size.scale_columns;
         first += size.scale_columns)
        for (uint64_t k = 0; k < count; k += block)
            swap_codes(tensor->scales, first + (i + k) / block, first + (j + k) / block,
                       nfp_format_describe(info->scale)->bits);
}

/* The elements of K that share a scale, and so must stay together; 0 if all may move. */
static uint64_t block_of(const nfp_tensor *tensor)
{
    const int columns = nfp_format_describe(tensor->format)->block_columns;
    return columns > 1 ? (uint64_t)columns : 0;
}

static void shuffle(trial *run)
{
    const uint64_t k = run->a.shape[1];
    const uint64_t a_block = block_of(&run->a);
    const uint64_t b_block = block_of(&run->b);
    const uint64_t within = a_block && b_block ? nfp_min(a_block, b_block) : a_block + b_block;
    const uint64_t together = nfp_max(a_block, b_block);
    for (uint64_t i = 1; i < k; i++) {
        const uint64_t j = i - random_below((within ? i % within : i) + 1);
        swap_columns(&run->a, i, j, 1);
        swap_columns(&run->b, i, j, 1);
    }
    for (uint64_t i = together; together && i + together <= k; i += together) {
        const uint64_t j = random_below(i / together + 1) * together;
        swap_columns(&run->a, i, j, together);
        swap_columns(&run->b, i, j, together);
    }
}

/* The worst order for a unit that cuts: the first element's running sum climbs, then falls. */
static void put_positive_products_first(trial *run)
{
    if (block_of(&run->a) || block_of(&run->b))
        return;
    for (uint64_t k = 0, placed = 0; k < run->a.shape[1]; k++) {
        nfp_element a;
        nfp_element b;
        assert_ok(nfp_tensor_element(&a, &run->a, k, &error));
        assert_ok(nfp_tensor_element(&b, &run->b, k, &error));
        if (a.value * b.value > 0) {
            swap_columns(&run->a, placed, k, 1);
            swap_columns(&run->b, placed++, k, 1);
        }
    }
}

/* ---- The bounds hold ---- */

static uint64_t finite_bounds;

static void check_within(const trial *run, const matrix *exact, const matrix *bound)
{
    nfp_matmul_options kernel = run->options;
    kernel.promote_every = random_below(2) ? 0 : 64 << random_below(2);
    kernel.split_k = random_below(2) ? 0 : 2 + random_below(3);
    const matrix got = product(run, &kernel, run->result);
    for (size_t i = 0; i < (size_t)M * N; i++) {
        finite_bounds += isfinite(bound->at[i]) != 0;
        if (bound->at[i] != INFINITY && !(fabs(got.at[i] - exact->at[i]) <= bound->at[i]))
            fail_msg("%s, %s by %s, K = %" PRIu64 ": element %zu is %a, not %a within %a",
                     nfp_unit_name(kernel.unit), nfp_format_name(run->a.format),
                     nfp_format_name(run->b.format), run->a.shape[1], i, got.at[i], exact->at[i],
                     bound->at[i]);
    }
}

static void check_orders(const nfp_instruction *instruction)
{
    const flavour kind = random_flavour(instruction);
    const uint64_t k = 1 + random_below(random_below(4) ? 100 : 600);
    const nfp_format results[] = {NFP_F32, NFP_F32, NFP_F32, NFP_BF16, NFP_F16};
    trial run = {
        .a = random_tensor(random_input(instruction), M, k, kind),
        .b = random_tensor(random_input(instruction), N, k, kind),
        .c = random_tensor(NFP_F32, M, N, squared(kind)),
        .result = results[random_below(NFP_COUNT_OF(results))],
        .options = {.unit = instruction->unit,
                    .accumulator = instruction->accumulator,
                    .acc = random_below(2) ? &run.c : NULL},
    };
    const matrix exact = exact_product(&run, random_below(2) ? NFP_F32 : NFP_F64);
    const matrix any = bound_of(&run, NFP_ORDER_ANY);
    for (int round = 0; round < 4; round++) {
        const matrix ascending = bound_of(&run, NFP_ORDER_ASCENDING);
        check_within(&run, &exact, &any);
        check_within(&run, &exact, &ascending);
        shuffle(&run);
        if (round == 2)
            put_positive_products_first(&run);
    }
    release(&run);
}

/* Row 0 is the exact sum, which has no order. */
TEST(bounds_hold_in_shuffled_orders)
{
    enum { ROUNDS = 40, CHECKS = ROUNDS * 8 * M * N };
    for (size_t row = 1; nfp_instruction_at(row); row++) {
        finite_bounds = 0;
        for (int round = 0; round < ROUNDS; round++)
            check_orders(nfp_instruction_at(row));
        assert_in_range(finite_bounds, CHECKS / 4, CHECKS);
    }
}

/* ---- They still catch a fault ---- */

/* Values near the standard normal distribution. */
static nfp_tensor normal_tensor(nfp_format format, uint64_t rows, uint64_t k)
{
    float values[N * LONGEST] = {0};
    for (uint64_t i = 0; i < rows * k * 3; i++)
        values[i / 3] += (float)random_between(-4096, 4096) / 4096;
    const nfp_tensor source = {NFP_F32, 2, {rows, k}, .data = values};
    nfp_tensor tensor = {format, 2, {rows, k}, .data = NULL};
    assert_ok(nfp_tensor_allocate(&tensor, &error));
    assert_ok(nfp_convert(&tensor, &source, NULL, &error));
    return tensor;
}

static void clear_columns(nfp_tensor *tensor, uint64_t first, uint64_t count)
{
    nfp_tensor_size size;
    assert_ok(nfp_tensor_measure(&size, tensor, &error));
    const int bits = nfp_format_describe(tensor->format)->bits;
    for (uint64_t row = 0; row < tensor->shape[0]; row++)
        memset((uint8_t *)tensor->data + row * size.row_bytes + nfp_bytes_before(first, bits), 0,
               nfp_bytes_for(count, bits));
}

static void check_dropped_block(const nfp_instruction *instruction, uint64_t k, nfp_order order)
{
    enum { BLOCK = 16 };
    const nfp_format format = (nfp_format)__builtin_ctzll(instruction->inputs);
    trial run = {
        .a = normal_tensor(format, M, k),
        .b = normal_tensor(format, N, k),
        .result = NFP_F32,
        .options = {.unit = instruction->unit, .accumulator = instruction->accumulator},
    };
    const matrix exact = exact_product(&run, NFP_F32);
    const matrix bound = bound_of(&run, order);
    clear_columns(&run.a, random_below(k / BLOCK) * BLOCK, BLOCK);
    const matrix faulty = product(&run, &run.options, NFP_F32);
    int outside = 0;
    for (size_t i = 0; i < (size_t)M * N; i++)
        outside += fabs(faulty.at[i] - exact.at[i]) > bound.at[i];
    if (!outside)
        fail_msg("%s, %s into %s: a dropped block passes at K = %" PRIu64,
                 nfp_unit_name(instruction->unit), nfp_format_name(format),
                 nfp_format_name(instruction->accumulator), k);
    release(&run);
}

TEST(bounds_reject_a_dropped_block)
{
    for (size_t row = 0; nfp_instruction_at(row); row++)
        for (uint64_t k = 32; k <= 256; k += 32) {
            check_dropped_block(nfp_instruction_at(row), k, NFP_ORDER_ANY);
            check_dropped_block(nfp_instruction_at(row), k, NFP_ORDER_ASCENDING);
        }
}

TEST(the_ascending_bound_is_tighter)
{
    trial run = {.a = normal_tensor(NFP_E4M3, M, LONGEST),
                 .b = normal_tensor(NFP_E4M3, N, LONGEST),
                 .result = NFP_F32,
                 .options.unit = NFP_UNIT_HOPPER_WGMMA};
    const matrix any = bound_of(&run, NFP_ORDER_ANY);
    const matrix ascending = bound_of(&run, NFP_ORDER_ASCENDING);
    for (size_t i = 0; i < (size_t)M * N; i++)
        assert_true(ascending.at[i] < any.at[i] / 2);
    release(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bounds_hold_in_shuffled_orders),
        cmocka_unit_test(bounds_reject_a_dropped_block),
        cmocka_unit_test(the_ascending_bound_is_tighter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
