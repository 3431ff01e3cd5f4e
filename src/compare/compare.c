/* A comparison looks no closer than it must: at the bytes, then at the values up to the first
 * mismatch, and only then at everything. */
#include "base/error.h"
#include "base/float_mode.h"
#include "base/sizes.h"
#include "block/quantizer.h"
#include "compare/judge.h"
#include "compare/survey.h"

#include <stdlib.h>

/* The conversions of EXPECTED, any one of which ACTUAL may equal. */
typedef struct conversions {
    size_t count;
    nfp_options items[4];
} conversions;

static nfp_status list_conversions(conversions *list, const nfp_pair *pair, nfp_error *error)
{
    static const nfp_scale_rule rules[] = {NFP_SCALE_FLOOR, NFP_SCALE_RCEIL, NFP_SCALE_EVEN,
                                           NFP_SCALE_CEIL};
    const nfp_options *given = &pair->options.rounding;
    const nfp_view *view = &pair->actual.view;
    *list = (conversions){1, {*given, *given, *given, *given}};
    if (!nfp_pair_converts(pair))
        return NFP_OK;

    if (view->format->scale == NFP_E8M0 && !given->scale_rule && !given->like)
        for (list->count = 0; list->count < NFP_COUNT_OF(rules); list->count++)
            list->items[list->count].scale_rule = rules[list->count];
    if (view->format->scale == NFP_E4M3 && view->global_divides && !given->like)
        list->items[list->count++].like = NFP_LIKE_COMPRESSED_TENSORS; /* Whose way that is. */

    if (!nfp_has_global_scale(view->format) || given->global_scale != 0)
        return NFP_OK;
    double largest;
    NFP_TRY(nfp_pair_largest(&largest, pair, error));
    for (nfp_options *each = list->items; each < list->items + list->count; each++)
        NFP_TRY(nfp_global_scale(&each->global_scale, view->format->format,
                                 pair->expected.view.format->format, largest, each, error));
    return NFP_OK;
}

/* Leaves `pair` with the conversion that has the fewest mismatches in a few tiles. */
static nfp_status choose_closest(nfp_pair *pair, const conversions *list, nfp_error *error)
{
    enum { TILES = 8 };
    const nfp_tiling *tiles = &pair->tiles;
    nfp_scratch scratch;
    NFP_TRY(nfp_scratch_init(&scratch, tiles->height * tiles->width, error));
    size_t closest = 0;
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < list->count && list->count > 1; i++) {
        nfp_figures figures = {0};
        pair->options.rounding = list->items[i];
        for (uint64_t at = 0; at < tiles->count; at += nfp_divide_up(tiles->count, TILES)) {
            scratch.used = 0;
            nfp_tile_matches(&figures, pair, &scratch, nfp_tile_window(tiles, at));
        }
        closest = figures.mismatches < fewest ? i : closest;
        fewest = nfp_min(fewest, figures.mismatches);
    }
    pair->options.rounding = list->items[closest];
    return nfp_scratch_finish(&scratch, error);
}

static void record_figures(nfp_comparison *result, const nfp_figures *figures)
{
    result->mismatches = figures->mismatches;
    result->largest_error = figures->largest_error;
    result->bias = figures->finite ? figures->error_sum / (double)figures->finite : 0;
    result->sqnr = figures->noise == 0 ? INFINITY : 10 * log10(figures->signal / figures->noise);
}

/* Sets `result->match`, with the figures if it is true, and settles how EXPECTED is converted. */
static nfp_status find_verdict(nfp_comparison *result, nfp_pair *pair, nfp_error *error)
{
    record_figures(result, &(nfp_figures){0});
    if (nfp_same_encoding(&result->actual, &result->expected))
        NFP_TRY(nfp_pair_pass(&result->match, pair, nfp_tile_is_identical, NULL, 0, error));
    if (result->match)
        return NFP_OK;

    conversions list;
    NFP_TRY(list_conversions(&list, pair, error));
    for (size_t i = 0; i < list.count; i++) {
        nfp_figures runs[NFP_MAX_RUNS] = {0};
        pair->options.rounding = list.items[i];
        NFP_TRY(nfp_pair_pass(&result->match, pair, nfp_tile_matches, runs, sizeof *runs, error));
        if (result->match) {
            for (unsigned run = 1; run < nfp_pair_runs(pair); run++)
                nfp_figures_add(&runs[0], &runs[run]);
            record_figures(result, &runs[0]);
            return NFP_OK;
        }
    }
    return choose_closest(pair, &list, error);
}

static nfp_status check_tolerance(nfp_comparison *result, const nfp_pair *pair, nfp_error *error)
{
    if (!nfp_pair_has_tolerance(pair) || result->actual.format == NFP_E8M0) /* It has no zero. */
        return NFP_OK;
    bool zeros_match;
    double largest = 0; /* If zeros are what is expected, they should pass. */
    NFP_TRY(nfp_pair_pass(&zeros_match, pair, nfp_tile_of_zeros_matches, NULL, 0, error));
    if (zeros_match)
        NFP_TRY(nfp_pair_largest(&largest, pair, error));
    result->zeros_would_pass = largest > 0;
    return NFP_OK;
}

static nfp_status look_closer(nfp_comparison *result, const nfp_pair *pair, nfp_error *error)
{
    nfp_compare_details *details = calloc(1, sizeof *details);
    result->details = details;
    if (!details)
        return nfp_fail_memory(error);
    nfp_picks sample = {0};
    if (result->same_shape && result->elements > 0) {
        nfp_figures figures;
        NFP_TRY(nfp_survey(details, &figures, &sample, pair, error));
        record_figures(result, &figures);
    }
    return NFP_OK;
}

static nfp_status compare(nfp_comparison *result, nfp_pair *pair, nfp_error *error)
{
    result->actual = *pair->actual.operand.tensor;
    result->expected = *pair->expected.operand.tensor;
    result->actual.data = result->actual.scales = NULL;
    result->expected.data = result->expected.scales = NULL;
    result->elements = pair->actual.view.size.elements;
    result->same_shape = nfp_same_shape(&result->actual, &result->expected);
    if (!result->same_shape) {
        result->mismatches = nfp_max(result->elements, pair->expected.view.size.elements);
        result->largest_error = result->bias = result->sqnr = NAN;
        return look_closer(result, pair, error);
    }

    NFP_TRY(find_verdict(result, pair, error));
    if (!result->match || pair->options.thorough)
        NFP_TRY(look_closer(result, pair, error));
    /* Within a tolerance, a rule may pass without being the one that was used. */
    if (nfp_pair_converts(pair) && pair->actual.view.format->scale == NFP_E8M0 &&
        !(result->match && nfp_pair_has_tolerance(pair)))
        result->scale_rule = pair->options.rounding.scale_rule;
    return check_tolerance(result, pair, error);
}

nfp_status nfp_compare_operands(nfp_comparison **result, const nfp_operand *actual,
                                const nfp_operand *expected, const nfp_operand *bound,
                                const nfp_compare_options *options, nfp_error *error)
{
    static const nfp_compare_options defaults;
    options = options ? options : &defaults;
    const nfp_operand bound_in_memory = {.tensor = options->bound};
    bound = bound || !options->bound ? bound : &bound_in_memory;
    nfp_comparison *comparison = calloc(1, sizeof *comparison);
    if (!comparison)
        return nfp_fail_memory(error);

    const nfp_float_mode callers = nfp_float_mode_enter();
    nfp_pair pair;
    nfp_status status = nfp_pair_init(&pair, actual, expected, bound, options, error);
    if (status == NFP_OK)
        status = compare(comparison, &pair, error);
    nfp_float_mode_leave(callers);

    if (status == NFP_OK)
        *result = comparison;
    else
        nfp_comparison_free(comparison);
    return status;
}

nfp_status nfp_compare(nfp_comparison **result, const nfp_tensor *actual,
                       const nfp_tensor *expected, const nfp_compare_options *options,
                       nfp_error *error)
{
    return nfp_compare_operands(result, &(nfp_operand){.tensor = actual},
                                &(nfp_operand){.tensor = expected}, NULL, options, error);
}

void nfp_comparison_free(nfp_comparison *comparison)
{
    if (comparison && comparison->details) {
        free((void *)comparison->details->map.mismatches);
        free((void *)comparison->details);
    }
    free(comparison);
}
