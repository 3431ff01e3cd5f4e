/* Asking for memory before it is needed. The processor's own guesses stop at each page, and while a
 * loop is busy with data that it has already read once. */
#ifndef NFP_KERNEL_SIMD_PREFETCH_H
#define NFP_KERNEL_SIMD_PREFETCH_H

#include "kernel/simd/decode.h"

/* Distances in elements. The far one is a run, so that while one is rounded, the next is fetched
 * for the search of its maxima. */
enum { NEAR_AHEAD = 512, FAR_AHEAD = 4096 };

/* A step's bytes, `ahead` elements on: into the first cache level, or else the second. */
NFP_INLINE void prefetch(const uint8_t *step, storage kind, size_t ahead, bool first_level)
{
    enum { CACHE_LINE = 64 };
    const uintptr_t wanted = (uintptr_t)step + ahead / STEP * step_bytes(kind);
    UNROLLED_FOR (size_t line = 0; line < step_bytes(kind); line += CACHE_LINE) {
        if (first_level)
            __builtin_prefetch((const void *)(wanted + line), 0, 3);
        else
            __builtin_prefetch((const void *)(wanted + line), 0, 2);
    }
}

#endif
