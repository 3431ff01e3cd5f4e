/* safetensors: a 64-bit length, that much JSON, and then the arrays' bytes without gaps. */
#include "base/sizes.h"
#include "block/packing.h"
#include "io/record.h"
#include "io/writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define METADATA "__metadata__"
#define LAYOUT_KEY "narrowfp.layout"
#define RECORD_KEY "narrowfp.tensor."

typedef struct dtype {
    const char *name;
    nfp_format format;
    int bits;
} dtype;

static const dtype dtypes[] = {
    {"U8", NFP_U8, 8},
    {"BOOL", NFP_BOOL, 8},
    {"I8", NFP_I8, 8},
    {"I16", NFP_I16, 16},
    {"U16", NFP_U16, 16},
    {"I32", NFP_I32, 32},
    {"U32", NFP_U32, 32},
    {"I64", NFP_I64, 64},
    {"U64", NFP_U64, 64},
    {"F4", NFP_E2M1, 4},
    {"F6_E2M3", NFP_E2M3, 6},
    {"F6_E3M2", NFP_E3M2, 6},
    {"F8_E4M3", NFP_E4M3, 8},
    {"F8_E5M2", NFP_E5M2, 8},
    {"F8_E4M3FNUZ", NFP_E4M3FNUZ, 8},
    {"F8_E5M2FNUZ", NFP_E5M2FNUZ, 8},
    {"F8_E8M0", NFP_E8M0, 8},
    {"F16", NFP_F16, 16},
    {"BF16", NFP_BF16, 16},
    {"F32", NFP_F32, 32},
    {"F32", NFP_TF32, 32},
    {"F64", NFP_F64, 64},
    {"C64", NFP_NO_FORMAT, 64},
};

static const dtype *dtype_named(const char *name)
{
    for (size_t i = 0; i < NFP_COUNT_OF(dtypes); i++)
        if (strcmp(name, dtypes[i].name) == 0)
            return &dtypes[i];
    return NULL;
}

/* ---- Reading ---- */

/* F4 and F6 are one stream of bits, in which a row need not start on a byte. */
static nfp_status unpack_stream(uint8_t *codes, const nfp_array *array, uint64_t first,
                                size_t count, nfp_error *error)
{
    enum { STEP = 16384 };
    const int bits = nfp_format_describe(array->format)->bits;
    uint8_t stream[STEP];
    for (const uint64_t end = first + count; first < end;) {
        const uint64_t start = first - first % 8, stop = nfp_min(start + STEP, end);
        NFP_TRY(nfp_source_read(stream, array->source,
                                array->offset + nfp_bytes_before(start, bits),
                                nfp_bytes_for(stop - start, bits), error));
        for (; first < stop; first++)
            *codes++ = (uint8_t)nfp_load_code(stream, first - start, bits);
    }
    return NFP_OK;
}

static nfp_status check_size(const nfp_array *array, const dtype *type, nfp_error *error)
{
    uint64_t count, bits;
    if (!nfp_count_elements(&count, array->shape, array->rank) ||
        nfp_mul_overflows(&bits, count, (uint64_t)type->bits))
        return nfp_fail(error, NFP_ERR_CORRUPT, "its shape %s overflows a 64-bit size",
                        nfp_show_shape(array->shape, array->rank).text);
    if (bits % 8 != 0 || bits / 8 != array->bytes)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "%s %s takes %" PRIu64 " %s, but its data_offsets hold %" PRIu64 " bytes",
                        type->name, nfp_show_shape(array->shape, array->rank).text,
                        bits % 8 ? bits : bits / 8, bits % 8 ? "bits" : "bytes", array->bytes);
    return NFP_OK;
}

/* `array` comes with its name and source, and the offset of the file's data. */
static nfp_status read_array(nfp_store *store, nfp_array array, const json_t *description,
                             nfp_error *error)
{
    const dtype *type = dtype_named(nfp_json_text(description, "dtype"));
    if (!type)
        return nfp_fail(error, NFP_ERR_CORRUPT, "unknown dtype '%.64s'",
                        nfp_json_text(description, "dtype"));
    uint64_t shape[NFP_MAX_RANK], range[NFP_MAX_RANK];
    uint32_t ends = 0;
    NFP_TRY(nfp_locate(
        error, nfp_json_shape(shape, &array.rank, json_object_get(description, "shape"), error),
        "shape"));
    nfp_json_shape(range, &ends, json_object_get(description, "data_offsets"), NULL);
    if (ends != 2 || range[0] > range[1])
        return nfp_fail(error, NFP_ERR_CORRUPT, "data_offsets: expected a start and a later end");

    array.type = type->name;
    array.format = type->format;
    array.shape = shape;
    array.offset += range[0];
    array.bytes = range[1] - range[0];
    array.decode = type->bits < 8 ? unpack_stream : NULL;
    NFP_TRY(check_size(&array, type, error));
    return nfp_store_add(store, &array, error);
}

typedef struct record {
    const char *name;
    const char *text;
} record;

typedef struct header_reader {
    nfp_store *store;
    const nfp_source *source;
    uint64_t data_start;
    nfp_list records;
} header_reader;

static nfp_status keep_note(header_reader *reader, const char *key, json_t *value, nfp_error *error)
{
    nfp_store *store = reader->store;
    const char *text = json_string_value(value);
    if (!text)
        return nfp_fail(error, NFP_ERR_CORRUPT, METADATA ": '%.200s' is not a string", key);
    if (strcmp(key, LAYOUT_KEY) == 0)
        return nfp_check_layout_version(text, error);
    if (strncmp(key, RECORD_KEY, strlen(RECORD_KEY)) == 0) {
        const record found = {nfp_arena_text(&store->arena, key + strlen(RECORD_KEY)),
                              nfp_arena_text(&store->arena, text)};
        if (!found.name || !found.text)
            return nfp_fail_memory(error);
        return nfp_list_add(&reader->records, nfp_arena_copy(&store->arena, &found, sizeof found),
                            error);
    }
    if (!store->metadata)
        store->metadata = json_object();
    return json_object_set(store->metadata, key, value) == 0 ? NFP_OK : nfp_fail_memory(error);
}

static nfp_status read_note(void *reader, const char *key, nfp_json_stream *in, nfp_error *error)
{
    json_t *value;
    NFP_TRY(nfp_json_next(&value, in, error));
    const nfp_status status = keep_note(reader, key, value, error);
    json_decref(value);
    return status;
}

static nfp_status read_member(void *context, const char *name, nfp_json_stream *in,
                              nfp_error *error)
{
    header_reader *reader = context;
    if (strcmp(name, METADATA) == 0)
        return nfp_json_take(in, "null") ? NFP_OK : nfp_json_visit(in, read_note, reader, error);
    const nfp_array array = {.name = name, .source = reader->source, .offset = reader->data_start};
    json_t *description;
    nfp_status status = nfp_json_next(&description, in, error);
    if (status == NFP_OK)
        status = read_array(reader->store, array, description, error);
    json_decref(description);
    return nfp_locate(error, status, "tensor '%.200s'", name);
}

static nfp_status read_header(header_reader *reader, nfp_json_stream *in, nfp_error *error)
{
    nfp_list *arrays = &reader->store->arrays;
    const size_t first = arrays->count;
    NFP_TRY(nfp_json_visit(in, read_member, reader, error));
    NFP_TRY(nfp_json_end(in, error));
    const char *twice = nfp_list_sort(&reader->records);
    if (twice)
        return nfp_fail(error, NFP_ERR_CORRUPT, "'%.200s' has two records", twice);
    for (size_t i = first; i < arrays->count; i++) {
        nfp_array *array = arrays->items[i];
        const record *found = nfp_list_find(&reader->records, "", 0, array->name);
        array->record = found ? found->text : NULL;
    }
    return nfp_store_check_ranges(reader->store, first, reader->data_start, reader->source->size,
                                  false, error);
}

static nfp_status read_file(nfp_store *store, nfp_source *source, const nfp_open_options *options,
                            nfp_error *error)
{
    (void)options;
    uint64_t length;
    NFP_TRY(nfp_source_read(&length, source, 0, sizeof length, error));
    if (length > source->size - sizeof length)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "truncated, or not safetensors: its header claims %" PRIu64
                        " bytes, but %" PRIu64 " follow",
                        length, source->size - sizeof length);
    header_reader reader = {store, source, .data_start = sizeof length + length};
    nfp_json_stream in;
    nfp_status status = nfp_json_open(&in, source, sizeof length, length, error);
    if (status == NFP_OK)
        status = read_header(&reader, &in, error);
    free(in.text);
    free(reader.records.items);
    return status;
}

/* ---- Writing ---- */

/* An array that is copied as it was stored keeps its type. Codes without a dtype are bytes. */
static const dtype *dtype_of(const nfp_array *array)
{
    if (array->type)
        return dtype_named(array->type);
    for (size_t i = 0; i < NFP_COUNT_OF(dtypes); i++)
        if (dtypes[i].format == array->format && dtypes[i].bits >= 8)
            return &dtypes[i];
    return &dtypes[0];
}

/* Wider elements first, which aligns every array without gaps. */
static int by_alignment(const void *a, const void *b)
{
    const nfp_array *first = *(void *const *)a, *second = *(void *const *)b;
    const int wider = dtype_of(second)->bits - dtype_of(first)->bits;
    return wider ? wider : strcmp(first->name, second->name);
}

static nfp_status describe_array(json_t *header, nfp_writer *writer, const nfp_array *array,
                                 nfp_error *error)
{
    if (strcmp(array->name, METADATA) == 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "safetensors reserves the name " METADATA);
    const uint64_t end = array->offset + array->bytes;
    json_t *description = json_pack("{s:s, s:o, s:[I,I]}", "dtype", dtype_of(array)->name, "shape",
                                    nfp_json_from_shape(array->shape, array->rank), "data_offsets",
                                    (json_int_t)array->offset, (json_int_t)end);
    if (!description)
        return nfp_fail_memory(error);
    if (json_object_set_new(header, array->name, description) != 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the name '%.200s' is not UTF-8", array->name);
    if (!array->record)
        return NFP_OK;
    const char *key = nfp_arena_print(&writer->store.arena, RECORD_KEY "%s", array->name);
    if (json_object_set_new(json_object_get(header, METADATA), key, json_string(array->record)) !=
        0)
        return nfp_fail_memory(error);
    return NFP_OK;
}

static nfp_status write_header(nfp_writer *writer, const json_t *header, nfp_error *error)
{
    char *text = json_dumps(header, JSON_COMPACT);
    if (!text)
        return nfp_fail_memory(error);
    const uint64_t used = strlen(text), length = nfp_divide_up(used, 8) * 8;
    nfp_status status = NFP_OK;
    if (length > NFP_MAX_JSON_BYTES)
        status = nfp_fail(error, NFP_ERR_RANGE,
                          "the header would take %" PRIu64 " bytes; the limit is 32 MiB", length);
    if (status == NFP_OK)
        status = nfp_source_append(writer->body, &length, sizeof length, error);
    if (status == NFP_OK)
        status = nfp_source_append(writer->body, text, used, error);
    if (status == NFP_OK)
        status = nfp_source_append(writer->body, "       ", length - used, error);
    free(text);
    return status;
}

static nfp_status lay_out(nfp_writer *writer, nfp_error *error)
{
    const nfp_list *arrays = &writer->store.arrays;
    if (arrays->count > 1)
        qsort(arrays->items, arrays->count, sizeof *arrays->items, by_alignment);
    /* Loaders built on PyTorch want to see "pt". */
    json_t *header =
        json_pack("{s:{s:s, s:s}}", METADATA, "format", "pt", LAYOUT_KEY, NFP_LAYOUT_VERSION);
    nfp_status status = header ? NFP_OK : nfp_fail_memory(error);
    if (writer->store.metadata &&
        json_object_update(json_object_get(header, METADATA), writer->store.metadata) != 0)
        status = nfp_fail_memory(error);
    uint64_t offset = 0;
    for (size_t i = 0; i < arrays->count && status == NFP_OK; i++) {
        nfp_array *array = arrays->items[i];
        array->offset = offset;
        offset += array->bytes;
        status = describe_array(header, writer, array, error);
    }
    if (status == NFP_OK)
        status = write_header(writer, header, error);
    json_decref(header);
    return status == NFP_OK ? nfp_writer_place_arrays(writer, error) : status;
}

const nfp_container nfp_safetensors = {
    .name = "safetensors",
    .endings = {".safetensors"},
    .read = read_file,
    .lay_out = lay_out,
    .holds_scales = true,
    .holds_records = true,
};
