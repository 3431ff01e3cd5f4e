/* The device's compute units, and splitting them into groups. */
#include "state.h"

#include "base/sizes.h"

static hipDevResource units(unsigned count, unsigned alignment, unsigned flags)
{
    return (hipDevResource){.type = hipDevResourceTypeSm,
                            .sm = {count, alignment, alignment, flags}};
}

hipError_t hipDeviceGetDevResource(hipDevice_t device, hipDevResource *resource,
                                   hipDevResourceType type)
{
    int count;
    TRY(hipDeviceGetAttribute(&count, hipDeviceAttributeMultiprocessorCount, device));
    if (type == hipDevResourceTypeSm)
        ANSWER(resource, units((unsigned)count, 1, 0));
    REQUIRE(type == hipDevResourceTypeWorkqueueConfig || type == hipDevResourceTypeWorkqueue,
            hipErrorInvalidResourceType);
    const hipDevResource queues = {.type = type, .wqConfig = {.wqConcurrencyLimit = 1}};
    ANSWER(resource, queues);
}

/* A split under way. It holds a copy, since a caller may have the results replace the input. */
typedef struct split {
    hipDevSmResource left;
    unsigned number, parts;
} split;

static hipError_t start_split(split *started, const hipDevResource *input)
{
    static _Atomic unsigned splits;
    REQUIRE(input, hipErrorInvalidValue);
    REQUIRE(input->type == hipDevResourceTypeSm, hipErrorInvalidResourceType);
    REQUIRE(input->sm.smCoscheduledAlignment > 0, hipErrorInvalidResourceConfiguration);
    *started = (split){.left = input->sm, .number = ++splits};
    return hipSuccess;
}

static hipDevResource take(split *from, unsigned count, unsigned alignment, unsigned flags)
{
    hipDevResource part = units(count, alignment, flags);
    part.nfp_split = from->number;
    part.nfp_part = ++from->parts;
    from->left.smCount -= count;
    return part;
}

static hipDevResource take_rest(split *from)
{
    if (from->left.smCount == 0)
        return (hipDevResource){.type = hipDevResourceTypeInvalid};
    hipDevResource rest = take(from, from->left.smCount, from->left.smCoscheduledAlignment, 0);
    rest.nfp_part = REMAINDER_PART;
    return rest;
}

hipError_t hipDevSmResourceSplitByCount(hipDevResource *groups, unsigned *count,
                                        const hipDevResource *input, hipDevResource *remainder,
                                        unsigned flags, unsigned min_units)
{
    REQUIRE(!(flags & hipDevSmResourceSplitIgnoreSmCoscheduling), hipErrorNotSupported);
    REQUIRE(count && flags <= hipDevSmResourceSplitMaxPotentialClusterSize, hipErrorInvalidValue);
    split whole;
    TRY(start_split(&whole, input));
    const unsigned alignment = whole.left.smCoscheduledAlignment;
    const uint64_t size = (nfp_max(min_units, 1) + alignment - 1) / alignment * alignment;
    const unsigned fitting = (unsigned)(whole.left.smCount / size);
    if (!groups)
        ANSWER(count, fitting);
    *count = (unsigned)nfp_min(*count, fitting);
    for (unsigned i = 0; i < *count; i++)
        groups[i] = take(&whole, (unsigned)size, alignment, 0);
    if (remainder)
        *remainder = take_rest(&whole);
    return hipSuccess;
}

/* Returns `shape` with what it leaves open filled in. */
static hipDevSmResourceGroupParams settle(hipDevSmResourceGroupParams shape, hipDevSmResource left)
{
    if (shape.coscheduledSmCount == 0)
        shape.coscheduledSmCount = left.smCoscheduledAlignment;
    if (shape.preferredCoscheduledSmCount == 0)
        shape.preferredCoscheduledSmCount = shape.coscheduledSmCount;
    const bool backfills = shape.flags == hipDevSmResourceGroupBackfill;
    if (shape.smCount == 0)
        shape.smCount = left.smCount - (backfills ? 0 : left.smCount % shape.coscheduledSmCount);
    return shape;
}

static hipError_t check_shapes(const hipDevSmResourceGroupParams *shapes, unsigned count,
                               hipDevSmResource left)
{
    REQUIRE(shapes, hipErrorInvalidValue);
    for (unsigned i = 0; i < count; i++) {
        const hipDevSmResourceGroupParams shape = settle(shapes[i], left);
        REQUIRE(shape.flags <= hipDevSmResourceGroupBackfill, hipErrorInvalidValue);
        REQUIRE(shape.smCount >= shape.coscheduledSmCount && shape.smCount <= left.smCount,
                hipErrorInvalidResourceConfiguration);
        REQUIRE(shape.flags == hipDevSmResourceGroupBackfill ||
                    shape.smCount % shape.coscheduledSmCount == 0,
                hipErrorInvalidResourceConfiguration);
        left.smCount -= shape.smCount;
    }
    return hipSuccess;
}

hipError_t hipDevSmResourceSplit(hipDevResource *groups, unsigned count,
                                 const hipDevResource *input, hipDevResource *remainder,
                                 unsigned flags, hipDevSmResourceGroupParams *shapes)
{
    REQUIRE(flags == 0, hipErrorInvalidValue);
    split whole;
    TRY(start_split(&whole, input));
    TRY(check_shapes(shapes, count, whole.left));
    for (unsigned i = 0; i < count; i++) {
        shapes[i] = settle(shapes[i], whole.left);
        const hipDevResource group =
            take(&whole, shapes[i].smCount, shapes[i].coscheduledSmCount, shapes[i].flags);
        if (groups)
            groups[i] = group;
    }
    if (remainder)
        *remainder = take_rest(&whole);
    return hipSuccess;
}
