#include "io/arena.h"

#include "base/sizes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct nfp_allocation {
    struct nfp_allocation *older;
    uint64_t content[];
} nfp_allocation;

void *nfp_arena_allocate(nfp_arena *arena, size_t size)
{
    nfp_allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation)
        return NULL;
    allocation->older = arena->newest;
    arena->newest = allocation;
    return allocation->content;
}

void *nfp_arena_copy(nfp_arena *arena, const void *bytes, size_t size)
{
    void *copy = nfp_arena_allocate(arena, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *nfp_arena_text(nfp_arena *arena, const char *text)
{
    return nfp_arena_copy(arena, text, strlen(text) + 1);
}

char *nfp_arena_print(nfp_arena *arena, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return NULL;
    char *copy = nfp_arena_copy(arena, text, (size_t)length + 1);
    free(text);
    return copy;
}

void nfp_arena_free(nfp_arena *arena)
{
    while (arena->newest) {
        nfp_allocation *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}

nfp_status nfp_buffer_reserve(nfp_buffer *buffer, uint64_t size, nfp_error *error)
{
    if (buffer->bytes && size <= buffer->capacity)
        return NFP_OK;
    void *bytes = size <= PTRDIFF_MAX ? realloc(buffer->bytes, nfp_max(size, 1)) : NULL;
    if (!bytes)
        return nfp_fail_memory(error);
    *buffer = (nfp_buffer){bytes, size};
    return NFP_OK;
}

nfp_status nfp_list_add(nfp_list *list, void *item, nfp_error *error)
{
    if (!item)
        return nfp_fail_memory(error);
    if (list->count == list->capacity) {
        const size_t capacity = 2 * list->capacity + 16;
        void **items = reallocarray(list->items, capacity, sizeof *items);
        if (!items)
            return nfp_fail_memory(error);
        *list = (nfp_list){items, list->count, capacity};
    }
    list->items[list->count++] = item;
    return NFP_OK;
}

static const char *name_in(const void *slot)
{
    return *(const char *const *)*(void *const *)slot;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(name_in(a), name_in(b));
}

const char *nfp_list_sort(nfp_list *list)
{
    if (list->count > 1)
        qsort(list->items, list->count, sizeof *list->items, by_name);
    for (size_t i = 1; i < list->count; i++)
        if (by_name(&list->items[i - 1], &list->items[i]) == 0)
            return name_in(&list->items[i]);
    return NULL;
}

typedef struct split_name {
    const char *stem;
    size_t length;
    const char *suffix;
} split_name;

static int against_name(const void *key, const void *slot)
{
    const split_name *wanted = key;
    const int order = strncmp(wanted->stem, name_in(slot), wanted->length);
    return order ? order : strcmp(wanted->suffix, name_in(slot) + wanted->length);
}

void *nfp_list_find(const nfp_list *list, const char *stem, size_t length, const char *suffix)
{
    if (list->count == 0)
        return NULL;
    void **slot = bsearch(&(split_name){stem, length, suffix}, list->items, list->count,
                          sizeof *list->items, against_name);
    return slot ? *slot : NULL;
}

bool nfp_ends_with(const char *text, const char *suffix)
{
    const size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}
