/* Saying what a kernel did wrong, and where. */
#include "base/error.h"
#include "simt/debug.h"
#include "simt/schedule.h"
#include "simt/source.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WAITS_SHOWN = 4 };

NFP_PRINTF(2) static void append(nfp_mistake *mistake, const char *format, ...)
{
    const size_t used = strlen(mistake->text);
    va_list args;
    va_start(args, format);
    vsnprintf(mistake->text + used, sizeof mistake->text - used, format, args);
    va_end(args);
}

static void append_group(nfp_mistake *mistake, const nfp_worker *worker)
{
    append(mistake, "kernel %.200s, workgroup (%u,%u,%u)", worker->dispatch->name, blockIdx.x,
           blockIdx.y, blockIdx.z);
}

static void append_lane(nfp_mistake *mistake, const nfp_lane *lane)
{
    append(mistake, "lane %u of wave %u, thread [%u,%u,%u]", lane->in_wave, lane->wave,
           lane->thread.x, lane->thread.y, lane->thread.z);
}

nfp_mistake nfp_lane_mistake(const nfp_worker *worker, nfp_fault fault, const char *what)
{
    nfp_mistake mistake = {.status = NFP_ERR_KERNEL, .fault = fault};
    append_group(&mistake, worker);
    append(&mistake, ", ");
    append_lane(&mistake, &worker->lanes[nfp_lane_in_group()]);
    append(&mistake, ": %.400s", what);
    return mistake;
}

void nfp_record_mistake(nfp_dispatch *dispatch, uint64_t group, const nfp_mistake *mistake)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (group < dispatch->failed_group) {
        dispatch->failed_group = group;
        dispatch->mistake = *mistake;
    }
    pthread_mutex_unlock(&lock);
}

nfp_status nfp_explain_mistake(const nfp_mistake *mistake, nfp_error *error)
{
    char place[sizeof mistake->text] = "";
    if (error)
        nfp_describe_trace(place, sizeof place, mistake->trace, mistake->trace_length);
    return nfp_fail(error, mistake->status, "%s%s%s", mistake->text, *place ? " " : "", place);
}

void nfp_print_mistake(const nfp_mistake *mistake)
{
    nfp_error error;
    nfp_explain_mistake(mistake, &error);
    fprintf(stderr, "narrowfp: %s\n", error.message);
}

bool nfp_mistakes_are_fatal(void)
{
    const char *action = getenv("NARROWFP_ON_FAULT");
    return action && strcmp(action, "abort") == 0;
}

static _Noreturn void fail(nfp_worker *worker, const nfp_mistake *mistake)
{
    if (worker)
        worker->has_failed = true;
    if (!worker || nfp_mistakes_are_fatal()) {
        nfp_print_mistake(mistake);
        abort();
    }
    if (worker->dispatch->is_debugged)
        nfp_debug_show_mistake(mistake->text);
    nfp_record_mistake(worker->dispatch, worker->group, mistake);
    nfp_abandon(worker);
}

void nfp_lane_fail(nfp_fault fault, const char *what, nfp_site site)
{
    nfp_mistake mistake = {.status = NFP_ERR_KERNEL};
    if (nfp_self)
        mistake = nfp_lane_mistake(nfp_self, fault, what);
    else
        append(&mistake, "%s", what);
    if (site.file)
        append(&mistake, " at %s:%u", site.file, site.line);
    fail(nfp_self, &mistake);
}

_Noreturn void nfp_fail_stacks(nfp_worker *worker)
{
    nfp_mistake mistake = {.status = NFP_ERR_MEMORY};
    append_group(&mistake, worker);
    append(&mistake, ": out of memory for the stacks of %u lanes", worker->dispatch->lane_count);
    fail(worker, &mistake);
}

static bool is_in(uint64_t lanes, const nfp_lane *lane)
{
    return lanes & nfp_bit(lane->in_wave);
}

static bool is_exchanging(const nfp_worker *worker, const nfp_lane *lane)
{
    return is_in(worker->waves[lane->wave].exchanging, lane);
}

/* Whether `other` is live, and waits for what `lane` does. */
static bool waits_with(const nfp_worker *worker, const nfp_lane *lane, const nfp_lane *other)
{
    return is_in(worker->waves[other->wave].live, other) &&
           nfp_site_compare(lane->site, other->site) == 0 &&
           is_exchanging(worker, lane) == is_exchanging(worker, other) &&
           (!is_exchanging(worker, lane) || lane->mask == other->mask);
}

static void append_wait(nfp_mistake *mistake, const nfp_worker *worker, const nfp_lane *lane,
                        unsigned others)
{
    append(mistake, "\n  ");
    append_lane(mistake, lane);
    if (others > 0)
        append(mistake, " and %u more", others);
    if (is_exchanging(worker, lane))
        append(mistake, ": wave operation with mask %#llx", (unsigned long long)lane->mask);
    else
        append(mistake, ": barrier");
    append(mistake, " at %s:%u", lane->site.file ? lane->site.file : "?", lane->site.line);
}

_Noreturn void nfp_fail_deadlock(nfp_worker *worker)
{
    nfp_mistake mistake = {.status = NFP_ERR_KERNEL, .fault = NFP_FAULT_DEADLOCK};
    append_group(&mistake, worker);
    append(&mistake, ": lanes wait for each other at different %s",
           worker->barriers_differ ? "barriers" : "places");
    const uint32_t count = worker->dispatch->lane_count;
    bool is_shown[NFP_MAX_GROUP_LANES] = {false};
    for (uint32_t first = 0, waits = 0; first < count && waits < MAX_WAITS_SHOWN; first++) {
        const nfp_lane *lane = &worker->lanes[first];
        if (is_shown[first] || !is_in(worker->waves[lane->wave].live, lane))
            continue;
        unsigned others = 0;
        for (uint32_t other = first + 1; other < count; other++)
            if (waits_with(worker, lane, &worker->lanes[other])) {
                is_shown[other] = true;
                others++;
            }
        append_wait(&mistake, worker, lane, others);
        waits++;
    }
    fail(worker, &mistake);
}
