/* HIP on the CPU: the host API, and in C++ all that a kernel may call.
 *
 * Build with narrowfp-hipcc. docs/hip-differences.md lists where this differs from a GPU. */
#ifndef NARROWFP_HIP_RUNTIME_H
#define NARROWFP_HIP_RUNTIME_H

#include <hip/hip_runtime_api.h>

#ifdef __cplusplus
#include <hip/detail/atomics.h>
#include <hip/detail/integer.h>
#include <hip/detail/launch.h>
#include <hip/detail/math.h>
#include <hip/detail/mfma.h>
#include <hip/detail/rounding.h>
#include <hip/detail/sampling.h>
#include <hip/detail/wave.h>
#include <hip/hip_vector_types.h>
#endif

/* Programs count on HIP to bring these. */
#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#endif

#endif
