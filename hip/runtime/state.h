/* What the parts of the host API share. */
#ifndef NFP_HIP_STATE_H
#define NFP_HIP_STATE_H

#include <hip/detail/hooks.h>

/* Returns from the calling function with `error`, now the last one, unless `condition` holds. */
#define REQUIRE(condition, error)                                                                  \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return nfp_hip_result(error);                                                          \
    } while (0)

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const hipError_t tried = (call);                                                           \
        REQUIRE(tried == hipSuccess, tried);                                                       \
    } while (0)

/* Returns from the calling function, having given `value` to a caller who must ask for it. */
#define ANSWER(output, value)                                                                      \
    do {                                                                                           \
        REQUIRE(output, hipErrorInvalidValue);                                                     \
        *(output) = (value);                                                                       \
        return hipSuccess;                                                                         \
    } while (0)

/* ---- errors.c */

/* Makes all work fail with `error` from now on; hipSuccess ends that. */
void nfp_hip_set_fault(hipError_t error);

/* ---- device.c */

size_t nfp_hip_shared_limit(void);

/* The wave size that the program was built for, or 0. */
uint32_t nfp_hip_wave_size(void);

/* What hipDeviceSetLimit asked for, or 0. */
size_t nfp_hip_stack_bytes(void);

/* ---- resource.c */

/* The nfp_part of what a split leaves over. Its groups count from 1. */
enum { REMAINDER_PART = 0 };

/* ---- stream.c */

/* How many threads the context of a live stream gives it, or 0 if it has no context. */
uint32_t nfp_hip_stream_threads(hipStream_t stream);

/* ---- place.c */

/* Once in each launch, clears the places that an earlier mistake left on the calling thread. */
void nfp_hip_reset_places(uint64_t launch);

/* ---- handles.c: the addresses that programs hold, so that a stale one is an error */

typedef enum handle_kind {
    HANDLE_STREAM,
    HANDLE_EVENT,
    HANDLE_HOST_MEMORY,
    HANDLE_MANAGED_MEMORY,
    HANDLE_REGISTERED_MEMORY,
    HANDLE_ARRAY,
    HANDLE_TEXTURE,
    HANDLE_DESCRIPTOR,
    HANDLE_CONTEXT,
} handle_kind;

hipError_t nfp_hip_remember(handle_kind kind, const void *address);
bool nfp_hip_knows(handle_kind kind, const void *address);

/* Returns whether the address was known. */
bool nfp_hip_forget(handle_kind kind, const void *address);

/* Returns a remembered copy of `object`, or NULL. */
void *nfp_hip_create(handle_kind kind, const void *object, size_t size);
hipError_t nfp_hip_destroy(handle_kind kind, void *object);

#endif
