/* The names and signatures of mlir-aie's test_utils.h, over <narrowfp/testkit.h> and cxxopts.
 *
 * Put this folder on the include path and link with -ltest_utils. Failures throw
 * std::runtime_error. docs/testkit.md lists where the results differ, and why. */
#ifndef NARROWFP_COMPAT_TEST_UTILS_H
#define NARROWFP_COMPAT_TEST_UTILS_H

#include <narrowfp/testkit.h>

#include <cxxopts.hpp>

// Existing hosts count on getting all of these from here.
#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>
#ifdef __STDCPP_BFLOAT16_T__
#include <stdfloat>
#endif

namespace test_utils {

#ifdef __STDCPP_BFLOAT16_T__
using bfloat16_t = std::bfloat16_t;
#else
using bfloat16_t = nfp_bf16;
#endif

namespace detail {

// Calls a function of the kit, whose last parameter is the error.
template <typename Function, typename... Arguments>
void call(Function *function, Arguments... arguments)
{
    nfp_error error;
    if (function(arguments..., &error) != NFP_OK)
        throw std::runtime_error(error.message);
}

inline nfp_bf16 to_kit(bfloat16_t value)
{
    nfp_bf16 result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

inline bfloat16_t from_kit(nfp_bf16 value)
{
    bfloat16_t result;
    std::memcpy(&result, &value, sizeof result);
    return result;
}

// Seeded from rand(), so that a host's srand() still decides its inputs.
inline nfp_random random_stream()
{
    const auto high = static_cast<std::uint64_t>(std::rand());
    return {high << 32 | static_cast<std::uint64_t>(std::rand()), 0};
}

inline std::vector<std::uint32_t> load(decltype(nfp_instructions_load_text) *loader,
                                       const std::string &path)
{
    nfp_instructions loaded;
    call(loader, &loaded, path.c_str());
    const std::unique_ptr<nfp_instructions, void (*)(nfp_instructions *)> owner(
        &loaded, nfp_instructions_free);
    return {loaded.words, loaded.words + loaded.count};
}

inline std::shared_ptr<cxxopts::Value> value_of(const nfp_flag &flag)
{
    std::shared_ptr<cxxopts::Value> value = cxxopts::value<std::string>();
    if (flag.type == NFP_FLAG_HELP || flag.type == NFP_FLAG_BOOL)
        value = cxxopts::value<bool>();
    else if (flag.type == NFP_FLAG_INT || flag.type == NFP_FLAG_COUNT)
        value = cxxopts::value<int>();
    return flag.fallback ? value->default_value(flag.fallback) : value;
}

// A vector and a stream, as nfp_print_through's two callbacks.
template <typename T>
struct matrix_printer {
    const std::vector<T> &matrix;
    std::ostream &stream;

    static constexpr nfp_format format = std::is_integral<T>::value
                                             ? (std::is_signed<T>::value ? NFP_I64 : NFP_U64)
                                             : (sizeof(T) <= sizeof(float) ? NFP_F32 : NFP_F64);

    static nfp_status read(void *context, nfp_element *element, std::uint64_t index, nfp_error *)
    {
        const T value = static_cast<matrix_printer *>(context)->matrix[index];
        if constexpr (std::is_integral<T>::value)
            element->code = static_cast<std::uint64_t>(+value);
        else if constexpr (std::is_same<T, nfp_bf16>::value)
            element->value = nfp_bf16_to_float(value);
        else
            element->value = static_cast<double>(value);
        return NFP_OK;
    }

    static nfp_status write(void *context, const char *text, std::size_t length, nfp_error *)
    {
        static_cast<matrix_printer *>(context)->stream.write(text, std::streamsize(length));
        return NFP_OK;
    }
};

} // namespace detail

// ---- Options ----

inline void check_arg_file_exists(const cxxopts::ParseResult &result, const std::string &name)
{
    const char *path = result.count(name) ? result[name].as<std::string>().c_str() : nullptr;
    detail::call(nfp_check_file, name.c_str(), path);
}

inline void add_default_options(cxxopts::Options &options)
{
    nfp_host_options unused{};
    for (const nfp_flag &flag : std::initializer_list<nfp_flag>{NFP_HOST_FLAGS(unused)}) {
        const std::string letter = flag.letter ? std::string{flag.letter, ','} : "";
        options.add_options()(letter + flag.name, flag.help, detail::value_of(flag));
    }
}

// Exits after --help, and with status 1 after a mistake or a missing xclbin or instruction file.
inline void parse_options(int argc, const char *argv[], cxxopts::Options &options,
                          cxxopts::ParseResult &result)
{
    try {
        result = options.parse(argc, argv);
        if (result.count("help")) {
            std::cout << options.help() << '\n';
            std::exit(EXIT_SUCCESS);
        }
        check_arg_file_exists(result, "xclbin");
        check_arg_file_exists(result, "instr");
    } catch (const std::exception &mistake) {
        std::cerr << mistake.what() << '\n' << options.help() << '\n';
        std::exit(EXIT_FAILURE);
    }
}

// ---- Files ----

inline std::vector<std::uint32_t> load_instr_sequence(const std::string &instr_path)
{
    return detail::load(nfp_instructions_load_text, instr_path);
}

inline std::vector<std::uint32_t> load_instr_binary(const std::string &instr_path)
{
    return detail::load(nfp_instructions_load_binary, instr_path);
}

inline void write_out_trace(const char *trace, std::size_t trace_size, const std::string &path)
{
    detail::call(nfp_trace_write, path.c_str(), trace, trace_size);
}

// ---- XRT ----

inline std::string get_kernel_name(const xrt::xclbin &xclbin, const std::string &name_prefix,
                                   int verbosity = 0)
{
    char *name;
    detail::call(nfp_xrt_find_kernel_in, &name, &xclbin, name_prefix.c_str(),
                 verbosity >= 1 ? stdout : nullptr);
    return std::unique_ptr<char, void (*)(void *)>(name, std::free).get();
}

inline void init_xrt_load_kernel(xrt::device &device, xrt::kernel &kernel, int verbosity,
                                 const std::string &xclbin_path, const std::string &name_prefix)
{
    detail::call(nfp_xrt_open_objects, &device, &kernel, 0U, xclbin_path.c_str(),
                 name_prefix.c_str(), verbosity >= 1 ? stdout : nullptr);
}

// ---- bfloat16 ----

inline bfloat16_t bfloat16_from_bits(std::uint16_t bits)
{
    return detail::from_kit(nfp_bf16_from_bits(bits));
}

inline bfloat16_t bfloat16_from_float(float value)
{
    return detail::from_kit(nfp_bf16_from_float(value));
}

inline float bfloat16_to_float(bfloat16_t value)
{
    return nfp_bf16_to_float(detail::to_kit(value));
}

inline bfloat16_t bfloat16_add(bfloat16_t lhs, bfloat16_t rhs)
{
    return detail::from_kit(nfp_bf16_add(detail::to_kit(lhs), detail::to_kit(rhs)));
}

inline bfloat16_t bfloat16_mul(bfloat16_t lhs, bfloat16_t rhs)
{
    return detail::from_kit(nfp_bf16_multiply(detail::to_kit(lhs), detail::to_kit(rhs)));
}

inline bfloat16_t bfloat16_div(bfloat16_t lhs, bfloat16_t rhs)
{
    return detail::from_kit(nfp_bf16_divide(detail::to_kit(lhs), detail::to_kit(rhs)));
}

inline bfloat16_t bfloat16_tanh(bfloat16_t value)
{
    return detail::from_kit(nfp_bf16_tanh(detail::to_kit(value)));
}

// ---- Random inputs ----

// From 0 to range - 1.
inline std::int32_t random_int32_t(std::int32_t range = 0x10000)
{
    if (range < 1)
        throw std::runtime_error("The range is " + std::to_string(range) + "; expected 1 or more");
    nfp_random random = detail::random_stream();
    return nfp_random_int32(&random, 0, range - 1);
}

// The same, wrapped to 16 bits: so the default range gives every int16_t.
inline std::int16_t random_int16_t(std::int32_t range = 0x10000)
{
    return static_cast<std::int16_t>(random_int32_t(range));
}

inline bfloat16_t random_bfloat16_t(bfloat16_t scale, bfloat16_t bias)
{
    nfp_random random = detail::random_stream();
    return detail::from_kit(nfp_random_bf16(&random, detail::to_kit(scale), detail::to_kit(bias)));
}

// ---- Checking and printing ----

inline bool nearly_equal(float a, float b, float epsilon = NFP_NEARLY_EQUAL_EPSILON,
                         float abs_th = NFP_NEARLY_EQUAL_ABSOLUTE)
{
    return nfp_nearly_equal_within(a, b, epsilon, abs_th);
}

inline bool nearly_equal_bfloat16(bfloat16_t a, bfloat16_t b,
                                  float epsilon = NFP_NEARLY_EQUAL_EPSILON,
                                  float abs_th = NFP_NEARLY_EQUAL_ABSOLUTE)
{
    return nearly_equal(bfloat16_to_float(a), bfloat16_to_float(b), epsilon, abs_th);
}

template <typename T>
void print_matrix(const std::vector<T> &matrix, int n_cols, int n_printable_rows = 10,
                  int n_printable_cols = 10, std::ostream &ostream = std::cout,
                  const char col_sep[] = "  ", const char elide_sym[] = " ... ", int w = -1)
{
    const std::size_t columns = std::max(n_cols, 1);
    if (!matrix.empty() && (n_cols < 1 || matrix.size() % columns != 0))
        throw std::runtime_error(std::to_string(matrix.size()) + " elements do not make rows of " +
                                 std::to_string(n_cols));

    using printer = detail::matrix_printer<T>;
    nfp_tensor tensor{};
    tensor.format = printer::format;
    tensor.rank = 2;
    tensor.shape[0] = matrix.size() / columns;
    tensor.shape[1] = columns;
    nfp_print_options options{};
    options.rows = std::max(n_printable_rows, 1);
    options.columns = std::max(n_printable_cols, 1);
    options.separator = col_sep;
    options.ellipsis = elide_sym;
    options.width = std::max(w, 0);
    printer context{matrix, ostream};
    detail::call(nfp_print_through, printer::write, printer::read, &context, &tensor, &options);
    ostream.flush();
}

} // namespace test_utils

// Where bfloat16_t is the kit's struct, it compares and prints by value.
#define NFP_BF16_COMPARISON(op)                                                                    \
    inline bool operator op(nfp_bf16 a, nfp_bf16 b)                                                \
    {                                                                                              \
        return nfp_bf16_to_float(a) op nfp_bf16_to_float(b);                                       \
    }
NFP_BF16_COMPARISON(==)
NFP_BF16_COMPARISON(!=)
NFP_BF16_COMPARISON(<)
NFP_BF16_COMPARISON(<=)
NFP_BF16_COMPARISON(>)
NFP_BF16_COMPARISON(>=)
#undef NFP_BF16_COMPARISON

inline std::ostream &operator<<(std::ostream &stream, nfp_bf16 value)
{
    return stream << nfp_bf16_to_float(value);
}

#endif
