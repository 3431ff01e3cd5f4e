/* Execution contexts, and the descriptors that bundle resources for them. */
#include "state.h"

/* HIP has no call that frees one. */
struct ihipDevResourceDesc_t {
    hipDevResource units, queues; /* hipDevResourceTypeInvalid where there are none */
};

struct ihipExecutionCtx_t {
    unsigned long long id;
    struct ihipDevResourceDesc_t holds;
};

/* It has the whole device. */
static struct ihipExecutionCtx_t primary = {.id = 1};

/* Adds the compute units of resources[index] to `sum`, unless an earlier one is the same. */
static hipError_t add_units(hipDevResource *sum, const hipDevResource *resources, unsigned index)
{
    const hipDevResource *added = &resources[index];
    REQUIRE(added->sm.smCount > 0, hipErrorInvalidResourceConfiguration);
    if (sum->type == hipDevResourceTypeInvalid)
        ANSWER(sum, *added);
    REQUIRE(added->nfp_split == sum->nfp_split, hipErrorInvalidResourceConfiguration);
    REQUIRE(added->sm.smCoscheduledAlignment == sum->sm.smCoscheduledAlignment ||
                added->nfp_part == REMAINDER_PART || sum->nfp_part == REMAINDER_PART,
            hipErrorInvalidResourceConfiguration);
    for (unsigned i = 0; i < index; i++)
        if (resources[i].type == added->type && resources[i].nfp_part == added->nfp_part)
            return hipSuccess;
    /* The sum takes the alignment of a group, so that later groups are compared with that. */
    const unsigned count = sum->sm.smCount + added->sm.smCount;
    if (sum->nfp_part == REMAINDER_PART)
        *sum = *added;
    sum->sm.smCount = count;
    return hipSuccess;
}

static hipError_t add_queues(hipDevResource *queues, const hipDevResource *added)
{
    const bool is_configuration = added->type == hipDevResourceTypeWorkqueueConfig;
    REQUIRE(is_configuration || added->type == hipDevResourceTypeWorkqueue,
            hipErrorInvalidResourceType);
    REQUIRE(queues->type == hipDevResourceTypeInvalid, hipErrorInvalidResourceConfiguration);
    REQUIRE(!is_configuration || added->wqConfig.device == 0, hipErrorInvalidResourceConfiguration);
    ANSWER(queues, *added);
}

hipError_t hipDevResourceGenerateDesc(hipDevResourceDesc_t *descriptor, hipDevResource *resources,
                                      unsigned count)
{
    REQUIRE(descriptor && resources && count > 0, hipErrorInvalidValue);
    struct ihipDevResourceDesc_t fresh = {0};
    for (unsigned i = 0; i < count; i++)
        TRY(resources[i].type == hipDevResourceTypeSm ? add_units(&fresh.units, resources, i)
                                                      : add_queues(&fresh.queues, &resources[i]));
    *descriptor = nfp_hip_create(HANDLE_DESCRIPTOR, &fresh, sizeof fresh);
    REQUIRE(*descriptor, hipErrorOutOfMemory);
    return hipSuccess;
}

hipError_t hipGreenCtxCreate(hipExecutionCtx_t *context, hipDevResourceDesc_t descriptor,
                             int device, unsigned flags)
{
    static _Atomic unsigned long long created;
    REQUIRE(context && nfp_hip_knows(HANDLE_DESCRIPTOR, descriptor) && flags == 0,
            hipErrorInvalidValue);
    TRY(hipSetDevice(device));
    REQUIRE(descriptor->units.type == hipDevResourceTypeSm, hipErrorInvalidResourceConfiguration);
    const struct ihipExecutionCtx_t fresh = {primary.id + ++created, *descriptor};
    *context = nfp_hip_create(HANDLE_CONTEXT, &fresh, sizeof fresh);
    REQUIRE(*context, hipErrorOutOfMemory);
    return hipSuccess;
}

hipError_t hipDeviceGetExecutionCtx(hipExecutionCtx_t *context, int device)
{
    TRY(hipSetDevice(device));
    ANSWER(context, &primary);
}

static hipError_t check(hipExecutionCtx_t context)
{
    REQUIRE(context, hipErrorInvalidValue);
    REQUIRE(context == &primary || nfp_hip_knows(HANDLE_CONTEXT, context),
            hipErrorContextIsDestroyed);
    return hipSuccess;
}

hipError_t hipExecutionCtxDestroy(hipExecutionCtx_t context)
{
    TRY(check(context));
    REQUIRE(context != &primary, hipErrorInvalidValue);
    return nfp_hip_destroy(HANDLE_CONTEXT, context);
}

hipError_t hipExecutionCtxGetDevice(int *device, hipExecutionCtx_t context)
{
    TRY(check(context));
    return hipGetDevice(device);
}

hipError_t hipExecutionCtxGetId(hipExecutionCtx_t context, unsigned long long *id)
{
    TRY(check(context));
    ANSWER(id, context->id);
}

hipError_t hipExecutionCtxGetDevResource(hipExecutionCtx_t context, hipDevResource *resource,
                                         hipDevResourceType type)
{
    TRY(check(context));
    if (context == &primary)
        return hipDeviceGetDevResource(0, resource, type);
    const hipDevResource *held =
        type == hipDevResourceTypeSm ? &context->holds.units : &context->holds.queues;
    REQUIRE(type != hipDevResourceTypeInvalid && held->type == type, hipErrorInvalidResourceType);
    ANSWER(resource, *held);
}

hipError_t hipExecutionCtxSynchronize(hipExecutionCtx_t context)
{
    TRY(check(context));
    return hipDeviceSynchronize();
}
