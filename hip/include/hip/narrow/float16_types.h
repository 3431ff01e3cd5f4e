/* A 16-bit float and a pair of them, with their operators and intrinsics.
 *
 * HIP gives __half and __hip_bfloat16 one interface under two sets of names. So <hip/hip_fp16.h>
 * and <hip/hip_bf16.h> each include this file, which has no guard, after defining:
 *
 *   NFP_ONE, NFP_TWO          the two types
 *   NFP_ONE_RAW, NFP_TWO_RAW  their plain structs, which are already declared
 *   NFP_FORMAT                their nfp_format
 *   NFP_NAME(before, after)   an intrinsic's name, with "half" or "bfloat16" in the middle
 *   NFP_CONVERSIONS           if defined, they convert to and from C++'s numbers
 *   NFP_OPERATORS             if defined, they have arithmetic operators
 *   NFP_NATIVE, NFP_NATIVE2   if defined, the compiler's types for their members `data` */
#include <hip/hip_vector_types.h>
#include <hip/narrow/arithmetic.h>

struct NFP_ONE;
template <>
inline constexpr nfp_format nfp_narrow::format_of<NFP_ONE> = NFP_FORMAT;
template <>
inline constexpr nfp_format nfp_narrow::format_of<NFP_ONE_RAW> = NFP_FORMAT;

struct NFP_ONE {
    NFP_ONE() = default;
    constexpr NFP_ONE(const NFP_ONE_RAW &raw) : __x(raw.x) {}
    operator NFP_ONE_RAW() const { return nfp_narrow::bits_as<NFP_ONE_RAW>(__x); }
    operator NFP_ONE_RAW() const volatile { return nfp_narrow::bits_as<NFP_ONE_RAW>(+__x); }

    /* A template, so that plain assignment is preferred wherever both would do. */
    template <class = void>
    void operator=(const NFP_ONE &other) volatile
    {
        __x = other.__x;
    }

#ifdef NFP_CONVERSIONS
    template <class Number, nfp_narrow::if_built_in<Number> = 0>
    NFP_ONE(Number number) : NFP_ONE(nfp_narrow::convert<NFP_ONE_RAW>(number))
    {
    }
    template <class Number, nfp_narrow::if_built_in<Number> = 0>
    operator Number() const
    {
        return nfp_narrow::convert<Number>(*this);
    }
    operator float() const { return nfp_narrow::convert<float>(*this); }
#endif

protected:
    union {
        unsigned short __x;
#ifdef NFP_NATIVE
        NFP_NATIVE data;
#endif
    };
};

struct alignas(4) NFP_TWO {
#ifdef NFP_NATIVE2
    __extension__ union {
        __extension__ struct {
            NFP_ONE x, y;
        };
        NFP_NATIVE2 data;
    };
    NFP_TWO(NFP_NATIVE2 both) : data(both) {}
    operator NFP_NATIVE2() const { return data; }
#else
    NFP_ONE x, y;
#endif

    NFP_TWO() = default;
    constexpr NFP_TWO(const NFP_ONE &low, const NFP_ONE &high) : x(low), y(high) {}
    NFP_TWO(const NFP_TWO_RAW &raw) : NFP_TWO(nfp_narrow::bits_as<NFP_TWO>(raw)) {}
    operator NFP_TWO_RAW() const { return nfp_narrow::bits_as<NFP_TWO_RAW>(*this); }
    operator float2() const
    {
        return {nfp_narrow::convert<float>(x), nfp_narrow::convert<float>(y)};
    }
};

#include <hip/narrow/float16_conversions.h>
#include <hip/narrow/float16_math.h>

#ifdef NFP_OPERATORS
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type or an operator can have none. */
#define NFP_ARITHMETIC(type, op, intrinsic)                                                    \
    inline type operator op(const type &a, const type &b) { return intrinsic(a, b); }          \
    inline type &operator op##=(type &a, const type &b) { return a = intrinsic(a, b); }
#define NFP_STEP(type, op, step, one)                                                          \
    inline type &operator op(type &a) { return a = step(a, one); }                             \
    inline type operator op(type &a, int) { const type old = a; op a; return old; }
/* NOLINTEND(bugprone-macro-parentheses) */
#define NFP_RELATION(op, intrinsic, on_both)                                                   \
    inline bool operator op(const NFP_ONE &a, const NFP_ONE &b) { return intrinsic(a, b); }    \
    inline bool operator op(const NFP_TWO &a, const NFP_TWO &b) { return on_both(a, b); }

NFP_ARITHMETIC(NFP_ONE, +, __hadd)
NFP_ARITHMETIC(NFP_ONE, -, __hsub)
NFP_ARITHMETIC(NFP_ONE, *, __hmul)
NFP_ARITHMETIC(NFP_ONE, /, __hdiv)
NFP_ARITHMETIC(NFP_TWO, +, __hadd2)
NFP_ARITHMETIC(NFP_TWO, -, __hsub2)
NFP_ARITHMETIC(NFP_TWO, *, __hmul2)
NFP_ARITHMETIC(NFP_TWO, /, __h2div)
NFP_STEP(NFP_ONE, ++, __hadd, NFP_NAME(__float2, )(1))
NFP_STEP(NFP_ONE, --, __hsub, NFP_NAME(__float2, )(1))
NFP_STEP(NFP_TWO, ++, __hadd2, NFP_NAME(__float2, 2_rn)(1))
NFP_STEP(NFP_TWO, --, __hsub2, NFP_NAME(__float2, 2_rn)(1))
NFP_RELATION(==, __heq, __hbeq2)
NFP_RELATION(!=, __hne, !__hbeq2)
NFP_RELATION(<, __hlt, __hblt2)
NFP_RELATION(<=, __hle, __hble2)
NFP_RELATION(>, __hgt, __hbgt2)
NFP_RELATION(>=, __hge, __hbge2)

inline NFP_ONE operator+(const NFP_ONE &a) { return a; }
inline NFP_TWO operator+(const NFP_TWO &a) { return a; }
inline NFP_ONE operator-(const NFP_ONE &a) { return __hneg(a); }
inline NFP_TWO operator-(const NFP_TWO &a) { return __hneg2(a); }
/* clang-format on */

#undef NFP_ARITHMETIC
#undef NFP_STEP
#undef NFP_RELATION
#endif

#undef NFP_ONE
#undef NFP_TWO
#undef NFP_ONE_RAW
#undef NFP_TWO_RAW
#undef NFP_FORMAT
#undef NFP_NAME
#undef NFP_CONVERSIONS
#undef NFP_OPERATORS
#undef NFP_NATIVE
#undef NFP_NATIVE2
