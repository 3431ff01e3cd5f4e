/* HIP's host API, for C and C++, with HIP's names, arguments and error codes.
 *
 * There is one device, and its memory is the host's. Work is done before the call that asks for it
 * returns, which is an order that every stream allows. */
#ifndef NARROWFP_HIP_RUNTIME_API_H
#define NARROWFP_HIP_RUNTIME_API_H

#include <hip/detail/device.h>
#include <hip/detail/errors.h>
#include <hip/hip_common.h>
#include <narrowfp/base.h>

#ifdef __cplusplus
#define NFP_OR(value) = value
#else
#define NFP_OR(value)
#endif

typedef struct dim3 {
    uint32_t x, y, z;
#ifdef __cplusplus
    constexpr dim3(uint32_t nx = 1, uint32_t ny = 1, uint32_t nz = 1) : x(nx), y(ny), z(nz) {}
    /* From blockDim and its kin, or a uint3. */
    template <class Triple, class = decltype(Triple::z)>
    constexpr dim3(const Triple &from) : x(from.x), y(from.y), z(from.z)
    {
    }
#endif
} dim3;

typedef int hipDevice_t;
typedef void *hipDeviceptr_t;
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;

/* ---- Errors. After a kernel's mistake, work fails with its error until hipDeviceReset. */

NFP_API hipError_t hipGetLastError(void);
NFP_API hipError_t hipPeekAtLastError(void);
NFP_API const char *hipGetErrorName(hipError_t error);
NFP_API const char *hipGetErrorString(hipError_t error);

/* ---- The device */

NFP_API hipError_t hipInit(unsigned flags);
NFP_API hipError_t hipRuntimeGetVersion(int *version);
NFP_API hipError_t hipDriverGetVersion(int *version);
NFP_API hipError_t hipGetDeviceCount(int *count);
NFP_API hipError_t hipGetDevice(int *device);
NFP_API hipError_t hipSetDevice(int device);
NFP_API hipError_t hipSetDeviceFlags(unsigned flags);
NFP_API hipError_t hipGetDeviceFlags(unsigned *flags);
NFP_API hipError_t hipDeviceGet(hipDevice_t *device, int ordinal);
NFP_API hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device);
NFP_API hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device);
NFP_API hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device);
NFP_API hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device);
NFP_API hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device);
NFP_API hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit);
NFP_API hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
NFP_API hipError_t hipDeviceSetCacheConfig(hipFuncCache_t preference);
NFP_API hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig banks);
NFP_API hipError_t hipDeviceSynchronize(void);
NFP_API hipError_t hipDeviceReset(void);
NFP_API hipError_t hipDeviceCanAccessPeer(int *can, int device, int peer);
NFP_API hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags);
NFP_API hipError_t hipDeviceDisablePeerAccess(int peer);

/* ---- Kernels */

NFP_API hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *kernel);
NFP_API hipError_t hipFuncSetAttribute(const void *kernel, hipFuncAttribute attribute, int value);
NFP_API hipError_t hipFuncSetCacheConfig(const void *kernel, hipFuncCache_t preference);
NFP_API hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel,
                                                                int block_size,
                                                                size_t shared_bytes);
NFP_API hipError_t hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size,
                                                     const void *kernel,
                                                     size_t shared_bytes NFP_OR(0),
                                                     int block_size_limit NFP_OR(0));

/* ---- Allocation */

#define hipHostMallocDefault 0x0
#define hipHostMallocPortable 0x1
#define hipHostMallocMapped 0x2
#define hipHostMallocWriteCombined 0x4
#define hipHostMallocNumaUser 0x20000000
#define hipHostMallocCoherent 0x40000000
#define hipHostMallocNonCoherent 0x80000000
#define hipHostAllocDefault hipHostMallocDefault
#define hipHostAllocPortable hipHostMallocPortable
#define hipHostAllocMapped hipHostMallocMapped
#define hipHostAllocWriteCombined hipHostMallocWriteCombined
#define hipHostRegisterDefault 0x0
#define hipHostRegisterPortable 0x1
#define hipHostRegisterMapped 0x2
#define hipMemAttachGlobal 0x1
#define hipMemAttachHost 0x2
#define hipCpuDeviceId (-1)

typedef enum hipMemoryType {
    hipMemoryTypeUnregistered,
    hipMemoryTypeHost,
    hipMemoryTypeDevice,
    hipMemoryTypeManaged,
} hipMemoryType;

typedef struct hipPointerAttribute_t {
    hipMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
    int isManaged;
    unsigned allocationFlags;
} hipPointerAttribute_t;

typedef enum hipMemoryAdvise {
    hipMemAdviseSetReadMostly = 1,
    hipMemAdviseUnsetReadMostly,
    hipMemAdviseSetPreferredLocation,
    hipMemAdviseUnsetPreferredLocation,
    hipMemAdviseSetAccessedBy,
    hipMemAdviseUnsetAccessedBy,
    hipMemAdviseSetCoarseGrain = 100,
    hipMemAdviseUnsetCoarseGrain,
} hipMemoryAdvise;

typedef struct hipExtent {
    size_t width, height, depth; /**< The width is in bytes. */
} hipExtent;

typedef struct hipPos {
    size_t x, y, z;
} hipPos;

typedef struct hipPitchedPtr {
    void *ptr;
    size_t pitch, xsize, ysize;
} hipPitchedPtr;

NFP_API hipExtent make_hipExtent(size_t width, size_t height, size_t depth);
NFP_API hipPos make_hipPos(size_t x, size_t y, size_t z);
NFP_API hipPitchedPtr make_hipPitchedPtr(void *memory, size_t pitch, size_t width, size_t height);

NFP_API hipError_t hipMalloc(void **memory, size_t size);
NFP_API hipError_t hipMallocAsync(void **memory, size_t size, hipStream_t stream);
NFP_API hipError_t hipMallocManaged(void **memory, size_t size, unsigned flags NFP_OR(1));
NFP_API hipError_t hipMallocPitch(void **memory, size_t *pitch, size_t width, size_t height);
NFP_API hipError_t hipMalloc3D(hipPitchedPtr *memory, hipExtent extent);
NFP_API hipError_t hipHostMalloc(void **memory, size_t size, unsigned flags NFP_OR(0));
NFP_API hipError_t hipFree(void *memory);
NFP_API hipError_t hipFreeAsync(void *memory, hipStream_t stream);
NFP_API hipError_t hipHostFree(void *memory);
NFP_API hipError_t hipHostRegister(void *memory, size_t size, unsigned flags);
NFP_API hipError_t hipHostUnregister(void *memory);
NFP_API hipError_t hipHostGetDevicePointer(void **on_device, void *on_host, unsigned flags);
NFP_API hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *address);
NFP_API hipError_t hipMemGetAddressRange(void **start, size_t *size, void *address);
NFP_API hipError_t hipMemGetInfo(size_t *available, size_t *total);
NFP_API hipError_t hipMemAdvise(const void *memory, size_t size, hipMemoryAdvise advice,
                                int device);
NFP_API hipError_t hipMemPrefetchAsync(const void *memory, size_t size, int device,
                                       hipStream_t stream NFP_OR(nullptr));

#define hipHostAlloc hipHostMalloc
#define hipMallocHost(memory, size) hipHostMalloc(memory, size, hipHostMallocDefault)
#define hipFreeHost hipHostFree

/* ---- Copying and filling. One that runs past the end of an allocation is refused. */

typedef enum hipMemcpyKind {
    hipMemcpyHostToHost,
    hipMemcpyHostToDevice,
    hipMemcpyDeviceToHost,
    hipMemcpyDeviceToDevice,
    hipMemcpyDefault,
} hipMemcpyKind;

/** Copies between pitched pointers; the arrays must be NULL. */
typedef struct hipMemcpy3DParms {
    struct hipArray *srcArray;
    hipPos srcPos;
    hipPitchedPtr srcPtr;
    struct hipArray *dstArray;
    hipPos dstPos;
    hipPitchedPtr dstPtr;
    hipExtent extent;
    hipMemcpyKind kind;
} hipMemcpy3DParms;

NFP_API hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind);
NFP_API hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                                  hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                               size_t width, size_t height, hipMemcpyKind kind);
NFP_API hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                    size_t width, size_t height, hipMemcpyKind kind,
                                    hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemcpyPeer(void *to, int to_device, const void *from, int from_device,
                                 size_t size);
NFP_API hipError_t hipMemcpy3D(const hipMemcpy3DParms *copy);
NFP_API hipError_t hipMemset(void *to, int value, size_t size);
NFP_API hipError_t hipMemsetAsync(void *to, int value, size_t size,
                                  hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height);
NFP_API hipError_t hipMemset3D(hipPitchedPtr to, int value, hipExtent extent);
NFP_API hipError_t hipMemsetD8(void *to, unsigned char value, size_t count);
NFP_API hipError_t hipMemsetD16(void *to, unsigned short value, size_t count);
NFP_API hipError_t hipMemsetD32(void *to, int value, size_t count);

NFP_API hipError_t hipMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                                      size_t size, hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *copy,
                                    hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                                    hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent,
                                    hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemsetD8Async(void *to, unsigned char value, size_t count,
                                    hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemsetD16Async(void *to, unsigned short value, size_t count,
                                     hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipMemsetD32Async(void *to, int value, size_t count,
                                     hipStream_t stream NFP_OR(nullptr));

#define hipMemcpyWithStream hipMemcpyAsync
#define hipMemcpyHtoD(to, from, size) hipMemcpy(to, from, size, hipMemcpyHostToDevice)
#define hipMemcpyDtoH(to, from, size) hipMemcpy(to, from, size, hipMemcpyDeviceToHost)
#define hipMemcpyDtoD(to, from, size) hipMemcpy(to, from, size, hipMemcpyDeviceToDevice)
#define hipMemcpyHtoDAsync(to, from, size, stream)                                                 \
    hipMemcpyAsync(to, from, size, hipMemcpyHostToDevice, stream)
#define hipMemcpyDtoHAsync(to, from, size, stream)                                                 \
    hipMemcpyAsync(to, from, size, hipMemcpyDeviceToHost, stream)
#define hipMemcpyDtoDAsync(to, from, size, stream)                                                 \
    hipMemcpyAsync(to, from, size, hipMemcpyDeviceToDevice, stream)

/* ---- Streams and events */

#define hipStreamDefault 0x0
#define hipStreamNonBlocking 0x1
#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)
#define hipEventDefault 0x0
#define hipEventBlockingSync 0x1
#define hipEventDisableTiming 0x2
#define hipEventDisableSystemFence 0x20000000
#define hipEventReleaseToDevice 0x40000000
#define hipEventReleaseToSystem 0x80000000

typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void *data);
typedef void (*hipHostFn_t)(void *data);

NFP_API hipError_t hipStreamCreate(hipStream_t *stream);
NFP_API hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags);
NFP_API hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int priority);
NFP_API hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest);
NFP_API hipError_t hipStreamGetFlags(hipStream_t stream, unsigned *flags);
NFP_API hipError_t hipStreamGetPriority(hipStream_t stream, int *priority);
NFP_API hipError_t hipStreamDestroy(hipStream_t stream);
NFP_API hipError_t hipStreamQuery(hipStream_t stream);
NFP_API hipError_t hipStreamSynchronize(hipStream_t stream);
NFP_API hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event,
                                      unsigned flags NFP_OR(0));
NFP_API hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback,
                                        void *data, unsigned flags);
NFP_API hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data);

NFP_API hipError_t hipEventCreate(hipEvent_t *event);
NFP_API hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags);
NFP_API hipError_t hipEventDestroy(hipEvent_t event);
NFP_API hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream NFP_OR(nullptr));
NFP_API hipError_t hipEventQuery(hipEvent_t event);
NFP_API hipError_t hipEventSynchronize(hipEvent_t event);
NFP_API hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);

/* ---- For these headers alone */

/** Makes `error` this thread's last one, unless it is hipSuccess, and returns it. */
NFP_API hipError_t nfp_hip_result(hipError_t error);

#include <hip/detail/context.h>
#include <hip/detail/texture.h>
#ifdef __cplusplus
#include <hip/detail/typed_api.h>
#endif

#endif
