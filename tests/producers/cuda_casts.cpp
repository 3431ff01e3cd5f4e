// CUDA's own conversions, as its headers define them for the host.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstring>

template <class Narrow, class Wide>
static void cast(char *codes, const Wide *values, long count)
{
    for (long i = 0; i < count; i++) {
        const Narrow code(values[i]);
        std::memcpy(codes + i * sizeof code, &code, sizeof code);
    }
}

#define EXPORT(name, Narrow)                                                                       \
    extern "C" void float32_to_##name(char *codes, const float *values, long count)                \
    {                                                                                              \
        cast<Narrow>(codes, values, count);                                                        \
    }                                                                                              \
    extern "C" void float64_to_##name(char *codes, const double *values, long count)               \
    {                                                                                              \
        cast<Narrow>(codes, values, count);                                                        \
    }

EXPORT(bf16, __nv_bfloat16)
EXPORT(f16, __half)
EXPORT(e4m3, __nv_fp8_e4m3)
EXPORT(e5m2, __nv_fp8_e5m2)
EXPORT(e2m3, __nv_fp6_e2m3)
EXPORT(e3m2, __nv_fp6_e3m2)
EXPORT(e2m1, __nv_fp4_e2m1)
EXPORT(e8m0, __nv_fp8_e8m0)
