/* Allocation. Every kind is the CPU runtime's device memory; only the name for it differs. */
#include "state.h"

#include "base/sizes.h"

enum { PITCH_ALIGNMENT = 256 };

hipError_t hipMalloc(void **memory, size_t size)
{
    REQUIRE(memory, hipErrorInvalidValue);
    *memory = NULL;
    if (size == 0)
        return hipSuccess;
    size_t total;
    TRY(hipDeviceTotalMem(&total, 0));
    REQUIRE(size <= total, hipErrorOutOfMemory);
    *memory = nfp_device_allocate(size);
    REQUIRE(*memory, hipErrorOutOfMemory);
    return hipSuccess;
}

static hipError_t allocate_as(handle_kind kind, void **memory, size_t size)
{
    TRY(hipMalloc(memory, size));
    const hipError_t error = *memory ? nfp_hip_remember(kind, *memory) : hipSuccess;
    if (error != hipSuccess) {
        nfp_device_free(*memory);
        *memory = NULL;
    }
    return error;
}

hipError_t hipHostMalloc(void **memory, size_t size, unsigned flags)
{
    const unsigned contradiction = hipHostMallocCoherent | hipHostMallocNonCoherent;
    REQUIRE((flags & contradiction) != contradiction, hipErrorInvalidValue);
    return allocate_as(HANDLE_HOST_MEMORY, memory, size);
}

hipError_t hipMallocManaged(void **memory, size_t size, unsigned flags)
{
    REQUIRE(flags == hipMemAttachGlobal || flags == hipMemAttachHost, hipErrorInvalidValue);
    return allocate_as(HANDLE_MANAGED_MEMORY, memory, size);
}

hipError_t hipMallocAsync(void **memory, size_t size, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMalloc(memory, size);
}

hipError_t hipMallocPitch(void **memory, size_t *pitch, size_t width, size_t height)
{
    uint64_t padded, size;
    REQUIRE(pitch, hipErrorInvalidValue);
    REQUIRE(!nfp_mul_overflows(&padded, nfp_divide_up(width, PITCH_ALIGNMENT), PITCH_ALIGNMENT) &&
                !nfp_mul_overflows(&size, padded, height),
            hipErrorOutOfMemory);
    *pitch = padded;
    return hipMalloc(memory, size);
}

hipExtent make_hipExtent(size_t width, size_t height, size_t depth)
{
    return (hipExtent){width, height, depth};
}

hipPos make_hipPos(size_t x, size_t y, size_t z)
{
    return (hipPos){x, y, z};
}

hipPitchedPtr make_hipPitchedPtr(void *memory, size_t pitch, size_t width, size_t height)
{
    return (hipPitchedPtr){memory, pitch, width, height};
}

hipError_t hipMalloc3D(hipPitchedPtr *memory, hipExtent extent)
{
    uint64_t rows;
    REQUIRE(memory, hipErrorInvalidValue);
    REQUIRE(!nfp_mul_overflows(&rows, extent.height, extent.depth), hipErrorOutOfMemory);
    *memory = (hipPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return hipMallocPitch(&memory->ptr, &memory->pitch, extent.width, rows);
}

hipError_t hipFree(void *memory)
{
    nfp_hip_forget(HANDLE_HOST_MEMORY, memory);
    nfp_hip_forget(HANDLE_MANAGED_MEMORY, memory);
    REQUIRE(nfp_device_free(memory), hipErrorInvalidValue);
    return hipDeviceSynchronize();
}

hipError_t hipFreeAsync(void *memory, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipFree(memory);
}

hipError_t hipHostFree(void *memory)
{
    REQUIRE(!memory || nfp_hip_knows(HANDLE_HOST_MEMORY, memory), hipErrorInvalidValue);
    return hipFree(memory);
}

hipError_t hipHostRegister(void *memory, size_t size, unsigned flags)
{
    (void)flags;
    REQUIRE(memory && size > 0, hipErrorInvalidValue);
    REQUIRE(!nfp_hip_knows(HANDLE_REGISTERED_MEMORY, memory), hipErrorHostMemoryAlreadyRegistered);
    return nfp_hip_remember(HANDLE_REGISTERED_MEMORY, memory);
}

hipError_t hipHostUnregister(void *memory)
{
    REQUIRE(memory, hipErrorInvalidValue);
    REQUIRE(nfp_hip_forget(HANDLE_REGISTERED_MEMORY, memory), hipErrorHostMemoryNotRegistered);
    return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **on_device, void *on_host, unsigned flags)
{
    REQUIRE(on_host && flags == 0, hipErrorInvalidValue);
    ANSWER(on_device, on_host);
}

static hipMemoryType type_of(const void *address)
{
    void *start;
    if (!nfp_device_find(&start, NULL, address))
        return nfp_hip_knows(HANDLE_REGISTERED_MEMORY, address) ? hipMemoryTypeHost
                                                                : hipMemoryTypeUnregistered;
    if (nfp_hip_knows(HANDLE_HOST_MEMORY, start))
        return hipMemoryTypeHost;
    return nfp_hip_knows(HANDLE_MANAGED_MEMORY, start) ? hipMemoryTypeManaged : hipMemoryTypeDevice;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *address)
{
    REQUIRE(address, hipErrorInvalidValue);
    const hipMemoryType type = type_of(address);
    const hipPointerAttribute_t found = {
        .type = type,
        .devicePointer = type == hipMemoryTypeUnregistered ? NULL : (void *)address,
        .hostPointer = type == hipMemoryTypeDevice ? NULL : (void *)address,
        .isManaged = type == hipMemoryTypeManaged,
    };
    ANSWER(attributes, found);
}

hipError_t hipMemGetAddressRange(void **start, size_t *size, void *address)
{
    REQUIRE(nfp_device_find(start, size, address), hipErrorNotFound);
    return hipSuccess;
}

hipError_t hipMemPrefetchAsync(const void *memory, size_t size, int device, hipStream_t stream)
{
    REQUIRE(memory && size > 0, hipErrorInvalidValue);
    REQUIRE(device == 0 || device == hipCpuDeviceId, hipErrorInvalidDevice);
    return hipStreamQuery(stream);
}

hipError_t hipMemAdvise(const void *memory, size_t size, hipMemoryAdvise advice, int device)
{
    (void)advice;
    return hipMemPrefetchAsync(memory, size, device, NULL);
}
