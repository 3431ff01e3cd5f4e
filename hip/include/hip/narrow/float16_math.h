/* Part of float16_types.h: the intrinsics that calculate and compare. Each line defines one for a
 * single value, and its twin for a pair. */

/* clang-format off */
#define NFP_UNARY(one, two, result)                                                                \
    inline NFP_ONE one(NFP_ONE a) { return result; }                                               \
    inline NFP_TWO two(NFP_TWO a) { return {one(a.x), one(a.y)}; }
#define NFP_BINARY(one, two, result)                                                               \
    inline NFP_ONE one(NFP_ONE a, NFP_ONE b) { return result; }                                    \
    inline NFP_TWO two(NFP_TWO a, NFP_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define NFP_TERNARY(one, two, result)                                                              \
    inline NFP_ONE one(NFP_ONE a, NFP_ONE b, NFP_ONE c) { return result; }                         \
    inline NFP_TWO two(NFP_TWO a, NFP_TWO b, NFP_TWO c)                                            \
    {                                                                                              \
        return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                           \
    }
/* Computed in double, which has 42 bits to spare, and rounded. */
#define NFP_FUNCTION(name, function)                                                               \
    NFP_UNARY(h##name, h2##name, NFP_NAME(__double2, )(function(nfp_narrow::wide(a))))
/* A pair of answers is a pair of ones and zeros. */
#define NFP_TEST(name, kind_name)                                                                  \
    inline bool name(NFP_ONE a) { return nfp_narrow::exact(a).kind == NFP_EXACT_##kind_name; }     \
    inline NFP_TWO name##2(NFP_TWO a) { return NFP_NAME(__floats2, 2_rn)(name(a.x), name(a.y)); }
#define NFP_COMPARISON(name, holds)                                                                \
    inline bool __h##name(NFP_ONE a, NFP_ONE b)                                                    \
    {                                                                                              \
        const double x = nfp_narrow::wide(a), y = nfp_narrow::wide(b);                             \
        return holds;                                                                              \
    }                                                                                              \
    inline NFP_TWO __h##name##2(NFP_TWO a, NFP_TWO b)                                              \
    {                                                                                              \
        return NFP_NAME(__floats2, 2_rn)(__h##name(a.x, b.x), __h##name(a.y, b.y));                \
    }                                                                                              \
    inline bool __hb##name##2(NFP_TWO a, NFP_TWO b)                                                \
    {                                                                                              \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                         \
    }
/* NOLINTBEGIN(bugprone-macro-parentheses): a type or an operator can have none. */
#define NFP_ATOMIC_ADD(name, type, add)                                                            \
    inline type name(type *address, type term)                                                     \
    {                                                                                              \
        return nfp_narrow::add_atomically(address, term, [](type a, type b) { return add(a, b); }); \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

NFP_TEST(__hisnan, NAN)
NFP_TEST(__hisinf, INFINITE)

NFP_COMPARISON(eq, x == y)
NFP_COMPARISON(ne, x != y) /* True for NaN, as in HIP; CUDA's is false. */
NFP_COMPARISON(lt, x < y)
NFP_COMPARISON(le, x <= y)
NFP_COMPARISON(gt, x > y)
NFP_COMPARISON(ge, x >= y)
NFP_COMPARISON(equ, !(x < y || x > y))
NFP_COMPARISON(neu, x != y)
NFP_COMPARISON(ltu, !(x >= y))
NFP_COMPARISON(leu, !(x > y))
NFP_COMPARISON(gtu, !(x <= y))
NFP_COMPARISON(geu, !(x < y))

NFP_BINARY(__hmax, __hmax2, nfp_narrow::extreme(a, b, true))
NFP_BINARY(__hmin, __hmin2, nfp_narrow::extreme(a, b, false))
NFP_BINARY(__hmax_nan, __hmax2_nan, __hisnan(a) ? a : __hisnan(b) ? b : __hmax(a, b))
NFP_BINARY(__hmin_nan, __hmin2_nan, __hisnan(a) ? a : __hisnan(b) ? b : __hmin(a, b))
NFP_UNARY(__hneg, __hneg2, NFP_NAME(__ushort_as_, )(NFP_NAME(__, _as_ushort)(a) ^ 0x8000))
NFP_UNARY(__habs, __habs2, NFP_NAME(__ushort_as_, )(NFP_NAME(__, _as_ushort)(a) & 0x7fff))

NFP_BINARY(__hadd, __hadd2, nfp_narrow::calculate(nfp_add, a, b))
NFP_BINARY(__hsub, __hsub2, nfp_narrow::calculate(nfp_subtract, a, b))
NFP_BINARY(__hmul, __hmul2, nfp_narrow::calculate(nfp_multiply, a, b))
NFP_BINARY(__hdiv, __h2div, nfp_narrow::calculate(nfp_divide, a, b))
NFP_TERNARY(__hfma, __hfma2, nfp_narrow::calculate(nfp_multiply_add, a, b, c))
NFP_UNARY(hsqrt, h2sqrt, nfp_narrow::calculate(nfp_sqrt, a))
NFP_UNARY(hrcp, h2rcp, __hdiv(NFP_NAME(__float2, )(1), a))

/* These forbid a GPU's compiler to fuse them. Here nothing is ever fused. */
NFP_BINARY(__hadd_rn, __hadd2_rn, __hadd(a, b))
NFP_BINARY(__hsub_rn, __hsub2_rn, __hsub(a, b))
NFP_BINARY(__hmul_rn, __hmul2_rn, __hmul(a, b))

NFP_BINARY(__hadd_sat, __hadd2_sat, nfp_narrow::within_unit(__hadd(a, b)))
NFP_BINARY(__hsub_sat, __hsub2_sat, nfp_narrow::within_unit(__hsub(a, b)))
NFP_BINARY(__hmul_sat, __hmul2_sat, nfp_narrow::within_unit(__hmul(a, b)))
NFP_TERNARY(__hfma_sat, __hfma2_sat, nfp_narrow::within_unit(__hfma(a, b, c)))

NFP_FUNCTION(ceil, ::ceil)
NFP_FUNCTION(floor, ::floor)
NFP_FUNCTION(trunc, ::trunc)
NFP_FUNCTION(rint, ::roundeven)
NFP_FUNCTION(rsqrt, 1 / ::sqrt)
NFP_FUNCTION(sin, ::sin)
NFP_FUNCTION(cos, ::cos)
NFP_FUNCTION(exp, ::exp)
NFP_FUNCTION(exp2, ::exp2)
NFP_FUNCTION(exp10, ::exp10)
NFP_FUNCTION(log, ::log)
NFP_FUNCTION(log2, ::log2)
NFP_FUNCTION(log10, ::log10)

NFP_ATOMIC_ADD(atomicAdd, NFP_ONE, __hadd)
NFP_ATOMIC_ADD(atomicAdd, NFP_TWO, __hadd2)
/* clang-format on */

#undef NFP_UNARY
#undef NFP_BINARY
#undef NFP_TERNARY
#undef NFP_FUNCTION
#undef NFP_TEST
#undef NFP_COMPARISON
#undef NFP_ATOMIC_ADD
