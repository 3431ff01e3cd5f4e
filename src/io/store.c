#include "io/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void nfp_store_free(nfp_store *store)
{
    if (store->context)
        store->close_context(store->context);
    for (size_t i = 0; i < store->sources.count; i++)
        nfp_source_close(store->sources.items[i]);
    free(store->sources.items);
    free(store->arrays.items);
    json_decref(store->metadata);
    nfp_arena_free(&store->arena);
    *store = (nfp_store){0};
}

nfp_status nfp_store_add_source(nfp_source **source, nfp_store *store, const char *path,
                                nfp_error *error)
{
    const nfp_source closed = {nfp_arena_print(&store->arena, "%s", path), .descriptor = -1};
    *source = closed.path ? nfp_arena_copy(&store->arena, &closed, sizeof closed) : NULL;
    return nfp_list_add(&store->sources, *source, error);
}

nfp_array *nfp_store_copy(nfp_store *store, const nfp_array *array)
{
    nfp_array copy = *array;
    copy.name = nfp_arena_copy(&store->arena, array->name, strlen(array->name) + 1);
    copy.shape = nfp_arena_copy(&store->arena, array->shape, array->rank * sizeof *array->shape);
    return copy.name && copy.shape ? nfp_arena_copy(&store->arena, &copy, sizeof copy) : NULL;
}

nfp_status nfp_store_add(nfp_store *store, const nfp_array *array, nfp_error *error)
{
    return nfp_list_add(&store->arrays, nfp_store_copy(store, array), error);
}

static int by_range(const void *a, const void *b)
{
    const nfp_array *first = *(void *const *)a, *second = *(void *const *)b;
    if (first->offset != second->offset)
        return first->offset < second->offset ? -1 : 1;
    return (first->bytes > second->bytes) - (first->bytes < second->bytes);
}

static nfp_status refuse_gap(uint64_t start, uint64_t end, nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_CORRUPT, "bytes %" PRIu64 " to %" PRIu64 " belong to no tensor",
                    start, end);
}

nfp_status nfp_store_check_ranges(nfp_store *store, size_t first, uint64_t start, uint64_t end,
                                  bool allow_gaps, nfp_error *error)
{
    if (store->arrays.count > first)
        qsort(store->arrays.items + first, store->arrays.count - first, sizeof(void *), by_range);
    const char *previous = "";
    for (size_t i = first; i < store->arrays.count; i++) {
        const nfp_array *array = store->arrays.items[i];
        if (array->offset > end || array->bytes > end - array->offset)
            return nfp_fail(error, NFP_ERR_CORRUPT,
                            "truncated: '%.200s' takes %" PRIu64 " bytes from byte %" PRIu64
                            ", but the file ends at %" PRIu64,
                            array->name, array->bytes, array->offset, end);
        if (array->offset < start)
            return nfp_fail(error, NFP_ERR_CORRUPT, "'%.200s' overlaps '%.200s' at byte %" PRIu64,
                            array->name, previous, array->offset);
        if (array->offset > start && !allow_gaps)
            return refuse_gap(start, array->offset, error);
        start = array->offset + array->bytes;
        previous = array->name;
    }
    return start < end && !allow_gaps ? refuse_gap(start, end, error) : NFP_OK;
}

static nfp_status parse_object(json_t **object, const char *text, size_t size, nfp_error *error)
{
    json_error_t fault = {0};
    json_t *parsed = json_loadb(text, size, JSON_REJECT_DUPLICATES, &fault);
    if (json_is_object(parsed)) {
        *object = parsed;
        return NFP_OK;
    }
    if (parsed) {
        json_decref(parsed);
        return nfp_fail(error, NFP_ERR_CORRUPT, "expected a JSON object, not a list");
    }
    /* Jansson leaves most failed allocations without a message. */
    if (!fault.text[0] || json_error_code(&fault) == json_error_out_of_memory)
        return nfp_fail_memory(error);
    return nfp_fail(error, NFP_ERR_CORRUPT, "bad JSON at line %d, column %d: %s", fault.line,
                    fault.column, fault.text);
}

nfp_status nfp_json_read(json_t **object, const nfp_source *source, uint64_t offset, uint64_t size,
                         nfp_error *error)
{
    if (size > NFP_MAX_JSON_BYTES)
        return nfp_fail(error, NFP_ERR_RANGE, "%" PRIu64 " bytes of JSON; the limit is 32 MiB",
                        size);
    char *text = malloc(size + 1);
    nfp_status status =
        text ? nfp_source_read(text, source, offset, size, error) : nfp_fail_memory(error);
    if (status == NFP_OK) {
        const size_t mark =
            size >= 3 && offset == 0 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        status = parse_object(object, text + mark, size - mark, error);
    }
    free(text);
    return status;
}

nfp_status nfp_json_shape(uint64_t shape[NFP_MAX_RANK], uint32_t *rank, const json_t *list,
                          nfp_error *error)
{
    if (!json_is_array(list))
        return nfp_fail(error, NFP_ERR_CORRUPT, "expected a list");
    const size_t count = json_array_size(list);
    if (count > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE, "%zu dimensions; the limit is %d", count,
                        NFP_MAX_RANK);
    for (size_t axis = 0; axis < count; axis++) {
        const json_t *extent = json_array_get(list, axis);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0)
            return nfp_fail(error, NFP_ERR_CORRUPT, "expected whole numbers that are not negative");
        shape[axis] = (uint64_t)json_integer_value(extent);
    }
    *rank = (uint32_t)count;
    return NFP_OK;
}

json_t *nfp_json_from_shape(const uint64_t *shape, uint32_t rank)
{
    json_t *list = json_array();
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (json_array_append_new(list, json_integer((json_int_t)shape[axis])) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

const char *nfp_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
