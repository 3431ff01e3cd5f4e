#include "compare/trial.h"

#include "base/sizes.h"

#include <math.h>

bool nfp_theory_failed(nfp_inquiry *inquiry)
{
    nfp_status *status = &inquiry->scratch.error.status;
    const bool failed = *status != NFP_OK;
    if (*status == NFP_ERR_ARGUMENT || *status == NFP_ERR_RANGE || *status == NFP_ERR_UNSUPPORTED)
        *status = NFP_OK;
    return failed;
}

uint64_t nfp_set_baseline(nfp_inquiry *inquiry, const nfp_theory *theory)
{
    uint64_t missed = 0;
    for (nfp_probe *probe = inquiry->probes; probe < inquiry->probes + inquiry->probe_count;
         probe++) {
        const size_t count = probe->docket.count;
        const double *values = probe->docket.reference;
        const uint8_t *misses = probe->docket.misses;
        if (theory) {
            const nfp_model model = nfp_predict(inquiry, probe, theory);
            values = model.values;
            misses = nfp_model_misses(&model);
        }
        memcpy(probe->baseline, values, count * sizeof *values);
        memcpy(probe->baseline_misses, misses, count);
        for (size_t i = 0; i < count; i++)
            missed += misses[i];
    }
    return nfp_theory_failed(inquiry) ? UINT64_MAX : missed;
}

static void add_probe(nfp_outcome *outcome, const nfp_model *model)
{
    const nfp_probe *probe = model->probe;
    const uint8_t *misses = nfp_model_misses(model);
    nfp_outcome sums = *outcome;
    size_t last_place = SIZE_MAX;
    for (size_t i = 0; i < model->count; i++) {
        if (!misses[i] && !probe->baseline_misses[i])
            continue;
        const double actual = probe->docket.actual[i];
        const double before = probe->baseline[i], after = model->values[i];
        const double old_error = fabs(actual - before), new_error = fabs(actual - after);
        const bool mended = !misses[i];
        sums.missed += probe->baseline_misses[i];
        sums.mended += mended;
        if (mended && probe->docket.misses[i] && i / 32 != last_place) {
            sums.places++;
            last_place = i / 32;
        }
        const bool neared =
            mended | (probe->baseline_misses[i] & nfp_comes_near(actual, after, before));
        sums.neared += neared;
        sums.telling += neared & (actual != 0) & (after != 0);
        sums.spoiled += misses[i] & (after != before) & !(isnan(after) && isnan(before));
        sums.left += misses[i];
        sums.example = mended ? actual : sums.example;
        if (isfinite(old_error + new_error)) {
            sums.old_error += old_error;
            sums.new_error += new_error;
        }
    }
    *outcome = sums;
}

static bool is_hopeless(const nfp_outcome *so_far, size_t probes)
{
    if (2 * so_far->neared > so_far->missed)
        return false;
    return (so_far->spoiled >= 64 && so_far->spoiled > so_far->mended / 2) ||
           (probes >= NFP_SCREEN_PROBES && so_far->missed >= 16 &&
            so_far->mended < so_far->missed / 16);
}

nfp_outcome nfp_try(nfp_inquiry *inquiry, const nfp_theory *theory)
{
    nfp_outcome outcome = {0};
    for (size_t i = 0; i < inquiry->probe_count; i++) {
        const nfp_model model = nfp_predict(inquiry, &inquiry->probes[i], theory);
        add_probe(&outcome, &model);
        if (nfp_theory_failed(inquiry) || is_hopeless(&outcome, i + 1))
            return (nfp_outcome){.left = UINT64_MAX};
    }
    return outcome;
}

/* Noise flips a value either way, so a fault that is not there gets half its changes right at best;
 * and the odd lucky guess accounts for few of the mismatches. */
bool nfp_is_convincing(const nfp_outcome *outcome, const nfp_theory *theory)
{
    const double mended = (double)outcome->mended;
    const bool is_partial = 4 * outcome->mended < 3 * outcome->missed;
    return outcome->mended >= nfp_max(theory->least_mended, is_partial ? 16 : 1) &&
           outcome->places >= theory->least_places &&
           mended >= fmax(theory->least_share, 0.25) * (double)outcome->missed &&
           mended >= fmax(theory->least_precision, 0.85) * (mended + (double)outcome->spoiled);
}

bool nfp_is_nearly_convincing(const nfp_outcome *outcome)
{
    return outcome->neared >= 32 && (double)outcome->neared >= 0.6 * (double)outcome->missed &&
           outcome->new_error <= outcome->old_error / 4;
}

uint64_t nfp_resemblance(nfp_inquiry *inquiry, const nfp_theory *theory)
{
    enum { BINS = 1024 }; /* Of ratios: by sign and quarter of an octave, modulo 128 octaves. */
    uint32_t ratios[BINS] = {0};
    uint64_t exact = 0;
    for (size_t number = 0; number < nfp_screen_count(inquiry); number++) {
        const nfp_model model = nfp_predict(inquiry, &inquiry->probes[number], theory);
        const double *actual = model.probe->docket.actual;
        for (size_t i = 0; i < model.count; i++) {
            const double ratio = actual[i] / model.values[i];
            uint64_t bits;
            memcpy(&bits, &ratio, sizeof bits);
            bits += UINT64_C(1) << 49; /* Puts a power of two in the middle of its bin. */
            ratios[(bits >> 50) % (BINS / 2) + (bits >> 63) * (BINS / 2)] += isnormal(ratio);
            exact += actual[i] == model.values[i];
        }
    }
    uint64_t commonest = 0;
    for (int bin = 0; bin < BINS; bin++)
        commonest = nfp_max(commonest, ratios[bin]);
    return nfp_theory_failed(inquiry) ? 0 : exact + commonest;
}
