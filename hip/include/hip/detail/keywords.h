/* HIP's qualifiers. narrowfp-hipcc includes this before every HIP source. */
#ifndef NARROWFP_HIP_KEYWORDS_H
#define NARROWFP_HIP_KEYWORDS_H

/* Host and device are one processor, with one memory. */
#define __host__
#define __device__
#define __global__
#define __constant__
#define __managed__
#define __grid_constant__

#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#if defined(__NARROWFP__) && defined(__HIPCC__)
/* narrowfp-hipcc rewrites __shared__, __launch_bounds__ and __noinline__ after preprocessing. */
#define __shared__ __shared__

/* assert() then reports the workgroup and lane. */
#define __assert_fail nfp_hip_assert_fail

/* Hints for AMD's register allocator. */
#define amdgpu_flat_work_group_size(...)
#define amdgpu_waves_per_eu(...)
#define amdgpu_num_sgpr(...)
#define amdgpu_num_vgpr(...)

#ifdef __AMDGCN_WAVEFRONT_SIZE__
#include <hip/detail/fixed_wave.h>
#endif

#ifndef __clang__
/* narrowfp-hipcc rewrites this too. */
#define ext_vector_type __nfp_ext_vector_type
#define __ext_vector_type__ __nfp_ext_vector_type
#else
/* Clang keeps these quiet inside macros, which it cannot see in preprocessed text. */
#pragma clang diagnostic ignored "-Wgnu-line-marker"
#pragma clang diagnostic ignored "-Wparentheses-equality"
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Wself-assign"
#pragma clang diagnostic ignored "-Wtautological-compare"
#pragma clang diagnostic ignored "-Wunused-value"
/* `#pragma unroll` is a hint for a GPU, and these attributes mean nothing here. */
#pragma clang diagnostic ignored "-Wpass-failed"
#pragma clang diagnostic ignored "-Wignored-attributes"
#endif

#else
#define __shared__ thread_local
#define __launch_bounds__(...)
#endif

#endif
