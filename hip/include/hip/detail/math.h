/* The functions that HIP's device library has beyond the C library's.
 *
 * The fast intrinsics, such as __expf, are as accurate here as the functions they stand for. */
#ifndef NARROWFP_HIP_MATH_H
#define NARROWFP_HIP_MATH_H

#include <hip/detail/arithmetic.h>
#include <hip/detail/hooks.h>
#include <narrowfp/fma.h>

#include <math.h>
#include <stdlib.h>

/* ---- fma on halves. <math.h> has the other types. */

#ifdef NFP_HAS_FLOAT16
inline _Float16 fma(_Float16 a, _Float16 b, _Float16 c)
{
    return nfp_fma_half(a, b, c);
}

namespace narrowfp::hip {

template <class T>
constexpr bool is_half = std::is_same_v<T, _Float16>;

template <class T>
using widened = std::conditional_t<is_half<T>, float, T>;

} // namespace narrowfp::hip

/* Beside another type a half counts as a float, and C++'s own promotion does the rest. */
template <class... T,
          std::enable_if_t<sizeof...(T) == 3 && (narrowfp::hip::is_half<T> || ...), int> = 0,
          narrowfp::hip::if_arithmetic<narrowfp::hip::widened<T>...> = 0>
auto fma(T... operands)
{
    return std::fma(narrowfp::hip::widened<T>(operands)...);
}
#endif

/* ---- min and max. Those of one type are no templates, so that they win over std::min. */

#define NFP_HIP_EXTREMES(min_name, max_name, type)                                                 \
    constexpr type min_name(type a, type b)                                                        \
    {                                                                                              \
        return narrowfp::hip::least(a, b);                                                         \
    }                                                                                              \
    constexpr type max_name(type a, type b)                                                        \
    {                                                                                              \
        return narrowfp::hip::greatest(a, b);                                                      \
    }
NFP_HIP_EXTREMES(min, max, int)
NFP_HIP_EXTREMES(min, max, unsigned)
NFP_HIP_EXTREMES(min, max, long)
NFP_HIP_EXTREMES(min, max, unsigned long)
NFP_HIP_EXTREMES(min, max, long long)
NFP_HIP_EXTREMES(min, max, unsigned long long)
NFP_HIP_EXTREMES(min, max, float)
NFP_HIP_EXTREMES(min, max, double)
NFP_HIP_EXTREMES(umin, umax, unsigned)
NFP_HIP_EXTREMES(llmin, llmax, long long)
NFP_HIP_EXTREMES(ullmin, ullmax, unsigned long long)
#undef NFP_HIP_EXTREMES

template <class A, class B, narrowfp::hip::if_arithmetic<A, B> = 0,
          std::enable_if_t<!std::is_same_v<A, B>, int> = 0>
constexpr auto min(A a, B b)
{
    return narrowfp::hip::least<decltype(a + b)>(a, b);
}

template <class A, class B, narrowfp::hip::if_arithmetic<A, B> = 0,
          std::enable_if_t<!std::is_same_v<A, B>, int> = 0>
constexpr auto max(A a, B b)
{
    return narrowfp::hip::greatest<decltype(a + b)>(a, b);
}

/* ---- Special functions, worked out in a wider type and then rounded */

/* Templates, so that they yield to a C library or a program that has the same function. */
#define NFP_HIP_FUNCTION(name, of_x)                                                               \
    template <class = void>                                                                        \
    double name(double argument)                                                                   \
    {                                                                                              \
        const long double x = argument;                                                            \
        return double(of_x);                                                                       \
    }                                                                                              \
    template <class = void>                                                                        \
    float name##f(float argument)                                                                  \
    {                                                                                              \
        const double x = argument;                                                                 \
        return float(of_x);                                                                        \
    }                                                                                              \
    template <class T, std::enable_if_t<std::is_same_v<T, float>, int> = 0>                        \
    float name(T x)                                                                                \
    {                                                                                              \
        return name##f(x);                                                                         \
    }
NFP_HIP_FUNCTION(rsqrt, 1 / std::sqrt(x))
NFP_HIP_FUNCTION(rcbrt, 1 / std::cbrt(x))
NFP_HIP_FUNCTION(sinpi, nfp_hip_sinpi(x))
NFP_HIP_FUNCTION(cospi, nfp_hip_cospi(x))
NFP_HIP_FUNCTION(erfinv, nfp_hip_erfinv(x))
NFP_HIP_FUNCTION(erfcinv, nfp_hip_erfcinv(x))
NFP_HIP_FUNCTION(erfcx, nfp_hip_erfcx(x))
NFP_HIP_FUNCTION(normcdf, erfcl(-x / sqrtl(2)) / 2)
NFP_HIP_FUNCTION(normcdfinv, 0 - sqrtl(2) * nfp_hip_erfcinv(2 * x))
#undef NFP_HIP_FUNCTION

/* clang-format off */
inline void sincospi(double x, double *sine, double *cosine) { *sine = sinpi(x), *cosine = cospi(x); }
inline void sincospif(float x, float *sine, float *cosine) { *sine = sinpif(x), *cosine = cospif(x); }
inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }

inline double rhypot(double a, double b) { return double(1 / hypotl(a, b)); }
inline double norm3d(double a, double b, double c) { return double(hypotl(hypotl(a, b), c)); }
inline double rnorm3d(double a, double b, double c) { return double(1 / hypotl(hypotl(a, b), c)); }
inline float rhypotf(float a, float b) { return float(rhypot(a, b)); }
inline float norm3df(float a, float b, float c) { return float(norm3d(a, b, c)); }
inline float rnorm3df(float a, float b, float c) { return float(rnorm3d(a, b, c)); }
inline double norm4d(double a, double b, double c, double d) { return double(hypotl(hypotl(a, b), hypotl(c, d))); }
inline double rnorm4d(double a, double b, double c, double d) { return double(1 / hypotl(hypotl(a, b), hypotl(c, d))); }
inline float norm4df(float a, float b, float c, float d) { return float(norm4d(a, b, c, d)); }
inline float rnorm4df(float a, float b, float c, float d) { return float(rnorm4d(a, b, c, d)); }
inline double powi(double base, int exponent) { return pow(base, exponent); }
inline float powif(float base, int exponent) { return float(powi(base, exponent)); }

inline float fdividef(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __frsqrt_rn(float x) { return rsqrtf(x); }
inline float __saturatef(float x) { return min(max(x, 0.0F), 1.0F); }
inline float __builtin_amdgcn_rcpf(float x) { return 1 / x; }
inline float __builtin_amdgcn_rsqf(float x) { return rsqrtf(x); }
inline float __builtin_amdgcn_exp2f(float x) { return exp2f(x); }
/* clang-format on */

/* glibc declares these names and does not export them, so they cannot be functions of ours. */
#define __expf expf
#define __exp2f exp2f
#define __exp10f exp10f
#define __logf logf
#define __log2f log2f
#define __log10f log10f
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __tanf tanf
#define __tanhf tanhf
#define __sincosf sincosf

#endif
