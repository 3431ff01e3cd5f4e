/* Arithmetic and conversions with the rounding in their name: _rn to nearest, _rz toward zero, _ru
 * up and _rd down. None of them depends on the processor's rounding mode. */
#ifndef NARROWFP_HIP_ROUNDING_H
#define NARROWFP_HIP_ROUNDING_H

#include <hip/detail/traits.h>
#include <narrowfp/exact.h>
#include <narrowfp/scalar.h>

#include <limits>
#include <math.h>

namespace narrowfp::hip {

template <class Real>
constexpr nfp_format format_of = sizeof(Real) == 4 ? NFP_F32 : NFP_F64;

template <class Real>
using code_of = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;

/* `operation` is one of <narrowfp/scalar.h>, which cannot fail on these formats. */
template <class Real, class Operation, class... Operands>
Real calculate(nfp_rounding rounding, Operation operation, Operands... operands)
{
    nfp_options options = {};
    options.rounding = rounding;
    uint64_t code = 0;
    operation(&code, format_of<Real>, same_bits<code_of<Real>>(Real(operands))..., &options,
              nullptr);
    return same_bits<Real>(code_of<Real>(code));
}

template <class Real, class From>
Real to_real(From value, nfp_rounding rounding)
{
    nfp_exact exact = {};
    if constexpr (std::is_integral_v<From>) {
        exact.negative = value < 0;
        exact.significand = exact.negative ? 0 - uint64_t(value) : uint64_t(value);
    } else {
        exact = nfp_exact_from_double(value);
    }
    const nfp_layout layout = nfp_layout_of(format_of<Real>);
    return same_bits<Real>(code_of<Real>(nfp_exact_to_code(layout, exact, rounding, false, 0)));
}

/* As on a GPU, it saturates, and NaN gives 0. */
template <class Integer>
Integer to_integer(double value, nfp_rounding rounding)
{
    using limits = std::numeric_limits<Integer>;
    const double whole = rounding == NFP_ROUND_UP     ? ceil(value)
                         : rounding == NFP_ROUND_DOWN ? floor(value)
                         : rounding == NFP_ROUND_ZERO ? trunc(value)
                                                      : roundeven(value);
    if (whole >= double(limits::max()))
        return limits::max();
    if (whole <= double(limits::min()))
        return limits::min();
    return whole == whole ? Integer(whole) : 0;
}

} // namespace narrowfp::hip

/* Templates, so that a program pays to compile only those that it calls. */
/* clang-format off */
#define NFP_HIP_ARITHMETIC(p, Real, mode, rounding)                                                \
    template <class R = Real> R __##p##add_##mode(Real a, Real b)                                  \
    { return narrowfp::hip::calculate<R>(rounding, nfp_add, a, b); }                               \
    template <class R = Real> R __##p##sub_##mode(Real a, Real b)                                  \
    { return narrowfp::hip::calculate<R>(rounding, nfp_subtract, a, b); }                          \
    template <class R = Real> R __##p##mul_##mode(Real a, Real b)                                  \
    { return narrowfp::hip::calculate<R>(rounding, nfp_multiply, a, b); }                          \
    template <class R = Real> R __##p##div_##mode(Real a, Real b)                                  \
    { return narrowfp::hip::calculate<R>(rounding, nfp_divide, a, b); }                            \
    template <class R = Real> R __##p##rcp_##mode(Real a)                                          \
    { return narrowfp::hip::calculate<R>(rounding, nfp_divide, 1, a); }                            \
    template <class R = Real> R __##p##sqrt_##mode(Real a)                                         \
    { return narrowfp::hip::calculate<R>(rounding, nfp_sqrt, a); }

#define NFP_HIP_FMA(name, Real, rounding)                                                          \
    template <class R = Real> R name(Real a, Real b, Real c)                                       \
    { return narrowfp::hip::calculate<R>(rounding, nfp_multiply_add, a, b, c); }

#define NFP_HIP_CONVERSION(name, From, To, convert, rounding)                                      \
    template <class R = To> R name(From x) { return narrowfp::hip::convert<R>(x, rounding); }

#define NFP_HIP_INTEGER_CONVERSIONS(name, Integer, mode, rounding)                                 \
    NFP_HIP_CONVERSION(__float2##name##_##mode, float, Integer, to_integer, rounding)              \
    NFP_HIP_CONVERSION(__double2##name##_##mode, double, Integer, to_integer, rounding)            \
    NFP_HIP_CONVERSION(__##name##2float_##mode, Integer, float, to_real, rounding)                 \
    NFP_HIP_CONVERSION(__##name##2double_##mode, Integer, double, to_real, rounding)

#define NFP_HIP_ROUNDED(mode, rounding)                                                            \
    NFP_HIP_ARITHMETIC(f, float, mode, rounding)                                                   \
    NFP_HIP_ARITHMETIC(d, double, mode, rounding)                                                  \
    NFP_HIP_FMA(__fmaf_##mode, float, rounding)                                                    \
    NFP_HIP_FMA(__fma_##mode, double, rounding)                                                    \
    NFP_HIP_CONVERSION(__double2float_##mode, double, float, to_real, rounding)                    \
    NFP_HIP_INTEGER_CONVERSIONS(int, int, mode, rounding)                                          \
    NFP_HIP_INTEGER_CONVERSIONS(uint, unsigned, mode, rounding)                                    \
    NFP_HIP_INTEGER_CONVERSIONS(ll, long long, mode, rounding)                                     \
    NFP_HIP_INTEGER_CONVERSIONS(ull, unsigned long long, mode, rounding)

NFP_HIP_ROUNDED(rn, NFP_ROUND_NEAREST_EVEN)
NFP_HIP_ROUNDED(rz, NFP_ROUND_ZERO)
NFP_HIP_ROUNDED(ru, NFP_ROUND_UP)
NFP_HIP_ROUNDED(rd, NFP_ROUND_DOWN)
/* clang-format on */

#undef NFP_HIP_ROUNDED
#undef NFP_HIP_INTEGER_CONVERSIONS
#undef NFP_HIP_CONVERSION
#undef NFP_HIP_FMA
#undef NFP_HIP_ARITHMETIC

#endif
