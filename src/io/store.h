/* The arrays of one file or of a model's shards, with everything that they point to. */
#ifndef NFP_IO_STORE_H
#define NFP_IO_STORE_H

#include "io/array.h"
#include "io/json.h"

#include <narrowfp/io.h>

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

#endif
