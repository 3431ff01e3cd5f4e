#include "compare/piece.h"

#include "base/error.h"
#include "base/sizes.h"

#include <assert.h>
#include <stdlib.h>

enum { VECTOR_BYTES = 64, BYTES_FOR_AN_ELEMENT = 192, LEAST_ELEMENTS = 4096 };

nfp_status nfp_input_init(nfp_input *input, const nfp_operand *operand, nfp_error *error)
{
    nfp_tensor tensor = *operand->tensor;
    if (operand->read)
        tensor.data = tensor.scales = input; /* Anything but NULL: they are never followed. */
    input->operand = *operand;
    return nfp_view_init(&input->view, &tensor, error);
}

/* ---- Scratch ---- */

size_t nfp_scratch_size(uint64_t elements)
{
    return (elements / VECTOR_BYTES * VECTOR_BYTES + LEAST_ELEMENTS) * BYTES_FOR_AN_ELEMENT;
}

nfp_status nfp_scratch_init(nfp_scratch *scratch, uint64_t elements, nfp_error *error)
{
    *scratch = (nfp_scratch){.size = nfp_scratch_size(elements)};
    scratch->memory = malloc(scratch->size);
    return scratch->memory ? NFP_OK : nfp_fail_memory(error);
}

nfp_status nfp_scratch_finish(nfp_scratch *scratch, nfp_error *error)
{
    free(scratch->memory);
    if (error && scratch->error.status != NFP_OK)
        *error = scratch->error;
    return scratch->error.status;
}

void *nfp_scratch_take(nfp_scratch *scratch, size_t size)
{
    uint8_t *start = scratch->memory + scratch->used;
    start += -(uintptr_t)start % VECTOR_BYTES;
    scratch->used = (size_t)(start - scratch->memory) + size + VECTOR_BYTES;
    assert(scratch->used <= scratch->size);
    memset(start + size, 0, VECTOR_BYTES);
    return start;
}

/* Where a step should put its error. */
static nfp_error *first_error(nfp_scratch *scratch)
{
    return scratch->error.status == NFP_OK ? &scratch->error : NULL;
}

/* ---- Pieces ---- */

nfp_view nfp_piece_view(const nfp_tensor *piece)
{
    nfp_view view;
    (void)nfp_view_init(&view, piece, NULL); /* Pieces are sound by construction. */
    return view;
}

static nfp_tensor describe_piece(const nfp_tensor *like, uint64_t rows, uint64_t columns)
{
    return (nfp_tensor){.format = like->format,
                        .rank = 2,
                        .shape = {rows, columns},
                        .global_scale = like->global_scale,
                        .global_divides = like->global_divides,
                        .column_blocks = like->column_blocks,
                        .unpacked = like->unpacked};
}

nfp_tensor nfp_piece_like(nfp_scratch *scratch, const nfp_tensor *like, uint64_t rows,
                          uint64_t columns)
{
    nfp_tensor piece = describe_piece(like, rows, columns);
    nfp_tensor_size size;
    (void)nfp_tensor_measure(&size, &piece, NULL);
    piece.data = nfp_scratch_take(scratch, size.data_bytes);
    piece.scales = nfp_scratch_take(scratch, size.scale_bytes);
    return piece;
}

static void clear(const nfp_tensor *piece)
{
    const nfp_tensor_size size = nfp_piece_view(piece).size;
    memset(piece->data, 0, size.data_bytes);
    memset(piece->scales, 0, size.scale_bytes);
}

static void copy_scales(const nfp_tensor *piece, const nfp_view *view, nfp_window window)
{
    const nfp_tensor_size size = nfp_piece_view(piece).size;
    const bool side_by_side =
        view->scale_layout == NFP_SCALES_ROW_MAJOR && window.columns == view->columns;
    const uint64_t runs = side_by_side ? 1 : size.scale_rows;
    const uint64_t run_bytes = size.scale_bytes / runs;
    for (uint64_t run = 0; run < runs; run++) {
        uint8_t *to = (uint8_t *)piece->scales + run * run_bytes;
        const uint64_t row = window.row + run * view->block_rows;
        memmove(to, nfp_view_load_scales(to, view, row, window.column, size.scale_columns),
                run_bytes);
    }
}

nfp_tensor nfp_piece_at(nfp_scratch *scratch, const nfp_input *input, nfp_window window)
{
    const nfp_operand *operand = &input->operand;
    const nfp_view *view = &input->view;
    const bool is_dense = window.rows == 1 || window.columns == view->columns;
    const bool needs_memory = operand->read || !is_dense || nfp_view_has_blocks(view);
    nfp_tensor piece = needs_memory
                           ? nfp_piece_like(scratch, operand->tensor, window.rows, window.columns)
                           : describe_piece(operand->tensor, window.rows, window.columns);
    if (operand->read) {
        nfp_error *error = first_error(scratch);
        if (error)
            error->status = operand->read(operand->context, &piece, &window, error);
        if (scratch->error.status != NFP_OK)
            clear(&piece);
        return piece;
    }

    if (nfp_view_has_blocks(view))
        copy_scales(&piece, view, window);
    if (is_dense) {
        piece.scales = needs_memory ? piece.scales : scratch->memory; /* None, but not NULL. */
        piece.data = nfp_view_data(view, window.row, window.column);
        return piece;
    }
    const uint64_t row_bytes = nfp_bytes_for(window.columns, view->bits);
    for (uint64_t row = 0; row < window.rows; row++)
        memcpy((uint8_t *)piece.data + row * row_bytes,
               nfp_view_data(view, window.row + row, window.column), row_bytes);
    return piece;
}

nfp_element nfp_input_element(nfp_scratch *scratch, const nfp_input *input, uint64_t index)
{
    const nfp_view *view = &input->view;
    const uint64_t row = index / view->columns;
    const uint64_t column = index % view->columns;
    if (!input->operand.read)
        return nfp_view_element(view, row, column);

    /* The least window that holds it: eight codes start on a byte. */
    const uint64_t width =
        view->block_columns == NFP_WHOLE_AXIS ? 8 : nfp_max(view->block_columns, 8);
    const uint64_t down = row % view->matrix_rows % view->block_rows;
    const uint64_t across = column % width;
    const nfp_window window = {row - down, down + 1, column - across, across + 1};
    const size_t used = scratch->used;
    const nfp_tensor piece = nfp_piece_at(scratch, input, window);
    const nfp_view piece_view = nfp_piece_view(&piece);
    scratch->used = used;
    return nfp_view_element(&piece_view, down, across);
}

nfp_tensor nfp_piece_convert(nfp_scratch *scratch, const nfp_tensor *piece, const nfp_tensor *like,
                             const nfp_options *options)
{
    nfp_tensor result = nfp_piece_like(scratch, like, piece->shape[0], piece->shape[1]);
    if (nfp_convert(&result, piece, options ? options : &(nfp_options){.threads = 1},
                    first_error(scratch)) != NFP_OK)
        clear(&result);
    return result;
}

const void *nfp_piece_floats(nfp_scratch *scratch, const nfp_tensor *piece)
{
    if (piece->format == NFP_F32)
        return piece->data;
    return nfp_piece_convert(scratch, piece, &(nfp_tensor){.format = NFP_F32}, NULL).data;
}

double *nfp_piece_values(nfp_scratch *scratch, const nfp_tensor *piece)
{
    return nfp_piece_convert(scratch, piece, &(nfp_tensor){.format = NFP_F64}, NULL).data;
}

double *nfp_piece_scales(nfp_scratch *scratch, const nfp_tensor *piece)
{
    const nfp_view view = nfp_piece_view(piece);
    double *scales = nfp_scratch_take(scratch, view.size.elements * sizeof *scales);
    for (uint64_t row = 0; row < view.rows; row++) {
        double *line = scales + row * view.columns;
        for (uint64_t column = 0; column < view.columns;) {
            const double scale = nfp_view_element(&view, row, column).scale;
            for (const uint64_t end = nfp_min(column + view.block_columns, view.columns);
                 column < end; column++)
                line[column] = scale;
        }
    }
    return scales;
}

double nfp_piece_largest(nfp_scratch *scratch, const nfp_tensor *piece)
{
    double largest = 0;
    (void)nfp_largest_finite(&largest, piece, &(nfp_options){.threads = 1}, first_error(scratch));
    return largest;
}

bool nfp_same_encoding(const nfp_tensor *a, const nfp_tensor *b)
{
    const nfp_format_info *format = nfp_format_describe(a->format);
    return a->format == b->format && (format->bits >= 8 || a->unpacked == b->unpacked) &&
           (format->kind != NFP_KIND_BLOCK || a->column_blocks == b->column_blocks) &&
           (format->scale != NFP_E4M3 ||
            (a->global_scale == b->global_scale && a->global_divides == b->global_divides));
}

bool nfp_pieces_identical(const nfp_tensor *a, const nfp_tensor *b)
{
    const nfp_tensor_size size = nfp_piece_view(a).size;
    return nfp_same_encoding(a, b) && memcmp(a->scales, b->scales, size.scale_bytes) == 0 &&
           memcmp(a->data, b->data, size.data_bytes) == 0;
}

uint64_t nfp_count_differences(const uint8_t *a, const uint8_t *b, uint64_t size)
{
    uint64_t count = 0;
    for (uint64_t i = memcmp(a, b, size) == 0 ? size : 0; i < size; i++)
        count += a[i] != b[i];
    return count;
}
