#include "compare/judge.h"

#include "base/sizes.h"

#include <math.h>

/* ---- The reference ---- */

static double largest_in_row(nfp_scratch *scratch, const nfp_pair *pair, uint64_t row)
{
    if (scratch->knows_long_row && scratch->long_row == row)
        return scratch->long_row_largest;
    const nfp_tiling *tiles = &pair->tiles;
    const size_t used = scratch->used;
    double largest = 0;
    for (uint64_t column = 0; column < tiles->columns; column += tiles->width) {
        const nfp_window window = {row, 1, column, nfp_min(tiles->width, tiles->columns - column)};
        const nfp_tensor piece = nfp_piece_at(scratch, &pair->expected, window);
        largest = fmax(largest, nfp_piece_largest(scratch, &piece));
        scratch->used = used;
    }
    scratch->knows_long_row = true;
    scratch->long_row = row;
    return scratch->long_row_largest = largest;
}

nfp_tensor nfp_round_window(nfp_scratch *scratch, const nfp_pair *pair, const nfp_tensor *piece,
                            nfp_window window, const nfp_tensor *like, nfp_options options)
{
    const nfp_view *view = &pair->actual.view;
    options.row_stride = options.row_stride ? options.row_stride : view->columns;
    options.first_index += window.row * options.row_stride + window.column;

    const nfp_format_info *format = nfp_format_describe(like->format);
    if (format->block_rows != 1 || format->block_columns != 0 || like->column_blocks ||
        window.columns == view->columns || window.rows > 1)
        return nfp_piece_convert(scratch, piece, like, &options);

    /* Part of a row that shares one scale is quantised like a tensor whose scale is known. */
    const nfp_tensor alike = {.format = format->element == NFP_E4M3 ? NFP_FP8_TENSOR
                                                                    : NFP_FP8_TENSOR_FNUZ};
    (void)nfp_global_scale(&options.global_scale, alike.format, piece->format,
                           largest_in_row(scratch, pair, window.row), &options, NULL);
    nfp_tensor rounded = nfp_piece_convert(scratch, piece, &alike, &options);
    rounded.format = like->format;
    return rounded;
}

static void read_inputs(nfp_pieces *pieces, nfp_scratch *scratch, const nfp_pair *pair,
                        nfp_window window)
{
    pieces->window = window;
    pieces->actual = nfp_piece_at(scratch, &pair->actual, window);
    pieces->expected = nfp_piece_at(scratch, &pair->expected, window);
}

static void make_reference(nfp_pieces *pieces, nfp_scratch *scratch, const nfp_pair *pair)
{
    pieces->reference = nfp_pair_converts(pair)
                            ? nfp_round_window(scratch, pair, &pieces->expected, pieces->window,
                                               &pieces->actual, pair->options.rounding)
                            : pieces->expected;
}

nfp_pieces nfp_read_pieces(nfp_scratch *scratch, const nfp_pair *pair, nfp_window window)
{
    nfp_pieces pieces;
    read_inputs(&pieces, scratch, pair, window);
    make_reference(&pieces, scratch, pair);
    return pieces;
}

/* ---- Judging every element ---- */

static bool same_scales(const nfp_tensor *a, const nfp_tensor *b)
{
    return nfp_same_encoding(a, b) &&
           memcmp(a->scales, b->scales, nfp_piece_view(a).size.scale_bytes) == 0;
}

/* Steps are measured under the finer of the two scales, so that a wrong one hides nothing. */
static double *step_scales(nfp_scratch *scratch, const nfp_pieces *pieces)
{
    const double finest = 0x1p-400; /* For a scale of 0 or NaN, which has no steps. */
    const nfp_tensor *actual = &pieces->actual;
    const nfp_tensor *reference = &pieces->reference;
    double *scales = nfp_piece_scales(scratch, actual);
    const double *others =
        same_scales(actual, reference) ? scales : nfp_piece_scales(scratch, reference);
    for (size_t i = 0, count = nfp_piece_count(actual); i < count; i++) {
        const double finer = fabs(scales[i]) < fabs(others[i]) ? fabs(scales[i]) : fabs(others[i]);
        scales[i] = finer > finest ? finer : finest;
    }
    return scales;
}

static bool has_wide_integers(const nfp_view *view)
{
    return view->format->kind == NFP_KIND_INTEGER && view->bits == 64;
}

/* A long double holds any 64-bit integer. */
static long double whole_value(const nfp_view *view, nfp_element element)
{
    if (!has_wide_integers(view))
        return element.value;
    return view->format->is_signed ? (long double)(int64_t)element.code : (long double)element.code;
}

/* Replaces the error that doubles showed with the true one. */
static void correct_figures(nfp_figures *figures, double error, double shown, double expected)
{
    figures->error_sum += error - shown;
    figures->noise += error * error - shown * shown;
    figures->largest_error = fmax(figures->largest_error, fabs(error));
    if (expected != 0)
        figures->largest_relative_error =
            fmax(figures->largest_relative_error, fabs(error / expected));
}

/* Finds the differences that doubles do not show: in bits, and among integers past 2^53. */
static void judge_codes(nfp_figures *figures, const nfp_docket *docket, const nfp_pair *pair,
                        const nfp_pieces *pieces)
{
    const nfp_compare_options *options = &pair->options;
    const nfp_view actual = nfp_piece_view(&pieces->actual);
    const nfp_view reference = nfp_piece_view(&pieces->reference);
    figures->mismatches = 0;
    for (size_t i = 0; i < docket->count; i++) {
        const nfp_element a = nfp_view_element(&actual, i / actual.columns, i % actual.columns);
        const nfp_element r = nfp_view_element(&reference, i / actual.columns, i % actual.columns);
        const long double error = whole_value(&actual, a) - whole_value(&reference, r);
        const long double apart = fabsl(error);
        if (has_wide_integers(&actual) && apart > 0 && apart < 0x1p63) {
            const double allowance = fabs(r.value) * options->rtol + options->atol +
                                     (docket->bound ? docket->bound[i] : 0);
            docket->ulps[i] = (uint64_t)ceill(apart);
            docket->misses[i] = docket->ulps[i] > options->ulps && !(apart <= allowance);
            correct_figures(figures, (double)error, a.value - r.value, r.value);
        }
        if (options->bits && !nfp_pair_has_tolerance(pair) && actual.format == reference.format)
            docket->misses[i] |= a.code != r.code || a.scale_code != r.scale_code;
        figures->mismatches += docket->misses[i];
    }
}

/* As nfp_piece_values, but quicker for the floats that an f32 holds. */
static const double *values_of(nfp_scratch *scratch, const nfp_pair *pair, const nfp_tensor *piece)
{
    const nfp_format_info *format = nfp_format_describe(piece->format);
    if (format->kind != NFP_KIND_FLOAT || format->bits > 32)
        return nfp_piece_values(scratch, piece);
    double *values = nfp_scratch_take(scratch, nfp_piece_count(piece) * sizeof *values);
    const size_t used = scratch->used;
    pair->loops->widen(values, nfp_piece_floats(scratch, piece), nfp_piece_count(piece));
    scratch->used = used;
    return values;
}

nfp_docket nfp_judge(nfp_figures *figures, nfp_scratch *scratch, const nfp_pair *pair,
                     const nfp_pieces *pieces)
{
    const bool identical = nfp_pieces_identical(&pieces->actual, &pieces->reference);
    nfp_docket docket = {.count = nfp_piece_count(&pieces->actual)};
    docket.actual = values_of(scratch, pair, &pieces->actual);
    docket.expected = values_of(scratch, pair, &pieces->expected);
    docket.reference = !nfp_pair_converts(pair) ? docket.expected
                       : identical              ? docket.actual
                                                : values_of(scratch, pair, &pieces->reference);
    if (pair->bound.operand.tensor) {
        const nfp_tensor bound = nfp_piece_at(scratch, &pair->bound, pieces->window);
        docket.bound = nfp_piece_values(scratch, &bound);
    }
    if (nfp_view_has_blocks(&pair->actual.view) && !identical)
        docket.scale = step_scales(scratch, pieces);
    docket.misses = nfp_scratch_take(scratch, docket.count);
    docket.ulps = nfp_scratch_take(scratch, docket.count * sizeof *docket.ulps);

    pair->loops->judge(figures, &docket, &pair->ruler, &pair->options);
    figures->rescaled = docket.scale && !same_scales(&pieces->actual, &pieces->reference);
    if (!identical && (pair->options.bits || has_wide_integers(&pair->actual.view)))
        judge_codes(figures, &docket, pair, pieces);
    return docket;
}

void nfp_figures_add(nfp_figures *total, const nfp_figures *part)
{
    total->rescaled |= part->rescaled;
    total->finite += part->finite;
    total->mismatches += part->mismatches;
    total->error_sum += part->error_sum;
    total->noise += part->noise;
    total->signal += part->signal;
    total->largest_error = fmax(total->largest_error, part->largest_error);
    total->largest_relative_error =
        fmax(total->largest_relative_error, part->largest_relative_error);
}

/* ---- Tiles ---- */

bool nfp_tile_is_identical(void *state, const nfp_pair *pair, nfp_scratch *scratch,
                           nfp_window window)
{
    (void)state;
    nfp_pieces pieces;
    read_inputs(&pieces, scratch, pair, window);
    return nfp_pieces_identical(&pieces.actual, &pieces.expected);
}

static bool fits_f32(const nfp_view *view)
{
    return view->format->format != NFP_F64 && view->format->kind != NFP_KIND_INTEGER;
}

bool nfp_tile_matches(void *state, const nfp_pair *pair, nfp_scratch *scratch, nfp_window window)
{
    const nfp_compare_options *options = &pair->options;
    nfp_pieces pieces;
    read_inputs(&pieces, scratch, pair, window);

    nfp_figures figures;
    bool close = false;
    const bool measured =
        fits_f32(&pair->actual.view) && fits_f32(&pair->expected.view) &&
        pair->loops->screen(&figures, &close, nfp_piece_floats(scratch, &pieces.actual),
                            nfp_piece_floats(scratch, &pieces.expected),
                            nfp_piece_count(&pieces.actual), options->rtol, options->atol);
    if (!(measured && close && (options->rtol > 0 || options->atol > 0))) {
        make_reference(&pieces, scratch, pair);
        if (!(measured && nfp_pieces_identical(&pieces.actual, &pieces.reference)))
            nfp_judge(&figures, scratch, pair, &pieces);
    }
    nfp_figures_add(state, &figures);
    return figures.mismatches == 0;
}

static bool zeros_match(const nfp_pair *pair, nfp_scratch *scratch, nfp_window window)
{
    nfp_pieces pieces = nfp_read_pieces(scratch, pair, window);
    pieces.actual.data = nfp_piece_like(scratch, &pieces.actual, window.rows, window.columns).data;
    memset(pieces.actual.data, 0, nfp_piece_view(&pieces.actual).size.data_bytes);
    nfp_figures figures;
    nfp_judge(&figures, scratch, pair, &pieces);
    return figures.mismatches == 0;
}

bool nfp_tile_of_zeros_matches(void *state, const nfp_pair *pair, nfp_scratch *scratch,
                               nfp_window window)
{
    (void)state;
    /* A few elements nearly always settle it. */
    if (!nfp_view_has_blocks(&pair->actual.view) &&
        !zeros_match(pair, scratch,
                     (nfp_window){window.row, 1, window.column, nfp_min(window.columns, 32)}))
        return false;
    scratch->used = 0;
    return zeros_match(pair, scratch, window);
}
