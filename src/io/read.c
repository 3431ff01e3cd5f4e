/* Reading an entry: whole, by element, or in pieces. */
#include "io/binding.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

nfp_status nfp_entry_read(nfp_tensor *tensor, const nfp_entry *entry, nfp_error *error)
{
    NFP_TRY(nfp_entry_check(entry, error));
    nfp_piece piece = {0};
    const nfp_region whole = {.size = nfp_axes_of(&entry->tensor)};
    const nfp_status status = nfp_piece_read(&piece, nfp_binding_of(entry), &whole, error);
    if (status == NFP_OK) {
        *tensor = piece.tensor;
        piece.data.bytes = piece.scales.bytes = NULL;
    }
    nfp_piece_free(&piece);
    return nfp_locate_entry(error, status, entry);
}

nfp_status nfp_entry_element(nfp_element *element, const nfp_entry *entry, uint64_t index,
                             nfp_error *error)
{
    NFP_TRY(nfp_entry_check(entry, error));
    const uint64_t count = nfp_size_of(&entry->tensor).elements;
    if (index >= count)
        return nfp_fail(error, NFP_ERR_RANGE,
                        "index %" PRIu64 " is outside a tensor of %" PRIu64 " elements", index,
                        count);
    const nfp_axes whole = nfp_axes_of(&entry->tensor);
    const nfp_region region = nfp_region_around(&entry->tensor, index);
    const uint64_t row = index / whole.columns % whole.rows - region.start.rows;
    const uint64_t column = index % whole.columns - region.start.columns;

    nfp_piece piece = {0};
    nfp_status status = nfp_piece_read(&piece, nfp_binding_of(entry), &region, error);
    if (status == NFP_OK)
        status =
            nfp_tensor_element(element, &piece.tensor, row * region.size.columns + column, error);
    nfp_piece_free(&piece);
    return nfp_locate_entry(error, status, entry);
}

static uint64_t count_nonzero(const uint8_t *bytes, uint64_t size)
{
    uint64_t count = 0;
    for (uint64_t i = 0; i < size; i++)
        count += bytes[i] != 0;
    return count;
}

static uint64_t count_dirty_codes(const nfp_tensor *piece)
{
    const int bits = nfp_format_describe(piece->format)->bits;
    const nfp_tensor_size size = nfp_size_of(piece);
    const uint64_t used = piece->unpacked ? (uint64_t)bits : nfp_axes_of(piece).columns * bits % 8;
    const uint64_t step = piece->unpacked ? 1 : size.row_bytes;
    uint64_t count = 0;
    for (uint64_t last = step - 1; bits < 8 && used && last < size.data_bytes; last += step)
        count += ((const uint8_t *)piece->data)[last] >> used != 0;
    return count;
}

nfp_status nfp_entry_dirty_padding(uint64_t *count, const nfp_entry *entry, nfp_error *error)
{
    NFP_TRY(nfp_entry_check(entry, error));
    const nfp_tensor *whole = &entry->tensor;
    const int bits = nfp_format_describe(whole->format)->bits;
    nfp_tiling tiling = {0};
    nfp_tiling_add(&tiling, whole);
    if (nfp_is_tiled(whole) || (bits < 8 && (whole->unpacked || tiling.whole.columns * bits % 8)))
        nfp_tiling_finish(&tiling);

    nfp_piece piece = {0};
    nfp_status status = NFP_OK;
    uint64_t dirty = 0;
    for (uint64_t i = 0; i < tiling.count; i++) {
        const nfp_region region = nfp_tiling_region(&tiling, i);
        status = nfp_piece_read(&piece, nfp_binding_of(entry), &region, error);
        if (status != NFP_OK)
            break;
        dirty += count_dirty_codes(&piece.tensor);
        if (nfp_is_tiled(whole)) { /* What is in the tiles but is no scale. */
            const nfp_span tiles = nfp_scales_span(whole, &region);
            dirty += count_nonzero(piece.stored.bytes, tiles.length * tiles.count) -
                     count_nonzero(piece.tensor.scales, nfp_size_of(&piece.tensor).scale_bytes);
        }
    }
    nfp_piece_free(&piece);
    if (status == NFP_OK)
        *count = dirty;
    return nfp_locate_entry(error, status, entry);
}

static nfp_status plan_walk(nfp_tiling *tiling, const nfp_entry *const *entries, size_t count,
                            nfp_error *error)
{
    for (size_t i = 0; i < count; i++) {
        NFP_TRY(nfp_entry_check(entries[i], error));
        const nfp_tensor *first = &entries[0]->tensor, *tensor = &entries[i]->tensor;
        if (tensor->rank != first->rank ||
            memcmp(tensor->shape, first->shape, first->rank * sizeof *first->shape) != 0)
            return nfp_fail(error, NFP_ERR_ARGUMENT, "'%.200s' is %s, but '%.200s' is %s",
                            entries[0]->name, nfp_show_shape(first->shape, first->rank).text,
                            entries[i]->name, nfp_show_shape(tensor->shape, tensor->rank).text);
        nfp_tiling_add(tiling, tensor);
    }
    nfp_tiling_finish(tiling);
    return NFP_OK;
}

nfp_status nfp_walk(const nfp_entry *const *entries, size_t count, nfp_visitor *visit,
                    void *context, nfp_error *error)
{
    nfp_tiling tiling = {0};
    NFP_TRY(plan_walk(&tiling, entries, count, error));
    if (tiling.count == 0)
        return NFP_OK;
    nfp_piece *pieces = calloc(count, sizeof *pieces);
    nfp_tensor *tensors = calloc(count, sizeof *tensors);
    nfp_status status = pieces && tensors ? NFP_OK : nfp_fail_memory(error);
    for (uint64_t index = 0; index < tiling.count && status == NFP_OK; index++) {
        const nfp_region region = nfp_tiling_region(&tiling, index);
        const nfp_place place = nfp_tiling_place(&tiling, &region);
        for (size_t i = 0; i < count && status == NFP_OK; i++) {
            status = nfp_piece_read(&pieces[i], nfp_binding_of(entries[i]), &region, error);
            nfp_locate_entry(error, status, entries[i]);
            tensors[i] = pieces[i].tensor;
        }
        if (status == NFP_OK)
            status = visit(context, tensors, &place, error);
    }
    for (size_t i = 0; pieces && i < count; i++)
        nfp_piece_free(&pieces[i]);
    free(pieces);
    free(tensors);
    return status;
}
