#include "scratch.h"

#include <narrowfp/testkit.h>

static nfp_host_options host;
static double tolerance;
static nfp_format format;
static bool quiet;

static const nfp_flag flags[] = {
    NFP_HOST_FLAGS(host),
    {"tolerance", 0, NFP_FLAG_NUMBER, &tolerance, "0.25", "Of the check"},
    {"format", 'f', NFP_FLAG_FORMAT, &format, "bf16", "Of the input"},
    {"quiet", 'q', NFP_FLAG_BOOL, &quiet, NULL, "Say nothing"},
    NFP_FLAGS_END,
};

static nfp_status parse(char *const *argv, nfp_error *error)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    return nfp_flags_parse(flags, argc, argv, error);
}

#define PARSE(...) parse((char *[]){"host", __VA_ARGS__, NULL}, &error)

TEST(every_flag_can_be_set)
{
    char *path = (char *)scratch_text("");
    assert_ok(PARSE("-x", path, "--instr", path, "-qkMLIR_AIE", "-v", "-2", "--verify=false",
                    "--iters=010", "--warmup", "3", "-t", "0x2000", "--trace_file", "t.txt",
                    "--tolerance", "1e-3", "-f", "float8_e4m3fn"));
    assert_string_equal(host.xclbin, path);
    assert_string_equal(host.instr, path);
    assert_string_equal(host.kernel, "MLIR_AIE");
    assert_string_equal(host.trace_file, "t.txt");
    assert_true(host.verbosity == -2 && host.iters == 10 && host.warmup == 3);
    assert_true(host.trace_sz == 8192 && !host.verify && !host.help);
    assert_true(tolerance == 1e-3 && format == NFP_E4M3 && quiet);
}

TEST(defaults_are_those_of_mlir_aie)
{
    memset(&host, 1, sizeof host);
    assert_ok(PARSE(NULL));
    assert_true(!host.help && !host.xclbin && !host.kernel && !host.instr && host.verify);
    assert_true(host.verbosity == 0 && host.iters == 1 && host.warmup == 0 && host.trace_sz == 0);
    assert_string_equal(host.trace_file, "trace.txt");
    assert_true(tolerance == 0.25 && format == NFP_BF16 && !quiet);
}

TEST(mistakes_are_named)
{
    assert_refused(PARSE("-q", "--speed"), NFP_ERR_ARGUMENT, "unknown option '--speed'");
    assert_refused(PARSE("-q", "-zq"), NFP_ERR_ARGUMENT, "unknown option '-zq'");
    assert_refused(PARSE("-q", "--iters"), NFP_ERR_ARGUMENT, "--iters needs a value");
    assert_refused(PARSE("--iters", "3k"), NFP_ERR_ARGUMENT, "--iters: '3k' is not a whole");
    assert_refused(PARSE("--iters", "-1"), NFP_ERR_ARGUMENT, "from 0 to");
    assert_refused(PARSE("--iters="), NFP_ERR_ARGUMENT, "'' is not");
    assert_refused(PARSE("-v", "4294967296"), NFP_ERR_ARGUMENT, "--verbosity");
    assert_refused(PARSE("--verify=maybe"), NFP_ERR_ARGUMENT, "neither true nor false");
    assert_refused(PARSE("--verify", "false"), NFP_ERR_ARGUMENT, "as in --verify=false");
    assert_refused(PARSE("--tolerance", "0,5"), NFP_ERR_ARGUMENT, "--tolerance");
    assert_refused(PARSE("-f", "e9m9"), NFP_ERR_ARGUMENT, "e9m9");
}

TEST(a_missing_file_stops_the_run)
{
    assert_refused(PARSE("-x", "absent"), NFP_ERR_SYSTEM, "File does not exist: absent (--xclbin)");
    assert_refused(PARSE("-i", "absent"), NFP_ERR_SYSTEM, "File does not exist: absent (--instr)");
    assert_refused(PARSE("-i", "."), NFP_ERR_ARGUMENT, "a folder");
    assert_refused(nfp_check_file("xclbin", NULL, &error), NFP_ERR_ARGUMENT,
                   "Missing required argument: xclbin");
}

TEST(a_flag_cannot_be_defined_twice)
{
    const nfp_flag clashing[] = {
        NFP_HOST_FLAGS(host), {"vocal", 'v', NFP_FLAG_BOOL, &quiet, NULL, NULL}, NFP_FLAGS_END};
    assert_refused(nfp_flags_parse(clashing, 1, (char *[]){"host", NULL}, &error), NFP_ERR_ARGUMENT,
                   "--vocal has the name or letter of --verbosity");
}

TEST(help_lists_every_flag_and_checks_no_file)
{
    assert_ok(PARSE("-x", "absent", "-h"));
    assert_true(host.help);
    const char *path = scratch_text("");
    FILE *file = fopen(path, "w");
    nfp_flags_help(file, "host", flags + 8);
    fclose(file);
    assert_file_holds(path,
                      "Usage: host [OPTION...]\n\n"
                      "  -t, --trace_sz N       Bytes of trace to keep (default: 0)\n"
                      "      --trace_file TEXT  Where to write the trace (default: trace.txt)\n"
                      "      --tolerance X      Of the check (default: 0.25)\n"
                      "  -f, --format FORMAT    Of the input (default: bf16)\n"
                      "  -q, --quiet[=BOOL]     Say nothing\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_flag_can_be_set),
        cmocka_unit_test(defaults_are_those_of_mlir_aie),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(a_missing_file_stops_the_run),
        cmocka_unit_test(a_flag_cannot_be_defined_twice),
        cmocka_unit_test(help_lists_every_flag_and_checks_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
