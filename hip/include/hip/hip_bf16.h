/* HIP's __hip_bfloat16 and __hip_bfloat162. Every operation rounds once. */
#ifndef NARROWFP_HIP_BF16_H
#define NARROWFP_HIP_BF16_H

struct __hip_bfloat16_raw {
    unsigned short x;
};

struct alignas(4) __hip_bfloat162_raw {
    unsigned short x, y;
};

#define NFP_ONE __hip_bfloat16
#define NFP_TWO __hip_bfloat162
#define NFP_ONE_RAW __hip_bfloat16_raw
#define NFP_TWO_RAW __hip_bfloat162_raw
#define NFP_FORMAT NFP_BF16
#define NFP_NAME(before, after) before##bfloat16##after
#define NFP_CONVERSIONS
#define NFP_OPERATORS
#include <hip/narrow/float16_types.h>

inline __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 both)
{
    return {both, both};
}

#define HIPRT_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define HIPRT_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define HIPRT_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define HIPRT_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define HIPRT_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define HIPRT_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define HIPRT_ZERO_BF16 __ushort_as_bfloat16(0x0000)

#endif
