/* Streams and events. Work is done as it is asked for, so a stream is always empty, and an event is
 * the time at which it was recorded. */
#include "state.h"

#include <time.h>

enum { GREATEST_PRIORITY = -1, LEAST_PRIORITY = 1 };

struct ihipStream_t {
    unsigned flags;
    int priority;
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

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority)
{
    REQUIRE(stream && flags <= hipStreamNonBlocking, hipErrorInvalidValue);
    const int clamped = priority < 0 ? GREATEST_PRIORITY : priority > 0 ? LEAST_PRIORITY : 0;
    const struct ihipStream_t fresh = {flags, clamped};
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
    REQUIRE(is_built_in(stream) || nfp_hip_knows(HANDLE_STREAM, stream), hipErrorInvalidHandle);
    return hipDeviceSynchronize();
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    return hipStreamQuery(stream);
}

hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags)
{
    TRY(hipStreamQuery(stream));
    ANSWER(flags, is_built_in(stream) ? hipStreamDefault : stream->flags);
}

hipError_t hipStreamGetPriority(hipStream_t stream, int *priority)
{
    TRY(hipStreamQuery(stream));
    ANSWER(priority, is_built_in(stream) ? 0 : stream->priority);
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

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
{
    TRY(hipEventQuery(start));
    TRY(hipEventQuery(stop));
    REQUIRE(start->is_timed && start->is_recorded && stop->is_timed && stop->is_recorded,
            hipErrorInvalidHandle);
    ANSWER(milliseconds, (float)((double)(stop->nanoseconds - start->nanoseconds) / 1e6));
}
