/* Reading a texture in a kernel, as a scalar or a vector. */
#ifndef NARROWFP_HIP_SAMPLING_H
#define NARROWFP_HIP_SAMPLING_H

#include <hip/detail/hooks.h>
#include <hip/hip_vector_types.h>

namespace narrowfp::hip {

template <class T>
struct texel {
    using channel = T;
    static constexpr int count = 1;
};

template <class T, unsigned N>
struct texel<HIP_vector_type<T, N>> {
    using channel = T;
    static constexpr int count = N;
};

template <class T>
T to_texel(const double *channels)
{
    typename texel<T>::channel values[texel<T>::count];
    for (auto &value : values)
        value = typename texel<T>::channel(*channels++);
    return __builtin_bit_cast(T, values);
}

} // namespace narrowfp::hip

template <class T>
hipChannelFormatDesc hipCreateChannelDesc()
{
    using channel = typename narrowfp::hip::texel<T>::channel;
    const int bits = 8 * sizeof(channel), count = narrowfp::hip::texel<T>::count;
    const hipChannelFormatKind kind = !std::is_integral_v<channel> ? hipChannelFormatKindFloat
                                      : std::is_signed_v<channel>  ? hipChannelFormatKindSigned
                                                                   : hipChannelFormatKindUnsigned;
    return {bits, bits * (count > 1), bits * (count > 2), bits * (count > 3), kind};
}

template <class T>
T tex2D(hipTextureObject_t texture, float x, float y)
{
    double channels[4];
    nfp_hip_sample(channels, texture, x, y);
    return narrowfp::hip::to_texel<T>(channels);
}

template <class T>
T tex1D(hipTextureObject_t texture, float x)
{
    return tex2D<T>(texture, x, 0.5F);
}

template <class T>
T tex1Dfetch(hipTextureObject_t texture, int index)
{
    double channels[4];
    nfp_hip_fetch(channels, texture, index);
    return narrowfp::hip::to_texel<T>(channels);
}

#endif
