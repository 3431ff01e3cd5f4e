#include "io/region.h"

#include "base/sizes.h"
#include "block/packing.h"
#include "block/scale_layout.h"

#include <string.h>

enum {
    USUAL_PIECE = 1 << 17,   /* Elements that stay in the second-level cache from read to write. */
    LARGEST_PIECE = 1 << 21, /* A piece grows to this rather than cut its rows. */
};

nfp_axes nfp_axes_of(const nfp_tensor *tensor)
{
    const uint32_t rank = tensor->rank;
    nfp_axes axes = {1, rank > 1 ? tensor->shape[rank - 2] : 1, rank ? tensor->shape[rank - 1] : 1};
    for (uint32_t axis = 0; axis + 2 < rank; axis++)
        axes.matrices *= tensor->shape[axis];
    return axes;
}

nfp_tensor_size nfp_size_of(const nfp_tensor *tensor)
{
    nfp_tensor_size size = {0};
    nfp_tensor_measure(&size, tensor, NULL);
    return size;
}

/* Blocks down the columns are blocks along the rows of the transpose. */
static nfp_axes turned(const nfp_tensor *tensor, nfp_axes axes)
{
    return tensor->column_blocks ? (nfp_axes){axes.matrices, axes.columns, axes.rows} : axes;
}

nfp_axes nfp_block_of(const nfp_tensor *tensor)
{
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    if (format->kind != NFP_KIND_BLOCK)
        return (nfp_axes){1, 1, 1};
    return turned(tensor, (nfp_axes){format->block_rows != 0, (uint64_t)format->block_rows,
                                     (uint64_t)format->block_columns});
}

nfp_axes nfp_stored_scales_of(const nfp_tensor *tensor)
{
    const nfp_tensor_size size = nfp_size_of(tensor);
    nfp_axes grid = {1, size.scale_rows, size.scale_columns};
    if (nfp_is_tiled(tensor))
        grid = turned(tensor, grid);
    return (nfp_axes){1, nfp_padded_scale_rows(tensor->scale_layout, grid.rows),
                      nfp_padded_scale_columns(tensor->scale_layout, grid.columns)};
}

/* Every grain is a power of two, so the larger of two suits both. */
void nfp_tiling_add(nfp_tiling *tiling, const nfp_tensor *tensor)
{
    enum { CODES_THAT_FILL_BYTES = 8 };
    const nfp_axes block = nfp_block_of(tensor);
    const nfp_axes tile =
        turned(tensor, (nfp_axes){1, nfp_padded_scale_rows(tensor->scale_layout, 1),
                                  nfp_padded_scale_columns(tensor->scale_layout, 1)});
    tiling->whole = nfp_axes_of(tensor);
    tiling->grain.rows = nfp_max(tiling->grain.rows, nfp_max(block.rows * tile.rows, 1));
    tiling->grain.columns = nfp_max(tiling->grain.columns,
                                    nfp_max(block.columns * tile.columns, CODES_THAT_FILL_BYTES));
    tiling->wants_whole_rows |= block.matrices && block.columns == 0;
    tiling->wants_whole_columns |= block.matrices && block.rows == 0;
}

/* The most grains that `room` holds, but at least one, and no more than `whole`. */
static uint64_t fit(uint64_t room, uint64_t grain, uint64_t whole)
{
    return nfp_min(nfp_max(room / grain, 1) * grain, whole);
}

static nfp_axes choose_piece(const nfp_tiling *tiling)
{
    const nfp_axes whole = tiling->whole, grain = tiling->grain;
    const uint64_t matrix = whole.rows * whole.columns;
    if (matrix <= USUAL_PIECE) {
        /* Padding can make a tiny matrix's scales far larger than the matrix. */
        const uint64_t room = nfp_max(matrix, grain.rows * grain.columns / 16);
        return (nfp_axes){fit(USUAL_PIECE / room, 1, whole.matrices), whole.rows, whole.columns};
    }

    uint64_t rows = nfp_min(grain.rows, whole.rows);
    if (tiling->wants_whole_columns && whole.rows <= LARGEST_PIECE / grain.columns)
        rows = whole.rows;
    if (whole.columns > LARGEST_PIECE / rows) {
        const uint64_t room = rows > 1 ? LARGEST_PIECE / rows : USUAL_PIECE;
        return (nfp_axes){1, rows, fit(room, grain.columns, whole.columns)};
    }
    rows = nfp_max(rows, fit(USUAL_PIECE / whole.columns, grain.rows, whole.rows));
    return (nfp_axes){1, rows, whole.columns};
}

void nfp_tiling_finish(nfp_tiling *tiling)
{
    const nfp_axes whole = tiling->whole;
    if (whole.matrices == 0 || whole.rows == 0 || whole.columns == 0)
        return;
    const nfp_axes piece = tiling->piece = choose_piece(tiling);
    tiling->count = nfp_divide_up(whole.matrices, piece.matrices) *
                    nfp_divide_up(whole.rows, piece.rows) *
                    nfp_divide_up(whole.columns, piece.columns);
}

static nfp_region clipped(nfp_axes start, nfp_axes size, nfp_axes whole)
{
    return (nfp_region){start,
                        {nfp_min(size.matrices, whole.matrices - start.matrices),
                         nfp_min(size.rows, whole.rows - start.rows),
                         nfp_min(size.columns, whole.columns - start.columns)}};
}

nfp_region nfp_tiling_region(const nfp_tiling *tiling, uint64_t index)
{
    const nfp_axes whole = tiling->whole, piece = tiling->piece;
    const uint64_t across = nfp_divide_up(whole.columns, piece.columns);
    const uint64_t down = nfp_divide_up(whole.rows, piece.rows);
    const nfp_axes start = {index / across / down * piece.matrices,
                            index / across % down * piece.rows, index % across * piece.columns};
    return clipped(start, piece, whole);
}

nfp_place nfp_tiling_place(const nfp_tiling *tiling, const nfp_region *region)
{
    const nfp_axes whole = tiling->whole, start = region->start;
    return (nfp_place){
        .first_index = (start.matrices * whole.rows + start.rows) * whole.columns + start.columns,
        .row_stride = whole.columns,
        .splits_blocks = (tiling->wants_whole_rows && region->size.columns < whole.columns) ||
                         (tiling->wants_whole_columns && region->size.rows < whole.rows),
    };
}

nfp_region nfp_region_around(const nfp_tensor *tensor, uint64_t index)
{
    nfp_tiling tiling = {0};
    nfp_tiling_add(&tiling, tensor);
    const nfp_axes whole = tiling.whole, grain = tiling.grain;
    const uint64_t row = index / whole.columns % whole.rows, column = index % whole.columns;
    const nfp_axes start = {index / whole.columns / whole.rows, row - row % grain.rows,
                            column - column % grain.columns};
    return clipped(start, (nfp_axes){1, grain.rows, grain.columns}, whole);
}

nfp_tensor nfp_piece_of(const nfp_tensor *whole, const nfp_region *region)
{
    nfp_tensor piece = *whole;
    piece.data = piece.scales = NULL;
    piece.scale_layout = NFP_SCALES_ROW_MAJOR;
    const nfp_axes all = nfp_axes_of(whole), size = region->size;
    if (memcmp(&all, &size, sizeof all) != 0) {
        const uint64_t shape[] = {size.matrices, size.rows, size.columns};
        piece.rank = (uint32_t)nfp_min(whole->rank, size.matrices > 1 ? 3 : 2);
        memset(piece.shape, 0, sizeof piece.shape);
        memcpy(piece.shape, shape + 3 - piece.rank, piece.rank * sizeof *shape);
    }
    return piece;
}

nfp_span nfp_codes_span(const nfp_tensor *whole, const nfp_region *region)
{
    const int bits = (int)nfp_max(nfp_format_describe(whole->format)->bits, whole->unpacked * 8);
    const nfp_axes all = nfp_axes_of(whole), start = region->start, size = region->size;
    const uint64_t row_bytes = nfp_bytes_for(all.columns, bits);
    return (nfp_span){(start.matrices * all.rows + start.rows) * row_bytes +
                          nfp_bytes_before(start.columns, bits),
                      nfp_bytes_for(size.columns, bits), row_bytes, size.matrices * size.rows};
}

nfp_span nfp_scales_span(const nfp_tensor *whole, const nfp_region *region)
{
    const nfp_axes block = nfp_block_of(whole);
    if (block.matrices == 0)
        return nfp_run(0, 1);
    nfp_tensor piece = nfp_piece_of(whole, region);
    piece.scale_layout = whole->scale_layout;
    const nfp_axes all = nfp_stored_scales_of(whole), size = nfp_stored_scales_of(&piece);
    nfp_axes start = {region->start.matrices, block.rows ? region->start.rows / block.rows : 0,
                      block.columns ? region->start.columns / block.columns : 0};
    if (nfp_is_tiled(whole))
        start = turned(whole, start);

    /* A band is the rows whose scales are mixed together. */
    const nfp_scale_layout layout = whole->scale_layout;
    const uint64_t band = layout == NFP_SCALES_NVIDIA ? 128 : layout == NFP_SCALES_AMD ? 32 : 1;
    return (nfp_span){(start.matrices * all.rows + start.rows) * all.columns + start.columns * band,
                      size.columns * band, all.columns * band,
                      region->size.matrices * size.rows / band};
}
