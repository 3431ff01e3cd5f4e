/* The arrays of one file or of a model's shards, with everything that they point to. */
#ifndef NFP_IO_STORE_H
#define NFP_IO_STORE_H

#include "io/array.h"

#include <narrowfp/io.h>

#include <jansson.h>

enum { NFP_MAX_JSON_BYTES = 32 << 20 };

/* Starts as zeros. */
typedef struct nfp_store {
    nfp_arena arena;
    nfp_list arrays;  /* Of nfp_array. */
    nfp_list sources; /* Of nfp_source. */
    json_t *metadata; /* Other programs' notes from safetensors headers, or NULL. */

    /* What a container keeps open. */
    void *context;
    void (*close_context)(void *context);
} nfp_store;

void nfp_store_free(nfp_store *store);

/* Adds a source that is not open yet. */
nfp_status nfp_store_add_source(nfp_source **source, nfp_store *store, const char *path,
                                nfp_error *error);

/* Returns a copy of `array`, its name and its shape that the store owns but does not list. */
nfp_array *nfp_store_copy(nfp_store *store, const nfp_array *array);

/* Lists such a copy. */
nfp_status nfp_store_add(nfp_store *store, const nfp_array *array, nfp_error *error);

/* Refuses arrays, from number `first` on, that lie outside the bytes [start, end) or overlap; and
 * unless `allow_gaps`, bytes there that belong to none. */
nfp_status nfp_store_check_ranges(nfp_store *store, size_t first, uint64_t start, uint64_t end,
                                  bool allow_gaps, nfp_error *error);

/* Parses `size` bytes at `offset` as a JSON object, which the caller releases. */
nfp_status nfp_json_read(json_t **object, const nfp_source *source, uint64_t offset, uint64_t size,
                         nfp_error *error);

/* Reads a list of whole numbers that are not negative. */
nfp_status nfp_json_shape(uint64_t shape[NFP_MAX_RANK], uint32_t *rank, const json_t *list,
                          nfp_error *error);
json_t *nfp_json_from_shape(const uint64_t *shape, uint32_t rank);

/* The string at `key` of an object; "" if there is none. */
const char *nfp_json_text(const json_t *object, const char *key);

#endif
