/* Launching a kernel, and turning what went wrong into HIP's errors. */
#include "state.h"

#include "base/error.h"

#include <stdio.h>
#include <string.h>

#define BOUNDS_COMPLAINT "the workgroup is larger than __launch_bounds__"

/* The launch syntax returns nothing, and a refusal that nobody checks looks like a wrong result. */
static hipError_t refuse(hipError_t error, const char *why)
{
    fprintf(stderr, "narrowfp: launch refused with %s: %s\n", hipGetErrorName(error), why);
    return nfp_hip_result(error);
}

/* On AMD GPUs a grid is measured in lanes, in 32 bits. */
static bool fits(uint64_t groups, uint64_t lanes)
{
    return groups * lanes > 0 && groups * lanes <= UINT32_MAX;
}

/* The limits that HIP has beyond the CPU runtime's. */
static hipError_t check(const nfp_hip_dispatch *dispatch, nfp_error *why)
{
    const dim3 grid = dispatch->grid, block = dispatch->block;
    const hipError_t stream = hipStreamQuery(dispatch->stream);
    if (stream != hipSuccess) {
        nfp_fail(why, NFP_ERR_ARGUMENT, "its %s does not exist",
                 stream == hipErrorStreamDetached ? "stream's context" : "stream");
        return stream;
    }
    if (!fits(grid.x, block.x) || !fits(grid.y, block.y) || !fits(grid.z, block.z)) {
        nfp_fail(why, NFP_ERR_ARGUMENT,
                 "the grid is [%u,%u,%u] of [%u,%u,%u]; expected 1 to 2^32 - 1 lanes on each axis",
                 grid.x, grid.y, grid.z, block.x, block.y, block.z);
        return hipErrorInvalidConfiguration;
    }
    if (dispatch->shared_bytes > nfp_hip_shared_limit()) {
        nfp_fail(why, NFP_ERR_ARGUMENT, "%zu bytes of shared memory are over the limit of %zu",
                 dispatch->shared_bytes, nfp_hip_shared_limit());
        return hipErrorInvalidValue;
    }
    return hipSuccess;
}

static hipError_t error_of(nfp_fault fault)
{
    switch (fault) {
    case NFP_FAULT_ASSERT:
        return hipErrorAssert;
    case NFP_FAULT_ADDRESS:
    case NFP_FAULT_STACK:
        return hipErrorIllegalAddress;
    default:
        return hipErrorLaunchFailure;
    }
}

/* narrowfp-hipcc makes each `extern __shared__` array outside a function a reference held here. */
NFP_API _Thread_local void *nfp_hip_dynamic_shared;

typedef struct lane_work {
    nfp_lane_loop *loop;
    const void *arguments;
    uint64_t launch; /* its number */
} lane_work;

static void start_lanes(const void *erased)
{
    const lane_work *work = erased;
    nfp_hip_reset_places(work->launch);
    nfp_hip_dynamic_shared = nfp_dynamic_shared();
    work->loop(work->arguments);
}

static hipError_t run(const nfp_hip_dispatch *dispatch, const lane_work *work)
{
    nfp_fault fault = NFP_FAULT_NONE;
    const nfp_launch launch = {
        .grid = {dispatch->grid.x, dispatch->grid.y, dispatch->grid.z},
        .group = {dispatch->block.x, dispatch->block.y, dispatch->block.z},
        .shared_bytes = dispatch->shared_bytes,
        .stack_bytes = nfp_hip_stack_bytes(),
        .wave_size = nfp_hip_wave_size(),
        .threads = nfp_hip_stream_threads(dispatch->stream),
        .fault = &fault,
    };
    nfp_error error;
    const nfp_status status = nfp_launch_kernel(&launch, dispatch->name, start_lanes, work, &error);
    if (status == NFP_OK)
        return hipSuccess;
    if (status == NFP_ERR_ARGUMENT)
        return refuse(hipErrorInvalidConfiguration, error.message);
    if (status != NFP_ERR_KERNEL)
        return refuse(hipErrorLaunchOutOfResources, error.message);
    if (strstr(error.message, BOUNDS_COMPLAINT))
        return refuse(hipErrorLaunchFailure, error.message);

    fflush(stdout);
    fprintf(stderr, "narrowfp: %s\n", error.message);
    nfp_hip_set_fault(error_of(fault));
    return error_of(fault);
}

hipError_t nfp_hip_launch(const nfp_hip_dispatch *dispatch, nfp_lane_loop *loop,
                          const void *arguments)
{
    static _Atomic uint64_t launches;
    REQUIRE(dispatch->name, hipErrorInvalidDeviceFunction);
    TRY(hipDeviceSynchronize());
    nfp_error why;
    const hipError_t error = check(dispatch, &why);
    if (error == hipSuccess)
        return run(dispatch, &(lane_work){loop, arguments, ++launches});
    nfp_locate(&why, why.status, "kernel %s", dispatch->name);
    return refuse(error, why.message);
}

void nfp_hip_refuse_bounds(unsigned max_lanes)
{
    char what[sizeof BOUNDS_COMPLAINT + 16];
    snprintf(what, sizeof what, BOUNDS_COMPLAINT "(%u)", max_lanes);
    nfp_lane_fail(NFP_FAULT_TRAP, what, NFP_SITE(NULL, 0));
}

/* <hip/detail/keywords.h> has <assert.h> declare and call this. */
NFP_API _Noreturn void nfp_hip_assert_fail(const char *condition, const char *file, unsigned line,
                                           const char *function);
extern _Noreturn void __assert_fail(const char *, const char *, unsigned, const char *);

void nfp_hip_assert_fail(const char *condition, const char *file, unsigned line,
                         const char *function)
{
    if (!nfp_in_kernel())
        __assert_fail(condition, file, line, function);
    char what[512];
    snprintf(what, sizeof what, "assertion `%s` failed", condition);
    nfp_lane_fail(NFP_FAULT_ASSERT, what, NFP_SITE(file, line));
}

void nfp_hip_poll(void)
{
    /* A yield costs the lane a fiber of its own, so it waits until polling is likely. */
    enum { PATIENCE = 4096 };
    static _Thread_local unsigned polls;
    if (++polls % PATIENCE == 0)
        nfp_lane_yield();
}
