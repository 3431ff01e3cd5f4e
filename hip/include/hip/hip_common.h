/* HIP's qualifiers and version, with no functions. */
#ifndef NARROWFP_HIP_COMMON_H
#define NARROWFP_HIP_COMMON_H

#include <hip/detail/keywords.h>
#include <hip/hip_version.h>

#endif
