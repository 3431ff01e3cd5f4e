#include "support.h"

#include <narrowfp/print.h>

#include <fenv.h>
#include <math.h>
#include <stdlib.h>

#define MATRIX(format_, rows, columns, data_)                                                      \
    (&(nfp_tensor){.format = (format_), .rank = 2, .shape = {rows, columns}, .data = (data_)})
#define VECTOR(format_, type, ...)                                                                 \
    (&(nfp_tensor){.format = (format_),                                                            \
                   .rank = 1,                                                                      \
                   .shape = {sizeof((type[]){__VA_ARGS__}) / sizeof(type)},                        \
                   .data = (type[]){__VA_ARGS__}})
#define WITH(...) (&(nfp_print_options){__VA_ARGS__})

static const char *printed(const nfp_tensor *tensor, const nfp_print_options *options)
{
    static char text[8192];
    FILE *file = fmemopen(text, sizeof text, "w");
    assert_ok(nfp_print(file, tensor, options, &error));
    fclose(file);
    return text;
}

static int32_t *counting(void)
{
    static int32_t numbers[400];
    for (int i = 0; i < 400; i++)
        numbers[i] = i;
    return numbers;
}

TEST(nothing_is_dropped_when_it_fits)
{
    assert_string_equal(printed(MATRIX(NFP_I32, 4, 4, counting()), NULL), " 0   1   2   3\n"
                                                                          " 4   5   6   7\n"
                                                                          " 8   9  10  11\n"
                                                                          "12  13  14  15\n");
    assert_string_equal(printed(MATRIX(NFP_I32, 3, 3, counting()), WITH(.rows = 3, .columns = 3)),
                        "0  1  2\n3  4  5\n6  7  8\n");
}

TEST(wide_and_tall_matrices_stride_by_columns)
{
    assert_string_equal(printed(MATRIX(NFP_I32, 2, 5, counting()), NULL),
                        "0  1  2  3  4\n5  6  7  8  9\n");
    int32_t *tall = guarded_allocate(10 * sizeof *tall);
    memcpy(tall, counting(), 10 * sizeof *tall);
    assert_string_equal(printed(MATRIX(NFP_I32, 5, 2, tall), NULL),
                        "0  1\n2  3\n4  5\n6  7\n8  9\n");
    guarded_free(tall, 10 * sizeof *tall);
}

TEST(the_true_first_and_last_surround_the_ellipsis)
{
    assert_string_equal(printed(MATRIX(NFP_I32, 20, 20, counting()), NULL),
                        "  0    1    2    3    4  ...   15   16   17   18   19\n"
                        " 20   21   22   23   24  ...   35   36   37   38   39\n"
                        " 40   41   42   43   44  ...   55   56   57   58   59\n"
                        " 60   61   62   63   64  ...   75   76   77   78   79\n"
                        " 80   81   82   83   84  ...   95   96   97   98   99\n"
                        "...  ...  ...  ...  ...  ...  ...  ...  ...  ...  ...\n"
                        "300  301  302  303  304  ...  315  316  317  318  319\n"
                        "320  321  322  323  324  ...  335  336  337  338  339\n"
                        "340  341  342  343  344  ...  355  356  357  358  359\n"
                        "360  361  362  363  364  ...  375  376  377  378  379\n"
                        "380  381  382  383  384  ...  395  396  397  398  399\n");
    assert_string_equal(printed(MATRIX(NFP_I32, 2, 9, counting()), WITH(.rows = 1, .columns = 3)),
                        "  0    1  ...    8\n"
                        "...  ...  ...  ...\n");
}

TEST(columns_line_up_whatever_they_hold)
{
    float values[] = {-123456, 0, 0.001F, 1, NAN, -INFINITY, -0.0F, -NAN, 0.5F};
    assert_string_equal(printed(MATRIX(NFP_F32, 3, 3, values), NULL), "-123456    0  0.001\n"
                                                                      "      1  nan   -inf\n"
                                                                      "     -0  nan    0.5\n");
}

TEST(separator_ellipsis_and_width_can_be_set)
{
    const nfp_tensor *matrix = MATRIX(NFP_I32, 3, 40, counting());
    assert_string_equal(printed(matrix, WITH(.rows = 2, .columns = 2, .separator = "|",
                                             .ellipsis = "…", .width = 2)),
                        " 0| …| 39\n …| …|  …\n80| …|119\n");
    assert_int_equal(strlen(printed(VECTOR(NFP_U8, uint8_t, 7), WITH(.width = 70))), 71);
}

TEST(a_line_width_drops_the_middle_columns)
{
    const nfp_tensor *row = MATRIX(NFP_I32, 1, 400, counting());
    assert_string_equal(printed(row, WITH(.columns = NFP_PRINT_ALL, .line_width = 22)),
                        "0  1  2  ...  398  399\n");
    assert_string_equal(printed(row, WITH(.line_width = 1)), "0  ...  399\n");
}

TEST(every_column_can_be_shown)
{
    const char *text = printed(MATRIX(NFP_I32, 1, 400, counting()), WITH(.columns = NFP_PRINT_ALL));
    for (long i = 0; i < 400; i++)
        assert_int_equal(strtol(text, (char **)&text, 10), i);
    assert_string_equal(text, "\n");
}

TEST(any_rank_prints)
{
    assert_string_equal(printed(MATRIX(NFP_F32, 0, 3, NULL), NULL), "(empty)\n");
    assert_string_equal(printed(MATRIX(NFP_F32, 3, 0, NULL), NULL), "(empty)\n");
    nfp_tensor tensor = {.format = NFP_I32, .data = counting() + 7};
    assert_string_equal(printed(&tensor, WITH(.indexes = true)), "7\n");
    tensor = (nfp_tensor){.format = NFP_I32, .rank = 4, .shape = {2, 3, 1, 2}, .data = counting()};
    assert_string_equal(printed(&tensor, WITH(.matrices = 3)), "[0, 0, :, :]\n 0   1\n\n"
                                                               "[0, 1, :, :]\n 2   3\n\n"
                                                               "...\n\n"
                                                               "[1, 2, :, :]\n10  11\n");
}

TEST(indexes_label_rows_and_columns)
{
    assert_string_equal(printed(MATRIX(NFP_I32, 20, 20, counting()),
                                WITH(.rows = 2, .columns = 2, .indexes = true)),
                        "      [0]  ...  [19]\n"
                        " [0]    0  ...    19\n"
                        "      ...  ...   ...\n"
                        "[19]  380  ...   399\n");
}

TEST(values_are_never_misstated)
{
    assert_string_equal(printed(VECTOR(NFP_E4M3, uint8_t, 0x7E, 0x01, 0x1D, 0xFF), NULL),
                        "448  0.001953125  0.1015625  nan\n");
    assert_string_equal(printed(VECTOR(NFP_F32, float, 0.1F, 1 + 0x1p-23F, 123456792.0F), NULL),
                        "0.1  1.0000001  123456792\n");
    assert_string_equal(printed(VECTOR(NFP_F64, double, 0.1, 0.1F, 1e300), NULL),
                        "0.1  0.10000000149011612  1e+300\n");
    assert_string_equal(printed(VECTOR(NFP_I64, int64_t, INT64_MIN, INT64_MAX), NULL),
                        "-9223372036854775808  9223372036854775807\n");
}

TEST(digits_and_codes_can_be_asked_for)
{
    const nfp_tensor *tenth = VECTOR(NFP_BF16, uint16_t, 0x3DCD);
    assert_string_equal(printed(tenth, NULL), "0.100097656\n");
    assert_string_equal(printed(tenth, WITH(.digits = 4)), "0.1001\n");
    assert_string_equal(printed(tenth, WITH(.digits = NFP_PRINT_ALL)), "0.10009765625\n");
    assert_string_equal(printed(tenth, WITH(.codes = true)), "0x3dcd\n");
}

TEST(a_block_format_shows_scaled_values)
{
    nfp_tensor *blocks = MATRIX(NFP_MXFP4, 2, 2, ((uint8_t[]){0xF1, 0x72}));
    blocks->scales = (uint8_t[]){126, 254};
    assert_string_equal(printed(blocks, NULL), "         0.25                      -3\n"
                                               "1.7014118e+38  1.0208471007628154e+39\n");
    assert_string_equal(printed(blocks, WITH(.codes = true)), "0x1  0xf\n0x2  0x7\n");
}

TEST(every_float_reads_back_in_any_rounding_mode)
{
    for (int i = 0; i < 3000; i++) {
        float value;
        random_fill(&value, sizeof value);
        if (isnan(value))
            continue;
        char *usual = strdup(printed(VECTOR(NFP_F32, float, value), NULL));
        assert_true(strtof(usual, NULL) == value);
        fesetround(FE_UPWARD);
        const char *upward = printed(VECTOR(NFP_F32, float, value), NULL);
        assert_int_equal(fegetround(), FE_UPWARD);
        fesetround(FE_TONEAREST);
        assert_string_equal(upward, usual);
        free(usual);
    }
}

typedef struct remote {
    char text[256];
    int reads;
    uint64_t unreadable;
} remote;

static nfp_status append(void *context, const char *text, size_t length, nfp_error *error)
{
    (void)error;
    strncat(((remote *)context)->text, text, length);
    return NFP_OK;
}

static nfp_status read_index(void *context, nfp_element *element, uint64_t index, nfp_error *error)
{
    remote *source = context;
    source->reads++;
    if (index == source->unreadable) {
        strcpy(error->message, "unreadable");
        return NFP_ERR_SYSTEM;
    }
    element->value = (double)index;
    return NFP_OK;
}

TEST(a_reader_is_asked_only_for_what_is_shown)
{
    const nfp_tensor *huge = MATRIX(NFP_F64, 1000000, 1000000, NULL);
    remote source = {.unreadable = 1};
    assert_ok(nfp_print_through(append, read_index, &source, huge, WITH(.rows = 2, .columns = 2),
                                &error));
    assert_string_equal(source.text, "           0  ...        999999\n"
                                     "         ...  ...           ...\n"
                                     "999999000000  ...  999999999999\n");
    assert_int_equal(source.reads, 2 * 4);

    source = (remote){.unreadable = 999999999999};
    assert_refused(nfp_print_through(append, read_index, &source, huge, NULL, &error),
                   NFP_ERR_SYSTEM, "unreadable");
    assert_string_equal(source.text, "");
}

TEST(a_failed_write_is_reported)
{
    FILE *full = fopen("/dev/full", "w");
    setbuf(full, NULL);
    assert_refused(nfp_print(full, MATRIX(NFP_I32, 2, 2, counting()), NULL, &error), NFP_ERR_SYSTEM,
                   "No space left");
    fclose(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_dropped_when_it_fits),
        cmocka_unit_test(wide_and_tall_matrices_stride_by_columns),
        cmocka_unit_test(the_true_first_and_last_surround_the_ellipsis),
        cmocka_unit_test(columns_line_up_whatever_they_hold),
        cmocka_unit_test(separator_ellipsis_and_width_can_be_set),
        cmocka_unit_test(a_line_width_drops_the_middle_columns),
        cmocka_unit_test(every_column_can_be_shown),
        cmocka_unit_test(any_rank_prints),
        cmocka_unit_test(indexes_label_rows_and_columns),
        cmocka_unit_test(values_are_never_misstated),
        cmocka_unit_test(digits_and_codes_can_be_asked_for),
        cmocka_unit_test(a_block_format_shows_scaled_values),
        cmocka_unit_test(every_float_reads_back_in_any_rounding_mode),
        cmocka_unit_test(a_reader_is_asked_only_for_what_is_shown),
        cmocka_unit_test(a_failed_write_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
