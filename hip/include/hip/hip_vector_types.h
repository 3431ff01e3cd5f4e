/* float4, int2 and their kin, with HIP's sizes, alignments and element-wise operators. */
#ifndef NARROWFP_HIP_VECTOR_TYPES_H
#define NARROWFP_HIP_VECTOR_TYPES_H

#include <hip/detail/keywords.h>
#include <hip/detail/traits.h>

struct nfp_dim3;

template <class T, unsigned N>
struct HIP_vector_type;

/* The members stand in the type itself, not in a base, so that a debugger shows them plainly. */
#define NFP_HIP_VECTOR_MEMBERS(N, ...)                                                             \
    using value_type = T;                                                                          \
    T __VA_ARGS__;                                                                                 \
    HIP_vector_type() = default;                                                                   \
    template <class X, class... U,                                                                 \
              std::enable_if_t<1 + sizeof...(U) == (N) && (std::is_convertible_v<X, T> && ... &&   \
                                                           std::is_convertible_v<U, T>),           \
                               int> = 0>                                                           \
    constexpr HIP_vector_type(X first, U... rest)                                                  \
        : HIP_vector_type(elements{{T(first), T(rest)...}})                                        \
    {                                                                                              \
    }                                                                                              \
    template <class U, std::enable_if_t<((N) > 1) && std::is_convertible_v<U, T>, long> = 0>       \
    explicit constexpr HIP_vector_type(U all)                                                      \
        : HIP_vector_type(elements{{T(all), T(all), T(all), T(all)}})                              \
    {                                                                                              \
    }                                                                                              \
    template <class U>                                                                             \
    explicit constexpr HIP_vector_type(const HIP_vector_type<U, N> &other) : HIP_vector_type(T())  \
    {                                                                                              \
        for (unsigned i = 0; i < (N); i++)                                                         \
            (*this)[i] = T(other[i]);                                                              \
    }                                                                                              \
    T &operator[](unsigned i)                                                                      \
    {                                                                                              \
        return reinterpret_cast<T *>(this)[i];                                                     \
    }                                                                                              \
    const T &operator[](unsigned i) const                                                          \
    {                                                                                              \
        return reinterpret_cast<const T *>(this)[i];                                               \
    }                                                                                              \
                                                                                                   \
private:                                                                                           \
    struct elements {                                                                              \
        T at[4];                                                                                   \
    };

template <class T>
struct HIP_vector_type<T, 1> {
    NFP_HIP_VECTOR_MEMBERS(1, x)
    constexpr HIP_vector_type(elements e) : x(e.at[0]) {}
};

template <class T>
struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
    NFP_HIP_VECTOR_MEMBERS(2, x, y)
    constexpr HIP_vector_type(elements e) : x(e.at[0]), y(e.at[1]) {}
};

template <class T>
struct HIP_vector_type<T, 3> {
    /* From threadIdx and its kin. */
    template <class Position, std::enable_if_t<std::is_same_v<Position, nfp_dim3>, int> = 0>
    constexpr HIP_vector_type(const Position &from) : x(from.x), y(from.y), z(from.z)
    {
    }
    NFP_HIP_VECTOR_MEMBERS(3, x, y, z)
    constexpr HIP_vector_type(elements e) : x(e.at[0]), y(e.at[1]), z(e.at[2]) {}
};

template <class T>
struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
    NFP_HIP_VECTOR_MEMBERS(4, x, y, z, w)
    constexpr HIP_vector_type(elements e) : x(e.at[0]), y(e.at[1]), z(e.at[2]), w(e.at[3]) {}
};
#undef NFP_HIP_VECTOR_MEMBERS

/* NOLINTBEGIN(bugprone-macro-parentheses): a type or an operator can have none. */
/* Templates, so that a program's own operators on float4 win. A scalar is first converted to T. */
#define NFP_HIP_VECTOR_OPERATOR(op)                                                                \
    template <class T, unsigned N>                                                                 \
    HIP_vector_type<T, N> &operator op##=(HIP_vector_type<T, N> &a, HIP_vector_type<T, N> b)       \
    {                                                                                              \
        for (unsigned i = 0; i < N; i++)                                                           \
            a[i] op## = b[i];                                                                      \
        return a;                                                                                  \
    }                                                                                              \
    template <class T, unsigned N, class U, narrowfp::hip::if_arithmetic<U> = 0>                   \
    HIP_vector_type<T, N> &operator op##=(HIP_vector_type<T, N> &a, U b)                           \
    {                                                                                              \
        return operator op##=<T, N>(a, HIP_vector_type<T, N>(b));                                  \
    }                                                                                              \
    template <class T, unsigned N>                                                                 \
    HIP_vector_type<T, N> operator op(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b)            \
    {                                                                                              \
        return operator op##=<T, N>(a, b);                                                         \
    }                                                                                              \
    template <class T, unsigned N, class U, narrowfp::hip::if_arithmetic<U> = 0>                   \
    HIP_vector_type<T, N> operator op(HIP_vector_type<T, N> a, U b)                                \
    {                                                                                              \
        return operator op##=<T, N>(a, HIP_vector_type<T, N>(b));                                  \
    }                                                                                              \
    template <class T, unsigned N, class U, narrowfp::hip::if_arithmetic<U> = 0>                   \
    HIP_vector_type<T, N> operator op(U a, HIP_vector_type<T, N> b)                                \
    {                                                                                              \
        return operator op<T, N>(HIP_vector_type<T, N>(a), b);                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
NFP_HIP_VECTOR_OPERATOR(+)
NFP_HIP_VECTOR_OPERATOR(-)
NFP_HIP_VECTOR_OPERATOR(*)
NFP_HIP_VECTOR_OPERATOR(/)
NFP_HIP_VECTOR_OPERATOR(%)
NFP_HIP_VECTOR_OPERATOR(&)
NFP_HIP_VECTOR_OPERATOR(|)
NFP_HIP_VECTOR_OPERATOR(^)
NFP_HIP_VECTOR_OPERATOR(<<)
NFP_HIP_VECTOR_OPERATOR(>>)
#undef NFP_HIP_VECTOR_OPERATOR

template <class T, unsigned N>
HIP_vector_type<T, N> operator-(HIP_vector_type<T, N> a)
{
    for (unsigned i = 0; i < N; i++)
        a[i] = -a[i];
    return a;
}

template <class T, unsigned N>
HIP_vector_type<T, N> operator~(HIP_vector_type<T, N> a)
{
    return a ^ ~T();
}

template <class T, unsigned N>
bool operator==(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b)
{
    for (unsigned i = 0; i < N; i++)
        if (a[i] != b[i])
            return false;
    return true;
}

template <class T, unsigned N>
bool operator!=(HIP_vector_type<T, N> a, HIP_vector_type<T, N> b)
{
    return !(a == b);
}

/* The makers are templates so that a program pays to compile only the types that it uses. */
#define NFP_HIP_VECTORS(name, type)                                                                \
    using name##1 = HIP_vector_type<type, 1>;                                                      \
    using name##2 = HIP_vector_type<type, 2>;                                                      \
    using name##3 = HIP_vector_type<type, 3>;                                                      \
    using name##4 = HIP_vector_type<type, 4>;                                                      \
    template <class V = name##1>                                                                   \
    constexpr V make_##name##1(type x)                                                             \
    {                                                                                              \
        return V(x);                                                                               \
    }                                                                                              \
    template <class V = name##2>                                                                   \
    constexpr V make_##name##2(type x, type y)                                                     \
    {                                                                                              \
        return V(x, y);                                                                            \
    }                                                                                              \
    template <class V = name##3>                                                                   \
    constexpr V make_##name##3(type x, type y, type z)                                             \
    {                                                                                              \
        return V(x, y, z);                                                                         \
    }                                                                                              \
    template <class V = name##4>                                                                   \
    constexpr V make_##name##4(type x, type y, type z, type w)                                     \
    {                                                                                              \
        return V(x, y, z, w);                                                                      \
    }
NFP_HIP_VECTORS(char, char)
NFP_HIP_VECTORS(uchar, unsigned char)
NFP_HIP_VECTORS(short, short)
NFP_HIP_VECTORS(ushort, unsigned short)
NFP_HIP_VECTORS(int, int)
NFP_HIP_VECTORS(uint, unsigned)
NFP_HIP_VECTORS(long, long)
NFP_HIP_VECTORS(ulong, unsigned long)
NFP_HIP_VECTORS(longlong, long long)
NFP_HIP_VECTORS(ulonglong, unsigned long long)
NFP_HIP_VECTORS(float, float)
NFP_HIP_VECTORS(double, double)
#undef NFP_HIP_VECTORS

#endif
