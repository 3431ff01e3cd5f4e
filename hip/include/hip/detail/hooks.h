/* What these headers ask of libnarrowfp-hip beyond HIP's own API. Not for programs to call. */
#ifndef NARROWFP_HIP_HOOKS_H
#define NARROWFP_HIP_HOOKS_H

#include <hip/hip_runtime_api.h>
#include <narrowfp/simt.h>

typedef struct nfp_hip_dispatch {
    const char *name; /**< NULL if the kernel is a null pointer. */
    dim3 grid, block;
    size_t shared_bytes;
    hipStream_t stream;
} nfp_hip_dispatch;

/** Runs a kernel. Why it was refused, or what mistake it made, goes to standard error. */
NFP_API hipError_t nfp_hip_launch(const nfp_hip_dispatch *dispatch, nfp_lane_loop *loop,
                                  const void *arguments);

/** Ends the caller's launch, whose workgroups have more than `max_lanes`. */
NFP_API void nfp_hip_refuse_bounds(unsigned max_lanes) __attribute__((noreturn));

/** Where a lane is in its kernel. See <hip/detail/place.h>. */
typedef struct nfp_hip_place {
    uint32_t start, size;
} nfp_hip_place;

/** Returns the place that the caller was in, for nfp_hip_leave_place. */
NFP_API nfp_hip_place nfp_hip_enter_place(unsigned index, unsigned count);
NFP_API void nfp_hip_leave_place(nfp_hip_place outer);

/** Returns a site that sorts as the caller's place does; outside any place, `site` itself. */
NFP_API nfp_site nfp_hip_placed_site(nfp_site site);

/** Says that the caller may be polling. Now and then, the workgroup's other lanes get a turn. */
NFP_API void nfp_hip_poll(void);

/** A texture's four channels at a point, and at a texel of its first row. */
NFP_API void nfp_hip_sample(double channels[4], hipTextureObject_t texture, float x, float y);
NFP_API void nfp_hip_fetch(double channels[4], hipTextureObject_t texture, int index);

/** A steady clock, in nanoseconds. */
NFP_API long long nfp_hip_clock(void);

/* HIP's functions of the same names, with digits to spare. */
NFP_API long double nfp_hip_sinpi(long double x) __attribute__((const));
NFP_API long double nfp_hip_cospi(long double x) __attribute__((const));
NFP_API long double nfp_hip_erfinv(long double x) __attribute__((const));
NFP_API long double nfp_hip_erfcinv(long double x) __attribute__((const));
NFP_API long double nfp_hip_erfcx(long double x) __attribute__((const));

#endif
