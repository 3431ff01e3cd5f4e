/* Execution contexts: streams that are confined to a share of the device. Part of
 * <hip/hip_runtime_api.h>.
 *
 * A compute unit, which these names call an SM, is one of the CPU runtime's threads. */
#ifndef NARROWFP_HIP_CONTEXT_H
#define NARROWFP_HIP_CONTEXT_H

typedef struct ihipDevResourceDesc_t *hipDevResourceDesc_t;
typedef struct ihipExecutionCtx_t *hipExecutionCtx_t;

typedef enum hipDevResourceType {
    hipDevResourceTypeInvalid = 0,
    hipDevResourceTypeSm = 1,
    hipDevResourceTypeWorkqueueConfig = 1000,
    hipDevResourceTypeWorkqueue = 10000,
} hipDevResourceType;

typedef enum hipDevSmResourceGroup_flags {
    hipDevSmResourceGroupDefault,
    hipDevSmResourceGroupBackfill, /**< The size need not be a multiple of coscheduledSmCount. */
} hipDevSmResourceGroup_flags;

typedef enum hipDevSmResourceSplitByCount_flags {
    hipDevSmResourceSplitIgnoreSmCoscheduling = 1, /**< Not supported, as in HIP. */
    hipDevSmResourceSplitMaxPotentialClusterSize = 2,
} hipDevSmResourceSplitByCount_flags;

typedef enum hipDevWorkqueueConfigScope {
    hipDevWorkqueueConfigScopeDeviceCtx,
    hipDevWorkqueueConfigScopeGreenCtxBalanced,
} hipDevWorkqueueConfigScope;

typedef struct hipDevSmResource {
    unsigned smCount, minSmPartitionSize, smCoscheduledAlignment, flags;
} hipDevSmResource;

/** A hint, which is kept and changes nothing. */
typedef struct hipDevWorkqueueConfigResource {
    int device;
    unsigned wqConcurrencyLimit;
    hipDevWorkqueueConfigScope sharingScope;
} hipDevWorkqueueConfigResource;

typedef struct hipDevWorkqueueResource {
    unsigned char reserved[40];
} hipDevWorkqueueResource;

typedef struct hipDevResource_st {
    hipDevResourceType type;
    unsigned nfp_split, nfp_part; /**< Which call made it, and which of its results it is. */
    union {
        hipDevSmResource sm;
        hipDevWorkqueueConfigResource wqConfig;
        hipDevWorkqueueResource wq;
    };
    struct hipDevResource_st *nextResource;
} hipDevResource;

/** A count of 0 leaves the choice to hipDevSmResourceSplit, which writes it back. */
typedef struct hipDevSmResourceGroupParams_st {
    unsigned smCount, coscheduledSmCount, preferredCoscheduledSmCount, flags;
} hipDevSmResourceGroupParams;

/* ---- Resources. A split with NULL for `groups` only says what it would do. */

NFP_API hipError_t hipDeviceGetDevResource(hipDevice_t device, hipDevResource *resource,
                                           hipDevResourceType type);
NFP_API hipError_t hipDevSmResourceSplitByCount(hipDevResource *groups, unsigned *count,
                                                const hipDevResource *input,
                                                hipDevResource *remainder, unsigned flags,
                                                unsigned min_units);
NFP_API hipError_t hipDevSmResourceSplit(hipDevResource *groups, unsigned count,
                                         const hipDevResource *input, hipDevResource *remainder,
                                         unsigned flags, hipDevSmResourceGroupParams *shapes);
NFP_API hipError_t hipDevResourceGenerateDesc(hipDevResourceDesc_t *descriptor,
                                              hipDevResource *resources, unsigned count);

/* ---- Contexts */

NFP_API hipError_t hipGreenCtxCreate(hipExecutionCtx_t *context, hipDevResourceDesc_t descriptor,
                                     int device, unsigned flags);
NFP_API hipError_t hipDeviceGetExecutionCtx(hipExecutionCtx_t *context, int device);
NFP_API hipError_t hipExecutionCtxDestroy(hipExecutionCtx_t context);
NFP_API hipError_t hipExecutionCtxGetDevice(int *device, hipExecutionCtx_t context);
NFP_API hipError_t hipExecutionCtxGetId(hipExecutionCtx_t context, unsigned long long *id);
NFP_API hipError_t hipExecutionCtxGetDevResource(hipExecutionCtx_t context,
                                                 hipDevResource *resource, hipDevResourceType type);
NFP_API hipError_t hipExecutionCtxSynchronize(hipExecutionCtx_t context);

/* ---- Their streams and events. A stream that outlives its context takes no more work. */

NFP_API hipError_t hipExecutionCtxStreamCreate(hipStream_t *stream, hipExecutionCtx_t context,
                                               unsigned flags, int priority);
NFP_API hipError_t hipStreamGetDevResource(hipStream_t stream, hipDevResource *resource,
                                           hipDevResourceType type);
NFP_API hipError_t hipExecutionCtxRecordEvent(hipExecutionCtx_t context, hipEvent_t event);
NFP_API hipError_t hipExecutionCtxWaitEvent(hipExecutionCtx_t context, hipEvent_t event);

#endif
