/* Text and CSV: one tensor of numbers or hexadecimal codes. Its shape comes from its brackets, or
 * else its lines. The codes are kept in a scratch file, so a text may be larger than memory. */
#include "base/sizes.h"
#include "io/containers/dialect.h"
#include "io/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Values ---- */

static nfp_status read_code(uint64_t *code, const char *word, nfp_format named,
                            const nfp_dialect *dialect, nfp_error *error)
{
    const char *digits = nfp_hex_digits(word);
    if (!named)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "it has hexadecimal codes; give their --format");
    if (!digits || (digits == word && !dialect->has_bare_codes && strcmp(word, "0") != 0))
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "'%.40s' is no code such as 0x7E, as the others are", word);
    const int bits = nfp_format_describe(named)->bits;
    errno = 0;
    *code = strtoull(digits, NULL, 16);
    if (errno == ERANGE || *code >> 1 >> (bits - 1) != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "'%.40s' is too wide for a code of %s, which has %d bits", word,
                        nfp_format_name(named), bits);
    return NFP_OK;
}

static nfp_status read_integer(uint64_t *code, const char *word, const nfp_format_info *format,
                               nfp_error *error)
{
    const bool is_negative = word[0] == '-';
    const uint64_t largest = UINT64_MAX >> (64 - format->bits + format->is_signed);
    const uint64_t limit = !is_negative ? largest : format->is_signed ? largest + 1 : 0;
    char *end;
    errno = 0;
    *code = strtoull(word, &end, 10);
    if (*end || errno == ERANGE || (is_negative ? -*code : *code) > limit)
        return nfp_fail(error, NFP_ERR_CORRUPT, "'%.40s' is no value of %s", word, format->name);
    return NFP_OK;
}

static nfp_status read_value(uint64_t *code, char *word, nfp_format named,
                             const nfp_dialect *dialect, nfp_error *error)
{
    if (strstr(word, "...") || strstr(word, "\xE2\x80\xA6"))
        return nfp_fail(error, NFP_ERR_CORRUPT, "'...' stands for missing numbers; print them all");
    if (dialect->has_codes)
        return read_code(code, word, named, dialect, error);
    const nfp_format_info *format = nfp_format_describe(named ? named : NFP_F64);
    if (format->kind == NFP_KIND_INTEGER)
        return read_integer(code, word, format, error);
    nfp_trim_number(word);
    NFP_TRY(nfp_encode_text(code, format->format, word, NULL, error));
    if (dialect->may_be_codes && format->bits <= 16 &&
        nfp_decode(named, *code) != (double)strtoull(word, NULL, 10))
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "%.40s is no value of %s. If these are codes, write them as 0x7E; to round "
                        "values, leave out --format",
                        word, format->name);
    return NFP_OK;
}

/* ---- Shape ---- */

/* Axes count from the innermost. */
typedef struct outline {
    uint64_t count;
    uint64_t depth; /* Of every number, in brackets. */
    uint64_t extents[NFP_MAX_RANK + 2], reached[NFP_MAX_RANK + 2];
    unsigned indent; /* The empty cells that start each row. */
    uint64_t line;   /* Of the latest number. */
} outline;

/* Ends the innermost `axes`, and steps along the next. */
static nfp_status end_axes(outline *shape, uint64_t axes, nfp_error *error)
{
    for (uint64_t axis = 0; axis < axes; axis++) {
        const uint64_t extent = shape->reached[axis] + 1;
        if (shape->extents[axis] && extent != shape->extents[axis])
            return nfp_fail(error, NFP_ERR_CORRUPT,
                            "line %" PRIu64 ": a row of %" PRIu64 " among rows of %" PRIu64
                            "; if rows are wrapped, give the --shape",
                            shape->line, extent, shape->extents[axis]);
        shape->extents[axis] = extent;
        shape->reached[axis] = 0;
    }
    shape->reached[axes]++;
    return NFP_OK;
}

static nfp_status check_cell(outline *shape, const nfp_word *word, const nfp_dialect *dialect,
                             nfp_error *error)
{
    const nfp_gap *gap = &word->before;
    const unsigned separators =
        dialect->semicolon_ends_row ? gap->commas : gap->commas + gap->semicolons;
    const bool starts_row = shape->count == 0 || gap->has_newline;
    if (shape->count == 0) {
        shape->indent = separators;
        shape->depth = word->depth;
    }
    if (word->depth != shape->depth || word->depth > NFP_MAX_RANK || gap->closes > word->depth)
        return nfp_fail(error, NFP_ERR_CORRUPT, "its brackets are uneven, or over %d deep",
                        NFP_MAX_RANK);
    if (starts_row ? !word->depth && separators != shape->indent : separators > 1 + gap->closes)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "a cell is empty on this row or the one above; write nan if it is missing, "
                        "and leave out any row labels");
    if (!starts_row && dialect->semicolon_ends_cell && !gap->semicolons)
        return nfp_fail(error, NFP_ERR_CORRUPT, "a cell has two numbers, the second '%.40s'",
                        word->text);
    return NFP_OK;
}

static uint64_t axes_ended_by(const nfp_word *word, const nfp_dialect *dialect)
{
    const nfp_gap *gap = &word->before;
    if (word->depth == 0)
        return gap->has_newline;
    if (!dialect->semicolon_ends_row)
        return gap->closes;
    return gap->closes ? gap->closes + 1 : gap->semicolons || gap->has_newline;
}

static nfp_status find_shape(uint64_t *extents, uint32_t *rank, outline *shape,
                             const nfp_dialect *dialect, nfp_error *error)
{
    /* The outermost axis counts lines, or lists that no bracket encloses. */
    uint64_t axes = (shape->depth ? shape->depth + dialect->semicolon_ends_row : 1), first = 0;
    NFP_TRY(end_axes(shape, axes, error));
    shape->extents[axes] = shape->reached[axes];
    axes += shape->extents[axes] > 1;
    if (shape->depth == 0 && axes == 2 && shape->extents[0] == 1)
        first = 1; /* One column. */
    if (axes > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE, "the limit is %d dimensions", NFP_MAX_RANK);
    for (*rank = 0; axes > first;)
        extents[(*rank)++] = shape->extents[--axes];
    return NFP_OK;
}

/* ---- Reading ---- */

static nfp_status read_numbers(outline *shape, nfp_source *scratch, nfp_words *words,
                               const nfp_dialect *dialect, const nfp_open_options *options,
                               nfp_error *error)
{
    const size_t width = nfp_element_bytes(options->format ? options->format : NFP_F64);
    nfp_word *word = &words->word;
    uint8_t codes[BUFSIZ];
    size_t used = 0;
    words->has_decimal_commas = dialect->has_decimal_commas;
    nfp_words_seek(words, dialect->start);
    for (;; shape->count++, shape->line = word->line) {
        NFP_TRY(nfp_words_next(words, error));
        if (used == sizeof codes || !*word->text) {
            NFP_TRY(nfp_source_append(scratch, codes, used, error));
            used = 0;
        }
        if (!*word->text)
            break;
        uint64_t code = 0;
        nfp_status status = read_value(&code, word->text, options->format, dialect, error);
        if (status == NFP_OK)
            status = check_cell(shape, word, dialect, error);
        NFP_TRY(nfp_locate(error, status, "line %" PRIu64, word->line));
        if (shape->count > 0 && options->rank == 0)
            NFP_TRY(end_axes(shape, axes_ended_by(word, dialect), error));
        memcpy(codes + used, &code, width);
        used += width;
    }
    if (word->depth != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "truncated, or its brackets are uneven");
    return shape->count ? NFP_OK : nfp_fail(error, NFP_ERR_CORRUPT, "it has no row of numbers");
}

static nfp_status read_stream(nfp_store *store, const char *path, FILE *stream,
                              const nfp_open_options *options, nfp_error *error)
{
    nfp_words words = {.stream = stream};
    nfp_dialect dialect;
    nfp_source *scratch;
    outline shape = {0};
    NFP_TRY(nfp_find_dialect(&dialect, &words, options, error));
    NFP_TRY(nfp_store_add_source(&scratch, store, path, error));
    NFP_TRY(nfp_source_open_scratch(scratch, error));
    NFP_TRY(read_numbers(&shape, scratch, &words, &dialect, options, error));

    uint64_t extents[NFP_MAX_RANK], count;
    nfp_array array = {
        .name = nfp_name_from_path(store, path),
        .type = "text",
        .format = options->format ? options->format : NFP_F64,
        .rank = options->rank,
        .shape = options->rank ? options->shape : extents,
        .source = scratch,
        .bytes = scratch->size,
    };
    if (options->rank == 0)
        NFP_TRY(find_shape(extents, &array.rank, &shape, &dialect, error));
    if (!nfp_count_elements(&count, array.shape, array.rank) || count != shape.count)
        return nfp_fail(error, NFP_ERR_CORRUPT, "it has %" PRIu64 " numbers, which do not fill %s",
                        shape.count, nfp_show_shape(array.shape, array.rank).text);
    return array.name ? nfp_store_add(store, &array, error) : nfp_fail_memory(error);
}

static nfp_status read_file(nfp_store *store, nfp_source *source, const nfp_open_options *options,
                            nfp_error *error)
{
    if (options->format && nfp_has_blocks(options->format))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "text has no scales, so it cannot be %s",
                        nfp_format_name(options->format));
    FILE *stream;
    NFP_TRY(nfp_source_stream(&stream, source, "rb", error));
    const nfp_status status = read_stream(store, source->path, stream, options, error);
    fclose(stream);
    return status;
}

/* ---- Writing: every digit of each value, a row to a line, and a blank line between matrices ----
 */

static nfp_status print_rows(FILE *stream, const nfp_binding *binding, bool is_csv,
                             nfp_error *error)
{
    const nfp_tensor *tensor = &binding->entry.tensor;
    const nfp_axes axes = nfp_axes_of(tensor);
    const size_t width = nfp_element_bytes(tensor->format);
    /* "1,5" alone on a line could be one number. */
    const char *separator = !is_csv ? " " : axes.columns == 2 ? ", " : ",";
    uint8_t codes[BUFSIZ];
    for (uint64_t at = 0; at < binding->codes->bytes && !ferror(stream); at += width) {
        if (at % sizeof codes == 0)
            NFP_TRY(nfp_array_read(codes, binding->codes,
                                   nfp_run(at, nfp_min(sizeof codes, binding->codes->bytes - at)),
                                   error));
        uint64_t code = 0;
        char text[NFP_EXACT_TEXT_SIZE];
        memcpy(&code, codes + at % sizeof codes, width);
        nfp_exact_text(text, sizeof text, tensor->format, code);
        const uint64_t index = at / width;
        fprintf(stream, "%s%s%s", index > 0 && index % (axes.rows * axes.columns) == 0 ? "\n" : "",
                text, (index + 1) % axes.columns ? separator : "\n");
    }
    return NFP_OK;
}

static nfp_status finish(nfp_writer *writer, nfp_error *error)
{
    const nfp_source *output = &writer->output.file;
    const char *ending = strrchr(output->path, '.');
    FILE *stream;
    NFP_TRY(nfp_source_stream(&stream, output, "wb", error));
    const nfp_status status =
        print_rows(stream, writer->bindings.items[0], strcasecmp(ending, ".csv") == 0, error);
    const bool failed = ferror(stream);
    if (fclose(stream) != 0 || failed)
        return nfp_fail_errno(error, "cannot write %s", output->path);
    return status;
}

const nfp_container nfp_text = {
    .name = "text",
    .endings = {".txt", ".csv", ".tsv"},
    .read = read_file,
    .lay_out = nfp_writer_place_arrays,
    .finish = finish,
    .holds_one_tensor = true,
    .unpacks = true,
};
