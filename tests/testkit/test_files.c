#include "scratch.h"

#include <narrowfp/testkit.h>

static const uint32_t words[] = {0x06030100, 0, 0xDEADBEEF, 0xA};

static void assert_loaded(nfp_instructions *loaded, const uint32_t *expected, size_t count)
{
    assert_int_equal(loaded->count, count);
    assert_memory_equal(loaded->words, expected, count * sizeof *expected);
    nfp_instructions_free(loaded);
}

TEST(text_loads_as_people_save_it)
{
    const char *const texts[] = {
        "06030100\n00000000\ndeadbeef\n0000000a\n",
        "06030100\r\n00000000\r\nDEADBEEF\r\n0000000A",
        "\xEF\xBB\xBF  0x6030100\n\n\t0X0 \n \r\n0xDeadBeef\n000000000000a\n\n",
        "6030100 # add\n0 is the count\ndeadbeef,\na// last\n",
        "# 4 words\n6030100\n  // 5\n0\ndeadbeef\na\n",
        "6030100 # first\r0\r\rdeadbeef\ra\r",
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        nfp_instructions loaded;
        assert_ok(nfp_instructions_load_text(&loaded, scratch_text(texts[i]), &error));
        assert_loaded(&loaded, words, 4);
    }
}

TEST(a_bad_word_names_its_line)
{
    const char *const cases[][2] = {
        {"1\n\nxyz\n", "line 3: 'xyz' is not"},
        {"12zz\n", "line 1: '12zz' is not"},
        {"1\r\n100000000\r\n", "line 2: '100000000' is not"},
        {"fffffffffffffffff\n", "line 1"},
        {"-1\n", "'-1'"},
        {"0x\n", "'0x'"},
        {"1.5\n", "'1.5'"},
        {"\x1b[2J\n", "'?[2J'"},
        {"1\n2 3\n", "line 2: a second word"},
        {"1\r2\r\n3\nz\r", "line 4: 'z'"},
    };
    nfp_instructions loaded = {0};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(nfp_instructions_load_text(&loaded, scratch_text(cases[i][0]), &error),
                       NFP_ERR_CORRUPT, cases[i][1]);
    assert_refused(nfp_instructions_load_text(&loaded, scratch_bytes(words, 16), &error),
                   NFP_ERR_CORRUPT, "binary");
    assert_null(loaded.words);
}

TEST(binary_loads_whole_words)
{
    nfp_instructions loaded;
    assert_ok(nfp_instructions_load_binary(&loaded, scratch_bytes(words, 16), &error));
    assert_loaded(&loaded, words, 4);
    assert_refused(nfp_instructions_load_binary(&loaded, scratch_bytes(words, 15), &error),
                   NFP_ERR_CORRUPT, "15, is not a multiple of 4");
    const char *text = scratch_text("06030100\n00000000\ndeadbeef\n0000000a\n");
    assert_refused(nfp_instructions_load_binary(&loaded, text, &error), NFP_ERR_CORRUPT,
                   "hexadecimal text");
}

TEST(an_empty_file_is_fine_and_a_missing_one_is_not)
{
    nfp_status (*const loaders[])(nfp_instructions *, const char *, nfp_error *) = {
        nfp_instructions_load_text, nfp_instructions_load_binary};
    for (int i = 0; i < 2; i++) {
        nfp_instructions loaded;
        assert_ok(loaders[i](&loaded, scratch_text(""), &error));
        assert_loaded(&loaded, words, 0);
        assert_refused(loaders[i](&loaded, "absent.txt", &error), NFP_ERR_SYSTEM,
                       "absent.txt: No such file");
        assert_refused(loaders[i](&loaded, ".", &error), NFP_ERR_SYSTEM, "Is a directory");
        assert_refused(loaders[i](&loaded, NULL, &error), NFP_ERR_ARGUMENT, "no instruction file");
    }
}

TEST(a_trace_is_a_line_for_each_whole_word)
{
    const char *path = scratch_text("an older and much longer trace, which must not show through");
    assert_ok(nfp_trace_write(path, words, 16, &error));
    assert_file_holds(path, "06030100\n00000000\ndeadbeef\n0000000a\n");
    assert_ok(nfp_trace_write(path, (const char *)words + 1, 7, &error));
    assert_file_holds(path, "00060301\n");
    assert_refused(nfp_trace_write("/dev/full", words, 16, &error), NFP_ERR_SYSTEM, "No space");
    assert_refused(nfp_trace_write("absent/trace", words, 16, &error), NFP_ERR_SYSTEM, "absent/");
}

TEST(a_long_stream_survives_both_forms)
{
    static uint32_t stream[50000];
    random_fill(stream, sizeof stream);
    nfp_instructions loaded;
    const char *path = scratch_bytes(stream, sizeof stream);
    assert_ok(nfp_instructions_load_binary(&loaded, path, &error));
    assert_loaded(&loaded, stream, 50000);
    assert_ok(nfp_trace_write(path, stream, sizeof stream, &error));
    assert_ok(nfp_instructions_load_text(&loaded, path, &error));
    assert_loaded(&loaded, stream, 50000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_loads_as_people_save_it),
        cmocka_unit_test(a_bad_word_names_its_line),
        cmocka_unit_test(binary_loads_whole_words),
        cmocka_unit_test(an_empty_file_is_fine_and_a_missing_one_is_not),
        cmocka_unit_test(a_trace_is_a_line_for_each_whole_word),
        cmocka_unit_test(a_long_stream_survives_both_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
