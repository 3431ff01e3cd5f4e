/* The verdict on one window. */
#ifndef NFP_COMPARE_JUDGE_H
#define NFP_COMPARE_JUDGE_H

#include "compare/pair.h"

typedef struct nfp_pieces {
    nfp_window window;
    nfp_tensor actual;
    nfp_tensor expected;
    nfp_tensor reference; /* What ACTUAL should be. */
} nfp_pieces;

/* Converts `piece`, which stands at `window`, just as it would be if the whole were converted. */
nfp_tensor nfp_round_window(nfp_scratch *scratch, const nfp_pair *pair, const nfp_tensor *piece,
                            nfp_window window, const nfp_tensor *like, nfp_options options);

nfp_pieces nfp_read_pieces(nfp_scratch *scratch, const nfp_pair *pair, nfp_window window);

/* Judges each element. */
nfp_docket nfp_judge(nfp_figures *figures, nfp_scratch *scratch, const nfp_pair *pair,
                     const nfp_pieces *pieces);

void nfp_figures_add(nfp_figures *total, const nfp_figures *part);

/* Each of these ends its pass at the first tile that fails. Only the second has a state, the
 * nfp_figures that it adds to. */
nfp_tile_task nfp_tile_is_identical;
nfp_tile_task nfp_tile_matches;
nfp_tile_task nfp_tile_of_zeros_matches;

#endif
