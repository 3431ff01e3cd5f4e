/* What the runtime's files share.
 *
 * A dispatch is one launch. Each of its threads is a worker, which runs one workgroup at a time.
 * A workgroup starts in the kernel's own plain loop, on one fiber. The first lane to wait keeps
 * that fiber, and from then on the workgroup is *scheduled*: lanes run one at a time, wave by wave,
 * each on a fiber of its own for as long as it lives. */
#ifndef NFP_SIMT_RUNTIME_H
#define NFP_SIMT_RUNTIME_H

#include "simt/fiber.h"

#include <narrowfp/simt.h>

#include <stdatomic.h>
#include <sys/types.h>

enum { NFP_MAX_WAVES = NFP_MAX_GROUP_LANES / 32, NFP_MAX_TRACE = 24 };

/* How far ahead of the running lane stacks are prefetched. As many blank lanes follow the last. */
enum { NFP_LANES_AHEAD = 3 };

#define NFP_NO_GROUP UINT64_MAX

/* Visits the number of each bit that is set in `mask`, from the lowest. */
#define NFP_FOR_EACH_LANE(lane, mask)                                                              \
    for (uint64_t left_##lane = (mask), lane;                                                      \
         left_##lane && ((lane) = (uint64_t)__builtin_ctzll(left_##lane), true);                   \
         left_##lane &= left_##lane - 1)

static inline uint64_t nfp_bit(uint64_t lane)
{
    return UINT64_C(1) << lane;
}

typedef struct nfp_lane {
    nfp_fiber *fiber; /* NULL until it starts, and after it returns */
    nfp_dim3 thread;
    uint16_t wave, in_wave;
    nfp_site site; /* where it waits */

    /* In a wave operation: */
    nfp_wave_combine *combine;
    uint64_t mask;     /* as asked for; once served, the lanes that took part */
    const void *frame; /* the innermost of its chain of calls */
} nfp_lane;

/* The slot of a shuffle, ballot or match. */
typedef struct nfp_wave_operand {
    uint64_t value;
    uint64_t result; /* at first, a shuffle's source */
} nfp_wave_operand;

/* Sets of lanes. A live lane that is in no other set is running, or waits at a barrier. */
typedef struct nfp_wave {
    uint64_t ready, live, exchanging, yielded;
    uint32_t passes_yielded; /* since its last operation was served */
    bool requests_differ;    /* If not, all that are exchanging can be served together. */
    nfp_lane *lanes;
    void *slots[NFP_MAX_WAVE_LANES];
    nfp_wave_operand operands[NFP_MAX_WAVE_LANES]; /* side by side, unlike the lanes' stacks */
} nfp_wave;

/* A kernel's mistake. Addresses in `trace` become source lines after the launch. */
typedef struct nfp_mistake {
    nfp_status status;
    nfp_fault fault;
    char text[sizeof(nfp_error){0}.message];
    void *trace[NFP_MAX_TRACE];
    unsigned trace_length;
} nfp_mistake;

typedef struct nfp_dispatch {
    uint64_t id;
    const char *name;
    nfp_lane_loop *loop;
    const void *arguments;
    nfp_dim3 grid, group;
    uint32_t lane_count, wave_size, wave_count;
    size_t shared_bytes, stack_bytes;
    bool is_debugged;
    bool is_watched; /* by a debugger or ThreadSanitizer: lane n always runs alone on fiber n */

    uint64_t group_count, groups_per_claim;
    _Atomic uint64_t next_group;
    _Atomic uint64_t failed_group; /* the lowest, so that a report is the same on any cores */
    nfp_mistake mistake;
} nfp_dispatch;

typedef struct nfp_worker {
    nfp_dispatch *dispatch;
    nfp_fiber *fiber; /* the one that is running */
    nfp_lane *lane;   /* the one that is running; NULL in the plain loop */
    nfp_wave *wave;   /* that lane's */
    bool has_hooks;   /* a debugger or a sanitizer must hear of each switch */
    uint64_t group, claim_end;

    nfp_tally votes, tally; /* of the barrier being filled, and of the last one */
    nfp_site barrier;       /* where the first lane waits */
    bool barriers_differ;
    bool has_failed;

    nfp_lane *lanes;
    nfp_wave *waves;
    void *shared;
    nfp_fiber thread; /* the thread's own stack */
    nfp_fiber *idle, *signal_stack;
    nfp_fiber **fibers; /* all that it has taken, with room for `thread` after them */
    uint32_t fiber_count;

    /* For the debugger: */
    struct nfp_worker *next;
    pid_t thread_id;
    const nfp_dim3 *thread_idx, *block_idx;
} nfp_worker;

/* The calling thread's worker, while it runs lanes. */
extern __thread nfp_worker *nfp_self __attribute__((tls_model("initial-exec")));

/* ---- barrier.c */

/* Call when no lane can run. Readies the live lanes if they are all at one barrier. */
bool nfp_barrier_release(nfp_worker *worker);

/* ---- wave.c, reconverge.c */

/* Call when none of the wave's lanes is ready. Readies those whose operation can be done. */
bool nfp_wave_serve(nfp_wave *wave);

/* Of the lanes in `waiting`, which gave no mask, those that a GPU would serve next. */
uint64_t nfp_wave_first_to_serve(const nfp_wave *wave, uint64_t waiting);

/* Orders sites by line. */
int nfp_site_compare(nfp_site a, nfp_site b);

/* ---- report.c, crash.c */

/* A mistake of the running lane: "kernel NAME, workgroup (X,Y,Z), lane N ...: WHAT". */
nfp_mistake nfp_lane_mistake(const nfp_worker *worker, nfp_fault fault, const char *what);

/* Records the mistake, unless an earlier workgroup has made one. */
void nfp_record_mistake(nfp_dispatch *dispatch, uint64_t group, const nfp_mistake *mistake);

/* Gives the mistake's text, with source lines, and returns its status. */
nfp_status nfp_explain_mistake(const nfp_mistake *mistake, nfp_error *error);

void nfp_print_mistake(const nfp_mistake *mistake);

/* Whether NARROWFP_ON_FAULT asks for a core file in place of an error. */
bool nfp_mistakes_are_fatal(void);

_Noreturn void nfp_fail_deadlock(nfp_worker *worker);
_Noreturn void nfp_fail_stacks(nfp_worker *worker);

/* Crash signals are ours while any launch is between these calls. */
void nfp_crashes_catch(void);
void nfp_crashes_release(void);

/* For a thread of ours: leaves the program's signals to the program's threads. */
void nfp_block_all_but_crashes(void);

#endif
