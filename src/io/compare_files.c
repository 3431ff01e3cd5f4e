#include <narrowfp/compare_files.h>

#include "base/sizes.h"
#include "block/scale_layout.h"
#include "io/binding.h"

#include <stdlib.h>
#include <string.h>

nfp_status nfp_pair_entries(nfp_entry_pair **pairs, size_t *count, const nfp_file *actual,
                            const nfp_file *expected, nfp_error *error)
{
    const size_t actuals = nfp_file_count(actual), expecteds = nfp_file_count(expected);
    nfp_entry_pair *list = calloc(actuals + expecteds + 1, sizeof *list);
    if (!list)
        return nfp_fail_memory(error);
    size_t length = 0;
    for (size_t a = 0, e = 0; a < actuals || e < expecteds; length++) {
        const nfp_entry *left = nfp_file_entry(actual, a), *right = nfp_file_entry(expected, e);
        const int order = !left                            ? 1
                          : !right                         ? -1
                          : actuals == 1 && expecteds == 1 ? 0
                                                           : strcmp(left->name, right->name);
        list[length] = (nfp_entry_pair){order <= 0 ? left : NULL, order >= 0 ? right : NULL};
        a += order <= 0;
        e += order >= 0;
    }
    *pairs = list;
    *count = length;
    return NFP_OK;
}

/* A window need not start on a tile of scales, so the tiles around it are read. */
static nfp_status read_tiled_scales(const nfp_tensor *part, const nfp_binding *from,
                                    const nfp_region *region, nfp_error *error)
{
    const nfp_tensor *whole = &from->entry.tensor;
    nfp_tiling tiling = {0};
    nfp_tiling_add(&tiling, whole);
    const uint64_t above = region->start.rows % tiling.grain.rows;
    const uint64_t before = region->start.columns % tiling.grain.columns;
    const nfp_region around = {
        {region->start.matrices, region->start.rows - above, region->start.columns - before},
        {1, region->size.rows + above, region->size.columns + before}};
    nfp_tensor tiled = nfp_piece_of(whole, &around);
    tiled.scale_layout = whole->scale_layout;

    const nfp_span span = nfp_scales_span(whole, &around);
    uint8_t *tiles = malloc(span.length * span.count);
    const nfp_status status =
        tiles ? nfp_array_read(tiles, from->scales, span, error) : nfp_fail_memory(error);
    const nfp_axes block = nfp_block_of(whole), grid = nfp_stored_scales_of(part);
    const uint64_t width = nfp_stored_scales_of(&tiled).columns;
    for (uint64_t i = 0; tiles && status == NFP_OK && i < grid.rows * grid.columns; i++) {
        const uint64_t row = above / block.rows + i / grid.columns;
        const uint64_t column = before / block.columns + i % grid.columns;
        ((uint8_t *)part->scales)[i] =
            tiles[whole->column_blocks ? nfp_scale_slot(tiled.scale_layout, column, row, width)
                                       : nfp_scale_slot(tiled.scale_layout, row, column, width)];
    }
    free(tiles);
    return status;
}

/* Fills `part`, whose memory is lent to the reader so that nothing is copied twice. */
static nfp_status read_region(const nfp_tensor *part, const nfp_binding *from,
                              const nfp_region *region, nfp_error *error)
{
    const bool tiled = from->scales && nfp_is_tiled(&from->entry.tensor);
    nfp_binding untiled = *from;
    untiled.scales = tiled ? NULL : from->scales;
    nfp_piece piece = {.data = {part->data, SIZE_MAX}, .scales = {part->scales, SIZE_MAX}};
    const nfp_status status = nfp_piece_read(&piece, &untiled, region, error);
    free(piece.stored.bytes);
    return status == NFP_OK && tiled ? read_tiled_scales(part, from, region, error) : status;
}

static nfp_status read_window(void *context, const nfp_tensor *piece, const nfp_window *window,
                              nfp_error *error)
{
    const nfp_entry *entry = context;
    nfp_binding from = *nfp_binding_of(entry);
    nfp_tensor *whole = &from.entry.tensor;
    nfp_axes axes = nfp_axes_of(whole);
    const nfp_axes block = nfp_block_of(whole);
    if (!nfp_is_tiled(whole) && (block.rows == 1 || block.matrices == 0)) {
        /* Nothing marks where one matrix ends, so they are read as one. */
        axes = (nfp_axes){1, axes.matrices * axes.rows, axes.columns};
        whole->rank = 2;
        whole->shape[0] = axes.rows;
        whole->shape[1] = axes.columns;
    }

    nfp_tensor part = *piece;
    for (uint64_t row = window->row, end = row + window->rows;; row += part.shape[0]) {
        part.shape[0] = nfp_min(end - row, axes.rows - row % axes.rows);
        const nfp_region region = {{row / axes.rows, row % axes.rows, window->column},
                                   {1, part.shape[0], window->columns}};
        NFP_TRY(nfp_locate_entry(error, read_region(&part, &from, &region, error), entry));
        if (row + part.shape[0] == end)
            return NFP_OK;
        const nfp_tensor_size size = nfp_size_of(&part);
        part.data = (uint8_t *)part.data + size.data_bytes;
        part.scales = (uint8_t *)part.scales + size.scale_bytes;
    }
}

nfp_status nfp_entry_operand(nfp_operand *operand, const nfp_entry *entry, nfp_error *error)
{
    NFP_TRY(nfp_entry_check(entry, error));
    *operand = (nfp_operand){&entry->tensor, read_window, (void *)entry};
    return NFP_OK;
}
