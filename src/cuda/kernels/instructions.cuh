// The GPU's own conversions, and the definitions that stand in where they are missing. The two may
// differ on NaNs alone.
#ifndef NFP_CUDA_INSTRUCTIONS_CUH
#define NFP_CUDA_INSTRUCTIONS_CUH

#include "cuda/kernels/launch.cuh"

#ifdef __CUDA_ARCH__
#define NFP_ARCH __CUDA_ARCH__
#define NFP_STAND_IN DEVICE
#else
#define NFP_ARCH 0
#define NFP_STAND_IN static __device__ __attribute__((noinline, unused))
#endif

constexpr bool ROUNDS_TO_FP8 = NFP_ARCH >= 890;

// Two codes, the first in the low bits, rounded to nearest. Only FP8 saturates.
template <nfp_format FORMAT>
NFP_STAND_IN uint32_t round_pair(float first, float second)
{
    const nfp_layout layout = nfp_layout_of(FORMAT);
    const auto round = [&](float value) {
        return uint32_t(nfp_exact_to_code(layout, nfp_exact_from_float(value),
                                          NFP_ROUND_NEAREST_EVEN, layout.bits == 8, 0));
    };
    return round(first) | round(second) << layout.bits;
}

#define NFP_ROUND_PAIR_WITH(format, instruction, type, constraint)                                 \
    template <>                                                                                    \
    __device__ __forceinline__ uint32_t round_pair<format>(float first, float second)              \
    {                                                                                              \
        type pair;                                                                                 \
        asm(instruction " %0, %1, %2;" : constraint(pair) : "f"(second), "f"(first));              \
        return pair;                                                                               \
    }
#if NFP_ARCH >= 800
NFP_ROUND_PAIR_WITH(NFP_BF16, "cvt.rn.bf16x2.f32", uint32_t, "=r")
NFP_ROUND_PAIR_WITH(NFP_F16, "cvt.rn.f16x2.f32", uint32_t, "=r")
#endif
#if NFP_ARCH >= 890
NFP_ROUND_PAIR_WITH(NFP_E4M3, "cvt.rn.satfinite.e4m3x2.f32", uint16_t, "=h")
NFP_ROUND_PAIR_WITH(NFP_E5M2, "cvt.rn.satfinite.e5m2x2.f32", uint16_t, "=h")
#endif

NFP_STAND_IN float widen_f16(uint16_t code)
{
#if NFP_ARCH
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(code));
    return value;
#else
    return nfp_exact_to_float(nfp_exact_from_element(NFP_F16, code));
#endif
}

#endif
