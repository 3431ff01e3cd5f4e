#include "simt/helpers.h"

#include "simt/runtime.h"

#include <pthread.h>

typedef struct job {
    void (*task)(void *);
    void *context;
    unsigned wanted, working; /* helpers */
    struct job *next;
} job;

typedef struct helper_pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    job *jobs;     /* one for each thread that is launching */
    unsigned idle; /* asleep, or still starting */
} helper_pool;

#define EMPTY_POOL                                                                                 \
    {                                                                                              \
        PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0     \
    }

static helper_pool pool = EMPTY_POOL;

/* A child process has none of its parent's threads. */
static void forget_helpers(void)
{
    pool = (helper_pool)EMPTY_POOL;
}

static __attribute__((constructor)) void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, forget_helpers);
}

static job *open_job(void)
{
    job *found = pool.jobs;
    while (found && found->wanted == 0)
        found = found->next;
    return found;
}

static void *help(void *unused);

/* Calls one helper, which calls the next, so a launch that is soon over disturbs few. If no thread
 * can be started, those that are working do it all. */
static void summon(void)
{
    pthread_t thread;
    if (pool.idle > 0) {
        pthread_cond_signal(&pool.posted);
    } else if (pthread_create(&thread, NULL, help, NULL) == 0) {
        pthread_detach(thread);
        pool.idle++;
    }
}

static void work_on(job *work)
{
    pthread_mutex_unlock(&pool.lock);
    work->task(work->context);
    pthread_mutex_lock(&pool.lock);
    work->wanted = 0;
}

static void *help(void *unused)
{
    nfp_block_all_but_crashes();
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        job *work;
        while (!(work = open_job()))
            pthread_cond_wait(&pool.posted, &pool.lock);
        pool.idle--;
        work->wanted--;
        work->working++;
        if (open_job())
            summon();
        work_on(work);
        pool.idle++;
        if (--work->working == 0)
            pthread_cond_broadcast(&pool.finished);
    }
    return unused;
}

void nfp_run_with_helpers(void (*task)(void *), void *context, unsigned helpers)
{
    if (helpers == 0) {
        task(context);
        return;
    }
    pthread_mutex_lock(&pool.lock);
    job work = {task, context, .wanted = helpers, .next = pool.jobs};
    pool.jobs = &work;
    summon();
    work_on(&work);
    while (work.working > 0)
        pthread_cond_wait(&pool.finished, &pool.lock);
    job **link = &pool.jobs;
    while (*link != &work)
        link = &(*link)->next;
    *link = work.next;
    pthread_mutex_unlock(&pool.lock);
}
