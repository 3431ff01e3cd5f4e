#include "simt/schedule.h"

static __attribute__((noinline)) void note_other_site(nfp_worker *worker, nfp_site site)
{
    if (worker->votes.lanes == 0)
        worker->barrier = site;
    else /* One file's name may have several copies. */
        worker->barriers_differ |= nfp_site_compare(site, worker->barrier) != 0;
}

nfp_tally nfp_barrier_at(bool vote, nfp_site site)
{
    nfp_worker *worker = nfp_self;
    if (!worker)
        return (nfp_tally){vote, 1};
    nfp_running_lane(worker)->site = site;
    if (__builtin_expect(site.line != worker->barrier.line || site.file != worker->barrier.file, 0))
        note_other_site(worker, site);
    worker->votes.yes += vote;
    worker->votes.lanes++;
    nfp_park(worker);
    return worker->tally;
}

bool nfp_barrier_release(nfp_worker *worker)
{
    const uint32_t wave_count = worker->dispatch->wave_count;
    for (uint32_t index = 0; index < wave_count; index++)
        if (worker->waves[index].exchanging)
            return false;
    if (worker->barriers_differ)
        return false;
    for (uint32_t index = 0; index < wave_count; index++)
        worker->waves[index].ready = worker->waves[index].live;
    worker->tally = worker->votes;
    worker->votes = (nfp_tally){0, 0};
    /* Lanes that have returned count too: on a GPU their writes are done when the barrier opens. */
    nfp_fibers_order(worker->fibers, worker->fiber_count);
    return true;
}
