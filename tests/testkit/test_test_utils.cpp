// The C++ names. test_hosts.py runs those that exit or need XRT, through examples/host.
#include "test_utils.h"

#include <functional>
#include <set>

extern "C" {
#include "scratch.h"
}

using namespace test_utils;

#ifndef __STDCPP_BFLOAT16_T__
static_assert(!std::is_invocable_v<std::plus<>, bfloat16_t, bfloat16_t>);
static_assert(!std::is_convertible_v<bfloat16_t, float> && !std::is_convertible_v<int, bfloat16_t>);
#endif

static void assert_throws(const std::function<void()> &work, const char *reason)
{
    std::string message;
    try {
        work();
    } catch (const std::runtime_error &error) {
        message = error.what();
    }
    if (message.find(reason) == std::string::npos)
        fail_msg("expected \"%s\" in \"%s\"", reason, message.c_str());
}

template <typename T, typename... Options>
static void assert_prints(const char *expected, const std::vector<T> &matrix, int columns,
                          int most_rows = 10, int most_columns = 10, Options... options)
{
    std::ostringstream stream;
    print_matrix(matrix, columns, most_rows, most_columns, stream, options...);
    assert_string_equal(stream.str().c_str(), expected);
}

TEST(bfloat16_calculates_compares_and_prints_by_value)
{
    const bfloat16_t two = bfloat16_from_bits(0x4000), minus_three = bfloat16_from_float(-3);
    assert_true(bfloat16_to_float(bfloat16_add(two, minus_three)) == -1);
    assert_true(bfloat16_to_float(bfloat16_mul(two, minus_three)) == -6);
    assert_true(bfloat16_to_float(bfloat16_div(minus_three, two)) == -1.5F);
    assert_true(bfloat16_to_float(bfloat16_tanh(two)) == 0.96484375F);
    assert_true(std::isnan(bfloat16_to_float(bfloat16_from_float(std::nanf("0x3fffff")))));
    assert_true(minus_three < two && bfloat16_from_bits(0x8000) == bfloat16_from_bits(0));
    std::ostringstream stream;
    stream << minus_three;
    assert_string_equal(stream.str().c_str(), "-3");
}

TEST(nearly_equal_has_its_defaults)
{
    assert_true(nearly_equal(1, 1 + 256 * FLT_EPSILON) && !nearly_equal(1, 1 + 257 * FLT_EPSILON));
    assert_true(nearly_equal(0, FLT_MIN / 2) && !nearly_equal(0, FLT_MIN));
    const bfloat16_t one = bfloat16_from_bits(0x3F80), next = bfloat16_from_bits(0x3F81);
    assert_true(!nearly_equal_bfloat16(one, next) && nearly_equal_bfloat16(one, next, 0.01F));
}

TEST(random_numbers_stay_in_range_and_follow_srand)
{
    std::set<int> shorts, longs;
    int negatives = 0;
    for (int i = 0; i < 5000; i++) {
        shorts.insert(random_int16_t(100));
        longs.insert(random_int32_t(100));
        negatives += random_int16_t() < 0;
        const float value =
            bfloat16_to_float(random_bfloat16_t(bfloat16_from_float(2), bfloat16_from_float(5)));
        assert_true(value >= 5 && value <= 7);
    }
    assert_true(shorts == longs && shorts.size() == 100);
    assert_true(*shorts.begin() == 0 && *shorts.rbegin() == 99);
    assert_in_range(negatives, 2300, 2700);
    assert_throws([] { random_int16_t(0); }, "The range is 0");

    std::srand(7);
    const std::int32_t first = random_int32_t(INT32_MAX);
    assert_int_not_equal(random_int32_t(INT32_MAX), first);
    std::srand(7);
    assert_int_equal(random_int32_t(INT32_MAX), first);
}

TEST(matrices_of_any_type_print)
{
    assert_prints("1  2  3\n4  5  6\n", std::vector<int>{1, 2, 3, 4, 5, 6}, 3);
    assert_prints("-128   1\n   2  65\n", std::vector<std::int8_t>{-128, 1, 2, 65}, 2);
    assert_prints("18446744073709551615\n", std::vector<std::uint64_t>{UINT64_MAX}, 1);
    assert_prints("    0\n0.001\n-1000\n", std::vector<float>{0, 0.001F, -1000}, 1);
    assert_prints("0.1  nan\n", std::vector<double>{0.1, NAN}, 2);
    assert_prints("-1.5\n", std::vector<bfloat16_t>{bfloat16_from_float(-1.5F)}, 1);
    assert_prints("1   ...   4\n", std::vector<int>{1, 2, 3, 4}, 4, 2, 2);
    assert_prints("  1,  ~,  4\n", std::vector<int>{1, 2, 3, 4}, 4, 2, 2, ",", "~", 3);
    assert_prints("(empty)\n", std::vector<int>{}, 0);
    assert_throws([] { print_matrix(std::vector<int>{1, 2, 3}, 2); }, "do not make rows of 2");
    assert_throws([] { print_matrix(std::vector<int>{1}, 0); }, "do not make rows of 0");
}

TEST(printing_leaves_the_stream_as_it_was)
{
    std::ostringstream stream;
    print_matrix(std::vector<float>{1}, 1, 10, 10, stream);
    stream << 0.125;
    assert_string_equal(stream.str().c_str(), "1\n0.125");
}

TEST(instructions_load_and_traces_are_written)
{
    std::vector<std::uint32_t> words = {0xDEADBEEF, 1};
    assert_true(load_instr_binary(scratch_bytes(words.data(), 8)) == words);
    const char *path = scratch_text("");
    assert_true(load_instr_sequence(path).empty());
    write_out_trace(reinterpret_cast<char *>(words.data()), 8, path);
    assert_file_holds(path, "deadbeef\n00000001\n");
    assert_true(load_instr_sequence(path) == words);
    assert_throws([] { load_instr_sequence("absent"); }, "No such file");
}

TEST(default_options_join_the_programs_own)
{
    cxxopts::Options options("host");
    add_default_options(options);
    options.add_options()("rows", "Rows", cxxopts::value<int>())("data", "Input",
                                                                 cxxopts::value<std::string>());
    const char *path = scratch_text("");
    const char *argv[] = {"host", "-x", path, "-i", path, "-kA", "--rows=3", "--data=absent"};
    cxxopts::ParseResult result;
    parse_options(8, argv, options, result);
    assert_true(result["rows"].as<int>() == 3 && result["kernel"].as<std::string>() == "A");
    assert_true(result["verify"].as<bool>() && result["iters"].as<int>() == 1);
    for (const char *name : {"verbosity", "warmup", "trace_sz"})
        assert_int_equal(result[name].as<int>(), 0);
    assert_true(result["trace_file"].as<std::string>() == "trace.txt");
    assert_throws([&] { check_arg_file_exists(result, "data"); }, "File does not exist: absent");
    assert_throws([&] { check_arg_file_exists(result, "trace_file"); }, "Missing required");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bfloat16_calculates_compares_and_prints_by_value),
        cmocka_unit_test(nearly_equal_has_its_defaults),
        cmocka_unit_test(random_numbers_stay_in_range_and_follow_srand),
        cmocka_unit_test(matrices_of_any_type_print),
        cmocka_unit_test(printing_leaves_the_stream_as_it_was),
        cmocka_unit_test(instructions_load_and_traces_are_written),
        cmocka_unit_test(default_options_join_the_programs_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
