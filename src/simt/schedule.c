#include "simt/schedule.h"

#include "base/sizes.h"
#include "simt/debug.h"

#include <stdio.h>

__thread nfp_dim3 nfp_thread_idx, blockIdx, blockDim, gridDim;
__thread int warpSize = NFP_MAX_WAVE_LANES;
__thread uint32_t nfp_row_end;
__thread nfp_worker *nfp_self;

unsigned nfp_lane_in_group(void)
{
    return nfp_self ? (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x : 0;
}

unsigned nfp_lane_in_wave(void)
{
    if (nfp_self && nfp_self->lane)
        return nfp_self->lane->in_wave;
    return nfp_lane_in_group() & (unsigned)(warpSize - 1);
}

void *nfp_dynamic_shared(void)
{
    return nfp_self ? nfp_self->shared : NULL;
}

bool nfp_in_kernel(void)
{
    return nfp_self != NULL;
}

/* ---- Fibers */

static void run_lane_loop(void)
{
    nfp_worker *worker = nfp_self;
    worker->fiber->base_frame = __builtin_frame_address(0);
    nfp_fiber_entered(worker->fiber, &worker->thread);
    worker->dispatch->loop(worker->dispatch->arguments);
    nfp_lane_fail(NFP_FAULT_TRAP, "the lane loop returned; its body must be NFP_RUN_LANES",
                  (nfp_site){0});
}

static nfp_fiber *add_fiber(nfp_worker *worker)
{
    nfp_fiber *fiber = nfp_fiber_take(worker->dispatch->stack_bytes);
    if (fiber) {
        nfp_fiber_start(fiber, run_lane_loop);
        worker->fibers[worker->fiber_count++] = fiber;
    }
    return fiber;
}

/* A fiber that will run the kernel when it is resumed. */
static nfp_fiber *fiber_for(nfp_worker *worker, const nfp_lane *lane)
{
    if (worker->dispatch->is_watched)
        return worker->fibers[lane - worker->lanes];
    nfp_fiber *fiber = worker->idle;
    if (fiber)
        worker->idle = fiber->next;
    else
        fiber = add_fiber(worker);
    if (!fiber)
        nfp_fail_stacks(worker);
    return fiber;
}

static inline void switch_to(nfp_worker *worker, nfp_fiber *to)
{
    nfp_fiber *from = worker->fiber;
    worker->fiber = to;
    if (from == to)
        return;
    if (worker->has_hooks)
        nfp_fiber_switch(from, to);
    else
        nfp_context_switch(&from->context, &to->context);
}

_Noreturn void nfp_abandon(nfp_worker *worker)
{
    switch_to(worker, &worker->thread);
    __builtin_unreachable();
}

/* The next workgroup reuses these stacks and this shared memory, and the host reads the results. */
static void order_all_fibers(nfp_worker *worker)
{
    if (!nfp_has_tsan())
        return;
    worker->fibers[worker->fiber_count] = &worker->thread;
    nfp_fibers_order(worker->fibers, worker->fiber_count + 1);
}

/* ---- Lanes */

static uint64_t lanes_below(int64_t count)
{
    return count <= 0 ? 0 : count >= 64 ? UINT64_MAX : nfp_bit((uint64_t)count) - 1;
}

/* Makes ready every lane from `first` on; those before it have returned. */
static void reset_waves(nfp_worker *worker, uint32_t first)
{
    const nfp_dispatch *dispatch = worker->dispatch;
    for (uint32_t index = 0; index < dispatch->wave_count; index++) {
        const int64_t start = (int64_t)index * dispatch->wave_size;
        nfp_wave *wave = &worker->waves[index];
        wave->live = lanes_below(dispatch->wave_size) & lanes_below(dispatch->lane_count - start) &
                     ~lanes_below(first - start);
        wave->ready = wave->live;
    }
    nfp_row_end = 0;
}

nfp_lane *nfp_begin_scheduling(nfp_worker *worker)
{
    nfp_lane *lane = &worker->lanes[nfp_lane_in_group()];
    reset_waves(worker, nfp_lane_in_group());
    lane->fiber = worker->fiber;
    worker->wave = &worker->waves[lane->wave];
    worker->wave->ready &= ~nfp_bit(lane->in_wave);
    return worker->lane = lane;
}

static void name_fiber_for_tsan(const nfp_worker *worker)
{
    /* On the running fiber's stack, since ThreadSanitizer sees what libc writes. */
    char name[64];
    snprintf(name, sizeof name, "workgroup (%u,%u,%u) lane %u thread [%u,%u,%u]", blockIdx.x,
             blockIdx.y, blockIdx.z, worker->lane->in_wave, threadIdx.x, threadIdx.y, threadIdx.z);
    __tsan_set_fiber_name(worker->lane->fiber->tsan_thread, name);
}

static __attribute__((noinline)) void start_lane(nfp_worker *worker, nfp_lane *lane)
{
    lane->fiber = fiber_for(worker, lane);
    if (nfp_has_tsan())
        name_fiber_for_tsan(worker);
}

static void run_next_of(nfp_worker *worker, nfp_wave *wave)
{
    nfp_lane *lane = nfp_next_of(wave);
    nfp_make_running(worker, wave, lane);
    if (!lane->fiber)
        start_lane(worker, lane);
    if (worker->dispatch->is_debugged)
        nfp_debug_enter_lane(worker);
    switch_to(worker, lane->fiber);
}

static bool wake_yielded(nfp_worker *worker)
{
    uint64_t any = 0;
    for (uint32_t index = 0; index < worker->dispatch->wave_count; index++) {
        nfp_wave *wave = &worker->waves[index];
        any |= wave->ready = wave->yielded;
        wave->yielded = 0;
    }
    return any != 0;
}

static bool has_live_lanes(const nfp_worker *worker)
{
    for (uint32_t index = 0; index < worker->dispatch->wave_count; index++)
        if (worker->waves[index].live)
            return true;
    return false;
}

/* Finds a wave with a ready lane, or NULL when every lane has returned. A wave goes as far as it
 * can before the next begins, so wave operations alone need only one wave's fibers. */
static __attribute__((noinline)) nfp_wave *find_ready_wave(nfp_worker *worker)
{
    const nfp_wave *end = worker->waves + worker->dispatch->wave_count;
    for (nfp_wave *wave = worker->wave;; wave = worker->waves) {
        for (; wave < end; wave++)
            if (wave->ready || (wave->exchanging && nfp_wave_serve(wave)))
                return worker->wave = wave;
        if (!has_live_lanes(worker))
            return NULL;
        if (!wake_yielded(worker) && !nfp_barrier_release(worker))
            nfp_fail_deadlock(worker);
    }
}

void nfp_park_slowly(nfp_worker *worker)
{
    run_next_of(worker, worker->wave->ready ? worker->wave : find_ready_wave(worker));
}

void nfp_lane_yield(void)
{
    nfp_worker *worker = nfp_self;
    if (!worker)
        return;
    /* What it polls for may have been another workgroup's to write. */
    if (worker->dispatch->failed_group < worker->group)
        nfp_abandon(worker);
    const nfp_lane *lane = nfp_running_lane(worker);
    worker->wave->yielded |= nfp_bit(lane->in_wave);
    nfp_park(worker);
}

/* ---- Workgroups */

/* Steps `position` on within `size`, x fastest. Returns false when it wraps to the start. */
static inline bool advance(nfp_dim3 *position, const nfp_dim3 *size)
{
    if (++position->x < size->x)
        return true;
    position->x = 0;
    if (++position->y < size->y)
        return true;
    position->y = 0;
    if (++position->z < size->z)
        return true;
    position->z = 0;
    return false;
}

static bool claim_group(nfp_worker *worker)
{
    nfp_dispatch *dispatch = worker->dispatch;
    if (++worker->group < worker->claim_end) {
        advance(&blockIdx, &gridDim);
    } else {
        const uint64_t first = atomic_fetch_add_explicit(
            &dispatch->next_group, dispatch->groups_per_claim, memory_order_relaxed);
        worker->group = first;
        worker->claim_end = nfp_min(first + dispatch->groups_per_claim, dispatch->group_count);
        blockIdx =
            (nfp_dim3){(uint32_t)(first % gridDim.x), (uint32_t)(first / gridDim.x % gridDim.y),
                       (uint32_t)(first / gridDim.x / gridDim.y)};
    }
    return worker->group < worker->claim_end &&
           worker->group < atomic_load_explicit(&dispatch->failed_group, memory_order_relaxed);
}

/* Starts the next workgroup, or goes back to the thread's own stack. */
static void run_next_group(nfp_worker *worker)
{
    if (!claim_group(worker)) {
        switch_to(worker, &worker->thread);
    } else if (worker->dispatch->is_watched) {
        order_all_fibers(worker);
        reset_waves(worker, 0);
        worker->wave = worker->waves;
        run_next_of(worker, worker->wave);
    } else {
        worker->lane = NULL;
        threadIdx = (nfp_dim3){0, 0, 0};
        nfp_row_end = blockDim.x;
        if (worker->fiber == &worker->thread)
            switch_to(worker, worker->fibers[0]);
    }
}

static void finish_lane(nfp_worker *worker)
{
    nfp_lane *lane = worker->lane;
    nfp_wave *wave = worker->wave;
    wave->live &= ~nfp_bit(lane->in_wave);
    lane->fiber = NULL;
    if (!wave->ready)
        wave = find_ready_wave(worker);
    if (!wave) {
        run_next_group(worker);
        return;
    }
    worker->fiber->next = worker->idle; /* If the next lane is new, it takes this fiber at once. */
    worker->idle = worker->fiber;
    run_next_of(worker, wave);
}

/* Returns when the calling fiber has another lane to run, which may be never. */
bool nfp_next_row(void)
{
    nfp_worker *worker = nfp_self;
    if (worker->lane)
        finish_lane(worker);
    else if (!advance(&threadIdx, &blockDim))
        run_next_group(worker);
    return true;
}

bool nfp_run_groups(nfp_worker *worker)
{
    const nfp_dispatch *dispatch = worker->dispatch;
    nfp_dim3 thread = {0, 0, 0};
    for (uint32_t index = 0; index < dispatch->lane_count; index++) {
        nfp_lane *lane = &worker->lanes[index];
        lane->thread = thread;
        lane->wave = (uint16_t)(index >> __builtin_ctz(dispatch->wave_size));
        lane->in_wave = (uint16_t)(index & (dispatch->wave_size - 1));
        if (lane->in_wave == 0)
            worker->waves[lane->wave].lanes = lane;
        advance(&thread, &dispatch->group);
    }
    gridDim = dispatch->grid;
    blockDim = dispatch->group;
    warpSize = (int)dispatch->wave_size;
    worker->fiber = &worker->thread;
    worker->has_hooks = dispatch->is_debugged || nfp_has_asan() || nfp_has_tsan();
    if (nfp_has_tsan())
        worker->thread.tsan_thread = __tsan_get_current_fiber();
    /* To ThreadSanitizer, taking the pool's lock later would order one lane after another. */
    while (worker->fiber_count < (dispatch->is_watched ? dispatch->lane_count : 1))
        if (!add_fiber(worker))
            return false;

    nfp_self = worker;
    run_next_group(worker);
    nfp_self = NULL;
    order_all_fibers(worker);
    return true;
}
