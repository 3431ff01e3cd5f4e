/* Operations among the lanes of a wave. */
#include "simt/schedule.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A polling lane may be about to join an operation, or may be waiting for its result. */
enum { PASSES_TO_WAIT_FOR_YIELDED = 1000 };

static __attribute__((noinline)) _Noreturn void fail_mask(uint64_t mask, nfp_site site)
{
    char what[96];
    snprintf(what, sizeof what, "the mask 0x%" PRIx64 " leaves out its own lane, in a wave of %d",
             mask, warpSize);
    nfp_lane_fail(NFP_FAULT_DEADLOCK, what, site);
}

static __attribute__((noinline)) uint64_t exchange_alone(nfp_wave_combine *combine, void *slot)
{
    void *slots[NFP_MAX_WAVE_LANES] = {slot};
    if (combine)
        combine(slots, 1);
    return 1;
}

static inline bool is_surely_same(const nfp_lane *a, const nfp_lane *b)
{
    return a->combine == b->combine && a->mask == b->mask &&
           (a->mask != NFP_ACTIVE_LANES ||
            (a->site.line == b->site.line && a->site.file == b->site.file &&
             !a->site.is_unoptimized));
}

static inline __attribute__((always_inline)) void exchange(nfp_worker *worker, nfp_lane *lane,
                                                           nfp_wave_combine *combine, void *slot,
                                                           uint64_t mask, nfp_site site)
{
    if (mask != NFP_ACTIVE_LANES && !(mask & nfp_bit(lane->in_wave)))
        fail_mask(mask, site);
    lane->site = site;
    lane->combine = combine;
    lane->mask = mask;
    lane->frame = __builtin_frame_address(0);
    nfp_wave *wave = worker->wave;
    wave->slots[lane->in_wave] = slot;
    if (!wave->exchanging)
        wave->requests_differ = false;
    else if (!is_surely_same(lane, &wave->lanes[__builtin_ctzll(wave->exchanging)]))
        wave->requests_differ = true;
    wave->exchanging |= nfp_bit(lane->in_wave);
    nfp_park(worker);
}

uint64_t nfp_wave_exchange(nfp_wave_combine *combine, void *slot, uint64_t mask, nfp_site site)
{
    nfp_worker *worker = nfp_self;
    if (!worker)
        return exchange_alone(combine, slot);
    nfp_lane *lane = nfp_running_lane(worker);
    exchange(worker, lane, combine, slot, mask, site);
    return lane->mask;
}

/* `combine` runs on whichever fiber stopped last, which may be none of the lanes' own. */
static __attribute__((noinline)) void combine_for_tsan(nfp_wave *wave, uint64_t lanes,
                                                       nfp_wave_combine *combine)
{
    nfp_fiber *fibers[NFP_MAX_WAVE_LANES];
    size_t count = 0;
    NFP_FOR_EACH_LANE (lane, lanes)
        fibers[count++] = wave->lanes[lane].fiber;
    nfp_fibers_order(fibers, count);
    if (!combine)
        return;
    void *self = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(fibers[0]->tsan_thread, NFP_TSAN_NO_SYNC);
    combine(wave->slots, lanes);
    __tsan_switch_to_fiber(self, NFP_TSAN_NO_SYNC);
    nfp_fibers_order(fibers, count);
}

static void serve(nfp_wave *wave, uint64_t lanes)
{
    nfp_wave_combine *combine = wave->lanes[__builtin_ctzll(lanes)].combine;
    if (nfp_has_tsan())
        combine_for_tsan(wave, lanes, combine);
    else if (combine)
        combine(wave->slots, lanes);
    NFP_FOR_EACH_LANE (lane, lanes)
        wave->lanes[lane].mask = lanes;
    wave->exchanging &= ~lanes;
    wave->ready |= lanes;
    wave->passes_yielded = 0;
}

/* The lanes among `waiting` that ask for what the lowest does. */
static uint64_t same_request(const nfp_wave *wave, uint64_t waiting)
{
    const nfp_lane *first = &wave->lanes[__builtin_ctzll(waiting)];
    uint64_t same = 0;
    NFP_FOR_EACH_LANE (lane, waiting)
        if (wave->lanes[lane].mask == first->mask && wave->lanes[lane].combine == first->combine)
            same |= nfp_bit(lane);
    return same;
}

bool nfp_wave_serve(nfp_wave *wave)
{
    uint64_t unmasked = 0;
    for (uint64_t left = wave->exchanging; left;) {
        const uint64_t mask = wave->lanes[__builtin_ctzll(left)].mask;
        const uint64_t lanes = wave->requests_differ ? same_request(wave, left) : left;
        left &= ~lanes;
        if (mask == NFP_ACTIVE_LANES)
            unmasked |= lanes;
        else if ((mask & wave->live) == lanes)
            serve(wave, lanes);
    }
    /* Lanes that were just served may yet join the others. */
    if (!wave->ready && unmasked &&
        (!wave->yielded || ++wave->passes_yielded > PASSES_TO_WAIT_FOR_YIELDED))
        serve(wave, wave->requests_differ ? nfp_wave_first_to_serve(wave, unmasked) : unmasked);
    return wave->ready != 0;
}

/* ---- The common operations */

static nfp_wave_operand *operand_of(void *const *slots, uint64_t lane)
{
    return slots[lane];
}

static void combine_shuffle(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes)
{
    NFP_FOR_EACH_LANE (lane, lanes) {
        nfp_wave_operand *own = operand_of(slots, lane);
        own->result = lanes & nfp_bit(own->result) ? operand_of(slots, own->result)->value : 0;
    }
}

static uint64_t lanes_with(void *const *slots, uint64_t lanes, uint64_t value)
{
    uint64_t found = 0;
    NFP_FOR_EACH_LANE (lane, lanes)
        found |= (uint64_t)(operand_of(slots, lane)->value == value) << lane;
    return found;
}

static void set_results(void *const *slots, uint64_t lanes, uint64_t result)
{
    NFP_FOR_EACH_LANE (lane, lanes)
        operand_of(slots, lane)->result = result;
}

static void combine_ballot(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes)
{
    set_results(slots, lanes, lanes_with(slots, lanes, true));
}

static void combine_match(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes)
{
    while (lanes) {
        const uint64_t value = operand_of(slots, (uint64_t)__builtin_ctzll(lanes))->value;
        const uint64_t equal = lanes_with(slots, lanes, value);
        set_results(slots, equal, equal);
        lanes &= ~equal;
    }
}

static inline __attribute__((always_inline)) uint64_t
operate(nfp_wave_combine *combine, nfp_wave_operand operand, uint64_t mask, nfp_site site)
{
    nfp_worker *worker = nfp_self;
    if (!worker) {
        nfp_wave_operand alone = operand;
        exchange_alone(combine, &alone);
        return alone.result;
    }
    nfp_lane *lane = nfp_running_lane(worker);
    nfp_wave_operand *slot = &worker->wave->operands[lane->in_wave];
    *slot = operand;
    exchange(worker, lane, combine, slot, mask, site);
    return slot->result;
}

uint64_t nfp_wave_shuffle_at(uint64_t value, unsigned source, uint64_t mask, nfp_site site)
{
    const nfp_wave_operand operand = {value, source & (unsigned)(warpSize - 1)};
    return operate(combine_shuffle, operand, mask, site);
}

double nfp_wave_shuffle_real_at(double value, unsigned source, uint64_t mask, nfp_site site)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = nfp_wave_shuffle_at(bits, source, mask, site);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

uint64_t nfp_wave_ballot_at(bool vote, uint64_t mask, nfp_site site)
{
    return operate(combine_ballot, (nfp_wave_operand){.value = vote}, mask, site);
}

uint64_t nfp_wave_match_at(uint64_t value, uint64_t mask, nfp_site site)
{
    return operate(combine_match, (nfp_wave_operand){.value = value}, mask, site);
}
