/* What HIP and CUDA both offer on the host, apart from their prefixes. Each driver defines
 * VENDOR(name), which puts __hip_ or __nv_ before a name, and ROUND_MODE, its enum's type. */
#include "driver.h"

/* clang-format off */
#define IN_EACH_ROUNDING(function, A)                                                              \
    CALL1(function##_rn, "", A) CALL1(function##_rz, "", A)                                        \
    CALL1(function##_rd, "", A) CALL1(function##_ru, "", A)
#define COMPARISON(name, tag, One) CALL2(__h##name, tag, One) CALL2(__h##name##u, tag, One)
#define OPERATOR(op, tag, A) OFFER("operator" #op tag, a op b, A, A)

#define FLOAT16(word, tag, One, Two)                                                               \
    CALL1(__##word##2float, "", One) CALL1(__float2##word, "", float)                              \
    CALL1(__double2##word, "", double) IN_EACH_ROUNDING(__float2##word, float)                     \
    CALL1(__int2##word##_rn, "", int) CALL1(__ull2##word##_rn, "", unsigned long long)             \
    CALL1(__##word##2int_rz, "", One) CALL1(__##word##2ushort_rz, "", One)                         \
    CALL2(__hadd, tag, One) CALL2(__hsub, tag, One) CALL2(__hmul, tag, One)                        \
    CALL2(__hdiv, tag, One) CALL2(__hmax, tag, One) CALL2(__hmin, tag, One)                        \
    CALL2(__hmax_nan, tag, One) CALL2(__hmin_nan, tag, One)                                        \
    CALL1(__hneg, tag, One) CALL1(__habs, tag, One) CALL1(__hisnan, tag, One)                      \
    COMPARISON(eq, tag, One) COMPARISON(ne, tag, One) COMPARISON(lt, tag, One)                     \
    COMPARISON(le, tag, One) COMPARISON(gt, tag, One) COMPARISON(ge, tag, One)                     \
    OPERATOR(+, tag, One) OPERATOR(-, tag, One) OPERATOR(*, tag, One) OPERATOR(/, tag, One)        \
    OPERATOR(<, tag, One) OPERATOR(>=, tag, One) OPERATOR(==, tag, One) OPERATOR(!=, tag, One)     \
    CALL2(__hadd2, tag, Two) CALL2(__hmul2, tag, Two) CALL2(__hlt2, tag, Two)                      \
    CALL2(__hbge2, tag, Two) CALL2(__lows2##word##2, tag, Two) CALL2(__highs2##word##2, tag, Two)  \
    CALL1(__lowhigh2highlow, tag, Two) CALL1(__high2##word##2, tag, Two)                           \
    CALL1(__##word##22float2, "", Two) CALL1(__float22##word##2_rn, "", float2)

#define CONSTRUCT(name, From) OFFER(#name " from " #From, VENDOR(name)(a).__x, From)
#define READ(name, To) OFFER(#name " to " #To, static_cast<To>(a), VENDOR(name))
#define PACKED(family, element)                                                                    \
    CONSTRUCT(family##_##element, float) CONSTRUCT(family##_##element, double)                     \
    CONSTRUCT(family##_##element, int) CONSTRUCT(family##_##element, __half)                       \
    CONSTRUCT(family##x2_##element, float2) CONSTRUCT(family##x2_##element, __half2)               \
    CONSTRUCT(family##x4_##element, float4)                                                        \
    OFFER(#family "x4_" #element " from halves", VENDOR(family##x4_##element)(a, b).__x,           \
          __half2, __half2)                                                                        \
    READ(family##_##element, float) READ(family##x2_##element, float2)                             \
    READ(family##x4_##element, float4)

inline void offer_common()
{
    FLOAT16(half, " f16", __half, __half2)
    FLOAT16(bfloat16, " bf16", VENDOR(bfloat16), VENDOR(bfloat162))
    PACKED(fp8, e4m3) PACKED(fp8, e5m2) PACKED(fp6, e2m3) PACKED(fp6, e3m2) PACKED(fp4, e2m1)
    READ(fp8_e4m3, int) READ(fp8_e5m2, short) READ(fp8_e5m2, __half) READ(fp8x2_e4m3, __half2)
    OFFER("cvt_float_to_fp8", VENDOR(cvt_float_to_fp8)(a, b, c),
          float, VENDOR(saturation_t), VENDOR(fp8_interpretation_t))
    OFFER("cvt_float_to_e8m0", VENDOR(cvt_float_to_e8m0)(a, b, c),
          float, VENDOR(saturation_t), ROUND_MODE)
    OFFER("cvt_e8m0_to_bf16raw", VENDOR(cvt_e8m0_to_bf16raw)(a), unsigned char)
}
/* clang-format on */

int main(int, char **argv)
{
    wanted_name = argv[1];
    offer_common();
    offer_all();
    fprintf(stderr, "\"%s\" is not offered\n", wanted_name);
    return 2;
}
