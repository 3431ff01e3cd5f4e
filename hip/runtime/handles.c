#include "state.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct handle {
    uintptr_t kind, address;
} handle;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *handles;

static int compare(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(handle));
}

hipError_t nfp_hip_remember(handle_kind kind, const void *address)
{
    handle *added = malloc(sizeof *added);
    REQUIRE(added, hipErrorOutOfMemory);
    *added = (handle){kind, (uintptr_t)address};
    pthread_mutex_lock(&lock);
    handle **found = tsearch(added, &handles, compare);
    if (!found || *found != added)
        free(added);
    pthread_mutex_unlock(&lock);
    return nfp_hip_result(found ? hipSuccess : hipErrorOutOfMemory);
}

bool nfp_hip_knows(handle_kind kind, const void *address)
{
    pthread_mutex_lock(&lock);
    const bool found = tfind(&(handle){kind, (uintptr_t)address}, &handles, compare);
    pthread_mutex_unlock(&lock);
    return found;
}

bool nfp_hip_forget(handle_kind kind, const void *address)
{
    pthread_mutex_lock(&lock);
    handle **found = tfind(&(handle){kind, (uintptr_t)address}, &handles, compare);
    if (found) {
        handle *removed = *found;
        tdelete(removed, &handles, compare);
        free(removed);
    }
    pthread_mutex_unlock(&lock);
    return found;
}

void *nfp_hip_create(handle_kind kind, const void *object, size_t size)
{
    void *copy = calloc(1, size);
    if (copy && nfp_hip_remember(kind, copy) == hipSuccess)
        return memcpy(copy, object, size);
    free(copy);
    return NULL;
}

hipError_t nfp_hip_destroy(handle_kind kind, void *object)
{
    REQUIRE(nfp_hip_forget(kind, object), hipErrorInvalidHandle);
    free(object);
    return hipSuccess;
}
