/* A tensor whose description has been checked, as rows and columns of codes and a grid of scales.
 */
#ifndef NFP_TENSOR_VIEW_H
#define NFP_TENSOR_VIEW_H

#include <narrowfp/tensor.h>

#include "block/packing.h"
#include "block/scale_layout.h"
#include "format/format.h"

/* A block's extent along an axis that it covers whole. */
#define NFP_WHOLE_AXIS (UINT64_C(1) << 63)

typedef struct nfp_view {
    const nfp_format_info *format;
    nfp_tensor_size size;
    uint8_t *data;
    int bits;      /* That an element takes in `data`. */
    uint64_t rows; /* Of all the matrices together. */
    uint64_t columns;
    uint64_t matrix_rows;

    /* Without blocks, a view counts as one block to a row. Both extents are powers of two. */
    uint64_t block_rows;
    uint64_t block_columns;

    uint8_t *scales;
    int scale_bits;
    nfp_scale_layout scale_layout;
    bool transposed_scales;
    uint64_t scale_row_slots; /* With padding. */
    uint64_t matrix_slots;    /* 0 if the matrices share one scale. */
    float global_scale;
    bool global_divides;
} nfp_view;

/* Also requires the pointers that the tensor's size calls for. */
nfp_status nfp_view_init(nfp_view *view, const nfp_tensor *tensor, nfp_error *error);

/* Whether the rows, laid end to end, would be a valid row with the same blocks. */
bool nfp_view_can_flatten(const nfp_view *view);
void nfp_view_flatten(nfp_view *view);

static inline bool nfp_view_has_blocks(const nfp_view *view)
{
    return view->format->kind == NFP_KIND_BLOCK;
}

/* `column` must start on a byte. */
static inline uint8_t *nfp_view_data(const nfp_view *view, uint64_t row, uint64_t column)
{
    return view->data + row * view->size.row_bytes + nfp_bytes_before(column, view->bits);
}

static inline uint64_t nfp_view_code(const nfp_view *view, uint64_t row, uint64_t column)
{
    return nfp_load_code(nfp_view_data(view, row, 0), column, view->bits);
}

/* The scales of `count` neighbouring blocks, from the one that holds the element at `row` and
 * `column`. Loading returns them in place if they lie side by side, and else in `buffer`. */
const uint8_t *nfp_view_load_scales(uint8_t *buffer, const nfp_view *view, uint64_t row,
                                    uint64_t column, size_t count);
void nfp_view_store_scales(const nfp_view *view, uint64_t row, uint64_t column,
                           const uint8_t *codes, size_t count);

/* The definition of an element's value. It needs the default float mode. */
nfp_element nfp_view_element(const nfp_view *view, uint64_t row, uint64_t column);

#endif
