#include "simt/debug.h"

#include "base/sizes.h"

#include <pthread.h>
#include <unistd.h>

enum { MAX_WATCHES = 32, LAYOUT_ROOM = 64 };

#define ANY UINT32_MAX

/* A position at which the debugger wants to act. ANY in `x` matches every position. */
typedef struct watch {
    nfp_dim3 group, thread;
} watch;

typedef struct layout_row {
    char name[40];
    uint32_t offset, size;
} layout_row;

typedef struct debug {
    /* First, and never changed in form: where the debugger finds each member that it reads. */
    layout_row layout[LAYOUT_ROOM];

    const void *parked_pc; /* NULL if parked lanes cannot be unwound */
    nfp_worker *workers;

    /* The debugger writes these. It may spoil `matching`, to hear of the next lane that runs. */
    uint32_t is_attached, watch_count;
    watch watches[MAX_WATCHES];
    uint64_t matching; /* the watches that the running lane matches */

    const char *mistake;

    /* The running lane. Breakpoint conditions read these directly. */
    int lane, lane_count;
    char dispatch_pos[48], thread_workgroup_pos[4], lane_workgroup_pos[24];
} debug;

typedef nfp_dispatch dispatch;
typedef nfp_worker worker;
typedef nfp_wave wave;
typedef nfp_lane lane;
typedef nfp_fiber fiber;

#define SIZE(type)                                                                                 \
    {                                                                                              \
        #type, 0, sizeof(type)                                                                     \
    }
#define MEMBER(type, name)                                                                         \
    {                                                                                              \
        #type "." #name, offsetof(type, name), sizeof(__typeof__(((type *)0)->name))               \
    }

NFP_API debug nfp_debug = {
    .layout =
        {
            MEMBER(debug, parked_pc),
            MEMBER(debug, workers),
            MEMBER(debug, is_attached),
            MEMBER(debug, watch_count),
            MEMBER(debug, watches),
            MEMBER(debug, matching),
            MEMBER(debug, mistake),
            MEMBER(debug, lane),
            MEMBER(debug, lane_count),
            MEMBER(debug, dispatch_pos),
            MEMBER(debug, thread_workgroup_pos),
            MEMBER(debug, lane_workgroup_pos),
            MEMBER(dispatch, id),
            MEMBER(dispatch, name),
            MEMBER(dispatch, loop),
            MEMBER(dispatch, arguments),
            MEMBER(dispatch, grid),
            MEMBER(dispatch, group),
            MEMBER(dispatch, wave_size),
            MEMBER(dispatch, shared_bytes),
            MEMBER(dispatch, stack_bytes),
            MEMBER(worker, next),
            MEMBER(worker, thread_id),
            MEMBER(worker, dispatch),
            MEMBER(worker, lane),
            MEMBER(worker, lanes),
            MEMBER(worker, waves),
            MEMBER(worker, fiber),
            MEMBER(worker, thread),
            MEMBER(worker, thread_idx),
            MEMBER(worker, block_idx),
            SIZE(wave),
            MEMBER(wave, live),
            SIZE(lane),
            MEMBER(lane, fiber),
            MEMBER(fiber, context),
            MEMBER(lane, thread),
        },
#if NFP_OWN_SWITCH
    .parked_pc = nfp_context_resumes,
#endif
};

static pthread_mutex_t workers_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* at the one running lane's variables */

/* The debugger's breakpoint: `matching` has changed, or there is a `mistake`. */
NFP_API void nfp_debug_event(void);
__attribute__((noinline)) void nfp_debug_event(void)
{
    __asm__ volatile("" ::: "memory");
}

static void set_matching(uint64_t matching)
{
    if (matching == nfp_debug.matching)
        return;
    nfp_debug.matching = matching;
    nfp_debug_event();
}

void nfp_debug_begin_dispatch(nfp_dispatch *starting)
{
    static _Atomic uint64_t last_id;
    starting->id = ++last_id;
    starting->is_debugged = nfp_debug.is_attached;
    if (starting->is_debugged)
        pthread_mutex_lock(&turn);
}

void nfp_debug_end_dispatch(const nfp_dispatch *ending)
{
    if (!ending->is_debugged)
        return;
    nfp_debug.lane = nfp_debug.lane_count = 0;
    *nfp_debug.dispatch_pos = *nfp_debug.thread_workgroup_pos = *nfp_debug.lane_workgroup_pos = 0;
    set_matching(0);
    pthread_mutex_unlock(&turn);
}

void nfp_debug_add_worker(nfp_worker *added)
{
    added->thread_id = gettid();
    added->thread_idx = &threadIdx;
    added->block_idx = &blockIdx;
    pthread_mutex_lock(&workers_lock);
    added->next = nfp_debug.workers;
    nfp_debug.workers = added;
    pthread_mutex_unlock(&workers_lock);
}

void nfp_debug_remove_worker(const nfp_worker *removed)
{
    pthread_mutex_lock(&workers_lock);
    nfp_worker **link = &nfp_debug.workers;
    while (*link != removed)
        link = &(*link)->next;
    *link = removed->next;
    pthread_mutex_unlock(&workers_lock);
}

/* snprintf would take most of a debugged launch's time. */
static char *put_number(char *text, uint32_t number)
{
    if (number >= 10)
        text = put_number(text, number / 10);
    *text = (char)('0' + number % 10);
    text[1] = '\0';
    return text + 1;
}

static char *put_position(char *text, const char brackets[2], nfp_dim3 position)
{
    *text++ = brackets[0];
    *(text = put_number(text, position.x)) = ',';
    *(text = put_number(text + 1, position.y)) = ',';
    *(text = put_number(text + 1, position.z)) = brackets[1];
    text[1] = '\0';
    return text + 1;
}

static bool matches(nfp_dim3 wanted, nfp_dim3 actual)
{
    return wanted.x == ANY ||
           (wanted.x == actual.x && wanted.y == actual.y && wanted.z == actual.z);
}

void nfp_debug_enter_lane(const nfp_worker *self)
{
    const nfp_lane *entered = self->lane;
    const uint32_t wave_size = self->dispatch->wave_size;
    nfp_debug.lane = entered->in_wave;
    nfp_debug.lane_count =
        (int)nfp_min(wave_size, self->dispatch->lane_count - entered->wave * wave_size);
    char *slash = put_position(nfp_debug.dispatch_pos, "()", blockIdx);
    *slash = '/';
    put_number(slash + 1, entered->wave);
    put_number(nfp_debug.thread_workgroup_pos, entered->wave);
    put_position(nfp_debug.lane_workgroup_pos, "[]", entered->thread);

    uint64_t matching = 0;
    for (uint32_t index = 0; index < nfp_debug.watch_count; index++)
        if (matches(nfp_debug.watches[index].group, blockIdx) &&
            matches(nfp_debug.watches[index].thread, entered->thread))
            matching |= nfp_bit(index);
    set_matching(matching);
}

void nfp_debug_show_mistake(const char *text)
{
    nfp_debug.mistake = text;
    nfp_debug_event();
    nfp_debug.mistake = NULL;
}
