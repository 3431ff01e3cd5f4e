/* A fiber is a guarded stack with a context on it. Fibers are kept between launches, since mapping
 * a stack costs as much as a thousand switches. */
#ifndef NFP_SIMT_FIBER_H
#define NFP_SIMT_FIBER_H

#include "simt/context.h"
#include "simt/sanitizers.h"

#include <narrowfp/base.h>

/* Each takes two of the 65,530 mappings that Linux allows a process by default. */
enum { NFP_MAX_FIBERS = 24 * 1024 };
/* ThreadSanitizer counts each as a thread, and allows about 8,000. */
enum { NFP_MAX_TSAN_FIBERS = 4 * 1024 };

typedef struct nfp_fiber {
    nfp_context context;
    struct nfp_fiber *next; /* in the pool, or among a worker's idle fibers */
    char *low, *high;       /* the stack */
    const void *base_frame; /* the frame that calls the lane loop */
    size_t stack_bytes;     /* as asked for */
    void *asan_frames, *tsan_thread;
} nfp_fiber;

/* Returns a fiber with at least `stack_bytes` of stack, or NULL if memory has run out. */
nfp_fiber *nfp_fiber_take(size_t stack_bytes);

/* Abandons whatever was running on `fiber`, which may be NULL. */
void nfp_fiber_give_back(nfp_fiber *fiber);

/* The next switch to `fiber` calls `entry`, which begins with nfp_fiber_entered and never returns.
 */
void nfp_fiber_start(nfp_fiber *fiber, void (*entry)(void));

/* `thread` stands for the calling thread's own stack. The first call learns its bounds. */
void nfp_fiber_entered(nfp_fiber *fiber, nfp_fiber *thread);

/* Below each stack lies memory that nothing may touch. */
void *nfp_fiber_guard(const nfp_fiber *fiber);
bool nfp_fiber_guards(const nfp_fiber *fiber, const void *address);

/* Switches and tells the sanitizers. To ThreadSanitizer, a switch orders nothing. */
void nfp_fiber_switch(nfp_fiber *from, nfp_fiber *to);

/* Tells ThreadSanitizer that all that these fibers have done comes before all that they will do. */
void nfp_fibers_order(nfp_fiber *const *fibers, size_t count);

#endif
