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

/** Says that the caller may be polling. Now and then, the workgroup's other lanes get a turn. */
NFP_API void nfp_hip_poll(void);

/** A steady clock, in nanoseconds. */
NFP_API long long nfp_hip_clock(void);

/* HIP's functions of the same names, with digits to spare. */
NFP_API long double nfp_hip_sinpi(long double x) __attribute__((const));
NFP_API long double nfp_hip_cospi(long double x) __attribute__((const));
NFP_API long double nfp_hip_erfinv(long double x) __attribute__((const));
NFP_API long double nfp_hip_erfcinv(long double x) __attribute__((const));
NFP_API long double nfp_hip_erfcx(long double x) __attribute__((const));

#endif
