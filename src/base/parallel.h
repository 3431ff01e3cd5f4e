/* Sharing a loop among threads. They are joined within the call, so `fork` is always safe. */
#ifndef NFP_BASE_PARALLEL_H
#define NFP_BASE_PARALLEL_H

#include <narrowfp/base.h>

/* Does items [begin, end). `worker` is below the number of threads, and unique to this thread. */
typedef void nfp_range_task(void *context, uint64_t begin, uint64_t end, unsigned worker);

enum { NFP_MAX_THREADS = 256 };

/* Gives each of up to `threads` threads, the caller's among them, one run of [0, count), in order
 * of `worker`. If a thread cannot be started, the caller does its run. */
void nfp_parallel_for(nfp_range_task *task, void *context, uint64_t count, unsigned threads);

#endif
