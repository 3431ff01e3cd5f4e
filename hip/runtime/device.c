/* The one device: this machine, with the limits of an AMD GPU. */
#include "state.h"

#include "base/cpu.h"
#include "base/sizes.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { KIB = 1024, LANES_IN_PROCESSOR = 2048, GROUPS_IN_PROCESSOR = 32, CLOCK_KHZ = 1000000 };

static _Atomic size_t limits[] = {
    [hipLimitStackSize] = KIB,
    [hipLimitPrintfFifoSize] = (size_t)KIB * KIB,
    [hipLimitMallocHeapSize] = 8 * KIB * KIB,
};

static const char *architecture(void)
{
    const char *name = getenv("NARROWFP_GPU_ARCH");
    return name && *name ? name : "cpu";
}

size_t nfp_hip_shared_limit(void)
{
    return strncmp(architecture(), "gfx950", strlen("gfx950")) == 0 ? 160 * KIB : 64 * KIB;
}

/* Frames are larger here than on a GPU, so a limit chosen for one may only add to our default. */
size_t nfp_hip_stack_bytes(void)
{
    const size_t roomy = 8 * limits[hipLimitStackSize];
    return roomy > 256 * KIB ? roomy : 0;
}

static _Atomic uint32_t fixed_wave_size;

/* <hip/detail/fixed_wave.h> declares and calls this. */
NFP_API void nfp_hip_fix_wave_size(uint32_t lanes);

void nfp_hip_fix_wave_size(uint32_t lanes)
{
    const uint32_t before = atomic_exchange(&fixed_wave_size, lanes);
    if (before == 0 || before == lanes)
        return;
    fprintf(stderr, "narrowfp: the program mixes -mwavefrontsize64 and -mno-wavefrontsize64\n");
    nfp_hip_set_fault(hipErrorInvalidDeviceFunction);
}

uint32_t nfp_hip_wave_size(void)
{
    return fixed_wave_size;
}

static int processor_count(void)
{
    unsigned threads = 1; /* A launch reports a bad NARROWFP_THREADS. */
    (void)nfp_threads_choose(&threads, 0, NULL);
    return (int)threads;
}

static size_t bytes_in_pages(int which)
{
    return (size_t)sysconf(which) * (size_t)sysconf(_SC_PAGESIZE);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    REQUIRE(properties, hipErrorInvalidValue);
    TRY(hipSetDevice(device));
    uint32_t wave_size;
    nfp_error error;
    if (nfp_wave_size(&wave_size, fixed_wave_size, &error) != NFP_OK) {
        fprintf(stderr, "narrowfp: %s\n", error.message);
        return nfp_hip_result(hipErrorNotInitialized);
    }
    const size_t shared = nfp_hip_shared_limit();
    *properties = (hipDeviceProp_t){
        .name = "narrowfp CPU runtime",
        .totalGlobalMem = bytes_in_pages(_SC_PHYS_PAGES),
        .totalConstMem = INT_MAX,
        .memPitch = INT_MAX,
        .textureAlignment = 256,
        .texturePitchAlignment = 256,
        .sharedMemPerBlock = shared,
        .sharedMemPerBlockOptin = shared,
        .sharedMemPerMultiprocessor = shared,
        .maxSharedMemoryPerMultiProcessor = shared,
        .warpSize = (int)wave_size,
        .maxThreadsPerBlock = NFP_MAX_GROUP_LANES,
        .maxThreadsDim = {NFP_MAX_GROUP_LANES, NFP_MAX_GROUP_LANES, NFP_MAX_GROUP_LANES},
        .maxGridSize = {INT_MAX, INT_MAX, INT_MAX},
        .multiProcessorCount = processor_count(),
        .maxThreadsPerMultiProcessor = LANES_IN_PROCESSOR,
        .maxBlocksPerMultiProcessor = GROUPS_IN_PROCESSOR,
        .regsPerBlock = 64 * KIB,
        .regsPerMultiprocessor = 64 * KIB,
        .clockRate = CLOCK_KHZ,
        .clockInstructionRate = CLOCK_KHZ,
        .memoryClockRate = CLOCK_KHZ,
        .memoryBusWidth = 64,
        .l2CacheSize = KIB * KIB,
        .major = 9,
        .cooperativeLaunch = true,
        .imageSupport = true,
        .integrated = true,
        .canMapHostMemory = true,
        .unifiedAddressing = true,
        .isLargeBar = true,
        .managedMemory = true,
        .concurrentManagedAccess = true,
        .pageableMemoryAccess = true,
        /* Everything but surfaces and launches from a kernel. */
        .arch = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0},
    };
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", architecture());
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    hipDeviceProp_t properties;
    TRY(hipGetDeviceProperties(&properties, device));
#define ATTRIBUTE_VALUE(name, member) (int)properties.member,
    const int values[] = {NFP_HIP_DEVICE_ATTRIBUTES(ATTRIBUTE_VALUE)};
    REQUIRE((size_t)attribute < NFP_COUNT_OF(values), hipErrorInvalidValue);
    ANSWER(value, values[attribute]);
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device)
{
    hipDeviceProp_t properties;
    TRY(hipGetDeviceProperties(&properties, device));
    REQUIRE(name && size > 0, hipErrorInvalidValue);
    snprintf(name, (size_t)size, "%s", properties.name);
    return hipSuccess;
}

hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device)
{
    TRY(hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor, device));
    return hipDeviceGetAttribute(minor, hipDeviceAttributeComputeCapabilityMinor, device);
}

hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device)
{
    TRY(hipSetDevice(device));
    ANSWER(bytes, bytes_in_pages(_SC_PHYS_PAGES));
}

hipError_t hipMemGetInfo(size_t *available, size_t *total)
{
    TRY(hipDeviceTotalMem(total, 0));
    ANSWER(available, bytes_in_pages(_SC_AVPHYS_PAGES));
}

hipError_t hipInit(unsigned flags)
{
    return nfp_hip_result(flags == 0 ? hipSuccess : hipErrorInvalidValue);
}

hipError_t hipRuntimeGetVersion(int *version)
{
    ANSWER(version, HIP_VERSION);
}

hipError_t hipDriverGetVersion(int *version)
{
    return hipRuntimeGetVersion(version);
}

hipError_t hipGetDeviceCount(int *count)
{
    ANSWER(count, 1);
}

hipError_t hipGetDevice(int *device)
{
    return hipDeviceGet(device, 0);
}

hipError_t hipSetDevice(int device)
{
    return nfp_hip_result(device == 0 ? hipSuccess : hipErrorInvalidDevice);
}

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal)
{
    TRY(hipSetDevice(ordinal));
    ANSWER(device, ordinal);
}

hipError_t hipDeviceReset(void)
{
    nfp_hip_set_fault(hipSuccess);
    return hipSuccess;
}

hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit)
{
    REQUIRE((size_t)limit < NFP_COUNT_OF(limits), hipErrorUnsupportedLimit);
    ANSWER(value, limits[limit]);
}

hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value)
{
    REQUIRE((size_t)limit < NFP_COUNT_OF(limits), hipErrorUnsupportedLimit);
    REQUIRE(limit != hipLimitStackSize || value <= KIB * KIB, hipErrorInvalidValue);
    limits[limit] = value;
    return hipSuccess;
}

/* ---- A device is not its own peer. */

hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer)
{
    TRY(hipSetDevice(device));
    TRY(hipSetDevice(peer));
    ANSWER(can, false);
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
    (void)flags;
    return hipDeviceDisablePeerAccess(peer);
}

hipError_t hipDeviceDisablePeerAccess(int peer)
{
    (void)peer;
    return nfp_hip_result(hipErrorInvalidDevice);
}

/* ---- Tuning, which changes no result */

static _Atomic unsigned device_flags;

hipError_t hipSetDeviceFlags(unsigned flags)
{
    device_flags = flags;
    return hipSuccess;
}

hipError_t hipGetDeviceFlags(unsigned *flags)
{
    ANSWER(flags, device_flags);
}

hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig banks)
{
    REQUIRE((unsigned)banks <= hipSharedMemBankSizeEightByte, hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t hipDeviceSetCacheConfig(hipFuncCache_t preference)
{
    REQUIRE((unsigned)preference <= hipFuncCachePreferEqual, hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t hipFuncSetCacheConfig(const void *kernel, hipFuncCache_t preference)
{
    REQUIRE(kernel, hipErrorInvalidDeviceFunction);
    return hipDeviceSetCacheConfig(preference);
}

hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *kernel)
{
    REQUIRE(kernel, hipErrorInvalidDeviceFunction);
    const hipFuncAttributes known = {.maxThreadsPerBlock = NFP_MAX_GROUP_LANES,
                                     .maxDynamicSharedSizeBytes = (int)nfp_hip_shared_limit()};
    ANSWER(attributes, known);
}

hipError_t hipFuncSetAttribute(const void *kernel, hipFuncAttribute attribute, int value)
{
    REQUIRE(kernel, hipErrorInvalidDeviceFunction);
    if (attribute == hipFuncAttributeMaxDynamicSharedMemorySize)
        REQUIRE(value >= 0 && (size_t)value <= nfp_hip_shared_limit(), hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                        int block_size, size_t shared_bytes)
{
    REQUIRE(kernel, hipErrorInvalidDeviceFunction);
    REQUIRE(block_size > 0, hipErrorInvalidValue);
    const int by_lanes = block_size > NFP_MAX_GROUP_LANES ? 0 : LANES_IN_PROCESSOR / block_size;
    const size_t by_memory = nfp_hip_shared_limit() / nfp_max(shared_bytes, 1);
    ANSWER(blocks, (int)nfp_min(nfp_min((size_t)by_lanes, by_memory), GROUPS_IN_PROCESSOR));
}

hipError_t hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, const void *kernel,
                                             size_t shared_bytes, int block_size_limit)
{
    REQUIRE(grid_size && block_size && block_size_limit >= 0, hipErrorInvalidValue);
    const bool is_limited = block_size_limit > 0 && block_size_limit < NFP_MAX_GROUP_LANES;
    *block_size = is_limited ? block_size_limit : NFP_MAX_GROUP_LANES;
    TRY(hipOccupancyMaxActiveBlocksPerMultiprocessor(grid_size, kernel, *block_size, shared_bytes));
    *grid_size *= processor_count();
    return hipSuccess;
}
