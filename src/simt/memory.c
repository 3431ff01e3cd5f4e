/* Device memory is the host's, from the allocator that AddressSanitizer replaces. */
#include <narrowfp/simt.h>

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

enum { ALIGNMENT = 256 };

typedef struct allocation {
    char *start;
    size_t size;
} allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *allocations; /* a tree */

/* Ranges that overlap count as equal, so a range of one byte finds its allocation. */
static int compare_ranges(const void *left, const void *right)
{
    const allocation *a = left, *b = right;
    const uintptr_t a_start = (uintptr_t)a->start, b_start = (uintptr_t)b->start;
    if (a_start < b_start)
        return b_start - a_start < a->size ? 0 : -1;
    return a_start == b_start || a_start - b_start < b->size ? 0 : 1;
}

static allocation *find_locked(const void *address)
{
    allocation **node = tfind(&(allocation){(char *)address, 1}, &allocations, compare_ranges);
    return node ? *node : NULL;
}

void *nfp_device_allocate(size_t size)
{
    void *start = NULL;
    allocation *record = malloc(sizeof *record);
    if (record && posix_memalign(&start, ALIGNMENT, size) == 0) {
        *record = (allocation){start, size};
        pthread_mutex_lock(&lock);
        const bool is_listed = tsearch(record, &allocations, compare_ranges) != NULL;
        pthread_mutex_unlock(&lock);
        if (is_listed)
            return start;
        free(start);
    }
    free(record);
    return NULL;
}

bool nfp_device_free(void *memory)
{
    pthread_mutex_lock(&lock);
    allocation *record = find_locked(memory);
    const bool is_start = record && record->start == memory;
    if (is_start)
        tdelete(record, &allocations, compare_ranges);
    pthread_mutex_unlock(&lock);
    if (is_start) {
        free(record);
        free(memory);
    }
    return is_start || !memory;
}

bool nfp_device_find(void **start, size_t *size, const void *address)
{
    pthread_mutex_lock(&lock);
    const allocation *record = find_locked(address);
    if (record && start)
        *start = record->start;
    if (record && size)
        *size = record->size;
    pthread_mutex_unlock(&lock);
    return record != NULL;
}
