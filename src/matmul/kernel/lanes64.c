/* The kernels that need doubles. Each follows the function of step.h that has its name. */
#define LANE_BITS 64
#include "matmul/kernel/aligned.h"

/* ---- Hopper's FP8 mma.sync ---- */

/* Two floats, added as doubles and rounded again, come out as if rounded once. */
SEPARATE void add_to_nearest(const nfp_block *block, float *sums, const float *addends)
{
    const result_format format = result_format_of(block->unit, true);
    const bool to_half = block->unit->accumulator == NFP_F16;
    for (size_t i = 0; i < block->rows * block->stride; i += LANES) {
        const vector sum = (load(addends + i) + all(0)) + load(sums + i);
        store(sums + i, to_half ? round_result(sum, &format) : sum);
    }
}

static void aligned_halves_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    for (uint64_t k = begin; k < end; k += (uint64_t)block->unit->length) {
        memset(block->spare, 0, block->rows * block->stride * sizeof *block->spare);
        round_downward(true);
        aligned_step(block, block->spare, k, 0);
        aligned_step(block, block->spare, k, 1);
        round_downward(false);
        add_to_nearest(block, sums, block->spare);
    }
}

/* ---- Blackwell's FP4 ---- */

enum { GROUPS = NFP_LONGEST_STEP / NFP_GROUP_LENGTH };

/* One group of a vector of rows. */
typedef struct group {
    vector values[NFP_GROUP_LENGTH]; /* With their scale. */
    vector lead;                     /* 2 to the scale's. */
    bits not_zero;                   /* A bit for each value. */
} group;

_Static_assert(GROUPS * sizeof(group) <= (size_t)LANES * NFP_SCRATCH_PER_ROW, "a step must fit");

static void pack_groups(group *to, const nfp_matmul_operand *operand, uint64_t row, uint64_t k)
{
    const vector lowest =
        power_of_two(nfp_layout_min_exponent(nfp_layout_of(operand->view.format->scale)));
    for (size_t g = 0; g < GROUPS; g++, k += NFP_GROUP_LENGTH) {
        const vector scale = load(nfp_operand_scales(operand, row, k));
        to[g].lead = larger(binade_of(scale), lowest);
        to[g].not_zero = all_bits(0);
        for (size_t i = 0; i < NFP_GROUP_LENGTH; i++) {
            to[g].values[i] = load(nfp_operand_values(operand, row, k + i)) * scale;
            to[g].not_zero |= (bits)(to[g].values[i] != 0) & (lane_bits)1 << i;
        }
    }
}

/* Sums one group for a tile, and raises the tile's leads to it. */
NFP_INLINE void sum_group(tile sums, tile leads, const group *a, size_t row, const group *b)
{
    const group *rows[TILE_ROWS];
    tile running = {0};
    FOR_ROWS (r)
        rows[r] = a + (row + r) / LANES * GROUPS;
    for (size_t i = 0; i < NFP_GROUP_LENGTH; i++)
        FOR_TILE (r, v)
            running[r][v] = multiply_add(all(rows[r]->values[i][(row + r) % LANES]),
                                         b[v * GROUPS].values[i], running[r][v]);
    FOR_TILE (r, v) {
        const bits products = rows[r]->not_zero[(row + r) % LANES] & b[v * GROUPS].not_zero;
        const vector lead = all(rows[r]->lead[(row + r) % LANES]) * b[v * GROUPS].lead;
        leads[r][v] = larger(leads[r][v], WHERE(products != 0, lead));
        sums[r][v] = running[r][v];
    }
}

SEPARATE void aligned_groups_step(const nfp_block *block, float *sums, uint64_t k)
{
    group *a = block->scratch;
    group *b = a + block->rows / LANES * GROUPS;
    for (size_t row = 0; row < block->rows; row += LANES)
        pack_groups(a + row / LANES * GROUPS, block->a, block->a_row + row, k);
    const result_format format = result_format_of(block->unit, false);
    const vector factor = anchor_factor(block->unit->kept_bits);

    for (size_t column = 0; column < block->columns; column += TILE_COLUMNS) {
        for (size_t v = 0; v < TILE_VECTORS; v++)
            pack_groups(b + v * GROUPS, block->b, b_row_at(block, column + v * LANES), k);
        for (size_t row = 0; row < block->rows; row += TILE_ROWS) {
            tile terms[GROUPS];
            tile leads;
            FOR_TILE (r, v)
                leads[r][v] = power_of_two(block->unit->lowest_lead);
            for (size_t g = 0; g < GROUPS; g++)
                sum_group(terms[g], leads, a + g, row, b + g);
            FOR_TILE (r, v) {
                float *place = sums + (row + r) * block->stride + column + v * LANES;
                const vector c = load(place);
                const vector anchor = larger(leads[r][v], lead_of_accumulator(c, &format)) * factor;
                vector running = anchored(anchor, c);
                for (size_t g = 0; g < GROUPS; g++)
                    running = anchored(running, terms[g][r][v]);
                store(place, round_result(running - anchor, &format));
            }
        }
    }
}

static void aligned_groups_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    round_downward(true);
    for (uint64_t k = begin; k < end; k += NFP_LONGEST_STEP)
        aligned_groups_step(block, sums, k);
    round_downward(false);
    make_zeros_positive(block, sums);
}

/* ---- CDNA3 ---- */

/* `value`, cut toward minus infinity at `kept_bits` below the lead. */
NFP_INLINE vector floor_below(vector value, vector lead, int kept_bits)
{
    const vector factor = anchor_factor(kept_bits);
    return multiply_add(lead, -factor, multiply_add(lead, factor, value));
}

NFP_INLINE void dot_of_tile(tile dots, tile leads, tile_step step, int kept_bits)
{
    const vector factor = anchor_factor(kept_bits);
    tile running;
    find_leads(leads, step, NFP_NO_LEAD);
    FOR_TILE (r, v)
        running[r][v] = leads[r][v] * factor;
    add_products(running, step);
    FOR_TILE (r, v)
        dots[r][v] = running[r][v] - leads[r][v] * factor;
}

NFP_INLINE vector floored_sum(vector dot, vector dot_lead, vector c, int kept_bits, bool drops_c,
                              const result_format *format, bool careful)
{
    const vector c_lead = careful ? larger(binade_of(c), format->smallest_normal) : binade_of(c);
    const vector lead = larger(dot_lead, c_lead);
    vector addend = floor_below(c, lead, kept_bits);
    if (drops_c)
        addend = WHERE(c_lead >= lead * power_of_two(-kept_bits - 1), addend);
    vector sum = floor_below(dot, lead, NFP_FLOORED_SUM_BITS + 1) + addend;
    if (!careful)
        return round_normal(floor_below(sum, binade_of(sum), NFP_FLOORED_SUM_BITS), format);
    sum = floor_below(sum, larger(binade_of(sum), format->smallest_normal), NFP_FLOORED_SUM_BITS);
    const bits may_overflow = (bits)(dot_lead >= power_of_two(FLT_MAX_EXP - 1));
    return (vector)((bits)round_result(WHERE(sum != 0, sum), format) | may_overflow);
}

NFP_INLINE void floored_tiles(const nfp_block *block, float *sums, uint64_t k, bool halves,
                              bool careful)
{
    const int kept_bits = block->unit->kept_bits;
    const result_format format = result_format_of(block->unit, true);
    const size_t stride = block->stride;
    packed_step steps[2];
    for (int half = 0; half <= halves; half++)
        steps[half] = pack_step(block, k, half);

    for (size_t column = 0; column < block->columns; column += TILE_COLUMNS)
        for (size_t row = 0; row < block->rows; row += TILE_ROWS) {
            tile dots[2];
            tile leads[2];
            prefetch_next_step(block, k, row, column);
            for (int half = 0; half <= halves; half++)
                dot_of_tile(dots[half], leads[half], step_of_tile(steps[half], row, column),
                            kept_bits);
            for (size_t r = 0; r < TILE_ROWS; r++)
                FOR_VECTORS (v) {
                    float *place = sums + (row + r) * stride + column + v * LANES;
                    vector dot = dots[0][r][v];
                    vector lead = leads[0][r][v];
                    if (halves) {
                        lead = larger(lead, leads[1][r][v]);
                        dot = floor_below(dot, lead, kept_bits) +
                              floor_below(dots[1][r][v], lead, kept_bits);
                    }
                    store(place,
                          floored_sum(dot, lead, load(place), kept_bits, halves, &format, careful));
                }
        }
}

SEPARATE void floored_step(const nfp_block *block, float *sums, uint64_t k)
{
    const bool halves = block->unit->scheme == NFP_SCHEME_FLOORED_HALVES;
    if (block->near_limits)
        floored_tiles(block, sums, k, halves, true);
    else if (halves)
        floored_tiles(block, sums, k, true, false);
    else
        floored_tiles(block, sums, k, false, false);
}

static void floored_chain(const nfp_block *block, float *sums, uint64_t begin, uint64_t end)
{
    round_downward(true);
    for (uint64_t k = begin; k < end; k += (uint64_t)block->unit->length)
        floored_step(block, sums, k);
    round_downward(false);
    if (!block->near_limits)
        make_zeros_positive(block, sums);
}

/* ---- Surveys ---- */

_Static_assert(NFP_SURVEY_LENGTH * sizeof(double) <= NFP_SCRATCH_PER_ROW, "a panel must fit");

NFP_INLINE const double *widened_row(const double *panels, size_t row)
{
    return panels + nfp_panel_index(row, 0, NFP_SURVEY_LENGTH);
}

NFP_INLINE vector *vector_at(double *array, const nfp_block *block, size_t row, size_t column)
{
    return (vector *)(array + row * block->stride + column);
}

static void sum_tile(const nfp_block *block, double *sums, const double *a, const double *b,
                     size_t row, size_t column, size_t length)
{
    tile running;
    FOR_TILE (r, v)
        running[r][v] = vector_at(sums, block, row + r, column)[v];
    a = widened_row(a, row);
    b = widened_row(b, column);
    for (size_t i = 0; i < length * NFP_PANEL; i += NFP_PANEL)
        FOR_TILE (r, v)
            running[r][v] = multiply_add(
                all(a[i + r]), *(const vector *)widened_row(b + i, v * LANES), running[r][v]);
    FOR_TILE (r, v)
        vector_at(sums, block, row + r, column)[v] = running[r][v];
}

/* Nothing is fused here, so that a bound is the same on every processor. */
static void measure_tile(const nfp_block *block, const nfp_survey *survey, const double *a,
                         const double *b, size_t row, size_t column, size_t length)
{
    enum { SUM, SIZE, HIGHEST, LOWEST, FIGURES };
    double *const arrays[FIGURES] = {survey->sums, survey->sizes, survey->highest, survey->lowest};
    vector running[FIGURES][TILE_ROWS];
    UNROLLED_FOR (f, FIGURES) {
        FOR_ROWS (r)
            running[f][r] = *vector_at(arrays[f], block, row + r, column);
    }
    a = widened_row(a, row);
    b = widened_row(b, column);
    for (size_t i = 0; i < length * NFP_PANEL; i += NFP_PANEL)
        FOR_ROWS (r) {
            const vector product = all(a[i + r]) * *(const vector *)(b + i);
            running[SUM][r] += product;
            running[SIZE][r] += magnitude_of(product);
            running[HIGHEST][r] = larger(running[HIGHEST][r], running[SUM][r]);
            running[LOWEST][r] = smaller(running[LOWEST][r], running[SUM][r]);
        }
    UNROLLED_FOR (f, FIGURES) {
        FOR_ROWS (r)
            *vector_at(arrays[f], block, row + r, column) = running[f][r];
    }
}

static void survey_block(const nfp_block *block, const nfp_survey *survey, uint64_t begin,
                         uint64_t end)
{
    double *a = block->scratch;
    double *b = a + block->rows * NFP_SURVEY_LENGTH;
    for (uint64_t k = begin; k < end; k += NFP_SURVEY_LENGTH) {
        const size_t length = nfp_min(NFP_SURVEY_LENGTH, end - k);
        for (size_t row = 0; row < block->rows; row += NFP_PANEL)
            nfp_operand_widen(a + row * NFP_SURVEY_LENGTH, block->a, block->a_row + row, k, length);
        for (size_t column = 0; column < block->stride; column += NFP_PANEL)
            nfp_operand_widen(b + column * NFP_SURVEY_LENGTH, block->b,
                              block->b_row + nfp_min(column, block->columns - NFP_PANEL), k,
                              length);

        const size_t width = survey->sizes ? LANES : TILE_COLUMNS;
        for (size_t column = 0; column < block->columns; column += width)
            for (size_t row = 0; row < block->rows; row += TILE_ROWS)
                if (survey->sizes)
                    measure_tile(block, survey, a, b, row, column, length);
                else
                    sum_tile(block, survey->sums, a, b, row, column, length);
    }
}

const nfp_lanes64_kernels FOR_THIS_ISA(nfp_lanes64) = {
    .aligned = aligned_chain,
    .aligned_halves = aligned_halves_chain,
    .aligned_groups = aligned_groups_chain,
    .floored = floored_chain,
    .survey = survey_block,
};
