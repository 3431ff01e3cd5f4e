/* HIP's __half and __half2. Every operation rounds once, to the same bits under any compiler. */
#ifndef NARROWFP_HIP_FP16_H
#define NARROWFP_HIP_FP16_H

#include <hip/narrow/convert.h>

#ifdef NFP_HIP_FLOAT16
typedef NFP_HIP_VECTOR(NFP_HIP_FLOAT16, 2) _Float16_2;
#define NFP_NATIVE NFP_HIP_FLOAT16
#ifdef __clang__ /* GCC allows no __half in an anonymous struct. */
#define NFP_NATIVE2 _Float16_2
#endif
#endif

struct __half_raw {
    union {
#ifdef NFP_NATIVE
        NFP_NATIVE data;
#endif
        unsigned short x;
    };
};

struct alignas(4) __half2_raw {
    __extension__ union {
        __extension__ struct {
            __half_raw x, y;
        };
#ifdef NFP_NATIVE
        _Float16_2 data;
#endif
    };
};

#define NFP_ONE __half
#define NFP_TWO __half2
#define NFP_ONE_RAW __half_raw
#define NFP_TWO_RAW __half2_raw
#define NFP_FORMAT NFP_F16
#define NFP_NAME(before, after) before##half##after
#ifndef __HIP_NO_HALF_CONVERSIONS__
#define NFP_CONVERSIONS
#endif
#ifndef __HIP_NO_HALF_OPERATORS__
#define NFP_OPERATORS
#endif
#include <hip/narrow/float16_types.h>

inline __half2 __half2half2(__half both)
{
    return {both, both};
}

/* Summed in double. A GPU may differ in the last place. */
inline float amd_mixed_dot(__half2 a, __half2 b, float c, bool saturate)
{
    using nfp_narrow::wide;
    const float sum = wide(a.x) * wide(b.x) + wide(a.y) * wide(b.y) + c;
    return saturate ? nfp_narrow::within_unit(sum) : sum;
}

#ifndef HIP_NO_HALF
using half = __half;
using half2 = __half2;
#endif

#define HIPRT_INF_FP16 __ushort_as_half(0x7c00)
#define HIPRT_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define HIPRT_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define HIPRT_NAN_FP16 __ushort_as_half(0x7fff)
#define HIPRT_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define HIPRT_ONE_FP16 __ushort_as_half(0x3c00)
#define HIPRT_ZERO_FP16 __ushort_as_half(0x0000)

#endif
