/* Conversion between any two of C++'s numbers, halves and bfloat16s, through <narrowfp/exact.h>.
 * It rounds once, and neither the compiler nor the floating-point environment has a say. */
#ifndef NARROWFP_HIP_NARROW_CONVERT_H
#define NARROWFP_HIP_NARROW_CONVERT_H

#include <narrowfp/exact.h>

#include <limits>
#include <math.h>
#include <type_traits>

/* The compiler's own half. It is only stored: compilers differ on its arithmetic. */
#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
#define NFP_HIP_FLOAT16 __fp16
#elif defined(__FLT16_MANT_DIG__)
#define NFP_HIP_FLOAT16 _Float16
#endif

/* GCC counts a vector's bytes and Clang its elements; only Clang's have .x and .y. */
#ifdef __clang__
#define NFP_HIP_VECTOR(element, count) element __attribute__((ext_vector_type(count)))
#else
#define NFP_HIP_VECTOR(element, count)                                                             \
    element __attribute__((vector_size(sizeof(element) * (count))))
#endif

/* HIP passes wide vectors by value, and every call would warn that AVX passes them differently. */
#pragma GCC diagnostic ignored "-Wpsabi"

/* No HIP type derives from one in here, so a user's own `convert(x)` never finds these. */
namespace nfp_narrow {

/* The format of a type that is one float code and nothing else. */
template <class Number>
inline constexpr nfp_format format_of = NFP_NO_FORMAT;
template <>
inline constexpr nfp_format format_of<double> = NFP_F64;
template <>
inline constexpr nfp_format format_of<float> = NFP_F32;

template <class Type>
inline constexpr bool is_built_in = std::is_arithmetic_v<Type>;
template <class Type>
using if_built_in = std::enable_if_t<is_built_in<Type>, int>;

#ifdef NFP_HIP_FLOAT16
template <>
inline constexpr nfp_format format_of<NFP_HIP_FLOAT16> = NFP_F16;
template <>
inline constexpr bool is_built_in<NFP_HIP_FLOAT16> = true;
#endif

/* The first bytes of `from` as a `To`; on a little-endian machine, its low bits. */
template <class To, class From>
inline To bits_as(const From &from)
{
    To to = To();
    memcpy(static_cast<void *>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class Number>
inline nfp_exact exact(Number number)
{
    if constexpr (std::is_integral_v<Number>) {
        const bool negative = std::is_signed_v<Number> && static_cast<int64_t>(number) < 0;
        const auto bits = static_cast<uint64_t>(+number);
        return {negative ? 0 - bits : bits, 0, negative, NFP_EXACT_FINITE};
    } else if constexpr (std::is_same_v<Number, long double>) {
        return exact(static_cast<double>(number)); /* As on a GPU, which has nothing longer. */
    } else {
        static_assert(format_of<Number> != NFP_NO_FORMAT);
        return nfp_exact_from_code(nfp_layout_of(format_of<Number>), bits_as<uint64_t>(number));
    }
}

/* As a GPU converts: NaN gives 0, and what is out of range the nearest limit. */
template <class Integer>
inline Integer to_integer(double value, nfp_rounding rounding)
{
    using limits = std::numeric_limits<Integer>;
    const double whole = rounding == NFP_ROUND_ZERO   ? ::trunc(value)
                         : rounding == NFP_ROUND_UP   ? ::ceil(value)
                         : rounding == NFP_ROUND_DOWN ? ::floor(value)
                                                      : ::roundeven(value);
    if (__builtin_isnan(whole))
        return 0;
    if (whole >= static_cast<double>((limits::max)()))
        return (limits::max)();
    if (whole <= static_cast<double>((limits::min)()))
        return (limits::min)();
    return static_cast<Integer>(whole);
}

/* What a cast to the type does in C++. */
template <class To>
inline constexpr nfp_rounding usual_rounding =
    std::is_integral_v<To> ? NFP_ROUND_ZERO : NFP_ROUND_NEAREST_EVEN;

template <class To>
inline To rounded(nfp_exact value, nfp_rounding rounding = usual_rounding<To>, uint32_t random = 0)
{
    if constexpr (std::is_same_v<To, bool>) {
        return value.kind != NFP_EXACT_FINITE || value.significand != 0;
    } else if constexpr (std::is_integral_v<To>) {
        return to_integer<To>(nfp_exact_to_double(value), rounding);
    } else if constexpr (std::is_same_v<To, long double>) {
        return nfp_exact_to_double(value);
    } else {
        static_assert(format_of<To> != NFP_NO_FORMAT);
        const nfp_layout layout = nfp_layout_of(format_of<To>);
        return bits_as<To>(nfp_exact_to_code(layout, value, rounding, false, random));
    }
}

template <class To, class From>
inline To convert(From from, nfp_rounding rounding = usual_rounding<To>)
{
    return rounded<To>(exact(from), rounding);
}

} // namespace nfp_narrow

#endif
