#include "tensor/view.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/reserved.h"
#include "base/sizes.h"
#include "block/quantizer.h"

#include <inttypes.h>
#include <stdlib.h>

static nfp_status check_description(const nfp_tensor *tensor, nfp_error *error)
{
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    if (!format)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "a tensor's format is %d, which is no nfp_format",
                        (int)tensor->format);
    if (tensor->rank > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE,
                        "a tensor has %" PRIu32 " dimensions; the limit is %d", tensor->rank,
                        NFP_MAX_RANK);
    NFP_TRY(NFP_CHECK_RESERVED(tensor, nfp_tensor, error));
    if (format->kind != NFP_KIND_BLOCK)
        return NFP_OK;

    const char *layout = nfp_choice_name(NFP_CHOICE_SCALE_LAYOUT, (int)tensor->scale_layout);
    if (!layout)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "a tensor's scale_layout is %d, which means nothing",
                        (int)tensor->scale_layout);
    if (tensor->scale_layout != NFP_SCALES_ROW_MAJOR && format->scale == NFP_F32)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the %s scale layout is for one-byte scales, and %s has f32 ones", layout,
                        format->name);
    if (tensor->column_blocks && tensor->rank < 2)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "blocks down the columns need a tensor of two dimensions or more");
    return NFP_OK;
}

/* Sizes stay below 2^63, so that a sum of two of them, or padding, cannot wrap. */
static bool multiply(uint64_t *product, uint64_t a, uint64_t b)
{
    return !nfp_mul_overflows(product, a, b) && *product <= INT64_MAX;
}

static bool measure_data(nfp_view *view, const nfp_tensor *tensor)
{
    const uint32_t rank = tensor->rank;
    view->bits = tensor->unpacked && view->format->bits < 8 ? 8 : view->format->bits;
    view->columns = rank > 0 ? tensor->shape[rank - 1] : 1;
    view->matrix_rows = rank > 1 ? tensor->shape[rank - 2] : 1;
    view->rows = 1;
    for (uint32_t axis = 0; axis + 1 < rank; axis++)
        if (!multiply(&view->rows, view->rows, tensor->shape[axis]))
            return false;

    nfp_tensor_size *size = &view->size;
    if (!multiply(&size->row_bytes, view->columns, nfp_divide_up((uint64_t)view->bits, 8)))
        return false;
    size->row_bytes = nfp_bytes_for(view->columns, view->bits);
    return multiply(&size->elements, view->rows, view->columns) &&
           multiply(&size->data_bytes, view->rows, size->row_bytes);
}

static uint64_t extent(int block_size)
{
    return block_size ? (uint64_t)block_size : NFP_WHOLE_AXIS;
}

static bool measure_scales(nfp_view *view, const nfp_tensor *tensor)
{
    const nfp_format_info *format = view->format;
    nfp_tensor_size *size = &view->size;
    view->scale_bits = nfp_layout_of(format->scale).bits;
    if (nfp_is_tensor_wide(format)) {
        size->scale_rows = size->scale_columns = 1;
        size->scale_bytes = (uint64_t)view->scale_bits / 8;
        return true;
    }

    const bool down = tensor->column_blocks;
    view->block_rows = extent(down ? format->block_columns : format->block_rows);
    view->block_columns = extent(down ? format->block_rows : format->block_columns);
    size->scale_rows = nfp_divide_up(view->matrix_rows, view->block_rows);
    size->scale_columns = nfp_divide_up(view->columns, view->block_columns);

    const nfp_scale_layout layout = view->scale_layout = tensor->scale_layout;
    const bool transposed = view->transposed_scales = down && layout != NFP_SCALES_ROW_MAJOR;
    const uint64_t rows = transposed ? size->scale_columns : size->scale_rows;
    const uint64_t columns = transposed ? size->scale_rows : size->scale_columns;
    const uint64_t matrices = view->matrix_rows ? view->rows / view->matrix_rows : 0;
    view->scale_row_slots = nfp_padded_scale_columns(layout, columns);
    uint64_t slots;
    return multiply(&view->matrix_slots, nfp_padded_scale_rows(layout, rows),
                    view->scale_row_slots) &&
           multiply(&slots, view->matrix_slots, matrices) &&
           multiply(&size->scale_bytes, slots, (uint64_t)view->scale_bits / 8);
}

static nfp_status describe(nfp_view *view, const nfp_tensor *tensor, nfp_error *error)
{
    NFP_TRY(check_description(tensor, error));
    *view = (nfp_view){
        .format = nfp_format_describe(tensor->format),
        .data = tensor->data,
        .block_rows = 1,
        .block_columns = NFP_WHOLE_AXIS,
        .scales = tensor->scales,
        .global_scale = tensor->global_scale,
        .global_divides = tensor->global_divides,
    };
    /* As bits, since a caller that flushes subnormals would take a tiny scale for 0. */
    if (view->format->scale != NFP_E4M3 ||
        nfp_exact_is_zero(nfp_exact_from_float(tensor->global_scale)))
        view->global_scale = 1;
    if (!measure_data(view, tensor) || (nfp_view_has_blocks(view) && !measure_scales(view, tensor)))
        return nfp_fail(error, NFP_ERR_RANGE, "a tensor's shape overflows a 64-bit size");
    return NFP_OK;
}

nfp_status nfp_view_init(nfp_view *view, const nfp_tensor *tensor, nfp_error *error)
{
    NFP_TRY(describe(view, tensor, error));
    if (view->size.data_bytes && !view->data)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the data pointer of a tensor in %s is NULL",
                        view->format->name);
    if (view->size.scale_bytes && !view->scales)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the scales pointer of a tensor in %s is NULL",
                        view->format->name);
    return NFP_OK;
}

bool nfp_view_can_flatten(const nfp_view *view)
{
    if (view->columns * (uint64_t)view->bits % 8 != 0)
        return false;
    return view->matrix_slots == 0 ||
           (view->block_rows == 1 && view->columns % view->block_columns == 0 &&
            view->scale_layout == NFP_SCALES_ROW_MAJOR);
}

void nfp_view_flatten(nfp_view *view)
{
    view->columns = view->size.elements;
    view->rows = view->matrix_rows = 1;
}

/* ---- Scales ---- */

const uint8_t *nfp_view_load_scales(uint8_t *buffer, const nfp_view *view, uint64_t row,
                                    uint64_t column, size_t count)
{
    const uint64_t block = nfp_view_block(view, column);
    if (view->scale_layout == NFP_SCALES_ROW_MAJOR)
        return view->scales + nfp_bytes_for(nfp_view_slot(view, row, block), view->scale_bits);
    for (size_t i = 0; i < count; i++)
        buffer[i] = view->scales[nfp_view_slot(view, row, block + i)];
    return buffer;
}

void nfp_view_store_scales(const nfp_view *view, uint64_t row, uint64_t column,
                           const uint8_t *codes, size_t count)
{
    const uint64_t block = nfp_view_block(view, column);
    if (view->scale_layout == NFP_SCALES_ROW_MAJOR) {
        memcpy(view->scales + nfp_bytes_for(nfp_view_slot(view, row, block), view->scale_bits),
               codes, nfp_bytes_for(count, view->scale_bits));
        return;
    }
    for (size_t i = 0; i < count; i++)
        view->scales[nfp_view_slot(view, row, block + i)] = codes[i];
}

/* ---- The public face ---- */

nfp_status nfp_tensor_measure(nfp_tensor_size *size, const nfp_tensor *tensor, nfp_error *error)
{
    nfp_view view;
    NFP_TRY(describe(&view, tensor, error));
    *size = view.size;
    return NFP_OK;
}

static void *allocate(uint64_t size)
{
    enum { CACHE_LINE = 64 };
    return aligned_alloc(CACHE_LINE, (size / CACHE_LINE + 1) * CACHE_LINE);
}

nfp_status nfp_tensor_allocate(nfp_tensor *tensor, nfp_error *error)
{
    nfp_view view;
    NFP_TRY(describe(&view, tensor, error));
    tensor->data = allocate(view.size.data_bytes);
    tensor->scales = nfp_view_has_blocks(&view) ? allocate(view.size.scale_bytes) : NULL;
    if (!tensor->data || (nfp_view_has_blocks(&view) && !tensor->scales)) {
        nfp_tensor_free(tensor);
        return nfp_fail_memory(error);
    }
    return NFP_OK;
}

void nfp_tensor_free(nfp_tensor *tensor)
{
    if (!tensor)
        return;
    free(tensor->data);
    free(tensor->scales);
    tensor->data = tensor->scales = NULL;
}

nfp_status nfp_tensor_element(nfp_element *element, const nfp_tensor *tensor, uint64_t index,
                              nfp_error *error)
{
    nfp_view view;
    NFP_TRY(nfp_view_init(&view, tensor, error));
    if (index >= view.size.elements)
        return nfp_fail(error, NFP_ERR_RANGE,
                        "index %" PRIu64 " is outside a tensor of %" PRIu64 " elements", index,
                        view.size.elements);
    const nfp_float_mode callers = nfp_float_mode_enter();
    *element = nfp_view_element(&view, index / view.columns, index % view.columns);
    nfp_float_mode_leave(callers);
    return NFP_OK;
}
