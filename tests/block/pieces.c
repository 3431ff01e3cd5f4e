/* What only the C interface offers: a tensor in pieces, one element, and the caller's own memory.
 */
#include "support.h"

#include <narrowfp/tensor.h>

#include <math.h>

enum { ROWS = 131, COLUMNS = 163, TILE = 128 };

#define FOR_EACH_BLOCK_FORMAT(each)                                                                \
    for (nfp_format each = NFP_MXFP8; (each); (each) = nfp_format_next(each))

typedef struct rectangle {
    uint64_t top, left, rows, columns;
} rectangle;

static const rectangle everything = {0, 0, ROWS, COLUMNS};
static float values[ROWS][COLUMNS];

static nfp_tensor matrix(nfp_format format, rectangle part)
{
    return (nfp_tensor){.format = format, .rank = 2, .shape = {part.rows, part.columns}};
}

/* Converts into new memory in which every byte was `junk`. */
static nfp_tensor converted(nfp_tensor to, const nfp_tensor *from, const nfp_options *options,
                            int junk)
{
    nfp_tensor_size size;
    assert_ok(nfp_tensor_measure(&size, &to, &error));
    assert_ok(nfp_tensor_allocate(&to, &error));
    memset(to.data, junk, size.data_bytes);
    if (size.scale_bytes)
        memset(to.scales, junk, size.scale_bytes);
    assert_ok(nfp_convert(&to, from, options, &error));
    return to;
}

static nfp_tensor source_of(nfp_format format, rectangle part)
{
    static float dense[ROWS * COLUMNS];
    for (uint64_t row = 0; row < part.rows; row++)
        memcpy(&dense[row * part.columns], &values[part.top + row][part.left],
               part.columns * sizeof *dense);
    nfp_tensor floats = matrix(NFP_F32, part);
    floats.data = dense;
    return converted(matrix(format, part), &floats, NULL, 0);
}

static void check_piece(const nfp_tensor *whole, nfp_format from, rectangle part,
                        nfp_options options)
{
    options.first_index = part.top * COLUMNS + part.left;
    options.row_stride = COLUMNS;
    nfp_tensor source = source_of(from, part);
    nfp_tensor piece = converted(matrix(whole->format, part), &source, &options, 0);
    assert_true(piece.global_scale == whole->global_scale);
    for (uint64_t i = 0; i < part.rows * part.columns; i += 1 + random_below(24)) {
        const uint64_t index = options.first_index + i / part.columns * COLUMNS + i % part.columns;
        nfp_element actual;
        nfp_element expected;
        assert_ok(nfp_tensor_element(&actual, &piece, i, &error));
        assert_ok(nfp_tensor_element(&expected, whole, index, &error));
        if (actual.code != expected.code || actual.scale != expected.scale)
            fail_msg("%s to %s like %s: element %llu differs", nfp_format_name(from),
                     nfp_format_name(whole->format),
                     nfp_choice_name(NFP_CHOICE_PRODUCER, (int)options.like),
                     (unsigned long long)index);
    }
    nfp_tensor_free(&piece);
    nfp_tensor_free(&source);
}

static void check_pieces(nfp_format to, nfp_format from, nfp_options options)
{
    const nfp_format_info *format = nfp_format_describe(to);
    nfp_tensor source = source_of(from, everything);
    nfp_tensor whole = converted(matrix(to, everything), &source, &options, 0);
    if (to == NFP_NVFP4 || (format->kind == NFP_KIND_BLOCK && format->block_rows == 0)) {
        double largest;
        assert_ok(nfp_largest_finite(&largest, &source, NULL, &error));
        assert_ok(nfp_global_scale(&options.global_scale, to, from, largest, &options, &error));
    }
    const bool whole_rows = format->block_rows == 1 && format->block_columns == 0;
    const uint64_t left = whole_rows ? 0 : TILE;
    check_piece(&whole, from, (rectangle){0, left, TILE, COLUMNS - left}, options);
    check_piece(&whole, from, (rectangle){TILE, 0, ROWS - TILE, COLUMNS}, options);
    nfp_tensor_free(&whole);
    nfp_tensor_free(&source);
}

TEST(pieces_equal_the_whole)
{
    const nfp_options stochastic = {.rounding = NFP_ROUND_STOCHASTIC, .seed = 3};
    check_pieces(NFP_E4M3, NFP_F32, stochastic);
    FOR_EACH_BLOCK_FORMAT(format)
    {
        check_pieces(format, NFP_F32, (nfp_options){0});
        check_pieces(format, NFP_F32, stochastic);
    }
}

TEST(each_producer_has_one_global_scale_for_pieces_and_the_whole)
{
    static const nfp_format sources[] = {NFP_F32, NFP_BF16, NFP_F16};
    for (nfp_producer like = NFP_LIKE_TORCHAO; like <= NFP_LIKE_AITER; like++) {
        for (size_t i = 0; i < sizeof sources / sizeof *sources; i++) {
            if (like != NFP_LIKE_AITER)
                check_pieces(NFP_NVFP4, sources[i], (nfp_options){.like = like});
            if (like != NFP_LIKE_GGML && like != NFP_LIKE_TRITON)
                check_pieces(NFP_FP8_TENSOR, sources[i], (nfp_options){.like = like});
        }
    }
}

TEST(one_element_reads_as_the_array_does)
{
    nfp_tensor source = source_of(NFP_F32, everything);
    FOR_EACH_BLOCK_FORMAT(format)
    {
        nfp_tensor wanted = matrix(format, everything);
        wanted.column_blocks = true;
        nfp_tensor tensor = converted(wanted, &source, NULL, 0);
        nfp_tensor decoded = converted(matrix(NFP_F64, everything), &tensor, NULL, 0);
        for (uint64_t i = 0; i < (uint64_t)ROWS * COLUMNS; i += 7) {
            nfp_element element;
            assert_ok(nfp_tensor_element(&element, &tensor, i, &error));
            assert_true(element.value == ((const double *)decoded.data)[i]);
            assert_true(element.value == (float)(element.unscaled * element.scale));
        }
        nfp_tensor_free(&decoded);
        nfp_tensor_free(&tensor);
    }
    nfp_tensor_free(&source);
}

static void check_all_written(nfp_tensor wanted, const nfp_tensor *source)
{
    nfp_tensor_size size;
    assert_ok(nfp_tensor_measure(&size, &wanted, &error));
    nfp_tensor clean = converted(wanted, source, NULL, 0);
    nfp_tensor dirty = converted(wanted, source, NULL, 0xFF);
    assert_memory_equal(dirty.data, clean.data, size.data_bytes);
    assert_memory_equal(dirty.scales, clean.scales, size.scale_bytes);
    nfp_tensor_free(&clean);
    nfp_tensor_free(&dirty);
}

TEST(padding_is_written_when_quantising_and_repacking)
{
    nfp_tensor floats = source_of(NFP_F32, everything);
    nfp_tensor doubles = source_of(NFP_F64, everything);
    FOR_EACH_BLOCK_FORMAT(format)
    {
        const bool tiles = nfp_format_describe(format)->scale != NFP_F32;
        for (int column_blocks = 0; column_blocks <= 1; column_blocks++) {
            nfp_tensor wanted = matrix(format, everything);
            wanted.column_blocks = column_blocks;
            wanted.unpacked = true;
            nfp_tensor loose = converted(wanted, &floats, NULL, 0);
            wanted.unpacked = false;
            for (; wanted.scale_layout <= (tiles ? NFP_SCALES_AMD : 0); wanted.scale_layout++) {
                check_all_written(wanted, &floats);
                check_all_written(wanted, &doubles);
                check_all_written(wanted, &loose);
            }
            nfp_tensor_free(&loose);
        }
    }
    nfp_tensor_free(&floats);
    nfp_tensor_free(&doubles);
}

TEST(a_global_scale_that_makes_no_sense_is_refused)
{
    float scale;
    assert_refused(nfp_global_scale(&scale, NFP_MXFP4, NFP_F32, 1, NULL, &error), NFP_ERR_ARGUMENT,
                   "mxfp4");
    nfp_tensor source = source_of(NFP_F32, everything);
    nfp_tensor target = converted(matrix(NFP_NVFP4, everything), &source, NULL, 0);
    assert_refused(nfp_convert(&target, &source, &(nfp_options){.global_scale = -1}, &error),
                   NFP_ERR_ARGUMENT, "expected a finite number above 0");
    nfp_tensor_free(&target);
    nfp_tensor_free(&source);
}

int main(void)
{
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            values[row][column] = ldexpf((float)random_below(1 << 20) - 0x1p19F, row % 9 - 24);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_equal_the_whole),
        cmocka_unit_test(each_producer_has_one_global_scale_for_pieces_and_the_whole),
        cmocka_unit_test(one_element_reads_as_the_array_does),
        cmocka_unit_test(padding_is_written_when_quantising_and_repacking),
        cmocka_unit_test(a_global_scale_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
