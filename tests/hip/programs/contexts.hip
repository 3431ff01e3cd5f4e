/* Execution contexts, against HIP's manual. Its release notes give the error of a detached stream.
 */
#include "check.h"

#include <pthread.h>
#include <unistd.h>

#define OK(call) CHECK((call) == hipSuccess)
#define FAILS(call, error) CHECK((call) == (error) && hipGetLastError() == (error))

constexpr hipDevResourceType SM = hipDevResourceTypeSm;
constexpr hipError_t MISFIT = hipErrorInvalidResourceConfiguration;

hipDevResource whole_device()
{
    hipDevResource all = {};
    OK(hipDeviceGetDevResource(0, &all, SM));
    return all;
}

/* Splitting is arithmetic, so it can be tried on more units than this machine has. */
hipDevResource imagined(unsigned count, unsigned alignment)
{
    hipDevResource all = whole_device();
    all.sm = {count, alignment, alignment, 0};
    return all;
}

hipExecutionCtx_t context_of(hipDevResource *resources, unsigned count)
{
    hipDevResourceDesc_t descriptor;
    hipExecutionCtx_t context;
    OK(hipDevResourceGenerateDesc(&descriptor, resources, count));
    OK(hipGreenCtxCreate(&context, descriptor, 0, 0));
    return context;
}

void equal_splits()
{
    const hipDevResource all = imagined(22, 2);
    hipDevResource groups[11], rest;
    for (unsigned least = 0; least <= 24; least++)
        for (unsigned asked = 1; asked <= 11; asked++) {
            const unsigned size = least == 0 ? 2 : least + least % 2;
            unsigned count = asked, possible = 0;
            OK(hipDevSmResourceSplitByCount(nullptr, &possible, &all, nullptr, 0, least));
            OK(hipDevSmResourceSplitByCount(groups, &count, &all, &rest, 0, least));
            CHECK(possible == 22 / size && count == min(asked, possible));
            for (unsigned i = 0; i < count; i++)
                CHECK(groups[i].type == SM && groups[i].sm.smCount == size);
            CHECK(rest.sm.smCount == 22 - count * size);
            CHECK(rest.type == (rest.sm.smCount ? SM : hipDevResourceTypeInvalid));
        }
    unsigned count = 1;
    OK(hipDevSmResourceSplitByCount(groups, &count, &all, &rest, 0, ~0U));
    CHECK(count == 0 && rest.sm.smCount == 22);
    count = 2;
    OK(hipDevSmResourceSplitByCount(groups, &count, &rest, &rest, 0, 4));
    CHECK(count == 2 && rest.sm.smCount == 14);

    const hipDevResource unset = {};
    FAILS(hipDevSmResourceSplitByCount(groups, &count, &unset, nullptr, 0, 1),
          hipErrorInvalidResourceType);
    FAILS(hipDevSmResourceSplitByCount(groups, nullptr, &all, nullptr, 0, 1), hipErrorInvalidValue);
    FAILS(hipDevSmResourceSplitByCount(groups, &count, &all, nullptr,
                                       hipDevSmResourceSplitIgnoreSmCoscheduling, 1),
          hipErrorNotSupported);
}

void unequal_splits()
{
    const hipDevResource all = imagined(30, 2);
    hipDevResource groups[2], rest;
    hipDevSmResourceGroupParams shapes[2] = {{16, 0, 0, 0}, {0, 4, 0, 0}};
    OK(hipDevSmResourceSplit(groups, 2, &all, &rest, 0, shapes));
    CHECK(groups[0].sm.smCount == 16 && groups[1].sm.smCount == 12 && rest.sm.smCount == 2);
    CHECK(shapes[0].coscheduledSmCount == 2 && shapes[0].preferredCoscheduledSmCount == 2);
    CHECK(shapes[1].smCount == 12 && groups[1].sm.smCoscheduledAlignment == 4);

    shapes[1] = {0, 4, 0, hipDevSmResourceGroupBackfill};
    OK(hipDevSmResourceSplit(nullptr, 2, &all, &rest, 0, shapes));
    CHECK(shapes[1].smCount == 14 && rest.type == hipDevResourceTypeInvalid);

    for (unsigned too_many_or_odd : {16U, 3U, ~0U - 1}) {
        shapes[0] = {16, 0, 0, 0};
        shapes[1] = {too_many_or_odd, 0, 0, 0};
        FAILS(hipDevSmResourceSplit(groups, 2, &all, nullptr, 0, shapes), MISFIT);
        CHECK(groups[1].sm.smCount == 12 && shapes[0].coscheduledSmCount == 0);
    }
    shapes[0] = shapes[1] = {}; /* The first takes all, and a group is never empty. */
    FAILS(hipDevSmResourceSplit(groups, 2, &all, nullptr, 0, shapes), MISFIT);
    FAILS(hipDevSmResourceSplit(groups, 1, &all, nullptr, 1, shapes), hipErrorInvalidValue);
    FAILS(hipDevSmResourceSplit(groups, 1, &all, nullptr, 0, nullptr), hipErrorInvalidValue);
}

void descriptors()
{
    const hipDevResource all = imagined(16, 2);
    hipDevResource parts[4] = {}, held;
    hipDevSmResourceGroupParams shapes[2] = {{4, 4, 0, 0}, {6, 0, 0, 0}};
    OK(hipDevSmResourceSplit(parts + 1, 2, &all, parts, 0, shapes));
    hipDevResourceDesc_t descriptor;
    FAILS(hipDevResourceGenerateDesc(&descriptor, parts, 3), MISFIT); /* unlike alignments */
    FAILS(hipDevResourceGenerateDesc(&descriptor, parts + 3, 1), hipErrorInvalidResourceType);
    FAILS(hipDevResourceGenerateDesc(&descriptor, parts, 0), hipErrorInvalidValue);

    parts[2] = parts[1];
    parts[3].type = hipDevResourceTypeWorkqueueConfig;
    parts[3].wqConfig = {0, 4, hipDevWorkqueueConfigScopeGreenCtxBalanced};
    hipExecutionCtx_t context = context_of(parts, 4);
    OK(hipExecutionCtxGetDevResource(context, &held, SM));
    CHECK(held.sm.smCount == 6 + 4);
    OK(hipExecutionCtxGetDevResource(context, &held, hipDevResourceTypeWorkqueueConfig));
    CHECK(held.wqConfig.wqConcurrencyLimit == 4);
    FAILS(hipExecutionCtxGetDevResource(context, &held, hipDevResourceTypeWorkqueue),
          hipErrorInvalidResourceType);
    OK(hipExecutionCtxDestroy(context));

    OK(hipDeviceGetDevResource(0, parts + 2, hipDevResourceTypeWorkqueue));
    FAILS(hipDevResourceGenerateDesc(&descriptor, parts + 1, 3), MISFIT); /* queues twice */
    OK(hipDevSmResourceSplit(parts + 2, 1, &all, nullptr, 0, shapes));
    FAILS(hipDevResourceGenerateDesc(&descriptor, parts + 1, 2), MISFIT); /* two splits */
    OK(hipDevResourceGenerateDesc(&descriptor, parts + 3, 1));
    FAILS(hipGreenCtxCreate(&context, descriptor, 0, 0), MISFIT); /* no units */
    FAILS(hipGreenCtxCreate(&context, descriptor, 1, 0), hipErrorInvalidDevice);
    FAILS(hipGreenCtxCreate(&context, nullptr, 0, 0), hipErrorInvalidValue);
}

/* It dawdles, so that any other thread that may take a workgroup does. */
__global__ void note_thread(pthread_t *threads)
{
    usleep(500);
    threads[blockIdx.x] = pthread_self();
}

void streams()
{
    hipDeviceProp_t properties;
    OK(hipGetDeviceProperties(&properties, 0));
    hipDevResource all = whole_device(), one, held;
    CHECK(all.sm.smCount == unsigned(properties.multiProcessorCount));
    unsigned count = 1;
    OK(hipDevSmResourceSplitByCount(&one, &count, &all, nullptr, 0, 1));
    hipExecutionCtx_t context = context_of(&one, 1), primary;
    hipStream_t stream;
    OK(hipExecutionCtxStreamCreate(&stream, context, hipStreamNonBlocking, -1));
    int priority, device = -1;
    CHECK(hipStreamGetPriority(stream, &priority) == hipSuccess && priority == -1);
    CHECK(hipExecutionCtxGetDevice(&device, context) == hipSuccess && device == 0);
    CHECK(hipStreamGetDevResource(stream, &held, SM) == hipSuccess && held.sm.smCount == 1);
    OK(hipStreamGetDevResource(nullptr, &held, SM));
    CHECK(held.sm.smCount == all.sm.smCount);
    FAILS(hipStreamGetDevResource(stream, &held, hipDevResourceTypeWorkqueueConfig),
          hipErrorInvalidResourceType);

    hipEvent_t start, stop;
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    pthread_t threads[64] = {};
    OK(hipExecutionCtxRecordEvent(context, start));
    note_thread<<<64, 1, 0, stream>>>(threads);
    OK(hipExecutionCtxRecordEvent(context, stop));
    OK(hipExecutionCtxWaitEvent(context, stop));
    OK(hipExecutionCtxSynchronize(context));
    for (pthread_t thread : threads)
        CHECK(thread && thread == threads[0]);
    float milliseconds;
    CHECK(hipEventElapsedTime(&milliseconds, start, stop) == hipSuccess && milliseconds >= 32);

    unsigned long long id, primary_id;
    OK(hipDeviceGetExecutionCtx(&primary, 0));
    OK(hipExecutionCtxGetId(context, &id));
    CHECK(hipExecutionCtxGetId(primary, &primary_id) == hipSuccess && id != primary_id);
    OK(hipExecutionCtxGetDevResource(primary, &held, SM));
    CHECK(held.sm.smCount == all.sm.smCount);
    FAILS(hipExecutionCtxDestroy(primary), hipErrorInvalidValue);

    OK(hipExecutionCtxDestroy(context));
    FAILS(hipExecutionCtxSynchronize(context), hipErrorContextIsDestroyed);
    /* Some of these are likely to have the address of the one that is gone. */
    for (int i = 0; i < 32; i++) {
        context = context_of(&one, 1);
        FAILS(hipStreamSynchronize(stream), hipErrorStreamDetached);
        OK(hipExecutionCtxDestroy(context));
    }
    note_thread<<<1, 1, 0, stream>>>(nullptr);
    CHECK(hipGetLastError() == hipErrorStreamDetached);
    CHECK(hipStreamGetPriority(stream, &priority) == hipSuccess && priority == -1);
    OK(hipStreamDestroy(stream));
}

int main()
{
    equal_splits();
    unequal_splits();
    descriptors();
    streams();
    return verdict();
}
