/* What a program can ask about the device. */
#ifndef NARROWFP_HIP_DEVICE_H
#define NARROWFP_HIP_DEVICE_H

#include <stddef.h>

/* clang-format off */

/* The attribute's name after hipDeviceAttribute, and the member of hipDeviceProp_t that answers it.
 * New rows go at the end. */
#define NFP_HIP_DEVICE_ATTRIBUTES(X)                                     \
    X(WarpSize,                         warpSize)                        \
    X(MaxThreadsPerBlock,               maxThreadsPerBlock)              \
    X(MaxBlockDimX,                     maxThreadsDim[0])                \
    X(MaxBlockDimY,                     maxThreadsDim[1])                \
    X(MaxBlockDimZ,                     maxThreadsDim[2])                \
    X(MaxGridDimX,                      maxGridSize[0])                  \
    X(MaxGridDimY,                      maxGridSize[1])                  \
    X(MaxGridDimZ,                      maxGridSize[2])                  \
    X(MaxSharedMemoryPerBlock,          sharedMemPerBlock)               \
    X(SharedMemPerBlockOptin,           sharedMemPerBlockOptin)          \
    X(SharedMemPerMultiprocessor,       sharedMemPerMultiprocessor)      \
    X(MaxSharedMemoryPerMultiprocessor, maxSharedMemoryPerMultiProcessor) \
    X(TotalConstantMemory,              totalConstMem)                   \
    X(MaxRegistersPerBlock,             regsPerBlock)                    \
    X(MaxRegistersPerMultiprocessor,    regsPerMultiprocessor)           \
    X(MultiprocessorCount,              multiProcessorCount)             \
    X(MaxThreadsPerMultiProcessor,      maxThreadsPerMultiProcessor)     \
    X(MaxBlocksPerMultiProcessor,       maxBlocksPerMultiProcessor)      \
    X(ClockRate,                        clockRate)                       \
    X(ClockInstructionRate,             clockInstructionRate)            \
    X(WallClockRate,                    clockRate)                       \
    X(MemoryClockRate,                  memoryClockRate)                 \
    X(MemoryBusWidth,                   memoryBusWidth)                  \
    X(L2CacheSize,                      l2CacheSize)                     \
    X(MaxPitch,                         memPitch)                        \
    X(TextureAlignment,                 textureAlignment)                \
    X(TexturePitchAlignment,            texturePitchAlignment)           \
    X(ComputeCapabilityMajor,           major)                           \
    X(ComputeCapabilityMinor,           minor)                           \
    X(ComputeMode,                      computeMode)                     \
    X(ConcurrentKernels,                concurrentKernels)               \
    X(AsyncEngineCount,                 asyncEngineCount)                \
    X(Integrated,                       integrated)                      \
    X(IsMultiGpuBoard,                  isMultiGpuBoard)                 \
    X(IsLargeBar,                       isLargeBar)                      \
    X(CanMapHostMemory,                 canMapHostMemory)                \
    X(UnifiedAddressing,                unifiedAddressing)               \
    X(ManagedMemory,                    managedMemory)                   \
    X(ConcurrentManagedAccess,          concurrentManagedAccess)         \
    X(PageableMemoryAccess,             pageableMemoryAccess)            \
    X(MemoryPoolsSupported,             memoryPoolsSupported)            \
    X(CooperativeLaunch,                cooperativeLaunch)               \
    X(CooperativeMultiDeviceLaunch,     cooperativeMultiDeviceLaunch)    \
    X(KernelExecTimeout,                kernelExecTimeoutEnabled)        \
    X(EccEnabled,                       ECCEnabled)                      \
    X(PciBusId,                         pciBusID)                        \
    X(PciDeviceId,                      pciDeviceID)                     \
    X(PciDomainID,                      pciDomainID)                     \
    X(AsicRevision,                     asicRevision)                    \
    X(ImageSupport,                     imageSupport)

#define NFP_HIP_ATTRIBUTE_ENUMERATOR(name, member) hipDeviceAttribute##name,
typedef enum hipDeviceAttribute_t {
    NFP_HIP_DEVICE_ATTRIBUTES(NFP_HIP_ATTRIBUTE_ENUMERATOR)
} hipDeviceAttribute_t;
#undef NFP_HIP_ATTRIBUTE_ENUMERATOR

/* clang-format on */

typedef struct hipDeviceArch_t {
    unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1;
    unsigned hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1;
    unsigned hasSharedInt64Atomics : 1, hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1;
    unsigned hasWarpShuffle : 1, hasFunnelShift : 1, hasThreadFenceSystem : 1;
    unsigned hasSyncThreadsExt : 1, has3dGrid : 1, hasSurfaceFuncs : 1, hasDynamicParallelism : 1;
} hipDeviceArch_t;

typedef struct hipDeviceProp_t {
    char name[256], gcnArchName[256];
    size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment;
    size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
    size_t maxSharedMemoryPerMultiProcessor;
    int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
    int multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
    int regsPerBlock, regsPerMultiprocessor;
    int clockRate, clockInstructionRate, memoryClockRate, memoryBusWidth, l2CacheSize;
    int major, minor, computeMode, asicRevision;
    int concurrentKernels, deviceOverlap, asyncEngineCount, kernelExecTimeoutEnabled;
    int cooperativeLaunch, cooperativeMultiDeviceLaunch, imageSupport;
    int integrated, canMapHostMemory, unifiedAddressing, isLargeBar, memoryPoolsSupported;
    int managedMemory, concurrentManagedAccess, pageableMemoryAccess;
    int isMultiGpuBoard, ECCEnabled, tccDriver, pciBusID, pciDeviceID, pciDomainID;
    hipDeviceArch_t arch;
    int reserved[64];
} hipDeviceProp_t;

enum hipComputeMode { hipComputeModeDefault, hipComputeModeExclusive, hipComputeModeProhibited };

typedef enum hipLimit_t {
    hipLimitStackSize,
    hipLimitPrintfFifoSize,
    hipLimitMallocHeapSize,
} hipLimit_t;

typedef enum hipFuncCache_t {
    hipFuncCachePreferNone,
    hipFuncCachePreferShared,
    hipFuncCachePreferL1,
    hipFuncCachePreferEqual,
} hipFuncCache_t;

typedef enum hipSharedMemConfig {
    hipSharedMemBankSizeDefault,
    hipSharedMemBankSizeFourByte,
    hipSharedMemBankSizeEightByte,
} hipSharedMemConfig;

/** Only the two limits are known. A kernel's own use of registers and memory is given as 0. */
typedef struct hipFuncAttributes {
    int maxThreadsPerBlock, maxDynamicSharedSizeBytes;
    int binaryVersion, ptxVersion, cacheModeCA, numRegs, preferredShmemCarveout;
    size_t constSizeBytes, localSizeBytes, sharedSizeBytes;
} hipFuncAttributes;

typedef enum hipFuncAttribute {
    hipFuncAttributeMaxDynamicSharedMemorySize = 8,
    hipFuncAttributePreferredSharedMemoryCarveout = 9,
} hipFuncAttribute;

#define hipDeviceScheduleAuto 0x0
#define hipDeviceScheduleSpin 0x1
#define hipDeviceScheduleYield 0x2
#define hipDeviceScheduleBlockingSync 0x4
#define hipDeviceMapHost 0x8

#endif
