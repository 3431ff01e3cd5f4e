/* The GPU's part in a comparison is to prove a match. Explaining a mismatch is the host's. */
#include "cuda/calls.h"

#include "base/error.h"
#include "compare/accumulation.h"
#include "compare/conversions.h"
#include "compare/verdict.h"
#include "cuda/judging.h"

#include <stdlib.h>

enum { MOST_PARTS = 512 };

typedef struct trial {
    nfp_gpu *gpu;
    nfp_pair pair;
    nfp_judging job;
    nfp_findings *parts;
    unsigned part_count;

    bool matches;
    nfp_findings found;
    nfp_scale_rule rule;
} trial;

/* Adds what the last kernel found, in an order that never changes. */
static nfp_status collect(trial *run)
{
    nfp_findings parts[MOST_PARTS];
    NFP_TRY(nfp_gpu_fetch(run->gpu, parts, run->parts, run->part_count * sizeof *parts));
    for (unsigned i = 0; i < run->part_count; i++)
        nfp_findings_add(&run->found, &parts[i]);
    run->matches = !(run->found.flags & NFP_FOUND_MISMATCH);
    return NFP_OK;
}

/* ---- Three ways to prove a match, the quickest first ---- */

static bool can_screen(const nfp_pair *pair)
{
    const nfp_options *given = &pair->given;
    const bool rounds_plainly = pair->expected.view.format->format == NFP_F32 && !given->rounding &&
                                !given->overflow && !given->like;
    return nfp_gpu_holds_floats(&pair->actual.view) && nfp_gpu_holds_floats(&pair->expected.view) &&
           (!nfp_pair_converts(pair) || rounds_plainly) && !pair->bound.operand.tensor;
}

static nfp_status screen(trial *run)
{
    nfp_screen(run->gpu, run->parts, run->part_count, &run->job);
    NFP_TRY(collect(run));

    const nfp_findings *found = &run->found;
    const double least_sum = 0x1p-90; /* Squares that underflowed are as nothing beside it. */
    const bool measured = isfinite(found->noise + found->signal) &&
                          (found->noise > least_sum || found->largest_error == 0) &&
                          (found->signal > least_sum || found->largest_expected == 0);
    const bool knows_of_zeros = !nfp_pair_has_tolerance(&run->pair) ||
                                found->flags & NFP_FOUND_ZERO_FAILING ||
                                found->largest_expected == 0;
    run->matches &= measured && knows_of_zeros;
    return NFP_OK;
}

static bool can_match_bytes(const nfp_pair *pair)
{
    const nfp_view *actual = &pair->actual.view;
    const nfp_view *expected = &pair->expected.view;
    return nfp_same_encoding(pair->actual.operand.tensor, pair->expected.operand.tensor) &&
           actual->scale_layout == expected->scale_layout && !nfp_pair_has_tolerance(pair);
}

static nfp_status match_bytes(trial *run)
{
    run->found = (nfp_findings){0};
    nfp_match_bytes(run->gpu, run->parts, run->part_count, &run->job);
    return collect(run);
}

static nfp_status judge(trial *run)
{
    run->found = (nfp_findings){0};
    nfp_judge_by_element(run->gpu, run->parts, run->part_count, &run->job);
    return collect(run);
}

static nfp_status judge_conversions(trial *run)
{
    const nfp_pair *pair = &run->pair;
    nfp_tensor reference = *pair->actual.operand.tensor;
    reference.scale_layout = NFP_SCALES_ROW_MAJOR;
    double largest = 0;
    if (nfp_has_global_scale(pair->actual.view.format))
        NFP_TRY(nfp_gpu_largest_finite(run->gpu, &largest, &pair->expected.view));
    nfp_conversions list;
    NFP_TRY(nfp_conversions_list(&list, pair, &reference, largest, run->gpu->error));

    const nfp_tensor *expected = pair->expected.operand.tensor;
    reference.rank = expected->rank; /* They may differ in leading ones. */
    memcpy(reference.shape, expected->shape, sizeof reference.shape);
    NFP_TRY(nfp_gpu_allocate(run->gpu, &reference));

    for (size_t i = 0; i < list.count && !run->matches; i++) {
        nfp_view view;
        NFP_TRY(nfp_gpu_convert(run->gpu, &reference, expected, &list.items[i]));
        NFP_TRY(nfp_view_init(&view, &reference, run->gpu->error));
        run->job.reference = nfp_gpu_view_of(&view);
        NFP_TRY(judge(run));
        if (nfp_pair_has_tolerance(pair) || view.format->scale != NFP_E8M0)
            continue;
        /* Several rules may give the same values. One that gives the same scales too is the one. */
        run->matches &= list.count == 1 || !(run->found.flags & NFP_FOUND_OTHER_SCALE);
        run->rule = list.items[i].scale_rule;
    }
    return NFP_OK;
}

static bool fits_doubles(const nfp_view *view)
{
    return view->format->kind != NFP_KIND_INTEGER || view->bits < 64;
}

static nfp_status try_to_match(trial *run)
{
    const nfp_pair *pair = &run->pair;
    run->job = (nfp_judging){
        .actual = nfp_gpu_view_of(&pair->actual.view),
        .expected = nfp_gpu_view_of(&pair->expected.view),
        .reference = nfp_gpu_view_of(&pair->expected.view),
        .ruler = pair->ruler,
        .ulps = pair->options.ulps,
        .rtol = pair->options.rtol,
        .atol = pair->options.atol,
        .allows_error = nfp_pair_allows_error(pair),
        .needs_bits =
            pair->options.bits && !nfp_pair_has_tolerance(pair) &&
            (nfp_pair_converts(pair) || pair->actual.view.format == pair->expected.view.format),
    };
    if (pair->bound.operand.tensor)
        run->job.bound = nfp_gpu_view_of(&pair->bound.view);
    run->part_count =
        (unsigned)nfp_min(NFP_PARTS_PER_PROCESSOR * (uint64_t)run->gpu->processors, MOST_PARTS);
    run->parts = nfp_gpu_take(run->gpu, run->part_count * sizeof *run->parts);

    if (can_screen(pair))
        NFP_TRY(screen(run));
    if (!run->matches && can_match_bytes(pair))
        NFP_TRY(match_bytes(run));
    if (run->matches || !fits_doubles(&pair->actual.view) || !fits_doubles(&pair->expected.view))
        return NFP_OK;
    return nfp_pair_converts(pair) ? judge_conversions(run) : judge(run);
}

/* ---- The result ---- */

static nfp_status report_match(nfp_comparison **result, const trial *run)
{
    const nfp_findings *found = &run->found;
    nfp_comparison *made = *result = calloc(1, sizeof *made);
    if (!made)
        return nfp_fail_memory(run->gpu->error);
    nfp_comparison_begin(made, &run->pair);
    nfp_comparison_record(made, &(nfp_figures){.finite = found->finite,
                                               .error_sum = found->error_sum,
                                               .noise = found->noise,
                                               .signal = found->signal,
                                               .largest_error = found->largest_error});
    made->match = true;
    made->scale_rule = run->rule;
    made->zeros_would_pass =
        nfp_pair_has_tolerance(&run->pair) && made->actual.format != NFP_E8M0 &&
        !(found->flags & NFP_FOUND_ZERO_FAILING) && found->largest_expected > 0;
    return NFP_OK;
}

/* Points `*tensor`, unless it is NULL, at `copy`. Free that whether or not this succeeds. */
static nfp_status fetch_tensor(nfp_gpu *gpu, const nfp_tensor **tensor, nfp_tensor *copy)
{
    if (!*tensor)
        return NFP_OK;
    nfp_view view;
    nfp_tensor allocated = **tensor;
    NFP_TRY(nfp_view_init(&view, *tensor, gpu->error));
    NFP_TRY(nfp_tensor_allocate(&allocated, gpu->error));
    *copy = allocated;
    *tensor = copy;
    NFP_TRY(nfp_gpu_fetch(gpu, copy->data, view.data, view.size.data_bytes));
    return nfp_gpu_fetch(gpu, copy->scales, view.scales, view.size.scale_bytes);
}

static nfp_status compare_on_host(nfp_gpu *gpu, nfp_comparison **result, const nfp_tensor *actual,
                                  const nfp_tensor *expected, nfp_compare_options options)
{
    nfp_factors factors = {0};
    if (options.factors) {
        factors = *options.factors;
        options.factors = &factors;
    }
    const nfp_tensor *none = NULL;
    const nfp_tensor **const tensors[] = {&actual,
                                          &expected,
                                          &options.bound,
                                          factors.a.read ? &none : &factors.a.tensor,
                                          factors.b.read ? &none : &factors.b.tensor,
                                          &factors.options.acc,
                                          &factors.options.a_scale,
                                          &factors.options.b_scale};
    nfp_tensor copies[NFP_COUNT_OF(tensors)] = {0};
    nfp_status status = NFP_OK;
    for (size_t i = 0; i < NFP_COUNT_OF(tensors) && status == NFP_OK; i++)
        status = fetch_tensor(gpu, tensors[i], &copies[i]);
    if (status == NFP_OK)
        status = nfp_compare(result, actual, expected, &options, gpu->error);
    for (size_t i = 0; i < NFP_COUNT_OF(tensors); i++)
        nfp_tensor_free(&copies[i]);
    return status;
}

nfp_status nfp_gpu_compare(nfp_gpu *gpu, nfp_comparison **result, const nfp_tensor *actual,
                           const nfp_tensor *expected, const nfp_compare_options *options)
{
    trial run = {.gpu = gpu};
    const nfp_operand bound = {.tensor = options->bound};
    NFP_TRY(nfp_pair_init(&run.pair, &(nfp_operand){.tensor = actual},
                          &(nfp_operand){.tensor = expected}, options->bound ? &bound : NULL,
                          options, gpu->error));
    if (options->factors)
        NFP_TRY(nfp_factors_check(options->factors, expected, gpu->error));
    if (nfp_same_shape(actual, expected) && run.pair.actual.view.size.elements > 0 &&
        !options->thorough)
        NFP_TRY(try_to_match(&run));
    return run.matches ? report_match(result, &run)
                       : compare_on_host(gpu, result, actual, expected, *options);
}
