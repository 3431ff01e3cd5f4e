/* Integer and bit intrinsics. */
#ifndef NARROWFP_HIP_INTEGER_H
#define NARROWFP_HIP_INTEGER_H

#include <hip/detail/traits.h>

/* Each function is one line of arithmetic, and reads best as a row of a table. */
/* clang-format off */

/* ---- Counting and finding bits. As on a GPU, zero is a legal input. */

inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
inline unsigned __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __ffs(int x) { return __builtin_ffs(x); }
inline unsigned __ffsll(long long x) { return __builtin_ffsll(x); }

/* ---- Moving bits */

inline unsigned long long __brevll(unsigned long long x)
{
    x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    x = (x & 0x0F0F0F0F0F0F0F0F) << 4 | (x >> 4 & 0x0F0F0F0F0F0F0F0F);
    return __builtin_bswap64(x);
}
inline unsigned __brev(unsigned x) { return unsigned(__brevll(x) >> 32); }

namespace narrowfp::hip {

inline unsigned long long joined(unsigned low, unsigned high) { return low | (0ULL + high) << 32; }
inline int low_24_bits(int x) { return int(unsigned(x) << 8) >> 8; }

/* Offsets and widths count modulo the size of T. */
template <class T>
T extract_bits(T from, T offset, T width)
{
    const T last = 8 * sizeof(T) - 1;
    return from >> (offset & last) & ((T(1) << (width & last)) - 1);
}

template <class T>
T insert_bits(T into, T bits, T offset, T width)
{
    const T shift = offset & (8 * sizeof(T) - 1), ones = extract_bits(~T(), T(), width);
    return (into & ~(ones << shift)) | (bits & ones) << shift;
}

} // namespace narrowfp::hip

inline unsigned __bitextract_u32(unsigned from, unsigned offset, unsigned width)
{
    return narrowfp::hip::extract_bits(from, offset, width);
}

inline unsigned long long __bitextract_u64(unsigned long long from, unsigned offset, unsigned width)
{
    return narrowfp::hip::extract_bits<unsigned long long>(from, offset, width);
}

inline unsigned __bitinsert_u32(unsigned into, unsigned bits, unsigned offset, unsigned width)
{
    return narrowfp::hip::insert_bits(into, bits, offset, width);
}

inline unsigned long long __bitinsert_u64(unsigned long long into, unsigned long long bits,
                                          unsigned offset, unsigned width)
{
    return narrowfp::hip::insert_bits<unsigned long long>(into, bits, offset, width);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    const unsigned long long bytes = narrowfp::hip::joined(low, high);
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned(bytes >> 8 * (selector >> 4 * i & 7) & 0xFF) << 8 * i;
    return result;
}

/* The plain forms take the shift modulo 32, and the `c` forms clamp it to 32. */
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift)
{
    return unsigned(narrowfp::hip::joined(low, high) << (shift < 32 ? shift : 32) >> 32);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift)
{
    return unsigned(narrowfp::hip::joined(low, high) >> (shift < 32 ? shift : 32));
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return __funnelshift_lc(low, high, shift & 31);
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return __funnelshift_rc(low, high, shift & 31);
}

/* ---- Arithmetic that cannot overflow on the way */

inline int __hadd(int a, int b) { return int((0LL + a + b) >> 1); }
inline int __rhadd(int a, int b) { return int((1LL + a + b) >> 1); }
inline unsigned __uhadd(unsigned a, unsigned b) { return unsigned((0ULL + a + b) >> 1); }
inline unsigned __urhadd(unsigned a, unsigned b) { return unsigned((1ULL + a + b) >> 1); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a < b ? b - a : a - b); }
inline unsigned __sad(int a, int b, unsigned sum) { return __usad(a ^ 1U << 31, b ^ 1U << 31, sum); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
inline int __mulhi(int a, int b) { return int(1LL * a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return unsigned(1ULL * a * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return (long long)(__int128_t(a) * b >> 64); }

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return (unsigned long long)(__uint128_t(a) * b >> 64);
}

inline int __mul24(int a, int b)
{
    return int(1LL * narrowfp::hip::low_24_bits(a) * narrowfp::hip::low_24_bits(b));
}

/* ---- The same bits as another type */

inline int __float_as_int(float x) { return narrowfp::hip::same_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return narrowfp::hip::same_bits<unsigned>(x); }
inline float __int_as_float(int x) { return narrowfp::hip::same_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return narrowfp::hip::same_bits<float>(x); }
inline long long __double_as_longlong(double x) { return narrowfp::hip::same_bits<long long>(x); }
inline double __longlong_as_double(long long x) { return narrowfp::hip::same_bits<double>(x); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }

inline double __hiloint2double(int high, int low)
{
    return narrowfp::hip::same_bits<double>(narrowfp::hip::joined(low, high));
}

/* clang-format on */

#endif
