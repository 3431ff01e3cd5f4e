/* Memory that is freed all at once, and buffers that grow. */
#ifndef NFP_IO_ARENA_H
#define NFP_IO_ARENA_H

#include "base/error.h"

/* Starts as zeros. */
typedef struct nfp_arena {
    struct nfp_allocation *newest;
} nfp_arena;

/* These return NULL if memory runs out. New memory is zeroed. */
void *nfp_arena_allocate(nfp_arena *arena, size_t size);
void *nfp_arena_copy(nfp_arena *arena, const void *bytes, size_t size);
char *nfp_arena_text(nfp_arena *arena, const char *text);
char *nfp_arena_print(nfp_arena *arena, const char *format, ...) NFP_PRINTF(2);

void nfp_arena_free(nfp_arena *arena);

/* Starts as zeros; `free(bytes)` ends it. */
typedef struct nfp_buffer {
    void *bytes;
    size_t capacity;
} nfp_buffer;

/* Makes room for `size` bytes, and keeps what is there. */
nfp_status nfp_buffer_reserve(nfp_buffer *buffer, uint64_t size, nfp_error *error);

/* Pointers to things owned elsewhere. Starts as zeros; `free(items)` ends it. */
typedef struct nfp_list {
    void **items;
    size_t count, capacity;
} nfp_list;

/* A NULL `item` is taken for a failed allocation. */
nfp_status nfp_list_add(nfp_list *list, void *item, nfp_error *error);

/* For items whose first member is their name. Sorting returns a name that occurs twice, or NULL;
 * finding takes a sorted list, and the name as `length` bytes of `stem` followed by `suffix`. */
const char *nfp_list_sort(nfp_list *list);
void *nfp_list_find(const nfp_list *list, const char *stem, size_t length, const char *suffix);

bool nfp_ends_with(const char *text, const char *suffix);

#endif
