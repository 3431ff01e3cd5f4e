/* Where each of a matrix's scales lies. Tiled layouts follow the order in which a matrix
 * instruction's lanes load them. */
#ifndef NFP_BLOCK_SCALE_LAYOUT_H
#define NFP_BLOCK_SCALE_LAYOUT_H

#include <narrowfp/exact.h>
#include <narrowfp/tensor.h>

NFP_INLINE uint64_t nfp_padded_scale_rows(nfp_scale_layout layout, uint64_t rows)
{
    const uint64_t unit = layout == NFP_SCALES_NVIDIA ? 128 : layout == NFP_SCALES_AMD ? 256 : 1;
    return (rows + unit - 1) & ~(unit - 1);
}

NFP_INLINE uint64_t nfp_padded_scale_columns(nfp_scale_layout layout, uint64_t columns)
{
    const uint64_t unit = layout == NFP_SCALES_NVIDIA ? 4 : layout == NFP_SCALES_AMD ? 8 : 1;
    return (columns + unit - 1) & ~(unit - 1);
}

/* `columns` is the padded count. */
NFP_INLINE uint64_t nfp_scale_slot(nfp_scale_layout layout, uint64_t row, uint64_t column,
                                   uint64_t columns)
{
    switch (layout) {
    case NFP_SCALES_NVIDIA:
        return 512 * (row / 128 * (columns / 4) + column / 4) + 16 * (row % 32) +
               4 * (row % 128 / 32) + column % 4;
    case NFP_SCALES_AMD:
        return 256 * (row / 32 * (columns / 8) + column / 8) + 64 * (column % 4) + 4 * (row % 16) +
               2 * (column % 8 / 4) + row % 32 / 16;
    default:
        return row * columns + column;
    }
}

#endif
