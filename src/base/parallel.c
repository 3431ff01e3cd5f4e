#include "base/parallel.h"

#include "base/sizes.h"

#include <pthread.h>

typedef struct share {
    nfp_range_task *task;
    void *context;
    uint64_t begin, end;
    unsigned worker;
    bool has_thread;
    pthread_t thread;
} share;

static void *run_share(void *argument)
{
    const share *mine = argument;
    mine->task(mine->context, mine->begin, mine->end, mine->worker);
    return NULL;
}

void nfp_parallel_for(nfp_range_task *task, void *context, uint64_t count, unsigned threads)
{
    const unsigned workers = (unsigned)nfp_min(nfp_min(threads, NFP_MAX_THREADS), count);
    share shares[NFP_MAX_THREADS];
    uint64_t begin = 0;
    for (unsigned worker = 0; worker < workers; worker++) {
        const uint64_t end = begin + count / workers + (worker < count % workers);
        share *next = &shares[worker];
        *next = (share){task, context, begin, end, worker, .has_thread = false};
        if (worker > 0)
            next->has_thread = pthread_create(&next->thread, NULL, run_share, next) == 0;
        begin = end;
    }
    for (unsigned worker = 0; worker < workers; worker++) {
        if (shares[worker].has_thread)
            pthread_join(shares[worker].thread, NULL);
        else
            run_share(&shares[worker]);
    }
}
