/* Which lanes a GPU would bring to a wave operation together.
 *
 * A GPU runs the branches of a wave one after the other, and joins them where they end. So of the
 * places where lanes wait, the earliest in the program goes first: its lanes may yet reach the
 * later places, and the others cannot come back, except round a loop. */
#include "simt/runtime.h"

#include <string.h>

enum { MAX_CALLS = 64 };

/* As x86-64 and AArch64 lay it out. */
typedef struct frame {
    const struct frame *caller;
    uintptr_t return_address;
} frame;

/* A lane's return addresses, innermost first. Without optimisation, code is laid out in the order
 * of its source, and so these tell apart and order two calls of one function. */
typedef struct calls {
    uintptr_t addresses[MAX_CALLS];
    size_t count; /* 0 if they are not known */
} calls;

static void read_calls(calls *found, const nfp_lane *lane)
{
    found->count = 0;
    if (!NFP_OWN_SWITCH || !lane->site.is_unoptimized)
        return;
    const frame *base = lane->fiber->base_frame;
    size_t count = 0;
    for (const frame *at = lane->frame; at != base; at = at->caller) {
        /* A function on the way may have been optimised, and keep no frame pointer. */
        if (count == MAX_CALLS || at->caller <= at || at->caller > base ||
            (uintptr_t)at->caller % sizeof(void *) != 0)
            return;
        found->addresses[count++] = at->return_address;
    }
    found->count = count;
}

static int compare(uintptr_t a, uintptr_t b)
{
    return (a > b) - (a < b);
}

static int compare_calls(const calls *a, const calls *b)
{
    int order = 0;
    for (size_t i = a->count, j = b->count; order == 0 && i > 0 && j > 0;)
        order = compare(a->addresses[--i], b->addresses[--j]);
    return order;
}

int nfp_site_compare(nfp_site a, nfp_site b)
{
    const int files = a.file == b.file ? 0 : strcmp(a.file ? a.file : "", b.file ? b.file : "");
    return files != 0 ? files : compare(a.line, b.line);
}

static int compare_sites(const nfp_lane *a, const nfp_lane *b)
{
    const int order = nfp_site_compare(a->site, b->site);
    if (order == 0)
        return compare((uintptr_t)a->combine, (uintptr_t)b->combine);
    return order;
}

uint64_t nfp_wave_first_to_serve(const nfp_wave *wave, uint64_t waiting)
{
    calls both[2];
    calls *first_calls = &both[0], *next_calls = &both[1];
    const nfp_lane *first = NULL;
    uint64_t lanes = 0;
    NFP_FOR_EACH_LANE (index, waiting) {
        const nfp_lane *lane = &wave->lanes[index];
        read_calls(next_calls, lane);
        int order = first ? compare_calls(next_calls, first_calls) : -1;
        if (order == 0)
            order = compare_sites(lane, first);
        if (order < 0) {
            calls *spare = first_calls;
            first_calls = next_calls;
            next_calls = spare;
            first = lane;
            lanes = 0;
        }
        if (order <= 0)
            lanes |= nfp_bit(index);
    }
    return lanes;
}
