/* A tensor whose description has been checked, as rows and columns of codes and a grid of scales.
 */
#ifndef NFP_TENSOR_VIEW_H
#define NFP_TENSOR_VIEW_H

#include <narrowfp/tensor.h>

#include "base/sizes.h"
#include "block/packing.h"
#include "block/quantizer.h"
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

NFP_INLINE bool nfp_view_has_blocks(const nfp_view *view)
{
    return view->format->kind == NFP_KIND_BLOCK;
}

/* `column` must start on a byte. */
NFP_INLINE uint8_t *nfp_view_data(const nfp_view *view, uint64_t row, uint64_t column)
{
    return view->data + row * view->size.row_bytes + nfp_bytes_before(column, view->bits);
}

NFP_INLINE uint64_t nfp_view_code(const nfp_view *view, uint64_t row, uint64_t column)
{
    return nfp_load_code(nfp_view_data(view, row, 0), column, view->bits);
}

/* Where in `scales`, counting in scales, a block of a row has its own. */
NFP_INLINE uint64_t nfp_view_slot(const nfp_view *view, uint64_t row, uint64_t block)
{
    if (view->matrix_slots == 0)
        return 0;
    const uint64_t matrix = row < view->matrix_rows ? 0 : row / view->matrix_rows;
    const uint64_t band = (row - matrix * view->matrix_rows) >> nfp_log2(view->block_rows);
    const bool transposed = view->transposed_scales;
    return matrix * view->matrix_slots +
           nfp_scale_slot(view->scale_layout, transposed ? block : band, transposed ? band : block,
                          view->scale_row_slots);
}

NFP_INLINE uint64_t nfp_view_block(const nfp_view *view, uint64_t column)
{
    return column >> nfp_log2(view->block_columns);
}

NFP_INLINE uint64_t nfp_view_slot_at(const nfp_view *view, uint64_t row, uint64_t column)
{
    return nfp_view_slot(view, row, nfp_view_block(view, column));
}

NFP_INLINE bool nfp_view_starts_block(const nfp_view *view, uint64_t row, uint64_t column)
{
    return (column & (view->block_columns - 1)) == 0 &&
           (view->block_rows == 1 || (row % view->matrix_rows & (view->block_rows - 1)) == 0);
}

/* What a stored scale multiplies by, with the global scale applied. */
NFP_INLINE float nfp_view_factor(const nfp_view *view, uint64_t scale_code)
{
    const float stored =
        nfp_exact_to_float(nfp_exact_from_element(view->format->scale, scale_code));
    return nfp_scale_float(stored, view->global_scale, view->global_divides, false);
}

/* The scales of `count` neighbouring blocks, from the one that holds the element at `row` and
 * `column`. Loading returns them in place if they lie side by side, and else in `buffer`. */
const uint8_t *nfp_view_load_scales(uint8_t *buffer, const nfp_view *view, uint64_t row,
                                    uint64_t column, size_t count);
void nfp_view_store_scales(const nfp_view *view, uint64_t row, uint64_t column,
                           const uint8_t *codes, size_t count);

/* The definition of an element's value. It needs the default float mode. */
NFP_SHARED nfp_element nfp_view_element(const nfp_view *view, uint64_t row, uint64_t column)
{
    const nfp_format_info *format = view->format;
    nfp_element element = {nfp_view_code(view, row, column), 0, 0, 1, 0};
    element.value = element.unscaled =
        nfp_exact_to_double(nfp_exact_from_any(format, element.code));
    if (!nfp_view_has_blocks(view))
        return element;

    const uint64_t slot = nfp_view_slot_at(view, row, column);
    element.scale_code = nfp_load_code(view->scales, slot, view->scale_bits);
    const float scale = nfp_view_factor(view, element.scale_code);
    const float product = nfp_scale_float((float)element.unscaled, scale, false, false);
    element.scale = scale;
    element.value =
        format->scale == NFP_E8M0 && isinf(product) ? element.unscaled * scale : product;
    return element;
}

NFP_INLINE bool nfp_view_is_wider_than_f32(const nfp_view *view)
{
    return view->format->format == NFP_F64 || view->format->kind == NFP_KIND_INTEGER;
}

/* The element's value, to be scaled and rounded to a narrow format. An integer too long for a
 * double is cut to an odd number of its last place, which rounds as the whole would. */
NFP_SHARED double nfp_view_value_to_round(const nfp_view *view, uint64_t row, uint64_t column)
{
    enum { DOUBLE_PRECISION = 53, LAST_PLACE = 1 << (64 - DOUBLE_PRECISION) };
    if (view->format->kind != NFP_KIND_INTEGER)
        return nfp_view_element(view, row, column).value;
    nfp_exact value = nfp_exact_from_any(view->format, nfp_view_code(view, row, column));
    const uint64_t cut = value.significand >> DOUBLE_PRECISION ? value.significand % LAST_PLACE : 0;
    if (cut)
        value.significand = (value.significand - cut) | LAST_PLACE;
    return nfp_exact_to_double(value);
}

#endif
