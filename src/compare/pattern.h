/* What the positions of all the mismatches have in common. */
#ifndef NFP_COMPARE_PATTERN_H
#define NFP_COMPARE_PATTERN_H

#include "tensor/view.h"

enum { NFP_CYCLE = 3 * 5 * 256 }; /* The periods that can be seen divide this. */

typedef struct nfp_axis_hits {
    uint64_t begin, end;         /* Both 0 until something is hit. */
    uint8_t residues[NFP_CYCLE]; /* 1 for each that was hit. */
} nfp_axis_hits;

/* Starts as zeros. */
typedef struct nfp_positions {
    nfp_axis_hits matrices, rows, columns;
} nfp_positions;

/* Adds `count` flags that start at `row` and `column`. One at least is set. */
void nfp_positions_mark(nfp_positions *positions, const nfp_view *view, uint64_t row,
                        uint64_t column, const uint8_t *misses, uint64_t count);

void nfp_positions_merge(nfp_positions *all, const nfp_positions *part);

/* Writes something like "the last 4 rows; every 32nd column, from 31", or nothing if chance could
 * well have placed the mismatches so. */
void nfp_positions_describe(char *text, size_t size, const nfp_positions *positions,
                            const nfp_view *view, uint64_t mismatches);

#endif
