/* Streams and events. Work is done as it is asked for, so a stream is always empty, and an event is
 * the time at which it was recorded. */
#include "state.h"

#include <time.h>

enum { GREATEST_PRIORITY = -1, LEAST_PRIORITY = 1 };

struct ihipStream_t {
    unsigned flags;
    int priority;
    hipExecutionCtx_t context;     /* or NULL */
    unsigned long long context_id; /* A later context may have the same address. */
};

struct ihipEvent_t {
    bool is_timed, is_recorded;
    long long nanoseconds;
};

long long nfp_hip_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static bool is_built_in(hipStream_t stream)
{
    return !stream || stream == hipStreamLegacy || stream == hipStreamPerThread;
}

static bool exists(hipStream_t stream)
{
    return is_built_in(stream) || nfp_hip_knows(HANDLE_STREAM, stream);
}

static bool has_context(hipStream_t stream)
{
    return !is_built_in(stream) && stream->context;
}

static bool is_detached(hipStream_t stream)
{
    unsigned long long id;
    return has_context(stream) &&
           (hipExecutionCtxGetId(stream->context, &id) != hipSuccess || id != stream->context_id);
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority)
{
    REQUIRE(stream && flags <= hipStreamNonBlocking, hipErrorInvalidValue);
    const int clamped = priority < 0 ? GREATEST_PRIORITY : priority > 0 ? LEAST_PRIORITY : 0;
    const struct ihipStream_t fresh = {.flags = flags, .priority = clamped};
    *stream = nfp_hip_create(HANDLE_STREAM, &fresh, sizeof fresh);
    REQUIRE(*stream, hipErrorOutOfMemory);
    return hipSuccess;
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    return hipStreamCreateWithPriority(stream, flags, 0);
}

hipError_t hipStreamCreate(hipStream_t *stream)
{
    return hipStreamCreateWithFlags(stream, hipStreamDefault);
}

hipError_t hipExecutionCtxStreamCreate(hipStream_t *stream, hipExecutionCtx_t context,
                                       unsigned flags, int priority)
{
    unsigned long long id;
    TRY(hipExecutionCtxGetId(context, &id));
    TRY(hipStreamCreateWithPriority(stream, flags, priority));
    (*stream)->context = context;
    (*stream)->context_id = id;
    return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    return nfp_hip_destroy(HANDLE_STREAM, stream);
}

hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    if (least)
        *least = LEAST_PRIORITY;
    if (greatest)
        *greatest = GREATEST_PRIORITY;
    return hipSuccess;
}

hipError_t hipStreamQuery(hipStream_t stream)
{
    REQUIRE(exists(stream), hipErrorInvalidHandle);
    REQUIRE(!is_detached(stream), hipErrorStreamDetached);
    return hipDeviceSynchronize();
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    return hipStreamQuery(stream);
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags)
{
    REQUIRE(exists(stream), hipErrorInvalidHandle);
    ANSWER(flags, is_built_in(stream) ? hipStreamDefault : stream->flags);
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority)
{
    REQUIRE(exists(stream), hipErrorInvalidHandle);
    ANSWER(priority, is_built_in(stream) ? 0 : stream->priority);
}

hipError_t hipStreamGetDevResource(hipStream_t stream, hipDevResource *resource,
                                   hipDevResourceType type)
{
    REQUIRE(type == hipDevResourceTypeSm, hipErrorInvalidResourceType);
    TRY(hipStreamQuery(stream));
    return has_context(stream) ? hipExecutionCtxGetDevResource(stream->context, resource, type)
                               : hipDeviceGetDevResource(0, resource, type);
}

uint32_t nfp_hip_stream_threads(hipStream_t stream)
{
    hipDevResource units = {0};
    if (has_context(stream))
        (void)hipStreamGetDevResource(stream, &units, hipDevResourceTypeSm);
    return units.sm.smCount;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags)
{
    REQUIRE(flags == 0, hipErrorInvalidValue);
    TRY(hipStreamQuery(stream));
    return hipEventQuery(event);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *data,
                                unsigned flags)
{
    REQUIRE(callback && flags == 0, hipErrorInvalidValue);
    TRY(hipStreamQuery(stream));
    callback(stream, hipSuccess, data);
    return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data)
{
    REQUIRE(function, hipErrorInvalidValue);
    TRY(hipStreamQuery(stream));
    function(data);
    return hipSuccess;
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    REQUIRE(event, hipErrorInvalidValue);
    const struct ihipEvent_t fresh = {.is_timed = !(flags & hipEventDisableTiming)};
    *event = nfp_hip_create(HANDLE_EVENT, &fresh, sizeof fresh);
    REQUIRE(*event, hipErrorOutOfMemory);
    return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t *event)
{
    return hipEventCreateWithFlags(event, hipEventDefault);
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    return nfp_hip_destroy(HANDLE_EVENT, event);
}

hipError_t hipEventQuery(hipEvent_t event)
{
    REQUIRE(nfp_hip_knows(HANDLE_EVENT, event), hipErrorInvalidHandle);
    return hipDeviceSynchronize();
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    return hipEventQuery(event);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    TRY(hipStreamWaitEvent(stream, event, 0));
    event->is_recorded = true;
    event->nanoseconds = nfp_hip_clock();
    return hipSuccess;
}

hipError_t hipExecutionCtxRecordEvent(hipExecutionCtx_t context, hipEvent_t event)
{
    TRY(hipExecutionCtxSynchronize(context));
    return hipEventRecord(event, NULL);
}

hipError_t hipExecutionCtxWaitEvent(hipExecutionCtx_t context, hipEvent_t event)
{
    TRY(hipExecutionCtxSynchronize(context));
    return hipEventQuery(event);
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
{
    TRY(hipEventQuery(start));
    TRY(hipEventQuery(stop));
    REQUIRE(start->is_timed && start->is_recorded && stop->is_timed && stop->is_recorded,
            hipErrorInvalidHandle);
    ANSWER(milliseconds, (float)((double)(stop->nanoseconds - start->nanoseconds) / 1e6));
}
