/* The C interface: what is saved reads back the same, whole, by element and in pieces. */
#include "tensors.h"

#include <narrowfp/io.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char folder[] = "/tmp/narrowfp-entries-XXXXXX", path[64];

static float *decoded(const nfp_tensor *tensor)
{
    nfp_tensor values = {.format = NFP_F32, .rank = tensor->rank};
    memcpy(values.shape, tensor->shape, sizeof values.shape);
    assert_ok(nfp_tensor_allocate(&values, &error));
    assert_ok(nfp_convert(&values, tensor, NULL, &error));
    return values.data;
}

typedef struct walk_check {
    float *expected[2];
    uint64_t elements, largest_piece;
    bool saw_split;
} walk_check;

static nfp_status check_pieces(void *context, const nfp_tensor *pieces, const nfp_place *place,
                               nfp_error *error)
{
    (void)error;
    walk_check *check = context;
    const uint64_t count = size_of(pieces).elements;
    const uint64_t columns = pieces->rank ? pieces->shape[pieces->rank - 1] : 1;
    for (int i = 0; i < 2; i++) {
        float *got = decoded(&pieces[i]);
        for (uint64_t row = 0; row < count / columns; row++)
            if (memcmp(got + row * columns,
                       check->expected[i] + place->first_index + row * place->row_stride,
                       columns * sizeof *got) != 0)
                fail_msg("a piece of %s differs", nfp_format_name(pieces[i].format));
        free(got);
    }
    check->elements += count;
    check->largest_piece = count > check->largest_piece ? count : check->largest_piece;
    check->saw_split |= place->splits_blocks;
    return NFP_OK;
}

static void check_entry(const nfp_entry *entry, const nfp_tensor *saved, const float *expected)
{
    assert_null(entry->fault);
    assert_int_equal(entry->tensor.format, saved->format);
    assert_int_equal(entry->tensor.scale_layout, saved->scale_layout);
    const uint64_t count = size_of(saved).elements;
    nfp_tensor whole;
    assert_ok(nfp_entry_read(&whole, entry, &error));
    float *got = decoded(&whole);
    assert_int_equal(memcmp(got, expected, count * sizeof *got), 0);
    free(got);
    nfp_tensor_free(&whole);

    for (int trial = 0; trial < 20 && count > 0; trial++) {
        const uint64_t index = trial ? random_below(count) : count - 1;
        nfp_element element;
        assert_ok(nfp_entry_element(&element, entry, index, &error));
        assert_true((float)element.value == expected[index] || isnan(expected[index]));
    }
    uint64_t dirty = 1;
    assert_ok(nfp_entry_dirty_padding(&dirty, entry, &error));
    assert_int_equal(dirty, 0);
}

static walk_check round_trip(nfp_tensor first, nfp_tensor second)
{
    second.rank = first.rank;
    memcpy(second.shape, first.shape, sizeof first.shape);
    nfp_tensor tensors[] = {filled(first), filled(second)};
    assert_ok(nfp_save(path, (const char *[]){"a", "b"}, tensors, 2, &error));
    nfp_file *file;
    assert_ok(nfp_file_open(&file, path, NULL, &error));
    assert_int_equal(nfp_file_count(file), 2);

    const nfp_entry *entries[] = {nfp_file_find(file, "a"), nfp_file_entry(file, 1)};
    walk_check check = {.expected = {decoded(&tensors[0]), decoded(&tensors[1])}};
    assert_ok(nfp_walk(entries, 2, check_pieces, &check, &error));
    assert_int_equal(check.elements, size_of(&first).elements);
    for (int i = 0; i < 2; i++) {
        check_entry(entries[i], &tensors[i], check.expected[i]);
        nfp_tensor_free(&tensors[i]);
        free(check.expected[i]);
    }
    nfp_file_close(file);
    return check;
}

static nfp_tensor random_description(nfp_format format, nfp_tensor shaped)
{
    const nfp_format_info *info = nfp_format_describe(format);
    shaped.format = format;
    if (info->kind == NFP_KIND_BLOCK) {
        shaped.column_blocks = shaped.rank > 1 && random_below(2);
        shaped.scale_layout = info->scale == NFP_F32 ? 0 : (nfp_scale_layout)random_below(3);
    }
    return shaped;
}

TEST(every_format_and_layout_reads_back)
{
    static const nfp_tensor shapes[] = {
        {.rank = 0},
        {.rank = 1, .shape = {35}},
        {.rank = 2, .shape = {0, 33}},
        {.rank = 2, .shape = {3, 0}},
        {.rank = 2, .shape = {5, 1}},
        {.rank = 4, .shape = {2, 3, 37, 33}},
        {.rank = 3, .shape = {2, 530, 291}},
        {.rank = 3, .shape = {300, 17, 35}},
    };
    for (nfp_format format = nfp_format_next(0); format; format = nfp_format_next(format)) {
        const nfp_kind kind = nfp_format_describe(format)->kind;
        const size_t count = sizeof shapes / sizeof *shapes - (kind == NFP_KIND_BLOCK ? 0 : 2);
        for (size_t i = 0; i < count && kind != NFP_KIND_INTEGER; i++)
            round_trip(random_description(format, shapes[i]),
                       random_description(NFP_MXFP4, shapes[i]));
    }
}

TEST(very_long_rows_come_in_bounded_pieces)
{
    const walk_check tiles =
        round_trip((nfp_tensor){.format = NFP_FP8_BLOCK, .rank = 2, .shape = {130, 16999}},
                   (nfp_tensor){.format = NFP_NVFP4, .scale_layout = NFP_SCALES_AMD});
    assert_in_range(tiles.largest_piece, 1, 1 << 21);
    assert_false(tiles.saw_split);

    const walk_check rows =
        round_trip((nfp_tensor){.format = NFP_FP8_ROW, .rank = 2, .shape = {1, (1 << 21) + 5}},
                   (nfp_tensor){.format = NFP_MXFP4});
    assert_in_range(rows.largest_piece, 1, 1 << 21);
    assert_true(rows.saw_split);
}

TEST(a_name_selects_one_tensor)
{
    float value = 1.5F;
    const nfp_tensor tensors[] = {{.format = NFP_F32, .data = &value},
                                  {.format = NFP_F32, .rank = 1, .shape = {1}, .data = &value}};
    assert_ok(nfp_save(path, (const char *[]){"layer:0", "z"}, tensors, 2, &error));
    char name[96];
    snprintf(name, sizeof name, "%s:layer:0", path);
    nfp_file *file;
    assert_ok(nfp_file_open(&file, name, NULL, &error));
    assert_int_equal(nfp_file_count(file), 1);
    assert_string_equal(nfp_file_entry(file, 0)->name, "layer:0");
    nfp_element element;
    assert_refused(nfp_entry_element(&element, nfp_file_entry(file, 0), 1, &error), NFP_ERR_RANGE,
                   "outside");
    nfp_file_close(file);

    snprintf(name, sizeof name, "%s:other", path);
    assert_refused(nfp_file_open(&file, name, NULL, &error), NFP_ERR_ARGUMENT,
                   "no tensor is named");
    assert_ok(nfp_file_open(&file, path, NULL, &error));
    const nfp_entry *entries[] = {nfp_file_entry(file, 0), nfp_file_entry(file, 1)};
    assert_refused(nfp_walk(entries, 2, check_pieces, NULL, &error), NFP_ERR_ARGUMENT, "is [1]");
    nfp_file_close(file);
}

TEST(a_clash_with_a_scale_is_refused)
{
    nfp_tensor codes = filled((nfp_tensor){.format = NFP_MXFP4, .rank = 1, .shape = {32}});
    assert_refused(nfp_save(path, (const char *[]){"w", "w_scale"},
                            (const nfp_tensor[]){codes, codes}, 2, &error),
                   NFP_ERR_ARGUMENT, "'w_scale' would be used twice");
    nfp_tensor_free(&codes);
}

int main(void)
{
    if (!mkdtemp(folder))
        return 1;
    snprintf(path, sizeof path, "%s/t.safetensors", folder);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_and_layout_reads_back),
        cmocka_unit_test(very_long_rows_come_in_bounded_pieces),
        cmocka_unit_test(a_name_selects_one_tensor),
        cmocka_unit_test(a_clash_with_a_scale_is_refused),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    rmdir(folder);
    return failures;
}
