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
    const nfp_source closed = {nfp_arena_text(&store->arena, path), .descriptor = -1};
    *source = closed.path ? nfp_arena_copy(&store->arena, &closed, sizeof closed) : NULL;
    return nfp_list_add(&store->sources, *source, error);
}

nfp_array *nfp_store_copy(nfp_store *store, const nfp_array *array)
{
    nfp_array copy = *array;
    copy.name = nfp_arena_text(&store->arena, array->name);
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
