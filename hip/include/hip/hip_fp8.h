/* HIP's FP8 types, in the OCP formats and the FNUZ ones of gfx942. Constructors saturate. */
#ifndef NARROWFP_HIP_FP8_H
#define NARROWFP_HIP_FP8_H

#include <hip/narrow/packed.h>

#define HIP_FP8_TYPE_OCP 1
#define HIP_FP8_TYPE_FNUZ 1

enum __hip_fp8_interpretation_t { __HIP_E4M3, __HIP_E5M2, __HIP_E4M3_FNUZ, __HIP_E5M2_FNUZ };

typedef unsigned char __hip_fp8_storage_t;
typedef unsigned short __hip_fp8x2_storage_t;
typedef unsigned int __hip_fp8x4_storage_t;

namespace nfp_narrow {

constexpr codec codec_for(__hip_fp8_interpretation_t interpretation,
                          __hip_saturation_t saturation = __HIP_SATFINITE)
{
    const nfp_format formats[] = {NFP_E4M3, NFP_E5M2, NFP_E4M3FNUZ, NFP_E5M2FNUZ};
    return {formats[interpretation], saturation};
}

/* A scale is a magnitude, and is rounded up or else toward zero. */
inline __hip_fp8_storage_t to_e8m0(nfp_exact value, __hip_saturation_t saturation,
                                   hipRoundMode mode)
{
    value.negative = false;
    const nfp_rounding rounding = mode == hipRoundPosInf ? NFP_ROUND_UP : NFP_ROUND_ZERO;
    return nfp_exact_to_code(nfp_layout_of(NFP_E8M0), value, rounding,
                             saturation == __HIP_SATFINITE, 0);
}

} // namespace nfp_narrow

/* clang-format off */
#define NFP_HIP_FP8_TYPES(element, interpretation, exponent_bits)                                  \
    NFP_HIP_PACKED_TYPES(fp8, element, nfp_narrow::codec_for(interpretation).format,               \
        static constexpr __hip_saturation_t __default_saturation = __HIP_SATFINITE;                \
        static constexpr __hip_fp8_interpretation_t __default_interpret = interpretation;          \
        static constexpr unsigned int __we = exponent_bits;                                        \
        static constexpr unsigned int __wm = 7 - __we;)
#define NFP_HIP_TO_E8M0(name, type)                                                                \
    inline __hip_fp8_storage_t __hip_cvt_##name##_to_e8m0(                                         \
        type value, __hip_saturation_t saturation, hipRoundMode mode)                              \
    {                                                                                              \
        return nfp_narrow::to_e8m0(nfp_narrow::exact(value), saturation, mode);                    \
    }

NFP_HIP_FP8_TYPES(e4m3, __HIP_E4M3, 4)
NFP_HIP_FP8_TYPES(e5m2, __HIP_E5M2, 5)
NFP_HIP_FP8_TYPES(e4m3_fnuz, __HIP_E4M3_FNUZ, 4)
NFP_HIP_FP8_TYPES(e5m2_fnuz, __HIP_E5M2_FNUZ, 5)
NFP_HIP_PACKED_FUNCTIONS(fp8, nfp_narrow::codec_for(interpretation, saturation),
                         __hip_saturation_t saturation, __hip_fp8_interpretation_t interpretation)
NFP_HIP_TO_E8M0(float, float)
NFP_HIP_TO_E8M0(double, double)
NFP_HIP_TO_E8M0(bfloat16raw, __hip_bfloat16_raw)
#undef NFP_HIP_FP8_TYPES
#undef NFP_HIP_TO_E8M0
/* clang-format on */

inline __hip_bfloat16_raw __hip_cvt_e8m0_to_bf16raw(__hip_fp8_storage_t code)
{
    return nfp_narrow::codec{NFP_E8M0}.decode<__hip_bfloat16_raw>(code);
}

#endif
