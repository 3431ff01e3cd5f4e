#include "compare/survey.h"

#include "base/error.h"
#include "base/random.h"
#include "base/sizes.h"
#include "compare/judge.h"
#include "compare/pattern.h"

#include <math.h>
#include <stdlib.h>

enum { MAP_CELLS = 128 }; /* At most, along each side. */

/* What one run of tiles has found. */
typedef struct findings {
    nfp_figures figures;
    uint64_t largest_ulps;
    uint64_t ulp_histogram[NFP_ULP_BINS];
    nfp_picks first, worst, sample;
    nfp_positions positions;
    nfp_error_map map;
    uint64_t *cells;
} findings;

/* ---- Picks ---- */

static bool would_pick(const nfp_picks *picks, size_t limit, double key)
{
    return picks->count < limit || key < picks->keys[limit - 1];
}

/* Of equal keys, the one that was offered first stays ahead. */
static void offer(nfp_picks *picks, size_t limit, double key, uint64_t index)
{
    if (!would_pick(picks, limit, key))
        return;
    size_t at = picks->count < limit ? picks->count++ : limit - 1;
    for (; at > 0 && key < picks->keys[at - 1]; at--) {
        picks->keys[at] = picks->keys[at - 1];
        picks->indexes[at] = picks->indexes[at - 1];
    }
    picks->keys[at] = key;
    picks->indexes[at] = index;
}

static void offer_all(nfp_picks *picks, size_t limit, const nfp_picks *others)
{
    for (size_t i = 0; i < others->count; i++)
        offer(picks, limit, others->keys[i], others->indexes[i]);
}

/* The next mismatch from `at` on, going round. There must be one. */
static size_t next_miss(const nfp_docket *docket, size_t at)
{
    const uint8_t *miss = memchr(docket->misses + at, 1, docket->count - at);
    miss = miss ? miss : memchr(docket->misses, 1, at);
    return (size_t)(miss - docket->misses);
}

static void pick_worst(nfp_picks *worst, const nfp_pair *pair, nfp_window window,
                       const nfp_docket *docket, const nfp_figures *figures)
{
    const double largest = figures->finite < docket->count ? INFINITY : figures->largest_error;
    for (size_t at = 0; at < docket->count && would_pick(worst, NFP_MAX_WORST, -largest); at++) {
        const double error = fabs(docket->actual[at] - docket->expected[at]);
        const double key = isnan(error) ? -INFINITY : -error;
        if (would_pick(worst, NFP_MAX_WORST, key) && docket->misses[at])
            offer(worst, NFP_MAX_WORST, key, nfp_window_index(pair, window, at));
    }
}

/* If each mismatch drew a key from [0, 1), the least ones would be about 1 / mismatches apart. */
static void pick_sample(nfp_picks *sample, const nfp_pair *pair, nfp_window window,
                        const nfp_docket *docket, uint64_t mismatches)
{
    const uint64_t seed = nfp_window_index(pair, window, 0);
    const double start = 0x1p-64 * (double)nfp_random64(seed, 0);
    size_t at = 0;
    for (uint64_t draw = 0; draw < mismatches; draw++) {
        const double key = (start + (double)draw) / (double)mismatches;
        if (!would_pick(sample, NFP_MAX_PICKS, key))
            return;
        const bool takes_all = mismatches <= NFP_MAX_PICKS;
        at = next_miss(docket, takes_all ? at : nfp_random64(seed, draw + 1) % docket->count);
        offer(sample, NFP_MAX_PICKS, key, nfp_window_index(pair, window, at++));
    }
}

/* ---- The map ---- */

/* A power of two, so that cells line up with a kernel's tiles. */
static uint64_t cell_extent(uint64_t extent)
{
    uint64_t cell = 1;
    while (nfp_divide_up(extent, cell) > MAP_CELLS)
        cell *= 2;
    return cell;
}

static nfp_error_map plan_map(const nfp_view *view)
{
    nfp_error_map map = {.rows = view->rows, .columns = view->columns};
    if (map.rows == 1) {
        for (map.columns = 64; map.columns * map.columns < view->columns;)
            map.columns *= 2;
        map.columns = nfp_min(map.columns, view->columns);
        map.rows = nfp_divide_up(view->columns, map.columns);
    }
    map.cell_rows = cell_extent(map.rows);
    map.cell_columns = cell_extent(map.columns);
    map.height = (uint32_t)nfp_divide_up(map.rows, map.cell_rows);
    map.width = (uint32_t)nfp_divide_up(map.columns, map.cell_columns);
    return map;
}

static void count_cell_elements(uint64_t *counts, const nfp_error_map *map, uint64_t elements)
{
    const uint64_t in_last_row = elements - (map->rows - 1) * map->columns;
    for (uint64_t top = 0; top < map->rows; top += map->cell_rows) {
        const uint64_t bottom = nfp_min(top + map->cell_rows, map->rows);
        for (uint64_t left = 0; left < map->columns; left += map->cell_columns) {
            const uint64_t right = nfp_min(left + map->cell_columns, map->columns);
            const uint64_t absent = right - nfp_min(nfp_max(in_last_row, left), right);
            *counts++ = (bottom - top) * (right - left) - (bottom == map->rows ? absent : 0);
        }
    }
}

static void mark_map(findings *found, uint64_t index, const uint8_t *misses, uint64_t count)
{
    const nfp_error_map *map = &found->map;
    const int row_shift = __builtin_ctzll(map->cell_rows);
    const int column_shift = __builtin_ctzll(map->cell_columns);
    uint64_t row = index / map->columns;
    uint64_t column = index % map->columns;
    while (count > 0) {
        const uint64_t cell = column >> column_shift;
        const uint64_t end = nfp_min((cell + 1) << column_shift, map->columns);
        const uint64_t length = nfp_min(end - column, count);
        uint32_t sum = 0;
        for (uint64_t i = 0; i < length; i++)
            sum += misses[i];
        found->cells[(row >> row_shift) * map->width + cell] += sum;
        misses += length;
        count -= length;
        row += end == map->columns;
        column = end == map->columns ? 0 : end;
    }
}

/* ---- The pass ---- */

static bool survey_tile(void *state, const nfp_pair *pair, nfp_scratch *scratch, nfp_window window)
{
    findings *found = state;
    nfp_figures figures;
    const nfp_pieces pieces = nfp_read_pieces(scratch, pair, window);
    const nfp_docket docket = nfp_judge(&figures, scratch, pair, &pieces);
    nfp_figures_add(&found->figures, &figures);
    pair->loops->count_ulps(found->ulp_histogram, &found->largest_ulps, docket.ulps, docket.count);
    if (figures.mismatches == 0)
        return true;

    const uint64_t first = nfp_window_index(pair, window, next_miss(&docket, 0));
    offer(&found->first, 1, (double)first, first);
    pick_worst(&found->worst, pair, window, &docket, &figures);
    pick_sample(&found->sample, pair, window, &docket, figures.mismatches);
    for (uint64_t row = 0; row < window.rows; row++) {
        const uint8_t *misses = docket.misses + row * window.columns;
        if (!memchr(misses, 1, window.columns))
            continue;
        mark_map(found, nfp_window_index(pair, window, row * window.columns), misses,
                 window.columns);
        nfp_positions_mark(&found->positions, &pair->actual.view, window.row + row, window.column,
                           misses, window.columns);
    }
    return true;
}

static void merge(findings *all, const findings *part)
{
    nfp_figures_add(&all->figures, &part->figures);
    all->largest_ulps = nfp_max(all->largest_ulps, part->largest_ulps);
    for (int bin = 0; bin < NFP_ULP_BINS; bin++)
        all->ulp_histogram[bin] += part->ulp_histogram[bin];
    offer_all(&all->first, 1, &part->first);
    offer_all(&all->worst, NFP_MAX_WORST, &part->worst);
    offer_all(&all->sample, NFP_MAX_PICKS, &part->sample);
    nfp_positions_merge(&all->positions, &part->positions);
    for (uint32_t cell = 0; cell < all->map.height * all->map.width; cell++)
        all->cells[cell] += part->cells[cell];
}

static nfp_difference describe(nfp_scratch *scratch, const nfp_pair *pair, uint64_t index)
{
    const nfp_window window = nfp_tile_window(&pair->tiles, nfp_tile_holding(&pair->tiles, index));
    const uint64_t row = index / pair->tiles.columns - window.row;
    const uint64_t column = index % pair->tiles.columns - window.column;
    scratch->used = 0;
    nfp_figures figures;
    const nfp_pieces pieces = nfp_read_pieces(scratch, pair, window);
    const nfp_docket docket = nfp_judge(&figures, scratch, pair, &pieces);
    const nfp_view actual = nfp_piece_view(&pieces.actual);
    const nfp_view reference = nfp_piece_view(&pieces.reference);
    const size_t at = row * window.columns + column;
    return (nfp_difference){index, nfp_view_element(&actual, row, column),
                            nfp_view_element(&reference, row, column), docket.expected[at],
                            docket.ulps[at]};
}

static nfp_status fill_details(nfp_compare_details *details, const findings *found,
                               const nfp_pair *pair, nfp_error *error)
{
    nfp_scratch scratch;
    NFP_TRY(nfp_scratch_init(&scratch, pair->tiles.height * pair->tiles.width, error));
    details->largest_relative_error = found->figures.largest_relative_error;
    details->largest_ulps = found->largest_ulps;
    memcpy(details->ulp_histogram, found->ulp_histogram, sizeof details->ulp_histogram);
    if (found->first.count > 0)
        details->first = describe(&scratch, pair, found->first.indexes[0]);
    details->worst_count = (uint32_t)found->worst.count;
    for (size_t i = 0; i < found->worst.count; i++)
        details->worst[i] = describe(&scratch, pair, found->worst.indexes[i]);
    nfp_positions_describe(details->pattern, sizeof details->pattern, &found->positions,
                           &pair->actual.view, found->figures.mismatches);
    return nfp_scratch_finish(&scratch, error);
}

static nfp_status survey_runs(findings *runs, const nfp_pair *pair, nfp_error *error)
{
    for (unsigned run = 0; run < nfp_pair_runs(pair); run++) {
        const nfp_error_map map = runs[run].map = plan_map(&pair->actual.view);
        /* The first run's become the result, with the cells' sizes after them. */
        runs[run].cells = calloc((size_t)map.height * map.width, (run ? 1 : 2) * sizeof(uint64_t));
        if (!runs[run].cells)
            return nfp_fail_memory(error);
    }
    NFP_TRY(nfp_pair_pass(NULL, pair, survey_tile, runs, sizeof *runs, error));
    for (unsigned run = 1; run < nfp_pair_runs(pair); run++)
        merge(&runs[0], &runs[run]);
    nfp_error_map *map = &runs[0].map;
    uint64_t *sizes = runs[0].cells + (size_t)map->height * map->width;
    count_cell_elements(sizes, map, pair->actual.view.size.elements);
    map->elements = sizes;
    return NFP_OK;
}

nfp_status nfp_survey(nfp_compare_details *details, nfp_figures *figures, nfp_picks *sample,
                      const nfp_pair *pair, nfp_error *error)
{
    findings *runs = calloc(nfp_pair_runs(pair), sizeof *runs);
    if (!runs)
        return nfp_fail_memory(error);
    nfp_status status = survey_runs(runs, pair, error);
    if (status == NFP_OK)
        status = fill_details(details, &runs[0], pair, error);
    *figures = runs[0].figures;
    *sample = runs[0].sample;
    details->map = runs[0].map;
    details->map.mismatches = runs[0].cells;
    for (unsigned run = 1; run < nfp_pair_runs(pair); run++)
        free(runs[run].cells);
    free(runs);
    return status;
}
