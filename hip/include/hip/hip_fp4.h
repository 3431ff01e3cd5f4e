/* HIP's FP4 types, with the first code in the low nibble. As in HIP, conversions always saturate,
 * and round to nearest even whatever hipRoundMode they are given. */
#ifndef NARROWFP_HIP_FP4_H
#define NARROWFP_HIP_FP4_H

#include <hip/hip_fp8.h>

enum __hip_fp4_interpretation_t { __HIP_E2M1 };

typedef unsigned char __hip_fp4_storage_t;
typedef unsigned char __hip_fp4x2_storage_t;
typedef unsigned short __hip_fp4x4_storage_t;

namespace nfp_narrow {

constexpr codec codec_for(__hip_fp4_interpretation_t)
{
    return {NFP_E2M1};
}

} // namespace nfp_narrow

NFP_HIP_PACKED_TYPES(fp4, e2m1, NFP_E2M1, )
NFP_HIP_PACKED_FUNCTIONS(fp4, nfp_narrow::codec_for(interpretation),
                         __hip_fp4_interpretation_t interpretation, hipRoundMode)

#endif
