/* Moving codes and scales to another packing, scale layout or FNUZ twin, with no rounding. */
#include "tensor/job.h"

#include "base/error.h"
#include "base/sizes.h"
#include "tensor/fnuz.h"

#include <inttypes.h>

bool nfp_can_repack(const nfp_view *to, const nfp_view *from)
{
    return (to->format == from->format || nfp_is_fnuz_twin(to, from)) &&
           to->block_rows == from->block_rows && to->block_columns == from->block_columns;
}

static void move_to_fnuz(uint8_t *restrict to, const uint8_t *restrict from, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++)
        to[i] = nfp_fnuz_code(from[i]);
}

static void move_codes(const nfp_view *to, const nfp_view *from)
{
    const int bits = to->format->bits;
    if (nfp_is_fnuz_twin(to, from)) {
        move_to_fnuz(to->data, from->data, to->size.data_bytes);
    } else if (to->bits == bits && from->bits == bits) {
        memcpy(to->data, from->data, to->size.data_bytes);
        for (uint64_t row = 0; row < to->rows; row++)
            nfp_clear_padding(nfp_view_data(to, row, 0), to->columns, bits);
    } else {
        for (uint64_t row = 0; row < to->rows; row++)
            for (uint64_t column = 0; column < to->columns; column++)
                nfp_store_code(nfp_view_data(to, row, 0), column, to->bits,
                               nfp_view_code(from, row, column) & ((1U << bits) - 1));
    }
}

static void move_scales(const nfp_view *to, const nfp_view *from)
{
    if (to->scale_layout == NFP_SCALES_ROW_MAJOR && from->scale_layout == NFP_SCALES_ROW_MAJOR) {
        memcpy(to->scales, from->scales, to->size.scale_bytes);
        return;
    }
    const uint64_t width = NFP_RUN * to->block_columns;
    for (uint64_t row = 0; row < to->rows; row++) {
        if (row % to->matrix_rows % to->block_rows != 0)
            continue;
        for (uint64_t column = 0; column < to->columns; column += width) {
            uint8_t buffer[NFP_RUN];
            const size_t count =
                nfp_divide_up(nfp_min(width, to->columns - column), to->block_columns);
            nfp_view_store_scales(to, row, column,
                                  nfp_view_load_scales(buffer, from, row, column, count), count);
        }
    }
}

nfp_status nfp_refuse_to_double(const nfp_view *to, uint64_t row, uint64_t column, nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_RANGE,
                    "the scale at row %" PRIu64 ", column %" PRIu64
                    " is too large to double, as %s needs",
                    row, column, to->format->name);
}

static nfp_status double_scales(const nfp_view *view, nfp_error *error)
{
    const nfp_layout layout = nfp_layout_of(view->format->scale);
    const uint64_t width = view->block_columns;
    const uint64_t rows = view->matrix_slots ? view->rows : 1;
    for (uint64_t row = 0; row < rows; row++) {
        if (row % view->matrix_rows % view->block_rows != 0)
            continue;
        for (uint64_t column = 0; column < view->columns; column += width) {
            uint8_t buffer[1];
            const uint8_t *stored = nfp_view_load_scales(buffer, view, row, column, 1);
            uint64_t code = nfp_load_code(stored, 0, layout.bits);
            if (!nfp_double_scale(&code, layout))
                return nfp_refuse_to_double(view, row, column, error);
            nfp_view_store_scales(view, row, column, (const uint8_t *)&code, 1);
        }
    }
    return NFP_OK;
}

nfp_status nfp_repack(const nfp_view *to, const nfp_view *from, nfp_error *error)
{
    if (to->size.scale_bytes)
        move_scales(to, from);
    if (to->size.elements == 0)
        return NFP_OK;
    move_codes(to, from);
    return nfp_is_fnuz_twin(to, from) ? double_scales(to, error) : NFP_OK;
}
