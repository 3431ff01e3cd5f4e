/* The sums and extremes that atomics, reductions and min and max have in common. */
#ifndef NARROWFP_HIP_ARITHMETIC_H
#define NARROWFP_HIP_ARITHMETIC_H

#include <hip/detail/traits.h>

namespace narrowfp::hip {

/* Integers wrap round, as they do in a GPU's atomics and reductions. */
template <class T>
T wrapping_sum(T a, T b)
{
    if constexpr (std::is_integral_v<T>)
        return T(static_cast<unsigned long long>(a) + static_cast<unsigned long long>(b));
    else
        return a + b;
}

template <class T>
T wrapping_difference(T a, T b)
{
    if constexpr (std::is_integral_v<T>)
        return T(static_cast<unsigned long long>(a) - static_cast<unsigned long long>(b));
    else
        return a - b;
}

/* A NaN loses to a number, and -0 is less than 0. */
template <class T>
constexpr T least(T a, T b)
{
    if constexpr (std::is_floating_point_v<T>)
        if (a != a || (a == b && __builtin_signbit(b)))
            return b;
    return b < a ? b : a;
}

template <class T>
constexpr T greatest(T a, T b)
{
    if constexpr (std::is_floating_point_v<T>)
        if (a != a || (a == b && __builtin_signbit(a)))
            return b;
    return a < b ? b : a;
}

} // namespace narrowfp::hip

#endif
