/* The same walk over the table runs twice: once to measure its columns, and once to write it. */
#include <narrowfp/print.h>

#include "base/error.h"
#include "base/reserved.h"
#include "base/sizes.h"
#include "print/number.h"

#include <inttypes.h>
#include <string.h>

enum { DEFAULT_ROWS = 10, DEFAULT_COLUMNS = 10, DEFAULT_MATRICES = 4 };

/* Columns this far apart share a width, which bounds the memory for a row of any length. */
enum { WIDTH_COUNT = 256 };

/* An axis is printed as a run of slots. Each holds an index, or the gap for those left out. */
#define GAP UINT64_MAX

typedef struct axis {
    uint64_t length;
    uint64_t shown;
} axis;

static axis axis_of(uint64_t length, uint64_t limit, uint64_t default_limit)
{
    return (axis){length, nfp_min(length, limit ? limit : default_limit)};
}

static uint64_t slot_count(axis along)
{
    return along.shown + (along.shown < along.length);
}

static uint64_t index_in_slot(axis along, uint64_t slot)
{
    const uint64_t leading = nfp_divide_up(along.shown, 2);
    if (along.shown == along.length || slot < leading)
        return slot;
    return slot == leading ? GAP : along.length - (slot_count(along) - slot);
}

typedef struct table {
    nfp_text_writer *writer;
    nfp_element_reader *reader;
    void *context;
    const nfp_tensor *tensor;
    const nfp_format_info *format;
    nfp_print_options options;
    nfp_error *error;

    axis matrices, rows, columns;
    bool measuring;
    size_t label_width;
    size_t widths[WIDTH_COUNT];
} table;

/* ---- Text ---- */

/* In UTF-8, so that an ellipsis of one character lines up. */
static size_t character_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}

static nfp_status put(const table *t, const char *text)
{
    return t->measuring ? NFP_OK : t->writer(t->context, text, strlen(text), t->error);
}

static nfp_status put_aligned(const table *t, const char *text, size_t *width)
{
    static const char spaces[] = "                                ";
    const size_t length = character_count(text);
    if (t->measuring) {
        *width = nfp_max(*width, length);
        return NFP_OK;
    }
    for (size_t filled = length; filled < *width; filled += sizeof spaces - 1)
        NFP_TRY(
            t->writer(t->context, spaces, nfp_min(*width - filled, sizeof spaces - 1), t->error));
    return put(t, text);
}

static nfp_status element_text(char text[NFP_EXACT_TEXT_SIZE], const table *t, uint64_t index)
{
    nfp_element element = {0};
    NFP_TRY(t->reader ? t->reader(t->context, &element, index, t->error)
                      : nfp_tensor_element(&element, t->tensor, index, t->error));
    if (t->options.codes)
        sprintf(text, "0x%0*" PRIx64, (t->format->bits + 3) / 4, element.code);
    else if (t->format->kind == NFP_KIND_INTEGER)
        nfp_exact_text(text, NFP_EXACT_TEXT_SIZE, t->format->format, element.code);
    else
        nfp_number_text(text, element.value, t->format->bits <= 32, t->options.digits);
    return NFP_OK;
}

/* ---- The walk ---- */

typedef enum line_kind { LINE_OF_ELEMENTS, LINE_OF_INDEXES, LINE_OF_GAPS } line_kind;

static nfp_status put_line(table *t, line_kind kind, const char *label, uint64_t first_index)
{
    if (t->options.indexes)
        NFP_TRY(put_aligned(t, label, &t->label_width));
    for (uint64_t slot = 0; slot < slot_count(t->columns); slot++) {
        const uint64_t column = index_in_slot(t->columns, slot);
        char buffer[NFP_EXACT_TEXT_SIZE];
        const char *text = buffer;
        if (column == GAP || kind == LINE_OF_GAPS)
            text = t->options.ellipsis;
        else if (kind == LINE_OF_INDEXES)
            sprintf(buffer, "[%" PRIu64 "]", column);
        else
            NFP_TRY(element_text(buffer, t, first_index + column));

        if (slot > 0 || t->options.indexes)
            NFP_TRY(put(t, t->options.separator));
        NFP_TRY(put_aligned(t, text, &t->widths[slot % WIDTH_COUNT]));
    }
    return put(t, "\n");
}

static nfp_status put_matrix(table *t, uint64_t matrix)
{
    if (t->options.indexes)
        NFP_TRY(put_line(t, LINE_OF_INDEXES, "", 0));
    for (uint64_t slot = 0; slot < slot_count(t->rows); slot++) {
        const uint64_t row = index_in_slot(t->rows, slot);
        if (row == GAP) {
            NFP_TRY(put_line(t, LINE_OF_GAPS, "", 0));
            continue;
        }
        char label[24] = "";
        if (t->tensor->rank >= 2)
            sprintf(label, "[%" PRIu64 "]", row);
        const uint64_t first_index = (matrix * t->rows.length + row) * t->columns.length;
        NFP_TRY(put_line(t, LINE_OF_ELEMENTS, label, first_index));
    }
    return NFP_OK;
}

/* Such as "[1, 0, :, :]". */
static nfp_status put_heading(const table *t, uint64_t matrix)
{
    NFP_TRY(put(t, "["));
    uint64_t stride = t->matrices.length;
    for (uint32_t i = 0; i + 2 < t->tensor->rank; i++) {
        stride /= t->tensor->shape[i];
        char text[24];
        sprintf(text, "%" PRIu64 ", ", matrix / stride % t->tensor->shape[i]);
        NFP_TRY(put(t, text));
    }
    return put(t, ":, :]\n");
}

static nfp_status put_table(table *t)
{
    for (uint64_t slot = 0; slot < slot_count(t->matrices); slot++) {
        const uint64_t matrix = index_in_slot(t->matrices, slot);
        if (slot > 0)
            NFP_TRY(put(t, "\n"));
        if (matrix == GAP) {
            NFP_TRY(put(t, t->options.ellipsis));
            NFP_TRY(put(t, "\n"));
            continue;
        }
        if (t->tensor->rank > 2)
            NFP_TRY(put_heading(t, matrix));
        NFP_TRY(put_matrix(t, matrix));
    }
    return NFP_OK;
}

/* ---- Fitting it to a line ---- */

static nfp_status measure(table *t)
{
    t->label_width = 0;
    for (size_t i = 0; i < WIDTH_COUNT; i++)
        t->widths[i] = t->options.width;
    t->measuring = true;
    const nfp_status status = put_table(t);
    t->measuring = false;
    return status;
}

static uint64_t line_length(const table *t)
{
    const uint64_t slots = slot_count(t->columns);
    uint64_t length = (slots - !t->options.indexes) * character_count(t->options.separator);
    for (uint64_t slot = 0; slot < slots; slot++)
        length += t->widths[slot % WIDTH_COUNT];
    return t->label_width + length;
}

static nfp_status fit(table *t)
{
    const uint64_t room = t->options.line_width;
    if (room == 0)
        return measure(t);
    t->columns.shown = nfp_min(t->columns.shown, nfp_max(room, 2));
    for (;;) {
        NFP_TRY(measure(t));
        const uint64_t length = line_length(t);
        if (length <= room || t->columns.shown <= 2)
            return NFP_OK;
        /* Halve while far too long, then drop one column at a time. */
        const uint64_t fewer = length > 4 * room ? t->columns.shown / 2 : t->columns.shown - 1;
        t->columns.shown = nfp_max(fewer, 2);
    }
}

nfp_status nfp_print_through(nfp_text_writer *writer, nfp_element_reader *reader, void *context,
                             const nfp_tensor *tensor, const nfp_print_options *options,
                             nfp_error *error)
{
    nfp_tensor_size size;
    NFP_TRY(nfp_tensor_measure(&size, tensor, error));
    table t = {.writer = writer, .reader = reader, .context = context, .tensor = tensor};
    t.format = nfp_format_describe(tensor->format);
    t.error = error;
    if (options)
        t.options = *options;
    NFP_TRY(NFP_CHECK_RESERVED(&t.options, nfp_print_options, error));
    if (size.elements == 0)
        return put(&t, "(empty)\n");

    if (!t.options.separator)
        t.options.separator = "  ";
    if (!t.options.ellipsis)
        t.options.ellipsis = "...";
    t.options.indexes = t.options.indexes && tensor->rank > 0;

    const uint64_t columns = tensor->rank >= 1 ? tensor->shape[tensor->rank - 1] : 1;
    const uint64_t rows = tensor->rank >= 2 ? tensor->shape[tensor->rank - 2] : 1;
    t.columns = axis_of(columns, t.options.columns, DEFAULT_COLUMNS);
    t.rows = axis_of(rows, t.options.rows, DEFAULT_ROWS);
    t.matrices = axis_of(size.elements / columns / rows, t.options.matrices, DEFAULT_MATRICES);
    NFP_TRY(fit(&t));
    return put_table(&t);
}

static nfp_status write_to_file(void *file, const char *text, size_t length, nfp_error *error)
{
    if (fwrite(text, 1, length, file) != length)
        return nfp_fail_errno(error, "cannot print the tensor");
    return NFP_OK;
}

nfp_status nfp_print(FILE *file, const nfp_tensor *tensor, const nfp_print_options *options,
                     nfp_error *error)
{
    return nfp_print_through(write_to_file, NULL, file, tensor, options, error);
}
