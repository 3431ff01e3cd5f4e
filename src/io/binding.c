#include "io/binding.h"

#include "block/scale_layout.h"

#include <stdlib.h>
#include <string.h>

nfp_status nfp_piece_prepare(nfp_piece *piece, const nfp_tensor *description, nfp_error *error)
{
    nfp_tensor_size size;
    NFP_TRY(nfp_tensor_measure(&size, description, error));
    NFP_TRY(nfp_buffer_reserve(&piece->data, size.data_bytes, error));
    if (nfp_has_blocks(description->format))
        NFP_TRY(nfp_buffer_reserve(&piece->scales, size.scale_bytes, error));
    piece->tensor = *description;
    piece->tensor.data = piece->data.bytes;
    piece->tensor.scales = nfp_has_blocks(description->format) ? piece->scales.bytes : NULL;
    return NFP_OK;
}

void nfp_piece_free(nfp_piece *piece)
{
    free(piece->data.bytes);
    free(piece->scales.bytes);
    free(piece->stored.bytes);
}

nfp_status nfp_locate_entry(nfp_error *error, nfp_status status, const nfp_entry *entry)
{
    return nfp_locate(error, status, "%s: tensor '%.200s'", entry->path, entry->name);
}

nfp_status nfp_entry_check(const nfp_entry *entry, nfp_error *error)
{
    nfp_status status = NFP_OK;
    if (entry->fault)
        status = nfp_fail(error, NFP_ERR_CORRUPT, "%s", entry->fault);
    else if (entry->tensor.format == NFP_NO_FORMAT)
        status = nfp_fail(error, NFP_ERR_UNSUPPORTED, "narrowfp cannot decode %s", entry->type);
    return nfp_locate_entry(error, status, entry);
}

static nfp_span in_bytes(nfp_span span, nfp_format format)
{
    const size_t width = nfp_element_bytes(format);
    return (nfp_span){span.offset * width, span.length * width, span.stride * width, span.count};
}

/* Moves a piece's scales between their row-major order and the tiles in `stored`. */
static void retile(nfp_piece *piece, nfp_scale_layout layout, bool to_tiles)
{
    nfp_tensor tiled = piece->tensor;
    tiled.scale_layout = layout;
    const nfp_axes grid = nfp_stored_scales_of(&piece->tensor), pad = nfp_stored_scales_of(&tiled);
    uint8_t *scale = piece->tensor.scales, *tiles = piece->stored.bytes;
    for (uint64_t left = nfp_axes_of(&tiled).matrices; left > 0; left--) {
        for (uint64_t row = 0; row < grid.rows; row++) {
            for (uint64_t column = 0; column < grid.columns; column++, scale++) {
                const uint64_t slot = tiled.column_blocks
                                          ? nfp_scale_slot(layout, column, row, pad.columns)
                                          : nfp_scale_slot(layout, row, column, pad.columns);
                if (to_tiles)
                    tiles[slot] = *scale;
                else
                    *scale = tiles[slot];
            }
        }
        tiles += pad.rows * pad.columns;
    }
}

static nfp_status read_scales(nfp_piece *piece, const nfp_binding *from, const nfp_region *region,
                              nfp_error *error)
{
    const nfp_tensor *whole = &from->entry.tensor;
    const nfp_format stored = from->scales->format;
    const nfp_span span = nfp_scales_span(whole, region), bytes = in_bytes(span, stored);
    const bool widens = nfp_format_describe(whole->format)->scale == NFP_F32 && stored != NFP_F32;
    if (!widens && !nfp_is_tiled(whole))
        return nfp_array_read(piece->tensor.scales, from->scales, bytes, error);

    NFP_TRY(nfp_buffer_reserve(&piece->stored, bytes.length * bytes.count, error));
    NFP_TRY(nfp_array_read(piece->stored.bytes, from->scales, bytes, error));
    if (widens)
        return nfp_cast(piece->tensor.scales, NFP_F32, piece->stored.bytes, stored,
                        span.length * span.count, &(nfp_options){.threads = 1}, error);
    retile(piece, whole->scale_layout, false);
    return NFP_OK;
}

static nfp_status refuse_if_packed(const nfp_tensor *codes, nfp_error *error)
{
    const nfp_format_info *format = nfp_format_describe(codes->format);
    const uint8_t *bytes = codes->data;
    for (uint64_t left = nfp_size_of(codes).data_bytes; left > 0; left--, bytes++)
        if (*bytes >> format->bits)
            return nfp_fail(error, NFP_ERR_CORRUPT,
                            "the byte 0x%02X is too wide for one %s code; if the codes are packed, "
                            "give their --shape",
                            *bytes, format->name);
    return NFP_OK;
}

nfp_status nfp_piece_read(nfp_piece *piece, const nfp_binding *from, const nfp_region *region,
                          nfp_error *error)
{
    const nfp_tensor *whole = &from->entry.tensor;
    const nfp_tensor description = nfp_piece_of(whole, region);
    NFP_TRY(nfp_piece_prepare(piece, &description, error));
    NFP_TRY(nfp_array_read(piece->tensor.data, from->codes, nfp_codes_span(whole, region), error));
    if (from->may_be_packed)
        NFP_TRY(refuse_if_packed(&piece->tensor, error));
    return from->scales ? read_scales(piece, from, region, error) : NFP_OK;
}

nfp_status nfp_piece_write(const nfp_binding *to, const nfp_region *region, nfp_piece *piece,
                           nfp_error *error)
{
    const nfp_tensor *whole = &to->entry.tensor;
    NFP_TRY(nfp_array_write(to->codes, nfp_codes_span(whole, region), piece->tensor.data, error));
    if (!to->scales)
        return NFP_OK;
    const nfp_span span = in_bytes(nfp_scales_span(whole, region), to->scales->format);
    if (!nfp_is_tiled(whole))
        return nfp_array_write(to->scales, span, piece->tensor.scales, error);

    NFP_TRY(nfp_buffer_reserve(&piece->stored, span.length * span.count, error));
    memset(piece->stored.bytes, 0, span.length * span.count);
    retile(piece, whole->scale_layout, true);
    return nfp_array_write(to->scales, span, piece->stored.bytes, error);
}
