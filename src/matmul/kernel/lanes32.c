/* The kernels whose arithmetic fits in floats. */
#define LANE_BITS 32
#include "matmul/kernel/aligned.h"

/* So many k of a tile's columns stay in the first-level cache while the rows go by. */
enum { CACHED_LENGTH = 64 };

NFP_INLINE vector fused(vector a, vector b, vector c)
{
#ifdef X86
    return multiply_add(a, b, c);
#else
    for (size_t i = 0; i < LANES; i++)
        c[i] = fmaf(a[i], b[i], c[i]);
    return c;
#endif
}

NFP_INLINE vector flush(vector value)
{
    return (vector)((bits)value & ~((bits)(magnitude_of(value) < FLT_MIN) & ~SIGN_BIT));
}

/* Four products of a row of A and a vector of rows of B, added in pairs. */
NFP_INLINE vector four_products(const float *a, const float *b)
{
    vector products[4];
    UNROLLED_FOR (i, 4) {
        products[i] = flush(all(a[i * NFP_PANEL]) * load(b + i * NFP_PANEL));
    }
    return flush(flush(products[0] + products[1]) + flush(products[2] + products[3]));
}

NFP_INLINE void ieee_tile(const nfp_block *block, float *sums, size_t row, size_t column,
                          uint64_t k, size_t length, nfp_scheme scheme)
{
    float *corner = sums + row * block->stride + column;
    const float *a = nfp_operand_values(block->a, block->a_row + row, k);
    const float *b[TILE_VECTORS];
    tile running;
    FOR_VECTORS (v)
        b[v] = nfp_operand_values(block->b, b_row_at(block, column + v * LANES), k);
    FOR_TILE (r, v)
        running[r][v] = load(corner + r * block->stride + v * LANES);

    for (size_t i = 0; scheme == NFP_SCHEME_FMA && i < length; i++)
        FOR_TILE (r, v)
            running[r][v] =
                fused(all(a[i * NFP_PANEL + r]), load(b[v] + i * NFP_PANEL), running[r][v]);
    for (size_t i = 0; scheme == NFP_SCHEME_PAIRWISE && i < length; i += 4) {
        const bool starts_step = (i & ((size_t)block->unit->length - 1)) == 0;
        FOR_TILE (r, v) {
            const vector c = starts_step ? flush(running[r][v]) + all(0) : running[r][v];
            running[r][v] = flush(c + four_products(a + i * NFP_PANEL + r, b[v] + i * NFP_PANEL));
        }
    }
    FOR_TILE (r, v)
        store(corner + r * block->stride + v * LANES, running[r][v]);
}

NFP_INLINE void ieee_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end,
                           nfp_scheme scheme)
{
    for (uint64_t k = begin; k < end; k += CACHED_LENGTH)
        for (size_t column = 0; column < block->columns; column += TILE_COLUMNS)
            for (size_t row = 0; row < block->rows; row += TILE_ROWS)
                ieee_tile(block, sums, row, column, k, nfp_min(CACHED_LENGTH, end - k), scheme);
}

static void fma_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    ieee_chain(block, sums, begin, end, NFP_SCHEME_FMA);
}

static void pairwise_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    ieee_chain(block, sums, begin, end, NFP_SCHEME_PAIRWISE);
}

/* An accumulator below the lowest packed lead would be cut short, and one near the largest float
 * would overflow its anchor. Only C can be either, so the kernel gives up on those at the start. */
static void fp8_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    for (size_t i = 0; i < block->rows * block->stride; i += LANES) {
        const vector c = load(sums + i);
        const vector size = magnitude_of(c);
        const bits tiny = (bits)(size < power_of_two(LOWEST_PACKED_LEAD)) & (bits)(size != 0);
        store(sums + i, (vector)((bits)c | tiny | (bits)(size > power_of_two(100))));
    }
    aligned_chain(block, sums, begin, end);
}

static void promote(const nfp_block *block, float *totals, const float *parts,
                    const float *a_scales, const float *b_scales)
{
    for (size_t row = 0; row < block->rows; row++)
        for (size_t column = 0; column < block->columns; column += LANES) {
            const size_t i = row * block->stride + column;
            const vector scale = all(a_scales[row]) * load(b_scales + column);
            store(totals + i, fused(load(parts + i), scale, load(totals + i)));
        }
}

const nfp_lanes32_kernels FOR_THIS_ISA(nfp_lanes32) = {
    .fma = fma_chain,
    .pairwise = pairwise_chain,
    .aligned = fp8_chain,
    .promote = promote,
};
