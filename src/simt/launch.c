/* Checking a launch, and sharing its workgroups among threads. */
#include "base/cpu.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/reserved.h"
#include "base/sizes.h"
#include "simt/debug.h"
#include "simt/helpers.h"
#include "simt/schedule.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    KIB = 1024,
    DEFAULT_STACK_KIB = 256,
    MIN_STACK_KIB = 32,
    MAX_STACK_KIB = 1024 * 1024,
    SHARED_ALIGNMENT = 256,
    /* Claims are small enough to even out the threads' loads, and large enough to be rare. */
    CLAIMS_PER_THREAD = 16,
    MAX_LANES_PER_CLAIM = 64 * 1024,
};

/* Leaves `value` alone if the variable is unset or empty. */
static nfp_status read_variable(uint64_t *value, const char *name, nfp_error *error)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return NFP_OK;
    char *end;
    const long long number = strtoll(text, &end, 10);
    if (*end || number < 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s is '%s'; expected a whole number", name, text);
    *value = (uint64_t)number;
    return NFP_OK;
}

nfp_status nfp_wave_size(uint32_t *size, uint32_t requested, nfp_error *error)
{
    static const char variable[] = "NARROWFP_WAVE_SIZE";
    uint64_t lanes = requested ? requested : NFP_MAX_WAVE_LANES;
    if (!requested)
        NFP_TRY(read_variable(&lanes, variable, error));
    if (lanes != 32 && lanes != 64)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s is %llu; expected 32 or 64",
                        requested ? "the wave size" : variable, (unsigned long long)lanes);
    *size = (uint32_t)lanes;
    return NFP_OK;
}

static nfp_status choose_stack(size_t *bytes, size_t requested, nfp_error *error)
{
    static const char variable[] = "NARROWFP_STACK_KIB";
    uint64_t kib = requested ? nfp_divide_up(requested, KIB) : DEFAULT_STACK_KIB;
    if (!requested)
        NFP_TRY(read_variable(&kib, variable, error));
    if (kib < MIN_STACK_KIB || kib > MAX_STACK_KIB)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s is %llu KiB; expected %d to %d KiB",
                        requested ? "a lane's stack" : variable, (unsigned long long)kib,
                        MIN_STACK_KIB, MAX_STACK_KIB);
    *bytes = kib * KIB;
    return NFP_OK;
}

static nfp_status check_fault_action(nfp_error *error)
{
    const char *action = getenv("NARROWFP_ON_FAULT");
    if (action && *action && !nfp_mistakes_are_fatal())
        return nfp_fail(error, NFP_ERR_ARGUMENT, "NARROWFP_ON_FAULT is '%s'; expected abort",
                        action);
    return NFP_OK;
}

static nfp_dim3 with_defaults(nfp_dim3 size)
{
    return (nfp_dim3){size.x, size.y ? size.y : 1, size.z ? size.z : 1};
}

/* Saturates. */
static uint64_t volume(nfp_dim3 size)
{
    uint64_t product;
    return nfp_mul_overflows(&product, (uint64_t)size.x * size.y, size.z) ? UINT64_MAX : product;
}

static nfp_status plan(nfp_dispatch *dispatch, const nfp_launch *launch, nfp_error *error)
{
    NFP_TRY(NFP_CHECK_RESERVED(launch, nfp_launch, error));
    const nfp_dim3 grid = with_defaults(launch->grid), group = with_defaults(launch->group);
    if (volume(group) == 0 || volume(group) > NFP_MAX_GROUP_LANES)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the workgroup is [%u,%u,%u]; expected 1 to %d lanes in all", group.x,
                        group.y, group.z, NFP_MAX_GROUP_LANES);
    if (volume(grid) == 0 || volume(grid) > INT64_MAX)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the grid is [%u,%u,%u]; expected 1 to 2^63 - 1 workgroups in all", grid.x,
                        grid.y, grid.z);
    if (launch->shared_bytes > NFP_MAX_SHARED_BYTES)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "%zu bytes of dynamic shared memory are over the limit of %d",
                        launch->shared_bytes, NFP_MAX_SHARED_BYTES);
    NFP_TRY(nfp_wave_size(&dispatch->wave_size, launch->wave_size, error));
    NFP_TRY(choose_stack(&dispatch->stack_bytes, launch->stack_bytes, error));
    NFP_TRY(check_fault_action(error));
    dispatch->grid = grid;
    dispatch->group = group;
    dispatch->group_count = volume(grid);
    dispatch->lane_count = (uint32_t)volume(group);
    dispatch->wave_count = (uint32_t)nfp_divide_up(dispatch->lane_count, dispatch->wave_size);
    dispatch->shared_bytes = launch->shared_bytes;
    return NFP_OK;
}

/* As many as are allowed, have work, and could give every lane a fiber. */
static unsigned count_workers(const nfp_dispatch *dispatch, unsigned allowed)
{
    if (dispatch->is_debugged)
        return 1;
    const unsigned fibers = nfp_has_tsan() ? NFP_MAX_TSAN_FIBERS : NFP_MAX_FIBERS;
    return (unsigned)nfp_min(nfp_min(allowed, dispatch->group_count),
                             fibers / dispatch->lane_count);
}

/* A GPU drops a write past the end of shared memory, and programs get away with it. So spare room
 * follows, unless AddressSanitizer is there to report the write. */
static bool provide_shared(nfp_worker *worker)
{
    const size_t bytes = worker->dispatch->shared_bytes;
    if (bytes == 0) { /* Any access is then a crash that can be explained. */
        worker->shared = nfp_fiber_guard(worker->signal_stack);
        return true;
    }
    if (posix_memalign(&worker->shared, SHARED_ALIGNMENT,
                       nfp_has_asan() ? bytes : 2 * NFP_MAX_SHARED_BYTES) != 0)
        return false;
    memset(worker->shared, 0xFF, bytes); /* NaN, to expose a read before a write */
    return true;
}

static bool equip(nfp_worker *worker)
{
    const nfp_dispatch *dispatch = worker->dispatch;
    worker->lanes = calloc(dispatch->lane_count + NFP_LANES_AHEAD, sizeof *worker->lanes);
    worker->waves = calloc(dispatch->wave_count, sizeof *worker->waves);
    worker->fibers = calloc(dispatch->lane_count + 1, sizeof(nfp_fiber *));
    worker->signal_stack = nfp_fiber_take(dispatch->stack_bytes);
    return worker->lanes && worker->waves && worker->fibers && worker->signal_stack &&
           provide_shared(worker);
}

static void dismiss(nfp_worker *worker)
{
    while (worker->fiber_count > 0)
        nfp_fiber_give_back(worker->fibers[--worker->fiber_count]);
    nfp_fiber_give_back(worker->signal_stack);
    if (worker->dispatch->shared_bytes > 0)
        free(worker->shared);
    free(worker->fibers);
    free(worker->waves);
    free(worker->lanes);
}

static bool work(nfp_worker *worker)
{
    const nfp_fiber *spare = worker->signal_stack;
    stack_t previous;
    const stack_t ours = {.ss_sp = spare->low, .ss_size = (size_t)(spare->high - spare->low)};
    const bool is_installed = sigaltstack(&ours, &previous) == 0;
    const nfp_float_mode callers = nfp_float_mode_enter();
    nfp_debug_add_worker(worker);
    const bool has_run = nfp_run_groups(worker);
    nfp_debug_remove_worker(worker);
    nfp_float_mode_leave(callers);
    if (is_installed)
        sigaltstack(&previous, NULL);
    return has_run;
}

static void run_worker(void *dispatch)
{
    nfp_worker worker = {.dispatch = dispatch};
    if (!equip(&worker) || !work(&worker))
        nfp_record_mistake(dispatch, 0,
                           &(nfp_mistake){NFP_ERR_MEMORY, .text = "out of memory for a workgroup"});
    dismiss(&worker);
}

static void run_dispatch(nfp_dispatch *dispatch, unsigned threads)
{
    nfp_debug_begin_dispatch(dispatch);
    dispatch->is_watched = dispatch->is_debugged || nfp_has_tsan();
    const unsigned workers = count_workers(dispatch, threads);
    dispatch->groups_per_claim =
        nfp_min(nfp_divide_up(dispatch->group_count, workers * CLAIMS_PER_THREAD),
                MAX_LANES_PER_CLAIM / dispatch->lane_count);
    nfp_crashes_catch();
    nfp_run_with_helpers(run_worker, dispatch, workers - 1);
    nfp_crashes_release();
    nfp_debug_end_dispatch(dispatch);
}

nfp_status nfp_launch_kernel(const nfp_launch *launch, const char *name, nfp_lane_loop *loop,
                             const void *arguments, nfp_error *error)
{
    if (!launch || !name || !loop)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "a launch needs a shape, a name and a lane loop");
    if (launch->fault)
        *launch->fault = NFP_FAULT_NONE;
    if (nfp_self)
        return nfp_fail(error, NFP_ERR_UNSUPPORTED, "kernel %s: a kernel cannot launch it", name);
    nfp_dispatch dispatch = {
        .name = name, .loop = loop, .arguments = arguments, .failed_group = NFP_NO_GROUP};
    unsigned threads;
    NFP_TRY(nfp_locate(error, plan(&dispatch, launch, error), "kernel %s", name));
    NFP_TRY(nfp_threads_choose(&threads, launch->threads, error));

    run_dispatch(&dispatch, threads);
    if (dispatch.failed_group == NFP_NO_GROUP)
        return NFP_OK;
    if (launch->fault)
        *launch->fault = dispatch.mistake.fault;
    return nfp_explain_mistake(&dispatch.mistake, error);
}
