/* Which lane runs next, and on which fiber. */
#ifndef NFP_SIMT_SCHEDULE_H
#define NFP_SIMT_SCHEDULE_H

#include "simt/runtime.h"

/* Runs workgroups until none is left or one makes a mistake. False if it has no stacks. */
bool nfp_run_groups(nfp_worker *worker);

/* Leaves the plain loop, and returns the running lane. */
nfp_lane *nfp_begin_scheduling(nfp_worker *worker);

static inline nfp_lane *nfp_running_lane(nfp_worker *worker)
{
    return worker->lane ? worker->lane : nfp_begin_scheduling(worker);
}

/* Returns from nfp_run_groups. */
_Noreturn void nfp_abandon(nfp_worker *worker);

/* The wave's lowest ready lane. */
static inline nfp_lane *nfp_next_of(const nfp_wave *wave)
{
    return &wave->lanes[__builtin_ctzll(wave->ready)];
}

static inline void nfp_make_running(nfp_worker *worker, nfp_wave *wave, nfp_lane *next)
{
    wave->ready &= wave->ready - 1;
    worker->lane = next;
    threadIdx = next->thread;
#if NFP_OWN_SWITCH
    /* Every stack is on a page of its own, and a large workgroup's are too many for the caches. */
    const nfp_fiber *later = next[NFP_LANES_AHEAD].fiber;
    if (later) {
        __builtin_prefetch(later->context.stack_pointer);
        __builtin_prefetch((const char *)later->context.stack_pointer + 64);
    }
#endif
}

void nfp_park_slowly(nfp_worker *worker);

/* Runs other lanes until the running one is ready again, and its turn has come. */
static inline __attribute__((always_inline)) void nfp_park(nfp_worker *worker)
{
    nfp_wave *wave = worker->wave;
    if (__builtin_expect(!wave->ready || worker->has_hooks || !nfp_next_of(wave)->fiber, 0)) {
        nfp_park_slowly(worker);
        return;
    }
    nfp_lane *next = nfp_next_of(wave);
    nfp_fiber *from = worker->fiber, *to = next->fiber;
    nfp_make_running(worker, wave, next);
    worker->fiber = to;
    nfp_context_switch(&from->context, &to->context);
}

#endif
