// The narrow HIP headers, for the Python tests to call.
#include <hip/hip_bfloat16.h>
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>

#define VENDOR(name) __hip_##name
#define ROUND_MODE hipRoundMode
#include "common_offers.h"

// clang-format off
#define MORE_FLOAT16(word, tag, One, Two)                                                          \
    CALL3(__hfma, tag, One) CALL3(__hfma2, tag, Two) CALL2(__hadd_sat, tag, One)                   \
    IN_EACH_ROUNDING(__int2##word, int) IN_EACH_ROUNDING(__ull2##word, unsigned long long)         \
    IN_EACH_ROUNDING(__##word##2ll, One) CALL1(__hisinf, tag, One)                                 \
    CALL1(hceil, tag, One) CALL1(hfloor, tag, One) CALL1(htrunc, tag, One) CALL1(hrint, tag, One)  \
    CALL1(hsqrt, tag, One) CALL1(hrsqrt, tag, One) CALL1(hrcp, tag, One) CALL1(hsin, tag, One)     \
    CALL1(hcos, tag, One) CALL1(hexp, tag, One) CALL1(hexp2, tag, One) CALL1(hexp10, tag, One)     \
    CALL1(hlog, tag, One) CALL1(hlog2, tag, One) CALL1(hlog10, tag, One) CALL1(h2exp, tag, Two)

using __amd_float_storage_t = float;
#define STORAGE(name) __amd_##name##_storage_t
#define INTERPRETATION(narrow) __amd_##narrow##_interpretation_t
#define SCALED(from, to, narrow)                                                                   \
    OFFER(#from "_to_" #to "_scale", __amd_cvt_##from##_to_##to##_scale(a, b, c),                  \
          STORAGE(from), INTERPRETATION(narrow), __amd_scale_t)
#define STOCHASTIC(from, to, narrow)                                                               \
    OFFER(#from "_to_" #to "_sr_scale", __amd_cvt_##from##_to_##to##_sr_scale(a, b, c, d),         \
          STORAGE(from), INTERPRETATION(narrow), unsigned, __amd_scale_t)
#define ALL_THREE(wide, narrow, count)                                                             \
    SCALED(wide##count, narrow##count, narrow) SCALED(narrow##count, wide##count, narrow)          \
    STOCHASTIC(wide##count, narrow##count, narrow)
#define OCP(wide)                                                                                  \
    SCALED(fp8, wide, fp8) STOCHASTIC(wide, fp8, fp8)                                              \
    SCALED(fp8x2, wide##x2, fp8) SCALED(wide##x2, fp8x2, fp8)                                      \
    ALL_THREE(wide, fp8, x8) ALL_THREE(wide, fp6, x32)                                             \
    ALL_THREE(wide, fp4, x2) ALL_THREE(wide, fp4, x8)

void offer_all()
{
    MORE_FLOAT16(half, " f16", __half, __half2)
    MORE_FLOAT16(bfloat16, " bf16", __hip_bfloat16, __hip_bfloat162)
    PACKED(fp8, e4m3_fnuz) PACKED(fp8, e5m2_fnuz)
    OCP(float) OCP(fp16) OCP(bf16)
    OFFER("float_to_fp16_sr", __amd_cvt_float_to_fp16_sr(a, b), float, unsigned)
    OFFER("float_to_bf16_sr", __amd_cvt_float_to_bf16_sr(a, b), float, unsigned)
    OFFER("hip_bfloat16", hip_bfloat16(a), float)
    OFFER("hip_bfloat16 truncated", hip_bfloat16(a, hip_bfloat16::truncate), float)
    OPERATOR(*, " hip_bfloat16", hip_bfloat16)
}
// clang-format on
