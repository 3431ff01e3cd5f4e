/* Small tools for the templates in these headers. */
#ifndef NARROWFP_HIP_TRAITS_H
#define NARROWFP_HIP_TRAITS_H

#include <type_traits>

namespace narrowfp::hip {

/* T, in a place where it takes no part in deducing template arguments. */
template <class T>
using given = typename std::remove_cv<T>::type;

template <class... T>
using if_arithmetic = std::enable_if_t<(std::is_arithmetic_v<T> && ...), int>;

template <class To, class From>
inline To same_bits(From value)
{
    return __builtin_bit_cast(To, value);
}

} // namespace narrowfp::hip

#endif
