/* Arithmetic on halves and bfloat16s. The library does it, so each operation rounds once. */
#ifndef NARROWFP_HIP_NARROW_ARITHMETIC_H
#define NARROWFP_HIP_NARROW_ARITHMETIC_H

#include <hip/narrow/convert.h>

#include <narrowfp/scalar.h>

namespace nfp_narrow {

/* `operation` is nfp_add or one of its kin, which cannot fail in a format that has NaN. */
template <class Operation, class Float, class... More>
inline Float calculate(Operation *operation, Float first, More... more)
{
    uint64_t code = 0;
    operation(&code, format_of<Float>, bits_as<uint64_t>(first), bits_as<uint64_t>(more)...,
              nullptr, nullptr);
    return bits_as<Float>(code);
}

/* Exact, and never subnormal: so it compares rightly under flush-to-zero too. */
template <class Float>
inline double wide(Float number)
{
    return convert<double>(number);
}

/* A NaN loses to a number, and -0 is below 0. */
template <class Float>
inline Float extreme(Float a, Float b, bool larger)
{
    const double x = wide(a);
    const double y = wide(b);
    if (__builtin_isunordered(x, y))
        return __builtin_isnan(x) ? b : a;
    const bool a_is_below = x == y ? exact(a).negative : x < y;
    return a_is_below == larger ? b : a;
}

/* Clamps to [0, 1]. A NaN stays, as in HIP. */
template <class Float>
inline Float within_unit(Float number)
{
    const double value = wide(number);
    return value < 0 || value > 1 ? convert<Float>(value > 1) : number;
}

template <class Value, class Add>
inline Value add_atomically(Value *address, Value term, Add add)
{
    Value old;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    for (;;) {
        Value sum = add(old, term);
        if (__atomic_compare_exchange(address, &old, &sum, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED))
            return old;
    }
}

} // namespace nfp_narrow

#endif
