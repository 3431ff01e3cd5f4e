/* The host API's C++ overloads, which take typed pointers, kernels and device variables. */
#ifndef NARROWFP_HIP_TYPED_API_H
#define NARROWFP_HIP_TYPED_API_H

#include <hip/hip_runtime_api.h>

/* ---- Allocation */

template <class T>
hipError_t hipMalloc(T **memory, size_t size)
{
    return hipMalloc((void **)memory, size);
}

template <class T>
hipError_t hipMallocAsync(T **memory, size_t size, hipStream_t stream)
{
    return hipMallocAsync((void **)memory, size, stream);
}

template <class T>
hipError_t hipMallocManaged(T **memory, size_t size, unsigned flags = hipMemAttachGlobal)
{
    return hipMallocManaged((void **)memory, size, flags);
}

template <class T>
hipError_t hipMallocPitch(T **memory, size_t *pitch, size_t width, size_t height)
{
    return hipMallocPitch((void **)memory, pitch, width, height);
}

template <class T>
hipError_t hipHostMalloc(T **memory, size_t size, unsigned flags = hipHostMallocDefault)
{
    return hipHostMalloc((void **)memory, size, flags);
}

/* ---- Kernels */

template <class... P>
hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, void (*kernel)(P...))
{
    return hipFuncGetAttributes(attributes, (const void *)kernel);
}

template <class... P>
hipError_t hipFuncSetAttribute(void (*kernel)(P...), hipFuncAttribute attribute, int value)
{
    return hipFuncSetAttribute((const void *)kernel, attribute, value);
}

template <class... P>
hipError_t hipFuncSetCacheConfig(void (*kernel)(P...), hipFuncCache_t preference)
{
    return hipFuncSetCacheConfig((const void *)kernel, preference);
}

template <class... P>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void (*kernel)(P...),
                                                        int block_size, size_t shared_bytes)
{
    return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, block_size,
                                                        shared_bytes);
}

template <class... P>
hipError_t hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, void (*kernel)(P...),
                                             size_t shared_bytes = 0, int block_size_limit = 0)
{
    return hipOccupancyMaxPotentialBlockSize(grid_size, block_size, (const void *)kernel,
                                             shared_bytes, block_size_limit);
}

/* ---- __device__ and __constant__ variables. As in HIP, `&variable` is no symbol. */

#define HIP_SYMBOL(variable) variable

namespace narrowfp::hip {

struct symbol {
    char *start = nullptr;
    size_t size = 0;

    template <class T>
    symbol(T &variable) : start((char *)__builtin_addressof(variable)), size(sizeof variable)
    {
    }
    template <class T>
    symbol(const T &&)
    {
    }

    hipError_t check(size_t offset, size_t count) const
    {
        if (!start)
            return nfp_hip_result(hipErrorInvalidSymbol);
        return nfp_hip_result(offset > size || count > size - offset ? hipErrorInvalidValue
                                                                     : hipSuccess);
    }
};

} // namespace narrowfp::hip

inline hipError_t hipMemcpyToSymbolAsync(const narrowfp::hip::symbol &to, const void *from,
                                         size_t size, size_t offset, hipMemcpyKind kind,
                                         hipStream_t stream = nullptr)
{
    const hipError_t error = to.check(offset, size);
    return error ? error : hipMemcpyAsync(to.start + offset, from, size, kind, stream);
}

inline hipError_t hipMemcpyFromSymbolAsync(void *to, const narrowfp::hip::symbol &from, size_t size,
                                           size_t offset, hipMemcpyKind kind,
                                           hipStream_t stream = nullptr)
{
    const hipError_t error = from.check(offset, size);
    return error ? error : hipMemcpyAsync(to, from.start + offset, size, kind, stream);
}

inline hipError_t hipMemcpyToSymbol(const narrowfp::hip::symbol &to, const void *from, size_t size,
                                    size_t offset = 0, hipMemcpyKind kind = hipMemcpyHostToDevice)
{
    return hipMemcpyToSymbolAsync(to, from, size, offset, kind);
}

inline hipError_t hipMemcpyFromSymbol(void *to, const narrowfp::hip::symbol &from, size_t size,
                                      size_t offset = 0, hipMemcpyKind kind = hipMemcpyDeviceToHost)
{
    return hipMemcpyFromSymbolAsync(to, from, size, offset, kind);
}

inline hipError_t hipGetSymbolAddress(void **address, const narrowfp::hip::symbol &variable)
{
    if (!address)
        return nfp_hip_result(hipErrorInvalidValue);
    *address = variable.start;
    return variable.check(0, 0);
}

inline hipError_t hipGetSymbolSize(size_t *size, const narrowfp::hip::symbol &variable)
{
    if (!size)
        return nfp_hip_result(hipErrorInvalidValue);
    *size = variable.size;
    return variable.check(0, 0);
}

#endif
