/* The sanitizers' entry points. They are weak, so one build of the runtime serves programs built
 * with AddressSanitizer, ThreadSanitizer or neither. */
#ifndef NFP_SIMT_SANITIZERS_H
#define NFP_SIMT_SANITIZERS_H

#include <stdbool.h>
#include <stddef.h>

#define NFP_WEAK __attribute__((weak, visibility("default")))

NFP_WEAK void __sanitizer_start_switch_fiber(void **fake_stack, const void *low, size_t size);
NFP_WEAK void __sanitizer_finish_switch_fiber(void *fake_stack, const void **low, size_t *size);
NFP_WEAK void __asan_unpoison_memory_region(const volatile void *start, size_t size);
NFP_WEAK void *__asan_get_report_pc(void);
NFP_WEAK void __asan_set_error_report_callback(void (*callback)(const char *report));

enum { NFP_TSAN_NO_SYNC = 1 };
NFP_WEAK void *__tsan_get_current_fiber(void);
NFP_WEAK void *__tsan_create_fiber(unsigned flags);
NFP_WEAK void __tsan_destroy_fiber(void *fiber);
NFP_WEAK void __tsan_switch_to_fiber(void *fiber, unsigned flags);
NFP_WEAK void __tsan_set_fiber_name(void *fiber, const char *name);
NFP_WEAK void __tsan_acquire(void *address);
NFP_WEAK void __tsan_release(void *address);

static inline bool nfp_has_asan(void)
{
    return __asan_unpoison_memory_region != NULL;
}

static inline bool nfp_has_tsan(void)
{
    return __tsan_create_fiber != NULL;
}

#endif
