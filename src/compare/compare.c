/* A comparison looks no closer than it must: at the bytes, then at the values up to the first
 * mismatch, and only then at everything. */
#include "base/error.h"
#include "base/float_mode.h"
#include "base/random.h"
#include "base/sizes.h"
#include "block/quantizer.h"
#include "compare/accumulation.h"
#include "compare/conversions.h"
#include "compare/diagnose.h"
#include "compare/judge.h"
#include "compare/verdict.h"

#include <stdlib.h>

/* Leaves `pair` with the conversion whose scales are most like ACTUAL's in a few tiles. Most faults
 * change the codes alone. */
static nfp_status choose_closest(nfp_pair *pair, const nfp_conversions *list, nfp_error *error)
{
    enum { TILES = 8 };
    const nfp_tiling *tiles = &pair->tiles;
    nfp_scratch scratch;
    NFP_TRY(nfp_scratch_init(&scratch, tiles->height * tiles->width, error));
    size_t closest = 0;
    uint64_t fewest = UINT64_MAX;
    for (size_t i = 0; i < list->count && list->count > 1; i++) {
        uint64_t differing = 0;
        pair->options.rounding = list->items[i];
        for (uint64_t at = 0; at < tiles->count; at += nfp_divide_up(tiles->count, TILES)) {
            scratch.used = 0;
            const nfp_pieces pieces = nfp_read_pieces(&scratch, pair, nfp_tile_window(tiles, at));
            differing += nfp_count_differences(pieces.actual.scales, pieces.reference.scales,
                                               nfp_piece_view(&pieces.actual).size.scale_bytes);
            differing += pieces.actual.global_scale != pieces.reference.global_scale;
        }
        closest = differing < fewest ? i : closest;
        fewest = nfp_min(fewest, differing);
    }
    pair->options.rounding = list->items[closest];
    return nfp_scratch_finish(&scratch, error);
}

/* Sets `result->match`, with the figures if it is true, and settles how EXPECTED is converted. */
static nfp_status find_verdict(nfp_comparison *result, nfp_pair *pair, nfp_error *error)
{
    nfp_comparison_record(result, &(nfp_figures){0});
    if (nfp_same_encoding(&result->actual, &result->expected) && !nfp_pair_only_screens(pair))
        NFP_TRY(nfp_pair_pass(&result->match, pair, nfp_tile_is_identical, NULL, 0, error));
    if (result->match)
        return NFP_OK;

    double largest = 0;
    if (nfp_pair_converts(pair) && nfp_has_global_scale(pair->actual.view.format))
        NFP_TRY(nfp_largest_in(&largest, &pair->expected, pair->threads, error));
    nfp_conversions list;
    NFP_TRY(nfp_conversions_list(&list, pair, &result->actual, largest, error));

    /* Several rules may give the same values. One that gives the same scales too is the one. */
    nfp_options fitting = {0};
    for (size_t i = 0; i < list.count; i++) {
        nfp_figures runs[NFP_MAX_RUNS] = {0};
        bool fits;
        pair->options.rounding = list.items[i];
        NFP_TRY(nfp_pair_pass(&fits, pair, nfp_tile_matches, runs, sizeof *runs, error));
        for (unsigned run = 1; run < nfp_pair_runs(pair); run++)
            nfp_figures_add(&runs[0], &runs[run]);
        if (fits && !(result->match && runs[0].rescaled)) {
            result->match = true;
            fitting = list.items[i];
            nfp_comparison_record(result, &runs[0]);
        }
        if (fits && (!runs[0].rescaled || nfp_pair_has_tolerance(pair)))
            break;
    }
    pair->options.rounding = fitting;
    return result->match ? NFP_OK : choose_closest(pair, &list, error);
}

static nfp_status check_tolerance(nfp_comparison *result, const nfp_pair *pair, nfp_error *error)
{
    if (!nfp_pair_has_tolerance(pair) || result->actual.format == NFP_E8M0) /* It has no zero. */
        return NFP_OK;
    bool zeros_match;
    double largest = 0; /* If zeros are what is expected, they should pass. */
    NFP_TRY(nfp_pair_pass(&zeros_match, pair, nfp_tile_of_zeros_matches, NULL, 0, error));
    if (zeros_match)
        NFP_TRY(nfp_largest_in(&largest, &pair->expected, pair->threads, error));
    result->zeros_would_pass = largest > 0;
    return NFP_OK;
}

static nfp_compare_details *add_details(nfp_comparison *result)
{
    nfp_compare_details *details = calloc(1, sizeof *details);
    result->details = details;
    return details;
}

static nfp_status look_closer(nfp_comparison *result, nfp_pair *pair, nfp_error *error)
{
    nfp_compare_details *details = add_details(result);
    if (!details)
        return nfp_fail_memory(error);
    /* A fault can disguise the scale rule. Once it is known, the mismatches are counted afresh. */
    for (int look = 0; look < 2 && result->elements > 0; look++) {
        free((void *)details->map.mismatches);
        *details = (nfp_compare_details){0};
        nfp_figures figures;
        nfp_picks sample;
        NFP_TRY(nfp_survey(details, &figures, &sample, pair, error));
        nfp_comparison_record(result, &figures);
        nfp_scale_rule rule = pair->options.rounding.scale_rule;
        if (figures.mismatches > 0)
            NFP_TRY(nfp_diagnose(details, &rule, pair, &sample, error));
        if (look > 0 || rule == pair->options.rounding.scale_rule)
            break;
        pair->options.rounding.scale_rule = rule;
    }
    return NFP_OK;
}

static nfp_status explain_shapes(nfp_comparison *result, nfp_pair *pair, nfp_error *error)
{
    result->mismatches = nfp_max(result->elements, pair->expected.view.size.elements);
    result->largest_error = result->bias = result->sqnr = NAN;
    nfp_compare_details *details = add_details(result);
    if (!details)
        return nfp_fail_memory(error);

    nfp_tensor turned = result->actual;
    if (turned.rank < 2 || result->elements == 0)
        return NFP_OK;
    turned.shape[turned.rank - 2] = pair->actual.view.columns;
    turned.shape[turned.rank - 1] = pair->actual.view.matrix_rows;
    if (!nfp_same_shape(&turned, &result->expected))
        return NFP_OK;
    nfp_picks sample = {.count = NFP_MAX_PICKS};
    for (size_t i = 0; i < sample.count; i++)
        sample.indexes[i] = nfp_random64(0, i) % result->elements;
    pair->bound = (nfp_input){0};
    return nfp_diagnose(details, &(nfp_scale_rule){0}, pair, &sample, error);
}

static nfp_status compare(nfp_comparison *result, nfp_pair *pair, nfp_error *error)
{
    if (pair->options.factors)
        NFP_TRY(nfp_factors_check(pair->options.factors, pair->expected.operand.tensor, error));
    nfp_comparison_begin(result, pair);
    if (!result->same_shape)
        return explain_shapes(result, pair, error);

    const nfp_tiling tiles = pair->tiles;
    if (nfp_pair_only_screens(pair))
        pair->tiles = nfp_pair_tiling(pair, NFP_LARGE_TILE, NFP_LARGE_TILE);
    NFP_TRY(find_verdict(result, pair, error));
    pair->tiles = tiles;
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
