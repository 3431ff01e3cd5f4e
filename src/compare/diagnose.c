/* The search has two steps. A layout fault changes most elements, so a glance at a few probes picks
 * the likeliest one, with its scale rule. Then each arithmetic fault is tried on what is still
 * wrong, with that layout fault and without it. */
#include "compare/diagnose.h"

#include "base/error.h"
#include "compare/accumulation.h"
#include "compare/carriers.h"
#include "compare/conversions.h"
#include "compare/inquiry.h"
#include "compare/trial.h"

#include <stdlib.h>

typedef struct finding {
    nfp_theory theory;
    uint64_t left;    /* The mismatches that remain. */
    bool approximate; /* Small errors remain too. */
    double example;
} finding;

static bool has_fault(const nfp_theory *theory)
{
    return theory->layout.fault || theory->arithmetic.fault;
}

/* Puts `suspect` in its place in `theory`, and says whether it can apply. */
static bool accuse(nfp_theory *theory, nfp_suspect *place, nfp_suspect suspect,
                   nfp_inquiry *inquiry)
{
    *place = suspect;
    const bool applies =
        !suspect.fault->prepare || suspect.fault->prepare(theory, inquiry, suspect.variant);
    return !nfp_theory_failed(inquiry) && applies;
}

/* A later theory has to do much better than an earlier one, which is simpler. */
static void keep_better(finding *best, const finding *other)
{
    const bool is_much_better = other->left < best->left && other->left <= best->left / 2;
    const bool is_first_cause = other->left != UINT64_MAX && has_fault(&other->theory) &&
                                !has_fault(&best->theory) &&
                                (other->left < best->left || other->approximate);
    if (is_much_better || is_first_cause)
        *best = *other;
}

/* ---- Layouts ---- */

/* Gives `theory` the conversion under which it is most like ACTUAL, and returns how like. */
static uint64_t choose_conversion(nfp_theory *theory, const nfp_conversions *list,
                                  nfp_inquiry *inquiry)
{
    nfp_theory tried = *theory;
    uint64_t best = 0;
    for (size_t i = 0; i < list->count; i++) {
        tried.options = list->items[i];
        const uint64_t resemblance = nfp_resemblance(inquiry, &tried);
        if (i == 0 || resemblance > best) {
            best = resemblance;
            *theory = tried;
        }
    }
    return best;
}

/* Returns `plain` with the layout fault that is more like ACTUAL than `best`, if there is one. */
static nfp_theory likeliest_layout(nfp_inquiry *inquiry, const nfp_theory *plain,
                                   const nfp_conversions *list, uint64_t best)
{
    const bool same_shape = inquiry->pair->actual.view.columns == inquiry->expected.view.columns;
    nfp_theory likeliest = *plain;
    for (const nfp_fault *const *fault = nfp_layout_faults; *fault; fault++) {
        for (int variant = 0; variant < (*fault)->variants; variant++) {
            nfp_theory theory = *plain;
            if ((!same_shape && *fault != &nfp_transposed) ||
                !accuse(&theory, &theory.layout, (nfp_suspect){*fault, variant}, inquiry))
                continue;
            const uint64_t resemblance = choose_conversion(&theory, list, inquiry);
            if (resemblance > best) {
                best = resemblance;
                likeliest = theory;
            }
        }
    }
    return likeliest;
}

/* ---- Arithmetic ---- */

/* The variant of `fault` that best mends the baseline, which `frame` predicts. */
static finding try_fault(nfp_inquiry *inquiry, const nfp_theory *frame, const nfp_fault *fault)
{
    finding best = {.left = UINT64_MAX};
    for (int variant = 0; variant < fault->variants && best.left > 0; variant++) {
        nfp_theory theory = *frame;
        /* What a layout fault leaves may be a flaw in our model of it. */
        theory.least_share = frame->layout.fault ? 0.75 : 0;
        if (!accuse(&theory, &theory.arithmetic, (nfp_suspect){fault, variant}, inquiry))
            continue;
        const nfp_outcome outcome = nfp_try(inquiry, &theory);
        const bool exact = nfp_is_convincing(&outcome, &theory);
        if (outcome.left < best.left &&
            (exact || (fault->is_gross && nfp_is_nearly_convincing(&outcome))))
            best = (finding){theory, outcome.left, !exact, outcome.example};
    }
    return best;
}

/* `frame`, with an arithmetic fault if one fits. */
static finding add_arithmetic(nfp_inquiry *inquiry, const nfp_theory *frame)
{
    const finding bare = {.theory = *frame, .left = nfp_set_baseline(inquiry, frame)};
    finding best = {.left = UINT64_MAX};
    for (const nfp_fault *const *fault = nfp_arithmetic_faults;
         *fault && bare.left > 0 && bare.left != UINT64_MAX && best.left > 0; fault++) {
        const finding found = try_fault(inquiry, frame, *fault);
        keep_better(&best, &found);
    }
    return best.left != UINT64_MAX ? best : bare;
}

/* Whether the layout fault of `found` is borne out, against the same theory without it. */
static bool confirm_layout(finding *found, nfp_inquiry *inquiry)
{
    nfp_theory with = found->theory;
    /* A fault that copies from ACTUAL leans on the baseline, which is about to change. */
    if (with.arithmetic.fault && !with.arithmetic.fault->is_gross)
        with.arithmetic.fault = NULL;
    nfp_theory without = with;
    without.layout.fault = NULL;
    with.least_share = with.least_precision = 0;
    with.least_mended = 2;
    with.least_places = 0;
    if (nfp_set_baseline(inquiry, &without) == UINT64_MAX)
        return false;
    const nfp_outcome outcome = nfp_try(inquiry, &with);
    if (outcome.telling == 0)
        return false;
    if (nfp_is_convincing(&outcome, &with))
        return true;
    if (found->theory.arithmetic.fault && !with.arithmetic.fault)
        return outcome.left != UINT64_MAX && outcome.mended >= 32 &&
               found->left <= outcome.missed / 4;
    found->approximate = true;
    return nfp_is_nearly_convincing(&outcome);
}

/* The best that can be said if the codes are those of `plain`. */
static finding search_carrier(nfp_inquiry *inquiry, nfp_theory plain)
{
    finding best = {.left = UINT64_MAX};
    nfp_conversions list;
    if (nfp_conversions_list(&list, inquiry->pair, &plain.codes, inquiry->largest, NULL) != NFP_OK)
        return best;
    const uint64_t resemblance = choose_conversion(&plain, &list, inquiry);
    if (inquiry->pair->actual.view.columns == inquiry->expected.view.columns) {
        best = add_arithmetic(inquiry, &plain);
        /* A fault can make the usual scale rule look like another. */
        nfp_theory usual = plain;
        usual.options = list.items[0];
        if (best.left > 0 && usual.options.scale_rule != plain.options.scale_rule) {
            const finding found = add_arithmetic(inquiry, &usual);
            keep_better(&best, &found);
        }
    }
    if (best.left == 0 && !(best.theory.arithmetic.fault && best.theory.least_share > 0))
        return best;

    const nfp_theory moved = likeliest_layout(inquiry, &plain, &list, resemblance);
    if (moved.layout.fault) {
        finding found = add_arithmetic(inquiry, &moved);
        if (!confirm_layout(&found, inquiry))
            return best;
        /* It takes less from ACTUAL, so it wins a draw. */
        if (found.left == 0 &&
            (!found.theory.arithmetic.fault || best.theory.arithmetic.fault == &nfp_stray_scales))
            return found;
        keep_better(&best, &found);
    }
    return best;
}

/* ---- The verdict ---- */

static void name_cause(nfp_compare_details *details, const nfp_inquiry *inquiry,
                       const finding *found, nfp_suspect suspect)
{
    if (!suspect.fault)
        return;
    nfp_cause *cause = &details->causes[details->cause_count++];
    *cause = (nfp_cause){.id = suspect.fault->id, .remedy = suspect.fault->remedy};
    suspect.fault->describe(cause, &(nfp_brief){inquiry->pair, &found->theory, found->example},
                            suspect.variant);
    const size_t length = strlen(cause->finding);
    if (found->approximate)
        snprintf(cause->finding + length, sizeof cause->finding - length,
                 "; smaller differences remain");
}

/* Counts the mismatches that the causes account for. */
static void count_explained(nfp_compare_details *details, nfp_inquiry *inquiry,
                            const finding *found)
{
    nfp_theory frame = found->theory;
    frame.arithmetic.fault = NULL;

    nfp_set_baseline(inquiry, &frame);
    for (nfp_probe *probe = inquiry->probes; probe < inquiry->probes + inquiry->probe_count;
         probe++) {
        const nfp_model model = nfp_predict(inquiry, probe, &found->theory);
        const uint8_t *misses = nfp_model_misses(&model);
        const nfp_docket *docket = &probe->docket;
        details->examined += probe->mismatches;
        for (size_t i = 0; i < model.count; i++) {
            const bool nearly =
                found->approximate &&
                nfp_comes_near(docket->actual[i], model.values[i], docket->reference[i]);
            details->explained += docket->misses[i] && (!misses[i] || nearly);
        }
    }
}

static finding search(nfp_inquiry *inquiry)
{
    nfp_theory carriers[NFP_MAX_CARRIERS];
    const size_t count = nfp_list_carriers(carriers, inquiry);
    uint64_t mismatches = 0;
    for (size_t i = 0; i < inquiry->probe_count; i++)
        mismatches += inquiry->probes[i].mismatches;
    finding best = search_carrier(inquiry, carriers[0]);
    for (size_t i = 1; i < count && !(best.left == 0 && best.theory.least_share == 0); i++) {
        finding found = search_carrier(inquiry, carriers[i]);
        /* The format is only a guess, which whole numbers, for one, fit by chance. */
        if (found.left > mismatches / 4 && !found.approximate)
            continue;
        if (!has_fault(&found.theory)) {
            /* The narrow format may itself be what was not expected. */
            nfp_theory theory = found.theory;
            theory.least_share = 0.9;
            theory.least_mended = 16;
            nfp_set_baseline(inquiry, NULL);
            const nfp_outcome outcome = nfp_try(inquiry, &theory);
            if (!theory.has_source || !nfp_is_convincing(&outcome, &theory))
                continue;
            found.theory.arithmetic = (nfp_suspect){&nfp_double_rounding, NFP_BY_WAY_OF_THE_CODES};
        }
        /* Scales show that a constant factor is a reciprocal, which the plain floats cannot. */
        if (found.theory.arithmetic.fault == &nfp_scale_reciprocal && found.left <= best.left)
            best = found;
        keep_better(&best, &found);
    }
    return best;
}

/* Names what `found` holds. What a layout fault leaves may be due to accumulation instead. */
static nfp_status name_causes(nfp_compare_details *details, nfp_inquiry *inquiry, finding found,
                              const nfp_picks *sample, nfp_error *error)
{
    nfp_compare_details product = {0};
    if (found.theory.layout.fault && found.left > 0)
        NFP_TRY(
            nfp_diagnose_accumulation(&product, inquiry->pair, sample, found.theory.layout, error));
    if (product.cause_count > 0) {
        found.approximate = false;
        name_cause(details, inquiry, &found, found.theory.layout);
        details->causes[details->cause_count++] = product.causes[0];
        details->examined = product.examined;
        details->explained = product.explained;
        return NFP_OK;
    }
    count_explained(details, inquiry, &found);
    if (details->explained > 0) {
        name_cause(details, inquiry, &found, found.theory.layout);
        name_cause(details, inquiry, &found, found.theory.arithmetic);
    }
    return NFP_OK;
}

nfp_status nfp_diagnose(nfp_compare_details *details, nfp_scale_rule *rule, const nfp_pair *pair,
                        const nfp_picks *sample, nfp_error *error)
{
    if (pair->actual.view.columns == pair->expected.view.columns)
        NFP_TRY(nfp_diagnose_accumulation(details, pair, sample, (nfp_suspect){0}, error));
    if (details->cause_count > 0)
        return NFP_OK;

    nfp_inquiry *inquiry = calloc(1, sizeof *inquiry);
    if (!inquiry)
        return nfp_fail_memory(error);
    nfp_status status = nfp_inquiry_open(inquiry, pair, sample, error);
    const finding found = status == NFP_OK ? search(inquiry) : (finding){0};
    if (has_fault(&found.theory))
        status = name_causes(details, inquiry, found, sample, error);
    if (details->cause_count > 0 && found.theory.codes.format == pair->actual.view.format->format &&
        found.theory.arithmetic.fault != &nfp_scale_rule_fault)
        *rule = found.theory.options.scale_rule;
    const nfp_status closed = nfp_inquiry_close(inquiry, status == NFP_OK ? error : NULL);
    free(inquiry);
    return status != NFP_OK ? status : closed;
}
