/* .npy: a magic string, a version, a length, that much of a Python dict, and the array's bytes.
 *
 * NumPy has no names for narrow floats. We write them as opaque bytes, as ml_dtypes does, and keep
 * our record of them in a comment after the dict. */
#include "io/containers/npy.h"

#include "base/sizes.h"
#include "io/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
#define RECORD_MARK "# narrowfp 1 "

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 20, HEADER_ALIGNMENT = 64 };

static const struct {
    const char *code;
    nfp_format format;
} types[] = {
    {"f8", NFP_F64}, {"f4", NFP_F32}, {"f2", NFP_F16}, {"b1", NFP_BOOL},
    {"i1", NFP_I8},  {"u1", NFP_U8},  {"i2", NFP_I16}, {"u2", NFP_U16},
    {"i4", NFP_I32}, {"u4", NFP_U32}, {"i8", NFP_I64}, {"u8", NFP_U64},
};

/* ---- The dict ---- */

static bool take(char **text, const char *word)
{
    *text += strspn(*text, " \t\r\n");
    const bool found = strncmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

/* Ends the string in place. Returns NULL if there is none. */
static char *take_string(char **text)
{
    if (!take(text, "'") && !take(text, "\""))
        return NULL;
    char *start = *text, *end = strchr(start, start[-1]);
    if (!end)
        return NULL;
    *end = '\0';
    *text = end + 1;
    return start;
}

/* The fields of a structured type, which we only list. */
static bool take_fields(char **text)
{
    for (size_t depth = 1; depth > 0;) {
        if (take(text, "["))
            depth++;
        else if (take(text, "]"))
            depth--;
        else if (!take_string(text) && *(*text)++ == '\0')
            return false;
    }
    return true;
}

static nfp_status refuse_header(const char *expected, nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_CORRUPT, "bad npy header: expected %s", expected);
}

static nfp_status take_shape(uint64_t *shape, uint32_t *rank, char **text, nfp_error *error)
{
    if (!take(text, "("))
        return refuse_header("a tuple for 'shape'", error);
    for (*rank = 0; !take(text, ")"); take(text, ",")) {
        if (*rank == NFP_MAX_RANK)
            return nfp_fail(error, NFP_ERR_RANGE, "too many dimensions; the limit is %d",
                            NFP_MAX_RANK);
        errno = 0;
        if (**text < '0' || **text > '9')
            return refuse_header("whole numbers that are not negative in 'shape'", error);
        shape[(*rank)++] = strtoull(*text, text, 10);
        if (errno == ERANGE)
            return nfp_fail(error, NFP_ERR_CORRUPT, "its shape overflows a 64-bit size");
        take(text, "L"); /* Python 2. */
    }
    return NFP_OK;
}

/* Leaves the array's type and record pointing into `text`. */
static nfp_status parse_dict(nfp_array *array, uint64_t *shape, char *text, nfp_error *error)
{
    bool has_order = false;
    if (!take(&text, "{"))
        return refuse_header("a dict", error);
    for (; !take(&text, "}"); take(&text, ",")) {
        const char *key = take_string(&text);
        if (!key || !take(&text, ":"))
            return refuse_header("a key and a colon", error);
        if (strcmp(key, "descr") == 0) {
            array->type = !take(&text, "[")    ? take_string(&text)
                          : take_fields(&text) ? "structured"
                                               : NULL;
            if (!array->type)
                return refuse_header("a type for 'descr'", error);
        } else if (strcmp(key, "fortran_order") == 0) {
            array->fortran_order = take(&text, "True");
            has_order = array->fortran_order || take(&text, "False");
        } else if (strcmp(key, "shape") == 0) {
            NFP_TRY(take_shape(shape, &array->rank, &text, error));
            array->shape = shape;
        } else {
            return refuse_header("no keys but 'descr', 'fortran_order' and 'shape'", error);
        }
    }
    if (!array->type || !has_order || !array->shape)
        return refuse_header("values for 'descr', 'fortran_order' and 'shape'", error);
    array->fortran_order = array->fortran_order && array->rank > 1;
    array->record = take(&text, RECORD_MARK) ? text : NULL;
    return NFP_OK;
}

/* ---- Reading ---- */

static bool has_width(nfp_format format, size_t bytes)
{
    return format && !nfp_has_blocks(format) && nfp_element_bytes(format) == bytes;
}

/* Of ml_dtypes' types, bfloat16 alone is saved as V2 and float8_e5m2 alone as f1. */
static void find_format(nfp_array *array, const char *code, nfp_format named)
{
    for (size_t i = 0; i < NFP_COUNT_OF(types); i++)
        if (strcmp(code, types[i].code) == 0)
            array->format = types[i].format;
    nfp_format spelled;
    if (strcmp(code, "V1") == 0) {
        array->format = array->record ? NFP_U8 : has_width(named, 1) ? named : NFP_NO_FORMAT;
        array->needs_format = !array->format;
    } else if (strcmp(code, "V2") == 0) {
        array->format = !array->record && has_width(named, 2) ? named : NFP_BF16;
    } else if (strcmp(code, "f1") == 0) {
        array->format = has_width(named, 1) ? named : NFP_E5M2;
    } else if (strstr(code, "float") && nfp_format_parse(&spelled, code, NULL) == NFP_OK &&
               !nfp_has_blocks(spelled)) {
        array->format = spelled;
    }
}

static nfp_status check_size(const nfp_array *array, nfp_error *error)
{
    uint64_t bytes;
    const size_t width = array->format ? nfp_element_bytes(array->format) : 1;
    const nfp_shape_text shape = nfp_show_shape(array->shape, array->rank);
    if (!nfp_count_elements(&bytes, array->shape, array->rank) ||
        nfp_mul_overflows(&bytes, bytes, width))
        return nfp_fail(error, NFP_ERR_CORRUPT, "its shape %s overflows a 64-bit size", shape.text);
    if (bytes > array->bytes || (bytes < array->bytes && (array->format || array->needs_format)))
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "%s: %.32s %s takes %" PRIu64 " bytes, but %" PRIu64 " follow",
                        bytes > array->bytes ? "truncated" : "it goes on past its declared shape",
                        array->type, shape.text, bytes, array->bytes);
    return NFP_OK;
}

static nfp_status add_array(nfp_store *store, nfp_array array, char *header,
                            const nfp_open_options *options, nfp_error *error)
{
    uint64_t shape[NFP_MAX_RANK];
    NFP_TRY(parse_dict(&array, shape, header, error));
    const char *code = array.type + strspn(array.type, "<>|=");
    if (code[0] == 'O')
        return nfp_fail(error, NFP_ERR_UNSUPPORTED,
                        "it holds pickled Python objects, which are never loaded; save an array "
                        "of numbers");
    array.big_endian = array.type[0] == '>';
    find_format(&array, code, options->format);
    NFP_TRY(check_size(&array, error));
    array.type = nfp_arena_print(&store->arena, "%.64s", array.type);
    const char *record = array.record;
    array.record = record ? nfp_arena_text(&store->arena, record) : NULL;
    if (!array.type || (record && !array.record))
        return nfp_fail_memory(error);
    return nfp_store_add(store, &array, error);
}

nfp_status nfp_npy_read(nfp_store *store, nfp_array array, uint64_t size, nfp_npy_input *input,
                        void *context, const nfp_open_options *options, nfp_error *error)
{
    uint8_t start[MAGIC_BYTES + 2];
    uint32_t length = 0;
    if (size < sizeof start + sizeof length)
        return nfp_fail(error, NFP_ERR_CORRUPT, "truncated: it has only %" PRIu64 " bytes", size);
    NFP_TRY(input(context, start, sizeof start, error));
    const int version = start[MAGIC_BYTES];
    if (memcmp(start, MAGIC, MAGIC_BYTES) != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "not an npy file: it does not start as one");
    if (version < 1 || version > 3)
        return nfp_fail(error, NFP_ERR_UNSUPPORTED, "npy version %d; expected 1 to 3", version);

    const size_t length_bytes = version == 1 ? 2 : 4;
    NFP_TRY(input(context, &length, length_bytes, error));
    array.offset = sizeof start + length_bytes + length;
    if (length > MAX_HEADER_BYTES)
        return nfp_fail(error, NFP_ERR_RANGE, "a header of %" PRIu32 " bytes; the limit is 1 MiB",
                        length);
    if (array.offset > size)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "truncated: its header ends at byte %" PRIu64 " of %" PRIu64, array.offset,
                        size);
    array.bytes = size - array.offset;

    char *header = calloc((size_t)length + 1, 1);
    if (!header)
        return nfp_fail_memory(error);
    nfp_status status = input(context, header, length, error);
    if (status == NFP_OK)
        status = add_array(store, array, header, options, error);
    free(header);
    return status;
}

typedef struct position {
    const nfp_source *source;
    uint64_t offset;
} position;

static nfp_status read_on(void *context, void *bytes, size_t size, nfp_error *error)
{
    position *at = context;
    at->offset += size;
    return nfp_source_read(bytes, at->source, at->offset - size, size, error);
}

static nfp_status read_file(nfp_store *store, nfp_source *source, const nfp_open_options *options,
                            nfp_error *error)
{
    const nfp_array array = {.name = nfp_name_from_path(store, source->path), .source = source};
    if (!array.name)
        return nfp_fail_memory(error);
    return nfp_npy_read(store, array, source->size, read_on, &(position){source, 0}, options,
                        error);
}

/* ---- Writing ---- */

static const char *native_code(nfp_format format)
{
    for (size_t i = 0; i < NFP_COUNT_OF(types); i++)
        if (types[i].format == format)
            return types[i].code;
    return NULL;
}

static nfp_status append_header(nfp_writer *writer, const nfp_array *array, nfp_error *error)
{
    const size_t width = nfp_element_bytes(array->format);
    const char *code = native_code(array->format == NFP_TF32 ? NFP_F32 : array->format);
    if (!code)
        code = !array->record ? "u1" : width == 1 ? "V1" : "V2";
    const nfp_shape_text shape = nfp_show_shape(array->shape, array->rank);
    const char *dict = nfp_arena_print(
        &writer->store.arena, "{'descr': '%c%s', 'fortran_order': False, 'shape': (%.*s%s), }%s%s",
        width == 1 ? '|' : '<', code, (int)strlen(shape.text) - 2, shape.text + 1,
        array->rank == 1 ? "," : "", array->record ? " " RECORD_MARK : "",
        array->record ? array->record : "");
    if (!dict)
        return nfp_fail_memory(error);

    enum { START = MAGIC_BYTES + 4 };
    const uint16_t length =
        (uint16_t)(nfp_divide_up(START + strlen(dict) + 1, HEADER_ALIGNMENT) * HEADER_ALIGNMENT -
                   START);
    const char *padded = nfp_arena_print(&writer->store.arena, "%-*s\n", length - 1, dict);
    NFP_TRY(nfp_source_append(writer->body, MAGIC "\1\0", MAGIC_BYTES + 2, error));
    NFP_TRY(nfp_source_append(writer->body, &length, sizeof length, error));
    return padded ? nfp_source_append(writer->body, padded, length, error) : nfp_fail_memory(error);
}

nfp_status nfp_npy_lay_out(nfp_writer *writer, nfp_error *error)
{
    for (size_t i = 0; i < writer->bindings.count; i++) {
        const nfp_binding *binding = writer->bindings.items[i];
        if (native_code(binding->entry.tensor.format))
            binding->codes->record = NULL;
    }
    for (size_t i = 0; i < writer->store.arrays.count; i++) {
        NFP_TRY(append_header(writer, writer->store.arrays.items[i], error));
        NFP_TRY(nfp_writer_place(writer, writer->store.arrays.items[i], error));
    }
    return NFP_OK;
}

const nfp_container nfp_npy = {
    .name = "npy",
    .endings = {".npy"},
    .magic = MAGIC,
    .read = read_file,
    .lay_out = nfp_npy_lay_out,
    .holds_one_tensor = true,
    .unpacks = true,
};
