/* GGUF, versions 2 and 3: counts, metadata, the tensors' descriptions, and their aligned data.
 *
 * Its FP4 blocks hold their scales beside their codes, so we present each as two arrays. */
#include "base/sizes.h"
#include "io/container.h"

#include <inttypes.h>
#include <string.h>

#define MAGIC "GGUF"

typedef struct ggml_type {
    const char *name;
    uint32_t elements, bytes; /* Of one block. */
    nfp_format format;
} ggml_type;

/* clang-format off */
static const ggml_type types[] = {
    [0]  = {"F32",  1, 4, NFP_F32},   [1]  = {"F16", 1, 2, NFP_F16},  [28] = {"F64", 1, 8, NFP_F64},
    [30] = {"BF16", 1, 2, NFP_BF16},  [24] = {"I8",  1, 1, NFP_I8},   [25] = {"I16", 1, 2, NFP_I16},
    [26] = {"I32",  1, 4, NFP_I32},   [27] = {"I64", 1, 8, NFP_I64},
    [39] = {"MXFP4", 32, 17, NFP_MXFP4},  [40] = {"NVFP4", 64, 36, NFP_NVFP4},
#define LISTED(number, name, elements, bytes) [number] = {#name, elements, bytes, NFP_NO_FORMAT}
    LISTED(2,  Q4_0,    32,  18),  LISTED(3,  Q4_1,   32,  20),  LISTED(6,  Q5_0,    32,  22),
    LISTED(7,  Q5_1,    32,  24),  LISTED(8,  Q8_0,   32,  34),  LISTED(9,  Q8_1,    32,  36),
    LISTED(10, Q2_K,    256, 84),  LISTED(11, Q3_K,   256, 110), LISTED(12, Q4_K,    256, 144),
    LISTED(13, Q5_K,    256, 176), LISTED(14, Q6_K,   256, 210), LISTED(15, Q8_K,    256, 292),
    LISTED(16, IQ2_XXS, 256, 66),  LISTED(17, IQ2_XS, 256, 74),  LISTED(18, IQ3_XXS, 256, 98),
    LISTED(19, IQ1_S,   256, 50),  LISTED(20, IQ4_NL, 32,  18),  LISTED(21, IQ3_S,   256, 110),
    LISTED(22, IQ2_S,   256, 82),  LISTED(23, IQ4_XS, 256, 136), LISTED(29, IQ1_M,   256, 56),
    LISTED(34, TQ1_0,   256, 54),  LISTED(35, TQ2_0,  256, 66),  LISTED(41, Q1_0,    128, 18),
};
/* clang-format on */

/* The types of metadata, and the least that a value of each takes. */
enum { VALUE_U32 = 4, VALUE_STRING = 8, VALUE_LIST = 9 };
static const uint8_t value_bytes[] = {1, 1, 2, 2, 4, 4, 4, 1, 8, 12, 8, 8, 8};

enum { MAX_NAME_BYTES = 4096, MAX_NESTING = 16, USUAL_ALIGNMENT = 32 };

/* ---- FP4 blocks ---- */

/* A run of 2n codes takes n bytes, of which byte j has code j below and code j + n above. */
static void untangle_codes(uint8_t *pairs, const uint8_t *block, const ggml_type *type)
{
    const size_t code_bytes = type->elements / 2, runs = type->bytes - code_bytes;
    const size_t n = code_bytes / runs;
    for (const uint8_t *run = block + runs; run < block + type->bytes; run += n, pairs += n) {
        for (size_t j = 0; j < n / 2; j++) {
            pairs[j] = (uint8_t)((run[2 * j] & 0x0F) | run[2 * j + 1] << 4);
            pairs[n / 2 + j] = (uint8_t)(run[2 * j] >> 4 | (run[2 * j + 1] & 0xF0));
        }
    }
}

/* ggml ignores the sign of an NVFP4 scale, and reads its NaN code as 0. */
static void pick_scales(uint8_t *scales, const uint8_t *block, const ggml_type *type)
{
    for (size_t i = 0; i < type->bytes - type->elements / 2; i++)
        scales[i] = type->format == NFP_MXFP4 ? block[i] : block[i] == 0x7F ? 0 : block[i] & 0x7F;
}

/* Serves both the codes, which have a tensor, and their scales. */
static nfp_status read_blocks(uint8_t *bytes, const nfp_array *array, uint64_t offset, size_t size,
                              nfp_error *error)
{
    enum { BLOCKS = 1024, LARGEST_BLOCK = 36 };
    const ggml_type *type = array->context;
    const size_t share = array->tensor ? type->elements / 2 : type->bytes - type->elements / 2;
    uint8_t blocks[BLOCKS * LARGEST_BLOCK], parts[BLOCKS * LARGEST_BLOCK];
    while (size > 0) {
        const size_t skipped = offset % share, step = nfp_min(size, BLOCKS * share - skipped);
        const size_t count = nfp_divide_up(skipped + step, share);
        NFP_TRY(nfp_source_read(blocks, array->source, array->offset + offset / share * type->bytes,
                                count * type->bytes, error));
        for (size_t i = 0; i < count; i++)
            (array->tensor ? untangle_codes : pick_scales)(parts + i * share,
                                                           blocks + i * type->bytes, type);
        memcpy(bytes, parts + skipped, step);
        bytes += step;
        offset += step;
        size -= step;
    }
    return NFP_OK;
}

/* The store's arrays are in order of name. */
static nfp_status split_blocks(nfp_array *array, nfp_store *store, nfp_error *error)
{
    const nfp_format format = ((const ggml_type *)array->context)->format;
    nfp_tensor tensor = {.format = format, .rank = array->rank};
    memcpy(tensor.shape, array->shape, array->rank * sizeof *array->shape);
    NFP_TRY(nfp_tensor_measure(&(nfp_tensor_size){0}, &tensor, error));
    array->decode = read_blocks;
    array->scales = nfp_store_copy(store, array);
    array->tensor = nfp_arena_copy(&store->arena, &tensor, sizeof tensor);
    if (!array->scales || !array->tensor)
        return nfp_fail_memory(error);
    array->scales->format = nfp_format_describe(format)->scale;
    array->scales->bytes = 0; /* They count as the codes'. */
    array->joined_by = "gguf";

    const size_t length = strlen(array->name);
    if (format == NFP_NVFP4)
        array->global = nfp_list_find(&store->arrays, array->name, length, ".scale");
    if (format == NFP_NVFP4 && !array->global && nfp_ends_with(array->name, ".weight"))
        array->global =
            nfp_list_find(&store->arrays, array->name, length - strlen(".weight"), ".scale");
    return NFP_OK;
}

/* ---- The header ---- */

typedef struct cursor {
    const nfp_source *source;
    uint64_t offset;
    uint64_t window_start, window_end;
    uint8_t window[2 * MAX_NAME_BYTES];
} cursor;

static nfp_status check_room(const cursor *in, uint64_t count, uint64_t bytes_each,
                             const char *what, nfp_error *error)
{
    const uint64_t left = in->source->size - in->offset;
    if (count > left / bytes_each)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "truncated, or a wrong count: %" PRIu64 " %s cannot fit in the %" PRIu64
                        " bytes after byte %" PRIu64,
                        count, what, left, in->offset);
    return NFP_OK;
}

static nfp_status take(void *bytes, cursor *in, size_t size, nfp_error *error)
{
    NFP_TRY(check_room(in, size, 1, "bytes", error));
    if (in->offset + size > in->window_end) {
        in->window_start = in->offset;
        in->window_end = nfp_min(in->offset + sizeof in->window, in->source->size);
        NFP_TRY(nfp_source_read(in->window, in->source, in->offset, in->window_end - in->offset,
                                error));
    }
    memcpy(bytes, in->window + (in->offset - in->window_start), size);
    in->offset += size;
    return NFP_OK;
}

#define TAKE(number, in, error) take(&(number), in, sizeof(number), error)

static nfp_status take_name(char name[MAX_NAME_BYTES + 1], cursor *in, nfp_error *error)
{
    uint64_t length;
    NFP_TRY(TAKE(length, in, error));
    NFP_TRY(check_room(in, length, 1, "bytes of a name", error));
    if (length > MAX_NAME_BYTES)
        return nfp_fail(error, NFP_ERR_RANGE, "a name of %" PRIu64 " bytes; the limit is %d",
                        length, MAX_NAME_BYTES);
    name[length] = '\0';
    return take(name, in, length, error);
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_NESTING bounds it. */
static nfp_status skip_values(cursor *in, uint32_t type, uint64_t count, int depth,
                              nfp_error *error)
{
    if (type >= sizeof value_bytes)
        return nfp_fail(error, NFP_ERR_CORRUPT, "unknown type of value %" PRIu32, type);
    if (depth > MAX_NESTING)
        return nfp_fail(error, NFP_ERR_RANGE, "lists nest past the limit of %d", MAX_NESTING);
    NFP_TRY(check_room(in, count, value_bytes[type], "values", error));
    if (type != VALUE_STRING && type != VALUE_LIST) {
        in->offset += count * value_bytes[type];
        return NFP_OK;
    }
    for (; count > 0; count--) {
        uint32_t inner = 0; /* A string is a list of bytes. */
        uint64_t length;
        if (type == VALUE_LIST)
            NFP_TRY(TAKE(inner, in, error));
        NFP_TRY(TAKE(length, in, error));
        NFP_TRY(skip_values(in, inner, length, depth + 1, error));
    }
    return NFP_OK;
}

static nfp_status read_metadata(uint32_t *alignment, cursor *in, nfp_error *error)
{
    char key[MAX_NAME_BYTES + 1];
    uint32_t type;
    NFP_TRY(take_name(key, in, error));
    NFP_TRY(TAKE(type, in, error));
    if (strcmp(key, "general.alignment") != 0)
        return nfp_locate(error, skip_values(in, type, 1, 0, error), "metadata '%.200s'", key);
    if (type != VALUE_U32)
        return nfp_fail(error, NFP_ERR_CORRUPT, "general.alignment is not a 32-bit number");
    NFP_TRY(TAKE(*alignment, in, error));
    if (*alignment == 0 || (*alignment & (*alignment - 1)) != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "general.alignment is %" PRIu32 "; expected a power of two", *alignment);
    return NFP_OK;
}

static nfp_status measure(nfp_array *array, const ggml_type *type, nfp_error *error)
{
    uint64_t count;
    const nfp_shape_text shape = nfp_show_shape(array->shape, array->rank);
    if ((array->rank ? array->shape[array->rank - 1] : 1) % type->elements != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "its shape %s has no whole blocks of %s",
                        shape.text, type->name);
    if (!nfp_count_elements(&count, array->shape, array->rank) ||
        nfp_mul_overflows(&array->bytes, count / type->elements, type->bytes))
        return nfp_fail(error, NFP_ERR_CORRUPT, "its shape %s overflows a 64-bit size", shape.text);
    array->type = type->name;
    if (type->elements == 1)
        array->format = type->format;
    else if (type->format)
        array->context = (void *)type;
    return NFP_OK;
}

static nfp_status read_description(nfp_store *store, const char *name, cursor *in,
                                   uint32_t alignment, nfp_error *error)
{
    uint64_t shape[NFP_MAX_RANK];
    uint32_t number;
    nfp_array array = {.name = name, .shape = shape, .source = in->source};
    NFP_TRY(TAKE(array.rank, in, error));
    if (array.rank > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE, "%" PRIu32 " dimensions; the limit is %d", array.rank,
                        NFP_MAX_RANK);
    for (uint32_t axis = array.rank; axis-- > 0;) /* The row's length comes first. */
        NFP_TRY(TAKE(shape[axis], in, error));
    NFP_TRY(TAKE(number, in, error));
    NFP_TRY(TAKE(array.offset, in, error));
    if (array.offset % alignment != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "its offset %" PRIu64 " is no multiple of the alignment, %" PRIu32,
                        array.offset, alignment);
    if (number < NFP_COUNT_OF(types) && types[number].name)
        NFP_TRY(measure(&array, &types[number], error));
    else
        array.type = nfp_arena_print(&store->arena, "ggml type %" PRIu32, number);
    return array.type ? nfp_store_add(store, &array, error) : nfp_fail_memory(error);
}

static nfp_status read_header(uint64_t *data_start, nfp_store *store, cursor *in, nfp_error *error)
{
    enum { LEAST_PAIR = 8 + 4 + 1, LEAST_DESCRIPTION = 8 + 4 + 4 + 8 };
    struct {
        char magic[4];
        uint32_t version;
        uint64_t tensors, pairs;
    } start;
    NFP_TRY(TAKE(start, in, error));
    if (memcmp(start.magic, MAGIC, sizeof start.magic) != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "not a GGUF file: it does not start as one");
    if (start.version != 2 && start.version != 3)
        return nfp_fail(error, NFP_ERR_UNSUPPORTED,
                        "GGUF version %" PRIu32 "; expected 2 or 3, little-endian", start.version);
    NFP_TRY(check_room(in, start.tensors, LEAST_DESCRIPTION, "tensors", error));
    NFP_TRY(check_room(in, start.pairs, LEAST_PAIR, "metadata keys", error));

    uint32_t alignment = USUAL_ALIGNMENT;
    for (uint64_t i = 0; i < start.pairs; i++)
        NFP_TRY(read_metadata(&alignment, in, error));
    for (uint64_t i = 0; i < start.tensors; i++) {
        char name[MAX_NAME_BYTES + 1];
        NFP_TRY(take_name(name, in, error));
        NFP_TRY(nfp_locate(error, read_description(store, name, in, alignment, error),
                           "tensor '%.200s'", name));
    }
    *data_start = nfp_divide_up(in->offset, alignment) * alignment;
    return NFP_OK;
}

static nfp_status read_file(nfp_store *store, nfp_source *source, const nfp_open_options *options,
                            nfp_error *error)
{
    (void)options;
    uint64_t data_start = 0;
    NFP_TRY(read_header(&data_start, store, &(cursor){.source = source}, error));
    for (size_t i = 0; i < store->arrays.count; i++) {
        nfp_array *array = store->arrays.items[i];
        if (nfp_add_overflows(&array->offset, array->offset, data_start))
            return nfp_fail(error, NFP_ERR_CORRUPT, "the offset of '%.200s' overflows 64 bits",
                            array->name);
    }
    NFP_TRY(nfp_store_check_ranges(store, 0, data_start, source->size, true, error));
    nfp_list_sort(&store->arrays);
    for (size_t i = 0; i < store->arrays.count; i++) {
        nfp_array *array = store->arrays.items[i];
        if (array->context)
            NFP_TRY(nfp_locate(error, split_blocks(array, store, error), "tensor '%.200s'",
                               array->name));
    }
    return NFP_OK;
}

const nfp_container nfp_gguf = {
    .name = "gguf",
    .endings = {".gguf"},
    .magic = MAGIC,
    .read = read_file,
};
