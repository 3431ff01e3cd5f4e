/* Texture objects: reading an image with addressing modes and linear filtering. */
#include "state.h"

#include "base/sizes.h"

#include <narrowfp/scalar.h>

#include <math.h>
#include <string.h>

enum { CHANNELS = 4 };

/* An array is an image that owns its texels. */
typedef struct hipArray {
    char *texels;
    size_t width, height, pitch;
    nfp_format format; /* Of a channel. */
    size_t channel_bytes, channel_count;
} image;

struct __hip_texture {
    image source;
    hipTextureDesc sampler;
};

hipChannelFormatDesc hipCreateChannelDesc(int x, int y, int z, int w, hipChannelFormatKind kind)
{
    return (hipChannelFormatDesc){x, y, z, w, kind};
}

static size_t texel_bytes(const image *source)
{
    return source->channel_bytes * source->channel_count;
}

static hipError_t set_format(image *described, hipChannelFormatDesc format)
{
    static const nfp_format formats[][3] = {
        [hipChannelFormatKindSigned] = {NFP_I8, NFP_I16, NFP_I32},
        [hipChannelFormatKindUnsigned] = {NFP_U8, NFP_U16, NFP_U32},
        [hipChannelFormatKindFloat] = {NFP_NO_FORMAT, NFP_F16, NFP_F32},
    };
    const int bits = format.x;
    REQUIRE((size_t)format.f < NFP_COUNT_OF(formats) && (bits == 8 || bits == 16 || bits == 32),
            hipErrorInvalidValue);
    const bool has_four = format.y == bits && format.z == bits && format.w == bits;
    const bool has_fewer = (format.y == bits || format.y == 0) && format.z == 0 && format.w == 0;
    described->format = formats[format.f][bits / 16];
    REQUIRE(described->format != NFP_NO_FORMAT && (has_four || has_fewer), hipErrorInvalidValue);
    described->channel_bytes = (size_t)bits / 8;
    described->channel_count = has_four ? 4 : format.y ? 2 : 1;
    return hipSuccess;
}

/* ---- Arrays */

hipError_t hipMallocArray(hipArray_t *array, const hipChannelFormatDesc *format, size_t width,
                          size_t height, unsigned flags)
{
    (void)flags;
    REQUIRE(array && format && width > 0 && width <= INT32_MAX, hipErrorInvalidValue);
    image fresh = {.width = width, .height = nfp_max(height, 1)};
    TRY(set_format(&fresh, *format));
    void *texels;
    TRY(hipMallocPitch(&texels, &fresh.pitch, width * texel_bytes(&fresh), fresh.height));
    fresh.texels = texels;
    *array = nfp_hip_create(HANDLE_ARRAY, &fresh, sizeof fresh);
    if (!*array)
        hipFree(texels);
    return nfp_hip_result(*array ? hipSuccess : hipErrorOutOfMemory);
}

hipError_t hipFreeArray(hipArray_t array)
{
    REQUIRE(nfp_hip_knows(HANDLE_ARRAY, array), hipErrorInvalidValue);
    void *texels = array->texels;
    TRY(nfp_hip_destroy(HANDLE_ARRAY, array));
    return hipFree(texels);
}

hipError_t hipMemcpy2DToArray(hipArray_t to, size_t x_bytes, size_t y, const void *from,
                              size_t from_pitch, size_t width, size_t height, hipMemcpyKind kind)
{
    REQUIRE(nfp_hip_knows(HANDLE_ARRAY, to), hipErrorInvalidHandle);
    const size_t row_bytes = to->width * texel_bytes(to);
    REQUIRE(x_bytes <= row_bytes && width <= row_bytes - x_bytes && y <= to->height,
            hipErrorInvalidValue);
    return hipMemcpy2D(to->texels + y * to->pitch + x_bytes, to->pitch, from, from_pitch, width,
                       height, kind);
}

/* ---- Texture objects */

static hipError_t find_image(image *found, const hipResourceDesc *resource)
{
    switch (resource->resType) {
    case hipResourceTypeArray:
        REQUIRE(nfp_hip_knows(HANDLE_ARRAY, resource->res.array.array), hipErrorInvalidValue);
        *found = *resource->res.array.array;
        return hipSuccess;
    case hipResourceTypeLinear:
        *found = (image){.texels = resource->res.linear.devPtr, .height = 1};
        TRY(set_format(found, resource->res.linear.desc));
        found->width = resource->res.linear.sizeInBytes / texel_bytes(found);
        return hipSuccess;
    case hipResourceTypePitch2D:
        *found = (image){.texels = resource->res.pitch2D.devPtr,
                         .width = resource->res.pitch2D.width,
                         .height = resource->res.pitch2D.height,
                         .pitch = resource->res.pitch2D.pitchInBytes};
        return set_format(found, resource->res.pitch2D.desc);
    }
    return nfp_hip_result(hipErrorInvalidValue);
}

hipError_t hipCreateTextureObject(hipTextureObject_t *texture, const hipResourceDesc *resource,
                                  const hipTextureDesc *sampler, const hipResourceViewDesc *view)
{
    REQUIRE(texture && resource && sampler, hipErrorInvalidValue);
    REQUIRE(!view && !sampler->sRGB, hipErrorNotSupported);
    struct __hip_texture fresh = {.sampler = *sampler};
    TRY(find_image(&fresh.source, resource));
    REQUIRE(fresh.source.texels && fresh.source.width && fresh.source.height, hipErrorInvalidValue);
    /* Only normalised coordinates can repeat. */
    for (hipTextureAddressMode *mode = fresh.sampler.addressMode, *end = mode + 2; mode < end;
         mode++)
        if (!sampler->normalizedCoords && *mode != hipAddressModeBorder)
            *mode = hipAddressModeClamp;
    *texture = nfp_hip_create(HANDLE_TEXTURE, &fresh, sizeof fresh);
    REQUIRE(*texture, hipErrorOutOfMemory);
    return hipSuccess;
}

hipError_t hipDestroyTextureObject(hipTextureObject_t texture)
{
    return texture ? nfp_hip_destroy(HANDLE_TEXTURE, texture) : hipSuccess;
}

/* ---- Sampling */

/* Returns the whole number `index` brought within [0, size), or -1 for the border. */
static double address(double index, double size, hipTextureAddressMode mode)
{
    switch (mode) {
    case hipAddressModeWrap:
        return fmod(fmod(index, size) + size, size);
    case hipAddressModeMirror:
        index = address(index, 2 * size, hipAddressModeWrap);
        return index < size ? index : 2 * size - 1 - index;
    case hipAddressModeClamp:
        return fmin(fmax(index, 0), size - 1);
    default:
        return index < size ? index : -1;
    }
}

static double read_channel(const struct __hip_texture *texture, const char *texel, size_t channel)
{
    const image *source = &texture->source;
    if (channel >= source->channel_count)
        return channel == CHANNELS - 1;
    uint64_t code = 0;
    memcpy(&code, texel + channel * source->channel_bytes, source->channel_bytes);
    const double value = nfp_decode(source->format, code);
    const nfp_format_info *info = nfp_format_describe(source->format);
    if (texture->sampler.readMode == hipReadModeElementType || info->kind == NFP_KIND_FLOAT)
        return value;
    return fmax(value / (ldexp(1, info->bits - info->is_signed) - 1), -1);
}

/* A coordinate that is negative or NaN lies in the border, which is 0. */
static void read_texel(double *channels, const struct __hip_texture *texture, double x, double y)
{
    const image *source = &texture->source;
    memset(channels, 0, CHANNELS * sizeof *channels);
    if (!(x >= 0 && y >= 0))
        return;
    const char *texel =
        source->texels + (size_t)y * source->pitch + (size_t)x * texel_bytes(source);
    for (size_t channel = 0; channel < CHANNELS; channel++)
        channels[channel] = read_channel(texture, texel, channel);
}

static void read_addressed(double *channels, const struct __hip_texture *texture, double x,
                           double y)
{
    const hipTextureAddressMode *modes = texture->sampler.addressMode;
    read_texel(channels, texture, address(x, (double)texture->source.width, modes[0]),
               address(y, (double)texture->source.height, modes[1]));
}

void nfp_hip_fetch(double channels[CHANNELS], hipTextureObject_t texture, int index)
{
    const double x = address(index, (double)texture->source.width, hipAddressModeBorder);
    read_texel(channels, texture, x, 0);
}

void nfp_hip_sample(double channels[CHANNELS], hipTextureObject_t texture, float x, float y)
{
    if (texture->sampler.normalizedCoords) {
        x *= (float)texture->source.width;
        y *= (float)texture->source.height;
    }
    if (texture->sampler.filterMode == hipFilterModePoint) {
        read_addressed(channels, texture, floorf(x), floorf(y));
        return;
    }
    /* Texels' centres lie at halves. */
    const double left = floor(x - 0.5), top = floor(y - 0.5);
    const double across = x - 0.5 - left, down = y - 0.5 - top;
    memset(channels, 0, CHANNELS * sizeof *channels);
    for (int corner = 0; corner < 4; corner++) {
        const int right = corner & 1, below = corner >> 1;
        const double weight = (right ? across : 1 - across) * (below ? down : 1 - down);
        double texel[CHANNELS];
        read_addressed(texel, texture, left + right, top + below);
        for (int channel = 0; channel < CHANNELS && weight != 0; channel++)
            channels[channel] += weight * texel[channel];
    }
}
