/* HIP's FP6 types, with a byte for each code. As in HIP, conversions always saturate, and round to
 * nearest even whatever hipRoundMode they are given. */
#ifndef NARROWFP_HIP_FP6_H
#define NARROWFP_HIP_FP6_H

#include <hip/hip_fp8.h>

enum __hip_fp6_interpretation_t { __HIP_E3M2, __HIP_E2M3 };

typedef unsigned char __hip_fp6_storage_t;
typedef unsigned short __hip_fp6x2_storage_t;
typedef unsigned int __hip_fp6x4_storage_t;

namespace nfp_narrow {

constexpr codec codec_for(__hip_fp6_interpretation_t interpretation)
{
    return {interpretation == __HIP_E2M3 ? NFP_E2M3 : NFP_E3M2};
}

} // namespace nfp_narrow

NFP_HIP_PACKED_TYPES(fp6, e2m3, NFP_E2M3, )
NFP_HIP_PACKED_TYPES(fp6, e3m2, NFP_E3M2, )
NFP_HIP_PACKED_FUNCTIONS(fp6, nfp_narrow::codec_for(interpretation),
                         __hip_fp6_interpretation_t interpretation, hipRoundMode)

#endif
