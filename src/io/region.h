/* Cutting a tensor into pieces, and finding a piece's bytes among the whole's. */
#ifndef NFP_IO_REGION_H
#define NFP_IO_REGION_H

#include "io/array.h"

#include <narrowfp/io.h>

/* A tensor of any rank is a stack of matrices. */
typedef struct nfp_axes {
    uint64_t matrices, rows, columns;
} nfp_axes;

/* A rectangle of one matrix, or several whole matrices. */
typedef struct nfp_region {
    nfp_axes start, size;
} nfp_region;

/* These take tensors that nfp_tensor_measure accepts. */
nfp_axes nfp_axes_of(const nfp_tensor *tensor);
nfp_tensor_size nfp_size_of(const nfp_tensor *tensor);

/* The rows and columns that share a scale: 0 for all of them, and 1 without blocks. */
nfp_axes nfp_block_of(const nfp_tensor *tensor);

/* The rows and columns of one matrix's scales as they are stored, with padding. */
nfp_axes nfp_stored_scales_of(const nfp_tensor *tensor);

static inline bool nfp_has_blocks(nfp_format format)
{
    return nfp_format_describe(format)->kind == NFP_KIND_BLOCK;
}

static inline bool nfp_is_tiled(const nfp_tensor *tensor)
{
    return tensor->scale_layout != NFP_SCALES_ROW_MAJOR;
}

typedef struct nfp_tiling {
    nfp_axes whole;
    nfp_axes grain; /* A piece starts at a multiple of this, so on a byte, a block and a tile. */
    bool wants_whole_rows, wants_whole_columns;

    /* Set by nfp_tiling_finish. */
    nfp_axes piece;
    uint64_t count;
} nfp_tiling;

/* Start with zeros, add each tensor that the pieces must suit, then finish. */
void nfp_tiling_add(nfp_tiling *tiling, const nfp_tensor *tensor);
void nfp_tiling_finish(nfp_tiling *tiling);

nfp_region nfp_tiling_region(const nfp_tiling *tiling, uint64_t index);
nfp_place nfp_tiling_place(const nfp_tiling *tiling, const nfp_region *region);

/* The smallest region that can be read for the element at row-major `index`. */
nfp_region nfp_region_around(const nfp_tensor *tensor, uint64_t index);

/* Describes a region of `whole` as a tensor of its own, with row-major scales and NULL pointers. */
nfp_tensor nfp_piece_of(const nfp_tensor *whole, const nfp_region *region);

nfp_span nfp_codes_span(const nfp_tensor *whole, const nfp_region *region);

/* In elements. Of tiled scales it covers whole tiles, which are then the piece's own tiled scales.
 */
nfp_span nfp_scales_span(const nfp_tensor *whole, const nfp_region *region);

#endif
