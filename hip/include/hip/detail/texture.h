/* The host API for texture objects of one or two dimensions. Part of <hip/hip_runtime_api.h>. */
#ifndef NARROWFP_HIP_TEXTURE_H
#define NARROWFP_HIP_TEXTURE_H

#include <hip/hip_runtime_api.h>

typedef struct hipArray *hipArray_t;
typedef struct __hip_texture *hipTextureObject_t;
typedef struct hipResourceViewDesc hipResourceViewDesc;

#define hipArrayDefault 0x0

typedef enum hipChannelFormatKind {
    hipChannelFormatKindSigned,
    hipChannelFormatKindUnsigned,
    hipChannelFormatKindFloat,
    hipChannelFormatKindNone,
} hipChannelFormatKind;

typedef struct hipChannelFormatDesc {
    int x, y, z, w;
    hipChannelFormatKind f;
} hipChannelFormatDesc;

typedef enum hipResourceType {
    hipResourceTypeArray = 0,
    hipResourceTypeLinear = 2,
    hipResourceTypePitch2D = 3,
} hipResourceType;

typedef struct hipResourceDesc {
    hipResourceType resType;
    union {
        struct {
            void *devPtr;
            hipChannelFormatDesc desc;
            size_t width, height, pitchInBytes;
        } pitch2D;
        struct {
            void *devPtr;
            hipChannelFormatDesc desc;
            size_t sizeInBytes;
        } linear;
        struct {
            hipArray_t array;
        } array;
    } res;
} hipResourceDesc;

typedef enum hipTextureAddressMode {
    hipAddressModeWrap,
    hipAddressModeClamp,
    hipAddressModeMirror,
    hipAddressModeBorder,
} hipTextureAddressMode;

typedef enum hipTextureFilterMode { hipFilterModePoint, hipFilterModeLinear } hipTextureFilterMode;

typedef enum hipTextureReadMode {
    hipReadModeElementType,
    hipReadModeNormalizedFloat,
} hipTextureReadMode;

typedef struct hipTextureDesc {
    hipTextureAddressMode addressMode[3];
    hipTextureFilterMode filterMode;
    hipTextureReadMode readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
} hipTextureDesc;

NFP_API hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w,
                                                  hipChannelFormatKind kind);
NFP_API hipError_t hipMallocArray(hipArray_t *array, const hipChannelFormatDesc *format,
                                  size_t width, size_t height NFP_OR(0), unsigned flags NFP_OR(0));
NFP_API hipError_t hipFreeArray(hipArray_t array);
NFP_API hipError_t hipMemcpy2DToArray(hipArray_t to, size_t x_bytes, size_t y, const void *from,
                                      size_t from_pitch, size_t width, size_t height,
                                      hipMemcpyKind kind);
NFP_API hipError_t hipCreateTextureObject(hipTextureObject_t *texture,
                                          const hipResourceDesc *resource,
                                          const hipTextureDesc *sampler,
                                          const hipResourceViewDesc *view);
NFP_API hipError_t hipDestroyTextureObject(hipTextureObject_t texture);

#endif
