/* -mwavefrontsize64 and -mno-wavefrontsize64 make warpSize a constant, as it was before HIP 7. */
#ifndef NARROWFP_HIP_FIXED_WAVE_H
#define NARROWFP_HIP_FIXED_WAVE_H

#include <narrowfp/simt.h>

#define __AMDGCN_WAVEFRONT_SIZE __AMDGCN_WAVEFRONT_SIZE__

/* Members of this name change with it, so nothing that has one may be included earlier. */
#define warpSize nfp_hip_warp_size
static constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;

/** Gives every launch in the program waves of this size. Not for programs to call. */
NFP_API void nfp_hip_fix_wave_size(uint32_t lanes);

/* Before the program's own constructors, which may launch. */
__attribute__((constructor(101))) static void nfp_hip_announce_wave_size()
{
    nfp_hip_fix_wave_size(warpSize);
}

#endif
