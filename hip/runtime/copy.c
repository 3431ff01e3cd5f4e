/* Copying and filling memory. Each call is a case of one on rows. */
#include "state.h"

#include "base/sizes.h"

#include <string.h>

/* Checks that the rows lie within their allocation, if they start in one that we made. */
static hipError_t check_rows(const void *first, size_t pitch, size_t width, size_t height)
{
    REQUIRE(first, hipErrorInvalidValue);
    REQUIRE(width <= pitch, hipErrorInvalidPitchValue);
    uint64_t span;
    REQUIRE(!nfp_mul_overflows(&span, pitch, height - 1) && !nfp_add_overflows(&span, span, width),
            hipErrorInvalidValue);
    void *start;
    size_t size;
    if (nfp_device_find(&start, &size, first))
        REQUIRE(span <= size - (size_t)((const char *)first - (char *)start), hipErrorInvalidValue);
    return hipSuccess;
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    REQUIRE((unsigned)kind <= hipMemcpyDefault, hipErrorInvalidMemcpyDirection);
    if (width == 0 || height == 0)
        return hipSuccess;
    TRY(check_rows(to, to_pitch, width, height));
    TRY(check_rows(from, from_pitch, width, height));
    for (size_t row = 0; row < height; row++)
        memmove((char *)to + row * to_pitch, (const char *)from + row * from_pitch, width);
    return hipSuccess;
}

hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind)
{
    return hipMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, NULL);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream)
{
    return hipMemcpy2DAsync(to, size, from, size, size, 1, kind, stream);
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
    return hipMemcpyAsync(to, from, size, kind, NULL);
}

hipError_t hipMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
    TRY(hipSetDevice(to_device));
    TRY(hipSetDevice(from_device));
    return hipMemcpyDtoD(to, from, size);
}

hipError_t hipMemset2D(void *to, size_t pitch, int value, size_t width, size_t height)
{
    TRY(hipDeviceSynchronize());
    if (width == 0 || height == 0)
        return hipSuccess;
    TRY(check_rows(to, pitch, width, height));
    for (size_t row = 0; row < height; row++)
        memset((char *)to + row * pitch, value, width);
    return hipSuccess;
}

hipError_t hipMemset(void *to, int value, size_t size)
{
    return hipMemset2D(to, size, value, size, 1);
}

static hipError_t repeat(void *to, const void *value, size_t size, size_t count)
{
    TRY(hipDeviceSynchronize());
    if (count > 0)
        TRY(check_rows(to, size, size, count));
    for (size_t i = 0; i < count; i++)
        memcpy((char *)to + i * size, value, size);
    return hipSuccess;
}

hipError_t hipMemsetD8(void *to, unsigned char value, size_t count)
{
    return hipMemset(to, value, count);
}

hipError_t hipMemsetD16(void *to, unsigned short value, size_t count)
{
    return repeat(to, &value, sizeof value, count);
}

hipError_t hipMemsetD32(void *to, int value, size_t count)
{
    return repeat(to, &value, sizeof value, count);
}

/* ---- Boxes within volumes */

static bool is_empty(hipExtent box)
{
    return box.width == 0 || box.height == 0 || box.depth == 0;
}

static bool fits(size_t start, size_t count, size_t room)
{
    return count <= room && start <= room - count;
}

static hipError_t check_box(hipPitchedPtr volume, hipPos corner, hipExtent box)
{
    uint64_t slices, rows;
    REQUIRE(fits(corner.x, box.width, volume.pitch) && fits(corner.y, box.height, volume.ysize) &&
                !nfp_add_overflows(&slices, corner.z, box.depth) &&
                !nfp_mul_overflows(&rows, slices, volume.ysize),
            hipErrorInvalidValue);
    const size_t unused_rows = volume.ysize - corner.y - box.height;
    return check_rows(volume.ptr, volume.pitch, corner.x + box.width, rows - unused_rows);
}

static char *slice_of(hipPitchedPtr volume, hipPos corner, size_t slice)
{
    const size_t row = (corner.z + slice) * volume.ysize + corner.y;
    return (char *)volume.ptr + row * volume.pitch + corner.x;
}

hipError_t hipMemcpy3D(const hipMemcpy3DParms *copy)
{
    REQUIRE(copy, hipErrorInvalidValue);
    REQUIRE(!copy->srcArray && !copy->dstArray, hipErrorNotSupported);
    const hipExtent box = copy->extent;
    if (is_empty(box))
        return hipDeviceSynchronize();
    TRY(check_box(copy->dstPtr, copy->dstPos, box));
    TRY(check_box(copy->srcPtr, copy->srcPos, box));
    for (size_t slice = 0; slice < box.depth; slice++)
        TRY(hipMemcpy2D(slice_of(copy->dstPtr, copy->dstPos, slice), copy->dstPtr.pitch,
                        slice_of(copy->srcPtr, copy->srcPos, slice), copy->srcPtr.pitch, box.width,
                        box.height, copy->kind));
    return hipSuccess;
}

hipError_t hipMemset3D(hipPitchedPtr to, int value, hipExtent extent)
{
    const hipPos origin = {0, 0, 0};
    if (is_empty(extent))
        return hipDeviceSynchronize();
    TRY(check_box(to, origin, extent));
    for (size_t slice = 0; slice < extent.depth; slice++)
        TRY(hipMemset2D(slice_of(to, origin, slice), to.pitch, value, extent.width, extent.height));
    return hipSuccess;
}

/* ---- The same on a stream, which need only exist */

hipError_t hipMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                              size_t size, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemcpyPeer(to, to_device, from, from_device, size);
}

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemcpy3D(copy);
}

hipError_t hipMemsetAsync(void *to, int value, size_t size, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemset(to, value, size);
}

hipError_t hipMemset2DAsync(void *to, size_t pitch, int value, size_t width, size_t height,
                            hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemset2D(to, pitch, value, width, height);
}

hipError_t hipMemset3DAsync(hipPitchedPtr to, int value, hipExtent extent, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemset3D(to, value, extent);
}

hipError_t hipMemsetD8Async(void *to, unsigned char value, size_t count, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemsetD8(to, value, count);
}

hipError_t hipMemsetD16Async(void *to, unsigned short value, size_t count, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemsetD16(to, value, count);
}

hipError_t hipMemsetD32Async(void *to, int value, size_t count, hipStream_t stream)
{
    TRY(hipStreamQuery(stream));
    return hipMemsetD32(to, value, count);
}
