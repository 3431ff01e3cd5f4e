/* A sum of aligned, truncated products, at two vector instructions a product.
 *
 * Let q be the last bit that the unit keeps. In a float near the anchor 1.5 * 2^FRACTION_BITS * q,
 * the last bit is q too. So while rounding goes downward, one multiply-add cuts |a| * |b| to a
 * multiple of q and adds it exactly. A negative product must be taken away instead: for that the
 * running sum is negated before the multiply-add. It is not negated back, but flipped only where
 * the next product's sign differs, and that takes a single three-way XOR.
 *
 * The anchor needs the largest lead, which comes first, from small integers packed four to a lane.
 * Everything here needs downward rounding. */
#ifndef NFP_MATMUL_ALIGNED_H
#define NFP_MATMUL_ALIGNED_H

#include "matmul/kernel/vector.h"

enum {
    LONGEST_PACKED = 32,
    QUARTER_BITS = LANE_BITS / 4,

    /* A lead is packed with this added, and a zero as 0. A product with a zero then lies below
     * LOWEST_PACKED_LEAD, and every other product above it. */
    LEAD_OFFSET = LANE_BITS == 32 ? 80 : 1024,
    LOWEST_PACKED_LEAD = LANE_BITS == 32 ? -60 : NFP_NO_LEAD,
};

/* One step of a vector of rows. */
typedef struct packed {
    struct {
        vector magnitudes;
        bits flips; /* The sign bit, if it differs from that of the element before. */
    } elements[LONGEST_PACKED];
    bits last_signs;
    bits leads[LONGEST_PACKED / 4];
} packed;

_Static_assert(2 * sizeof(packed) <= (size_t)LANES * NFP_SCRATCH_PER_ROW, "two halves must fit");

/* The same step of a block's rows of A and of B. */
typedef struct packed_step {
    const packed *a;
    const packed *b;
    size_t length;
} packed_step;

NFP_INLINE void pack(packed *to, const nfp_matmul_operand *operand, uint64_t row, uint64_t k,
                     nfp_scheme scheme, int half, size_t length)
{
    const float *values = nfp_operand_values(operand, row, k);
    const vector scale =
        operand->scales_inside ? load(nfp_operand_scales(operand, row, k)) : all(1);
    const vector lowest = power_of_two(operand->min_exponent);
    bits signs = {0};
    for (size_t first = 0; first < length; first += 4) {
        bits leads = {0};
        for (size_t i = first; i < first + 4; i++) {
            const size_t place = (size_t)nfp_place_in_step(scheme, half, (int)i);
            const vector value = load(values + place * NFP_PANEL);
            const bits field = (bits)(larger(magnitude_of(value), lowest) * scale) >> FRACTION_BITS;
            const bits lead = (field + LEAD_OFFSET - BIAS) & (lane_quarter)-1;
            leads = leads << QUARTER_BITS | (lead & (bits)(value != 0));
            to->elements[i].magnitudes = magnitude_of(value) * scale;
            to->elements[i].flips = sign_of(value) ^ signs;
            signs = sign_of(value);
        }
        to->leads[first / 4] = leads;
    }
    to->last_signs = signs;
}

/* Packs the step at `k`, or one half of it if the scheme has halves. */
static packed_step pack_step(const nfp_block *block, uint64_t k, int half)
{
    const nfp_scheme scheme = block->unit->scheme;
    const bool halves = scheme == NFP_SCHEME_ALIGNED_HALVES || scheme == NFP_SCHEME_FLOORED_HALVES;
    const size_t length = (size_t)block->unit->length / (halves ? 2 : 1);
    packed *a = (packed *)block->scratch + (half ? (block->rows + block->stride) / LANES : 0);
    packed *b = a + block->rows / LANES;
    for (size_t row = 0; row < block->rows; row += LANES)
        pack(&a[row / LANES], block->a, block->a_row + row, k, scheme, half, length);
    const size_t columns = nfp_divide_up(block->columns, TILE_COLUMNS) * TILE_COLUMNS;
    for (size_t column = 0; column < columns; column += LANES)
        pack(&b[column / LANES], block->b, b_row_at(block, column), k, scheme, half, length);
    return (packed_step){a, b, length};
}

/* Fetches the step after the one at `k`, a panel at every few tiles, so that packing it will not
 * wait for memory. */
NFP_INLINE void prefetch_next_step(const nfp_block *block, uint64_t k, size_t row, size_t column)
{
    const size_t length = (size_t)block->unit->length;
    const size_t turn = column / TILE_COLUMNS * block->rows + row;
    if (row % NFP_PANEL != 0 || turn >= block->rows + block->columns ||
        k + length >= block->a->depth)
        return;
    const float *values =
        turn < block->rows
            ? nfp_operand_values(block->a, block->a_row + turn, k + length)
            : nfp_operand_values(block->b, block->b_row + turn - block->rows, k + length);
    for (size_t i = 0; i < length; i++)
        __builtin_prefetch(values + i * NFP_PANEL, 0, 2);
}

/* The step of one tile: one row's lane of A, and the vectors of B. */
typedef struct tile_step {
    const packed *a;
    size_t first_lane;
    const packed *b;
    size_t length;
} tile_step;

NFP_INLINE tile_step step_of_tile(packed_step step, size_t row, size_t column)
{
    return (tile_step){step.a + row / LANES, row % LANES, step.b + column / LANES, step.length};
}

/* Row `r` of the tile, from one member of A's packed rows, in every lane. */
#define FROM_A(step, r, member)                                                                    \
    all_bits(((bits)(step).a[LANES < TILE_ROWS ? (r) / LANES : 0].member)[(step).first_lane +      \
                                                                          (r) % LANES])

/* Finds 2 to the largest lead among each element's products, or to `lowest`. */
NFP_INLINE void find_leads(tile leads, tile_step step, int lowest)
{
    quarters largest[TILE_ROWS][TILE_VECTORS];
    const lane_quarter floor =
        (lane_quarter)(nfp_larger(lowest, LOWEST_PACKED_LEAD) + 2 * LEAD_OFFSET);
    FOR_TILE (r, v)
        largest[r][v] = (quarters){0} + floor;
    for (size_t i = 0; i < step.length / 4; i++)
        FOR_ROWS (r) {
            const quarters a = (quarters)FROM_A(step, r, leads[i]);
            FOR_VECTORS (v)
                largest[r][v] = larger_quarters(largest[r][v], a + (quarters)step.b[v].leads[i]);
        }
    FOR_TILE (r, v) {
        quarters lead = largest[r][v];
        lead = larger_quarters(lead, (quarters)((bits)lead << 2 * QUARTER_BITS));
        lead = larger_quarters(lead, (quarters)((bits)lead << QUARTER_BITS));
        const bits field = ((bits)lead >> 3 * QUARTER_BITS) + BIAS - 2 * LEAD_OFFSET;
        leads[r][v] = (vector)(field << FRACTION_BITS);
    }
}

NFP_INLINE void add_products(tile sums, tile_step step)
{
    for (size_t i = 0; i < step.length; i++)
        FOR_ROWS (r) {
            const vector a = (vector)FROM_A(step, r, elements[i].magnitudes);
            const bits a_flips = FROM_A(step, r, elements[i].flips);
            FOR_VECTORS (v)
                sums[r][v] =
                    multiply_add(a, step.b[v].elements[i].magnitudes,
                                 flip_twice(sums[r][v], a_flips, step.b[v].elements[i].flips));
        }
    FOR_TILE (r, v)
        sums[r][v] = flip_twice(sums[r][v], FROM_A(step, r, last_signs), step.b[v].last_signs);
}

/* Times 2 to a lead, it is the anchor for sums that keep `kept_bits` below that lead. */
NFP_INLINE vector anchor_factor(int kept_bits)
{
    return power_of_two(FRACTION_BITS - kept_bits) * all(1.5F);
}

/* anchor + value, with the value cut toward zero. */
NFP_INLINE vector anchored(vector anchor, vector value)
{
    return flip(flip(anchor, sign_of(value)) + magnitude_of(value), sign_of(value));
}

/* How a step's sum becomes a value of the accumulator's format. */
typedef struct result_format {
    vector smallest_normal;
    vector largest;
    bits kept;
    bits below_half; /* To round to nearest: just under half of the last kept bit. Else 0. */
    int dropped_bits;
} result_format;

static inline result_format result_format_of(const nfp_arithmetic *unit, bool to_nearest)
{
    const nfp_layout layout = nfp_layout_of(unit->accumulator);
    const int dropped_bits = FRACTION_BITS - unit->result_bits;
    const lane_bits last = (lane_bits)1 << dropped_bits;
    return (result_format){
        .smallest_normal = power_of_two(nfp_layout_min_exponent(layout)),
        .largest = all((lane)nfp_exact_to_double(nfp_layout_largest(layout))),
        .kept = all_bits(~(last - 1)),
        .below_half = all_bits(to_nearest ? last / 2 - 1 : 0),
        .dropped_bits = dropped_bits,
    };
}

NFP_INLINE vector round_normal(vector value, const result_format *format)
{
    const bits odd = (bits)value >> format->dropped_bits & format->below_half & 1;
    return (vector)(((bits)value + format->below_half + odd) & format->kept);
}

/* Gives NaN past the largest value. A subnormal is rounded with the smallest normal added to it,
 * which is exact, and puts its last bit where a normal value has it. */
NFP_INLINE vector round_result(vector sum, const result_format *format)
{
    const vector magnitude = magnitude_of(sum);
    const vector lift = WHERE(magnitude < format->smallest_normal, format->smallest_normal);
    const vector rounded = round_normal(magnitude + lift, format) - lift;
    return (vector)((bits)flip(magnitude_of(rounded), sign_of(sum)) |
                    ~(bits)(magnitude <= format->largest));
}

/* 2 to an accumulator's lead; 0 for zero. */
NFP_INLINE vector lead_of_accumulator(vector c, const result_format *format)
{
    return WHERE(c != 0, larger(binade_of(c), format->smallest_normal));
}

NFP_INLINE void aligned_tiles(const nfp_block *block, float *sums, uint64_t k, packed_step whole,
                              bool careful)
{
    const nfp_arithmetic *unit = block->unit;
    const result_format format = result_format_of(unit, unit->accumulator == NFP_F16);
    const vector factor = anchor_factor(unit->kept_bits);
    const size_t stride = block->stride;
    for (size_t column = 0; column < block->columns; column += TILE_COLUMNS)
        for (size_t row = 0; row < block->rows; row += TILE_ROWS) {
            const tile_step step = step_of_tile(whole, row, column);
            float *corner = sums + row * stride + column;
            tile anchors;
            tile running;
            FOR_TILE (r, v)
                __builtin_prefetch(corner + r * stride + v * LANES);
            prefetch_next_step(block, k, row, column);
            find_leads(anchors, step, unit->lowest_lead);
            FOR_TILE (r, v) {
                const vector c = load(corner + r * stride + v * LANES);
                const vector c_lead = careful ? lead_of_accumulator(c, &format) : binade_of(c);
                anchors[r][v] = larger(anchors[r][v], c_lead) * factor;
                running[r][v] = anchored(anchors[r][v], c);
            }
            add_products(running, step);
            FOR_TILE (r, v) {
                const vector sum = running[r][v] - anchors[r][v];
                store(corner + r * stride + v * LANES,
                      careful ? round_result(sum, &format) : (vector)((bits)sum & format.kept));
            }
        }
}

/* nfp_aligned_step, but for the sign of zero. */
SEPARATE void aligned_step(const nfp_block *block, float *sums, uint64_t k, int half)
{
    const packed_step step = pack_step(block, k, half);
    if (block->near_limits || block->unit->accumulator == NFP_F16)
        aligned_tiles(block, sums, k, step, true);
    else
        aligned_tiles(block, sums, k, step, false);
}

static inline void aligned_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    round_downward(true);
    for (uint64_t k = begin; k < end; k += (uint64_t)block->unit->length)
        aligned_step(block, sums, k, 0);
    round_downward(false);
    make_zeros_positive(block, sums);
}

#endif
