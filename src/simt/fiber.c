#include "simt/fiber.h"

#include "base/sizes.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    /* A multiple of every page size, and so large that a big local array seldom steps over it. */
    GUARD_BYTES = 1024 * 1024,
    /* Stacks begin at different offsets, or their tops would compete for one set of each cache. */
    STAGGER_BYTES = 64 * 1024,
    STAGGER_STEP = 4096 + 5 * 64,
};

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static nfp_fiber *pool;
static size_t fibers_made;

static size_t mapping_bytes(size_t stack_bytes)
{
    return GUARD_BYTES + (nfp_divide_up(stack_bytes, STAGGER_BYTES) + 1) * STAGGER_BYTES;
}

static nfp_fiber *make_fiber(size_t stack_bytes, size_t serial)
{
    const size_t size = mapping_bytes(stack_bytes);
    char *start =
        mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    nfp_fiber *fiber = calloc(1, sizeof *fiber);
    if (!fiber || mprotect(start + GUARD_BYTES, size - GUARD_BYTES, PROT_READ | PROT_WRITE) != 0) {
        free(fiber);
        munmap(start, size);
        return NULL;
    }
    madvise(start, GUARD_BYTES, MADV_DONTDUMP);
    fiber->low = start + GUARD_BYTES;
    fiber->high = start + size - serial * STAGGER_STEP % STAGGER_BYTES;
    fiber->stack_bytes = stack_bytes;
    return fiber;
}

static void destroy_fiber(nfp_fiber *fiber)
{
    munmap(nfp_fiber_guard(fiber), mapping_bytes(fiber->stack_bytes));
    free(fiber);
}

nfp_fiber *nfp_fiber_take(size_t stack_bytes)
{
    pthread_mutex_lock(&pool_lock);
    nfp_fiber *fiber = pool;
    if (fiber)
        pool = fiber->next;
    const bool fits = fiber && fiber->stack_bytes == stack_bytes;
    const size_t serial = fits ? 0 : fibers_made++;
    pthread_mutex_unlock(&pool_lock);
    if (fits)
        return fiber;
    if (fiber)
        destroy_fiber(fiber);
    return make_fiber(stack_bytes, serial);
}

void nfp_fiber_give_back(nfp_fiber *fiber)
{
    if (!fiber)
        return;
    if (nfp_has_asan())
        __asan_unpoison_memory_region(fiber->low, (size_t)(fiber->high - fiber->low));
    if (fiber->tsan_thread)
        __tsan_destroy_fiber(fiber->tsan_thread);
    fiber->tsan_thread = NULL;
    pthread_mutex_lock(&pool_lock);
    fiber->next = pool;
    pool = fiber;
    pthread_mutex_unlock(&pool_lock);
}

void nfp_fiber_start(nfp_fiber *fiber, void (*entry)(void))
{
    nfp_context_make(&fiber->context, fiber->low, fiber->high, entry);
    if (nfp_has_tsan())
        fiber->tsan_thread = __tsan_create_fiber(0);
}

void nfp_fiber_entered(nfp_fiber *fiber, nfp_fiber *thread)
{
    if (!nfp_has_asan())
        return;
    const void *low;
    size_t size;
    __sanitizer_finish_switch_fiber(fiber->asan_frames, &low, &size);
    if (!thread->low) {
        thread->low = (char *)low;
        thread->high = thread->low + size;
    }
}

void *nfp_fiber_guard(const nfp_fiber *fiber)
{
    return fiber->low - GUARD_BYTES;
}

bool nfp_fiber_guards(const nfp_fiber *fiber, const void *address)
{
    return (uintptr_t)fiber->low - (uintptr_t)address - 1 < GUARD_BYTES;
}

void nfp_fiber_switch(nfp_fiber *from, nfp_fiber *to)
{
    if (nfp_has_asan())
        __sanitizer_start_switch_fiber(&from->asan_frames, to->low, (size_t)(to->high - to->low));
    if (nfp_has_tsan()) {
        from->tsan_thread = __tsan_get_current_fiber();
        __tsan_switch_to_fiber(to->tsan_thread, NFP_TSAN_NO_SYNC);
    }
    nfp_context_switch(&from->context, &to->context);
    if (nfp_has_asan())
        __sanitizer_finish_switch_fiber(from->asan_frames, NULL, NULL);
}

/* Acts as each fiber in turn, without leaving this stack. */
static void on_behalf_of(nfp_fiber *const *fibers, size_t count, void (*act)(void *))
{
    void *self = __tsan_get_current_fiber();
    for (size_t i = 0; i < count; i++) {
        __tsan_switch_to_fiber(fibers[i]->tsan_thread, NFP_TSAN_NO_SYNC);
        act(fibers[0]); /* Whatever was released here before, fibers[0] has acquired already. */
    }
    __tsan_switch_to_fiber(self, NFP_TSAN_NO_SYNC);
}

void nfp_fibers_order(nfp_fiber *const *fibers, size_t count)
{
    if (!nfp_has_tsan())
        return;
    on_behalf_of(fibers, count, __tsan_release);
    on_behalf_of(fibers, count, __tsan_acquire);
}
