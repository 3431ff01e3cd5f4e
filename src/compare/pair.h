/* Two tensors under comparison, cut into tiles that stay in cache. */
#ifndef NFP_COMPARE_PAIR_H
#define NFP_COMPARE_PAIR_H

#include "compare/loops.h"
#include "compare/piece.h"

/* Tiles are numbered along a band of rows, then down the bands. Each starts on a block. */
typedef struct nfp_tiling {
    uint64_t count;
    uint64_t height, width;
    uint64_t columns;
    uint64_t sheet_rows; /* No tile crosses a multiple of this. */
    uint64_t bands_per_sheet, tiles_per_band;
} nfp_tiling;

typedef struct nfp_pair {
    nfp_input actual, expected;
    nfp_input bound;             /* All zeros if there is none. */
    nfp_compare_options options; /* Its `rounding` is the conversion in use, on one thread. */
    nfp_options given;           /* And this is that member before anything was settled. */
    nfp_ruler ruler;
    const nfp_loops *loops;
    nfp_tiling tiles;
    unsigned threads;
} nfp_pair;

nfp_status nfp_pair_init(nfp_pair *pair, const nfp_operand *actual, const nfp_operand *expected,
                         const nfp_operand *bound, const nfp_compare_options *options,
                         nfp_error *error);

/* Leading ones apart. */
bool nfp_same_shape(const nfp_tensor *a, const nfp_tensor *b);

/* Whether EXPECTED is converted, or taken as it is. */
static inline bool nfp_pair_converts(const nfp_pair *pair)
{
    const nfp_format_info *format = pair->actual.view.format;
    return format != pair->expected.view.format && format->kind != NFP_KIND_INTEGER;
}

static inline bool nfp_pair_allows_error(const nfp_pair *pair)
{
    return pair->options.rtol > 0 || pair->options.atol > 0 || pair->bound.operand.tensor;
}

static inline bool nfp_pair_has_tolerance(const nfp_pair *pair)
{
    return pair->options.ulps > 0 || nfp_pair_allows_error(pair);
}

/* Whether a pass is likely to need one look at the data where it lies, and no copy of it. */
static inline bool nfp_pair_only_screens(const nfp_pair *pair)
{
    return (pair->options.rtol > 0 || pair->options.atol > 0) &&
           pair->actual.view.format->format == NFP_F32 &&
           pair->expected.view.format->format == NFP_F32;
}

/* ---- Tiles ---- */

enum { NFP_LARGE_TILE = 1 << 16 }; /* Elements that pay for a system call. */

/* Cuts ACTUAL into tiles of about `elements`, no wider than `width` if its blocks allow that. */
nfp_tiling nfp_pair_tiling(const nfp_pair *pair, uint64_t elements, uint64_t width);
nfp_window nfp_tile_window(const nfp_tiling *tiles, uint64_t number);
uint64_t nfp_tile_holding(const nfp_tiling *tiles, uint64_t index);

/* The row-major index in the tensor of element `at` of a window. */
static inline uint64_t nfp_window_index(const nfp_pair *pair, nfp_window window, size_t at)
{
    return (window.row + at / window.columns) * pair->actual.view.columns + window.column +
           at % window.columns;
}

/* ---- Passes ----
 *
 * The tiles are dealt into runs, whose number does not depend on the threads; so sums that are kept
 * for each run and then added in order are the same on every machine. */

enum { NFP_MAX_RUNS = 16 };

unsigned nfp_pair_runs(const nfp_pair *pair);

/* Returns false to end the pass. `state` belongs to the tile's run. */
typedef bool nfp_tile_task(void *state, const nfp_pair *pair, nfp_scratch *scratch,
                           nfp_window window);

/* `states` has one of `state_size` bytes for each run. `finished` may be NULL. */
nfp_status nfp_pair_pass(bool *finished, const nfp_pair *pair, nfp_tile_task *task, void *states,
                         size_t state_size, nfp_error *error);

/* The largest finite magnitude. */
nfp_status nfp_largest_in(double *largest, const nfp_input *input, unsigned threads,
                          nfp_error *error);

#endif
