/* Faults that put the right codes or scales in the wrong places. */
#include "compare/theory.h"

#include "base/sizes.h"

#include <math.h>

/* The column that the element at `column` comes from. */
typedef uint64_t shuffle(uint64_t column, int variant);

/* Whatever would come from beyond its row stays as it is. */
static void shuffle_rows(nfp_model *model, nfp_tensor *piece, shuffle *origin, int variant)
{
    nfp_tensor unpacked = *piece;
    unpacked.unpacked = true;
    const nfp_tensor from = nfp_piece_convert(model->scratch, piece, &unpacked, NULL);
    *piece = nfp_piece_convert(model->scratch, &from, &unpacked, NULL);
    const nfp_view view = nfp_piece_view(piece);
    for (uint64_t column = 0; column < view.columns; column++) {
        const uint64_t other = origin(column, variant);
        for (uint64_t row = 0; row < view.rows && other < view.columns; row++)
            nfp_store_code(view.data, row * view.columns + column, view.bits,
                           nfp_load_code(from.data, row * view.columns + other, view.bits));
    }
}

static uint64_t shuffled_index(const nfp_pair *pair, uint64_t index, shuffle *origin, int variant)
{
    const uint64_t column = index % pair->actual.view.columns, other = origin(column, variant);
    return other < pair->actual.view.columns ? index - column + other : index;
}

/* ---- nibble-order ---- */

static uint64_t neighbour(uint64_t column, int variant)
{
    (void)variant;
    return column ^ 1;
}

static uint64_t neighbour_index(const nfp_pair *pair, uint64_t index, int variant)
{
    return shuffled_index(pair, index, neighbour, variant);
}

static void swap_neighbours(nfp_model *model, int variant)
{
    shuffle_rows(model, &model->codes, neighbour, variant);
    /* The last of an odd row of nibbles changes places with the padding. */
    const nfp_view view = nfp_piece_view(&model->codes);
    for (uint64_t row = 0; row < view.rows && view.columns % 2 && view.format->bits == 4; row++)
        *nfp_view_data(&view, row, view.columns - 1) = 0;
}

static void describe_nibble_order(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)evidence;
    (void)variant;
    NFP_FINDING(cause, "each even element has changed places with the odd one after it");
}

const nfp_fault nfp_nibble_order = {
    .id = "nibble-order",
    .remedy = "Put the even element in the low bits: in FP4, [0.5, 1.0] packs as 0x21, not 0x12.",
    .variants = 1,
    .is_gross = true,
    .on_codes = swap_neighbours,
    .origin = neighbour_index,
    .describe = describe_nibble_order,
};

/* ---- split-halves ---- */

static const struct {
    uint64_t half;
    bool read_as_neighbours;
    bool before_rounding; /* It matters where a group spans two blocks. */
} splits[] = {
    {16, true, false}, {16, false, false}, {8, true, false},
    {8, false, false}, {16, true, true},   {16, false, true},
};

static uint64_t other_half(uint64_t column, int variant)
{
    const uint64_t half = splits[variant].half;
    const uint64_t at = column % (2 * half);
    return column - at +
           (splits[variant].read_as_neighbours ? at / 2 + at % 2 * half
                                               : at % half * 2 + at / half);
}

static uint64_t other_half_index(const nfp_pair *pair, uint64_t index, int variant)
{
    return shuffled_index(pair, index, other_half, variant);
}

static bool prepare_split(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    return inquiry->pair->actual.view.columns >= 2 * splits[variant].half &&
           (!splits[variant].before_rounding ||
            (theory->has_source && nfp_theory_format(theory)->block_columns == 16));
}

static void split_source(nfp_model *model, int variant)
{
    if (splits[variant].before_rounding)
        shuffle_rows(model, &model->source, other_half, variant);
}

static void split_codes(nfp_model *model, int variant)
{
    if (!splits[variant].before_rounding)
        shuffle_rows(model, &model->codes, other_half, variant);
}

static void describe_split(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)evidence;
    NFP_FINDING(cause,
                splits[variant].read_as_neighbours
                    ? "elements j and j+%d were packed together, but are read as neighbours"
                    : "neighbours were packed together, but are read as elements j and j+%d",
                (int)splits[variant].half);
}

const nfp_fault nfp_split_halves = {
    .id = "split-halves",
    .remedy = "Pack and unpack alike. GGUF pairs j with j+16 in MXFP4 and with j+8 in NVFP4; "
              "safetensors checkpoints pair neighbours.",
    .variants = NFP_COUNT_OF(splits),
    .is_gross = true,
    .prepare = prepare_split,
    .on_source = split_source,
    .on_codes = split_codes,
    .origin = other_half_index,
    .describe = describe_split,
};

/* ---- transposed ---- */

enum { READ_BY_COLUMNS, WRITTEN_BY_COLUMNS, TRANSPOSITIONS };

static bool prepare_transposed(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    (void)theory;
    const nfp_view *view = &inquiry->pair->actual.view;
    if (view->columns != inquiry->expected.view.columns)
        return variant == READ_BY_COLUMNS;
    return view->matrix_rows > 1 && view->columns > 1 &&
           (variant == READ_BY_COLUMNS || view->matrix_rows != view->columns);
}

static uint64_t transposed_index(const nfp_pair *pair, uint64_t index, int variant)
{
    const uint64_t rows = pair->actual.view.matrix_rows, columns = pair->actual.view.columns;
    const uint64_t at = index % (rows * columns);
    return index - at +
           (variant == READ_BY_COLUMNS ? at % columns * rows + at / columns
                                       : at % rows * columns + at / rows);
}

static void transpose(nfp_model *model, int variant)
{
    nfp_probe *probe = model->probe;
    const nfp_pair *pair = model->inquiry->pair;
    double *values = probe->memo;
    const bool remembers = nfp_probe_remembers(probe, model->theory);
    for (size_t i = 0; i < model->count && !remembers; i++) {
        const uint64_t origin =
            transposed_index(pair, nfp_window_index(pair, probe->pieces.window, i), variant);
        values[i] = nfp_input_element(model->scratch, &model->inquiry->expected, origin).value;
    }
    model->source = nfp_model_tensor(model, values);
    /* Back to the source's own format, in which some producers calculate. */
    const nfp_format_info *format = pair->expected.view.format;
    if (format->kind == NFP_KIND_FLOAT)
        model->source = nfp_piece_convert(model->scratch, &model->source,
                                          &(nfp_tensor){.format = format->format}, NULL);
}

static void describe_transposed(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    const nfp_view *view = &evidence->pair->actual.view;
    if (view->matrix_rows == evidence->pair->expected.view.columns)
        NFP_FINDING(cause, "rows and columns are exchanged");
    else
        NFP_FINDING(cause, variant == READ_BY_COLUMNS
                               ? "row-major data was read as if it were column-major"
                               : "the data was written column by column, but is read row by row");
}

const nfp_fault nfp_transposed = {
    .id = "transposed",
    .remedy = "Exchange the two strides, or transpose one side. Make a transposed view contiguous "
              "before taking its bytes.",
    .variants = TRANSPOSITIONS,
    .is_gross = true,
    .prepare = prepare_transposed,
    .on_source = transpose,
    .origin = transposed_index,
    .describe = describe_transposed,
};

/* ---- scale-layout ---- */

enum { COLUMN_MAJOR = NFP_SCALES_AMD + 1 }; /* One more nfp_scale_layout. */

static const struct {
    int written, read;
} mixups[] = {
    {NFP_SCALES_NVIDIA, NFP_SCALES_ROW_MAJOR}, {NFP_SCALES_ROW_MAJOR, NFP_SCALES_NVIDIA},
    {COLUMN_MAJOR, NFP_SCALES_ROW_MAJOR},      {NFP_SCALES_ROW_MAJOR, COLUMN_MAJOR},
    {NFP_SCALES_AMD, NFP_SCALES_ROW_MAJOR},    {NFP_SCALES_ROW_MAJOR, NFP_SCALES_AMD},
};

/* A place in a matrix of scales, or the size of that matrix. */
typedef struct cell {
    uint64_t row, column;
} cell;

static uint64_t slot_of(int layout, cell at, cell size)
{
    if (layout == COLUMN_MAJOR)
        return at.column * size.row + at.row;
    return nfp_scale_slot((nfp_scale_layout)layout, at.row, at.column,
                          nfp_padded_scale_columns((nfp_scale_layout)layout, size.column));
}

/* The inverse. A tiled layout moves each bit of a row or column to a bit of its own. */
static cell cell_of(int layout, uint64_t slot, cell size)
{
    if (layout == COLUMN_MAJOR)
        return (cell){slot % size.row, slot / size.row};
    const uint64_t tile_columns = nfp_padded_scale_columns((nfp_scale_layout)layout, 1);
    const uint64_t tile_rows = layout == NFP_SCALES_NVIDIA ? 128
                               : layout == NFP_SCALES_AMD  ? 32
                                                           : 1;
    const uint64_t tile = slot / (tile_rows * tile_columns);
    const uint64_t across = nfp_divide_up(size.column, tile_columns);
    cell at = {tile / across * tile_rows, tile % across * tile_columns};
    for (uint64_t bit = 1; bit < tile_rows; bit *= 2) {
        at.row += slot & slot_of(layout, (cell){bit, 0}, size) ? bit : 0;
        at.column += bit < tile_columns && slot & slot_of(layout, (cell){0, bit}, size) ? bit : 0;
    }
    return at;
}

static bool prepare_mixup(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    (void)inquiry;
    const nfp_format_info *format = nfp_theory_format(theory);
    const bool tiled = mixups[variant].written + mixups[variant].read != COLUMN_MAJOR;
    return format->block_columns > 0 && !theory->codes.column_blocks &&
           !(tiled && format->scale == NFP_F32);
}

/* In a memo, in place of what decides a scale. */
enum { PADDING = -1, PAST_THE_END = -2 };

/* What decides the scale that is read for the block at `row` and `column`: its code if EXPECTED has
 * scales of its own, else the largest magnitude in the block that it belongs to. */
static double trace_scale(nfp_model *model, uint64_t row, uint64_t column, int variant)
{
    const nfp_input *expected = &model->inquiry->expected;
    const nfp_view *view = &expected->view;
    const nfp_format_info *format = nfp_theory_format(model->theory);
    const cell block = {(uint64_t)format->block_rows, (uint64_t)format->block_columns};
    const cell size = {nfp_divide_up(view->matrix_rows, block.row),
                       nfp_divide_up(view->columns, block.column)};
    const cell at = {row % view->matrix_rows / block.row, column / block.column};
    const int written = mixups[variant].written;
    const cell origin = cell_of(written, slot_of(mixups[variant].read, at, size), size);
    if (origin.row >= size.row || origin.column >= size.column)
        return written == NFP_SCALES_NVIDIA || written == NFP_SCALES_AMD ? PADDING : PAST_THE_END;

    const cell start = {origin.row * block.row, origin.column * block.column};
    const nfp_window window = {row - row % view->matrix_rows + start.row,
                               nfp_min(block.row, view->matrix_rows - start.row), start.column,
                               nfp_min(block.column, view->columns - start.column)};
    if (view->format == format)
        return (double)nfp_input_element(model->scratch, expected,
                                         window.row * view->columns + window.column)
            .scale_code;
    const size_t used = model->scratch->used;
    const nfp_tensor piece = nfp_piece_at(model->scratch, expected, window);
    const double largest = nfp_piece_largest(model->scratch, &piece);
    model->scratch->used = used;
    return largest;
}

/* The scales of blocks with these largest magnitudes. */
static const uint8_t *scales_for(nfp_model *model, const nfp_view *codes, const double *largest)
{
    double *values = nfp_scratch_take(model->scratch, model->count * sizeof *values);
    memset(values, 0, model->count * sizeof *values);
    for (uint64_t row = 0; row < codes->rows; row += codes->block_rows)
        for (uint64_t column = 0; column < codes->columns; column += codes->block_columns)
            values[row * codes->columns + column] = *largest++;
    const nfp_tensor doubles = nfp_model_tensor(model, values);
    const nfp_tensor floats =
        nfp_piece_convert(model->scratch, &doubles, &(nfp_tensor){.format = NFP_F32}, NULL);
    return nfp_piece_convert(model->scratch, &floats, &model->codes, &model->options).scales;
}

static void mix_up_scales(nfp_model *model, int variant)
{
    const nfp_view codes = nfp_piece_view(&model->codes);
    const nfp_window window = model->probe->pieces.window;
    double *traces = model->probe->memo;
    if (!nfp_probe_remembers(model->probe, model->theory)) {
        double *trace = traces;
        for (uint64_t row = 0; row < codes.rows; row += codes.block_rows)
            for (uint64_t column = 0; column < codes.columns; column += codes.block_columns)
                *trace++ = trace_scale(model, window.row + row, window.column + column, variant);
    }

    const bool are_codes = model->inquiry->expected.view.format == codes.format;
    const uint8_t *chosen = are_codes ? NULL : scales_for(model, &codes, traces);
    uint8_t *scales = nfp_scratch_take(model->scratch, codes.size.scale_bytes);
    for (uint64_t i = 0; i < codes.size.scale_rows * codes.size.scale_columns; i++) {
        const uint64_t code = traces[i] == PADDING ? 0
                              : traces[i] == PAST_THE_END
                                  ? nfp_load_code(codes.scales, i, codes.scale_bits)
                              : chosen ? nfp_load_code(chosen, i, codes.scale_bits)
                                       : (uint64_t)traces[i];
        nfp_store_code(scales, i, codes.scale_bits, code);
    }
    model->codes.scales = scales;
}

static void describe_mixup(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)evidence;
    static const char *const orders[] = {
        [NFP_SCALES_ROW_MAJOR] = "row-major",
        [NFP_SCALES_NVIDIA] = "swizzled in NVIDIA's 128x4 tiles",
        [NFP_SCALES_AMD] = "preshuffled in AMD's 32x8 tiles",
        [COLUMN_MAJOR] = "transposed",
    };
    NFP_FINDING(cause, "the scales are %s, but are read as if they were %s",
                orders[mixups[variant].written], orders[mixups[variant].read]);
}

const nfp_fault nfp_scale_layout_fault = {
    .id = "scale-layout",
    .remedy = "Write and read the scales in one order. --scale-layout says which a file has.",
    .variants = NFP_COUNT_OF(mixups),
    .is_gross = true,
    .prepare = prepare_mixup,
    .on_codes = mix_up_scales,
    .describe = describe_mixup,
};
