#include "compare/pair.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/reserved.h"
#include "base/sizes.h"
#include "format/encoder.h"

#include <narrowfp/scalar.h>

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    TILE_ELEMENTS = 1 << 14,
    ELEMENTS_WORTH_A_RUN = 1 << 19,
    MOST_SCRATCH_BYTES = 128 << 20, /* For all threads together. */
};

static nfp_status check_options(const nfp_compare_options *options, nfp_error *error)
{
    if (!(isfinite(options->rtol + options->atol) && options->rtol >= 0 && options->atol >= 0))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "rtol is %g and atol is %g; expected finite numbers from 0 up",
                        options->rtol, options->atol);
    NFP_TRY(NFP_CHECK_RESERVED(options, nfp_compare_options, error));
    return nfp_options_check(&options->rounding, error);
}

static nfp_ruler ruler_of(const nfp_format_info *format)
{
    if (nfp_format_describe(format->element)->kind == NFP_KIND_INTEGER) {
        const double step = format->kind == NFP_KIND_BLOCK ? 0x1p-6 : 1;
        return (nfp_ruler){.least_normal = 0x1p52 * step, .end = INFINITY};
    }
    const int fraction_bits = nfp_layout_of(format->element).fraction_bits;
    const double largest = nfp_format_limit(format->element, NFP_LIMIT_LARGEST);
    const double past_largest = largest + ldexp(1, ilogb(largest) - fraction_bits);
    /* Under another block's scale, a finite value can lie beyond the element's range. */
    return (nfp_ruler){nfp_format_limit(format->element, NFP_LIMIT_SMALLEST_NORMAL),
                       format->kind == NFP_KIND_BLOCK ? INFINITY : past_largest,
                       52 - fraction_bits};
}

static const nfp_loops *loops_for(nfp_isa isa)
{
    switch (isa) {
#ifdef __x86_64__
    case NFP_ISA_AVX512:
        return &nfp_avx512_loops;
    case NFP_ISA_AVX2:
        return &nfp_avx2_loops;
#endif
    default:
        return &nfp_portable_loops; /* On AArch64 its vectors are NEON's. */
    }
}

nfp_status nfp_pair_init(nfp_pair *pair, const nfp_operand *actual, const nfp_operand *expected,
                         const nfp_operand *bound, const nfp_compare_options *options,
                         nfp_error *error)
{
    nfp_isa isa;
    NFP_TRY(nfp_isa_choose(&isa, error));
    NFP_TRY(check_options(options, error));
    *pair = (nfp_pair){.options = *options, .loops = loops_for(isa), .threads = 1};
    pair->options.rounding.threads = 1;
    pair->given = pair->options.rounding;
    NFP_TRY(nfp_locate(error, nfp_input_init(&pair->actual, actual, error), "actual"));
    NFP_TRY(nfp_locate(error, nfp_input_init(&pair->expected, expected, error), "expected"));
    if (bound) {
        NFP_TRY(nfp_locate(error, nfp_input_init(&pair->bound, bound, error), "bound"));
        if (!nfp_same_shape(bound->tensor, expected->tensor))
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "the bound's shape differs from that of the expected tensor");
    }
    pair->ruler = ruler_of(pair->actual.view.format);
    const uint64_t elements = actual->read || expected->read ? NFP_LARGE_TILE : TILE_ELEMENTS;
    pair->tiles = nfp_pair_tiling(pair, elements, elements);
    if (nfp_pair_runs(pair) > 1)
        NFP_TRY(nfp_threads_choose(&pair->threads, options->rounding.threads, error));
    return NFP_OK;
}

bool nfp_same_shape(const nfp_tensor *a, const nfp_tensor *b)
{
    for (uint32_t back = 1; back <= a->rank || back <= b->rank; back++)
        if ((back <= a->rank ? a->shape[a->rank - back] : 1) !=
            (back <= b->rank ? b->shape[b->rank - back] : 1))
            return false;
    return true;
}

/* ---- Tiles ---- */

nfp_tiling nfp_pair_tiling(const nfp_pair *pair, uint64_t elements, uint64_t width)
{
    const nfp_view *view = &pair->actual.view;
    if (view->size.elements == 0)
        return (nfp_tiling){0};

    const nfp_view *const views[] = {view, &pair->expected.view, &pair->bound.view};
    uint64_t grain_rows = 1;
    uint64_t grain_columns = 32;
    for (size_t i = 0; i < NFP_COUNT_OF(views); i++) {
        grain_rows = nfp_max(grain_rows, views[i]->block_rows);
        if (views[i]->block_columns != NFP_WHOLE_AXIS)
            grain_columns = nfp_max(grain_columns, views[i]->block_columns);
    }
    nfp_tiling tiles = {.columns = view->columns,
                        .sheet_rows = grain_rows > 1 ? view->matrix_rows : view->rows};
    grain_rows = nfp_min(grain_rows, tiles.sheet_rows);

    /* A row that shares one scale stays whole, or else is taken alone. */
    if (view->matrix_slots != 0 && view->block_columns == NFP_WHOLE_AXIS)
        width = NFP_LARGE_TILE;
    else
        width = nfp_max(nfp_min(width, elements / grain_rows) / grain_columns, 1) * grain_columns;
    tiles.width = nfp_min(width, view->columns);
    tiles.height = nfp_max(elements / tiles.width / grain_rows, 1) * grain_rows;
    tiles.height = nfp_min(tiles.height, tiles.sheet_rows);
    tiles.bands_per_sheet = nfp_divide_up(tiles.sheet_rows, tiles.height);
    tiles.tiles_per_band = nfp_divide_up(view->columns, tiles.width);
    tiles.count = view->rows / tiles.sheet_rows * tiles.bands_per_sheet * tiles.tiles_per_band;
    return tiles;
}

nfp_window nfp_tile_window(const nfp_tiling *tiles, uint64_t number)
{
    const uint64_t band = number / tiles->tiles_per_band;
    const uint64_t top = band % tiles->bands_per_sheet * tiles->height;
    const uint64_t left = number % tiles->tiles_per_band * tiles->width;
    return (nfp_window){band / tiles->bands_per_sheet * tiles->sheet_rows + top,
                        nfp_min(tiles->height, tiles->sheet_rows - top), left,
                        nfp_min(tiles->width, tiles->columns - left)};
}

uint64_t nfp_tile_holding(const nfp_tiling *tiles, uint64_t index)
{
    const uint64_t row = index / tiles->columns;
    const uint64_t band =
        row / tiles->sheet_rows * tiles->bands_per_sheet + row % tiles->sheet_rows / tiles->height;
    return band * tiles->tiles_per_band + index % tiles->columns / tiles->width;
}

/* ---- Passes ---- */

unsigned nfp_pair_runs(const nfp_pair *pair)
{
    const uint64_t worth = pair->actual.view.size.elements / ELEMENTS_WORTH_A_RUN;
    return (unsigned)nfp_max(nfp_min(worth, NFP_MAX_RUNS), 1);
}

typedef struct pass {
    const nfp_pair *pair;
    nfp_tile_task *task;
    char *states;
    size_t state_size;
    atomic_bool ended;
    nfp_scratch scratch[NFP_MAX_RUNS]; /* One for each thread. */
} pass;

static void take_runs(void *context, uint64_t begin, uint64_t end, unsigned thread)
{
    pass *over = context;
    nfp_scratch *scratch = &over->scratch[thread];
    const nfp_tiling *tiles = &over->pair->tiles;
    const uint64_t run_tiles = nfp_divide_up(tiles->count, nfp_pair_runs(over->pair));
    for (uint64_t number = begin * run_tiles;
         number < nfp_min(end * run_tiles, tiles->count) && !over->ended; number++) {
        void *state = over->states ? over->states + number / run_tiles * over->state_size : NULL;
        scratch->used = 0;
        if (!over->task(state, over->pair, scratch, nfp_tile_window(tiles, number)))
            over->ended = true;
        if (scratch->error.status != NFP_OK)
            return; /* The other threads go on, so that the first error is the one reported. */
    }
}

nfp_status nfp_pair_pass(bool *finished, const nfp_pair *pair, nfp_tile_task *task, void *states,
                         size_t state_size, nfp_error *error)
{
    pass over; /* Too large to clear. */
    over.pair = pair;
    over.task = task;
    over.states = states;
    over.state_size = state_size;
    atomic_init(&over.ended, false);

    const uint64_t elements = pair->tiles.height * pair->tiles.width;
    const uint64_t affordable = nfp_max(MOST_SCRATCH_BYTES / nfp_scratch_size(elements), 1);
    const uint64_t wanted = nfp_min(nfp_min(pair->threads, nfp_pair_runs(pair)), affordable);
    unsigned threads = 0;
    while (threads < wanted && nfp_scratch_init(&over.scratch[threads], elements, NULL) == NFP_OK)
        threads++;
    if (threads == 0)
        return nfp_fail_memory(error);
    nfp_parallel_for(take_runs, &over, nfp_pair_runs(pair), threads);

    nfp_status status = NFP_OK;
    while (threads-- > 0)
        if (nfp_scratch_finish(&over.scratch[threads], error) != NFP_OK)
            status = over.scratch[threads].error.status;
    if (finished)
        *finished = !over.ended;
    return status;
}

static bool raise_largest(void *state, const nfp_pair *pair, nfp_scratch *scratch,
                          nfp_window window)
{
    double *largest = state;
    const nfp_tensor piece = nfp_piece_at(scratch, &pair->expected, window);
    *largest = fmax(*largest, nfp_piece_largest(scratch, &piece));
    return true;
}

nfp_status nfp_largest_in(double *largest, const nfp_input *input, unsigned threads,
                          nfp_error *error)
{
    nfp_pair alone = {.actual = *input, .expected = *input, .threads = threads};
    alone.tiles = nfp_pair_tiling(&alone, NFP_LARGE_TILE, NFP_LARGE_TILE);
    double runs[NFP_MAX_RUNS] = {0};
    NFP_TRY(nfp_pair_pass(NULL, &alone, raise_largest, runs, sizeof *runs, error));
    *largest = 0;
    for (int run = 0; run < NFP_MAX_RUNS; run++)
        *largest = fmax(*largest, runs[run]);
    return NFP_OK;
}
