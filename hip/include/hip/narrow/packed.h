/* What HIP's FP8, FP6 and FP4 types share: one, two or four codes in an integer `__x`, the first in
 * the lowest bits. An FP6 code takes a whole byte. */
#ifndef NARROWFP_HIP_NARROW_PACKED_H
#define NARROWFP_HIP_NARROW_PACKED_H

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

enum __hip_saturation_t { __HIP_NOSAT, __HIP_SATFINITE };
enum hipRoundMode { hipRoundNearest, hipRoundZero, hipRoundPosInf, hipRoundMinInf };

namespace nfp_narrow {

/* Rounds to nearest even, with HIP's own treatment of what is not a number. */
struct codec {
    nfp_format format;
    __hip_saturation_t saturation = __HIP_SATFINITE;

    constexpr int slot_bits() const { return format == NFP_E2M1 ? 4 : 8; }

    template <class Number>
    unsigned encode(Number number) const
    {
        const nfp_layout layout = nfp_layout_of(format);
        const bool has_nan = layout.specials != NFP_SPECIALS_NONE;
        /* HIP has no FP6 or FP4 conversion but that of a float, so a double is rounded twice. */
        const nfp_exact value = has_nan ? exact(number) : exact(convert<float>(number));
        /* Unlike CUDA's, HIP's saturation lets an infinity through wherever it can be told. */
        const bool saturate =
            !has_nan || (saturation == __HIP_SATFINITE && value.kind == NFP_EXACT_FINITE);
        const auto code = static_cast<unsigned>(
            nfp_exact_to_code(layout, value, NFP_ROUND_NEAREST_EVEN, saturate, 0));
        return format == NFP_E5M2 && value.kind == NFP_EXACT_NAN ? code | 0x7f : code;
    }

    template <class Pair>
    unsigned encode_pair(Pair pair) const
    {
        return encode(pair.x) | encode(pair.y) << slot_bits();
    }

    template <class Number>
    Number decode(unsigned codes, int index = 0) const
    {
        const unsigned code = codes >> (index * slot_bits());
        return rounded<Number>(nfp_exact_from_code(nfp_layout_of(format), code));
    }

    template <class Pair>
    Pair decode_pair(unsigned codes) const
    {
        using Element = decltype(Pair::x);
        return {decode<Element>(codes, 0), decode<Element>(codes, 1)};
    }
};

/* HIP's FP8 types convert to the 16-bit floats, and its narrower ones to their raw structs. */
template <nfp_format Format, class Full, class Raw>
using full_or_raw =
    std::conditional_t<Format == NFP_E2M1 || Format == NFP_E2M3 || Format == NFP_E3M2, Raw, Full>;

} // namespace nfp_narrow

namespace nfp_narrow_bases {

template <nfp_format Format>
struct packed1 {
    unsigned char __x;

    packed1() = default;
    template <class Number, nfp_narrow::if_built_in<Number> = 0>
    packed1(Number number) : __x(codec.encode(number))
    {
    }
    packed1(__half number) : __x(codec.encode(number)) {}
    packed1(__hip_bfloat16 number) : __x(codec.encode(number)) {}

    template <class Number, nfp_narrow::if_built_in<Number> = 0>
    operator Number() const
    {
        return codec.decode<Number>(__x);
    }
    operator float() const { return codec.decode<float>(__x); }
    operator nfp_narrow::full_or_raw<Format, __half, __half_raw>() const
    {
        return codec.decode<__half>(__x);
    }
    operator nfp_narrow::full_or_raw<Format, __hip_bfloat16, __hip_bfloat16_raw>() const
    {
        return codec.decode<__hip_bfloat16>(__x);
    }

private:
    static constexpr nfp_narrow::codec codec{Format};
};

template <nfp_format Format>
struct packed2 {
    std::conditional_t<Format == NFP_E2M1, unsigned char, unsigned short> __x;

    packed2() = default;
    packed2(float2 pair) : __x(codec.encode_pair(pair)) {}
    packed2(double2 pair) : __x(codec.encode_pair(pair)) {}
    packed2(__half2 pair) : __x(codec.encode_pair(pair)) {}
    packed2(__hip_bfloat162 pair) : __x(codec.encode_pair(pair)) {}

    operator float2() const { return codec.decode_pair<float2>(__x); }
    operator double2() const { return codec.decode_pair<double2>(__x); }
    operator nfp_narrow::full_or_raw<Format, __half2, __half2_raw>() const
    {
        return codec.decode_pair<__half2>(__x);
    }
    operator nfp_narrow::full_or_raw<Format, __hip_bfloat162, __hip_bfloat162_raw>() const
    {
        return codec.decode_pair<__hip_bfloat162>(__x);
    }

private:
    static constexpr nfp_narrow::codec codec{Format};
};

template <nfp_format Format>
struct packed4 {
    std::conditional_t<Format == NFP_E2M1, unsigned short, unsigned int> __x;

    packed4() = default;
    packed4(float4 all) : __x(encode(float2{all.x, all.y}, float2{all.z, all.w})) {}
    packed4(double4 all) : __x(encode(double2{all.x, all.y}, double2{all.z, all.w})) {}
    packed4(__half2 low, __half2 high) : __x(encode(low, high)) {}
    packed4(__hip_bfloat162 low, __hip_bfloat162 high) : __x(encode(low, high)) {}

    operator float4() const { return {element(0), element(1), element(2), element(3)}; }
    operator double4() const { return {element(0), element(1), element(2), element(3)}; }

private:
    static constexpr nfp_narrow::codec codec{Format};

    template <class Pair>
    static unsigned encode(Pair low, Pair high)
    {
        return codec.encode_pair(low) | codec.encode_pair(high) << 2 * codec.slot_bits();
    }
    float element(int index) const { return codec.decode<float>(__x, index); }
};

} // namespace nfp_narrow_bases

/* clang-format off */

/* Defines __hip_fp8_e4m3, __hip_fp8x2_e4m3 and __hip_fp8x4_e4m3, or their like, with any further
 * members. They are structs and no aliases, so that a debugger sees HIP's names. */
#define NFP_HIP_PACKED_TYPE(name, base, format, ...)                                               \
    struct name : nfp_narrow_bases::base<format> { using base::base; __VA_ARGS__ };
#define NFP_HIP_PACKED_TYPES(family, element, format, ...)                                         \
    NFP_HIP_PACKED_TYPE(__hip_##family##_##element, packed1, format, __VA_ARGS__)                  \
    NFP_HIP_PACKED_TYPE(__hip_##family##x2_##element, packed2, format, __VA_ARGS__)                \
    NFP_HIP_PACKED_TYPE(__hip_##family##x4_##element, packed4, format, __VA_ARGS__)

/* Defines a family's __hip_cvt_ functions. Those that encode take the further parameters that are
 * listed last, of which `encoder` makes a codec. */
#define NFP_HIP_ENCODER(family, name, one, two, encoder, ...)                                      \
    inline __hip_##family##_storage_t __hip_cvt_##name##_to_##family(one value, __VA_ARGS__)       \
    {                                                                                              \
        return (encoder).encode(value);                                                            \
    }                                                                                              \
    inline __hip_##family##x2_storage_t __hip_cvt_##name##2_to_##family##x2(two pair, __VA_ARGS__) \
    {                                                                                              \
        return (encoder).encode_pair(pair);                                                        \
    }
#define NFP_HIP_PACKED_FUNCTIONS(family, encoder, ...)                                             \
    NFP_HIP_ENCODER(family, float, float, float2, encoder, __VA_ARGS__)                            \
    NFP_HIP_ENCODER(family, double, double, double2, encoder, __VA_ARGS__)                         \
    NFP_HIP_ENCODER(family, halfraw, __half, __half2, encoder, __VA_ARGS__)                        \
    NFP_HIP_ENCODER(family, bfloat16raw, __hip_bfloat16, __hip_bfloat162, encoder, __VA_ARGS__)    \
    inline __half_raw __hip_cvt_##family##_to_halfraw(                                             \
        __hip_##family##_storage_t code, __hip_##family##_interpretation_t interpretation)         \
    {                                                                                              \
        return nfp_narrow::codec_for(interpretation).decode<__half_raw>(code);                     \
    }                                                                                              \
    inline __half2_raw __hip_cvt_##family##x2_to_halfraw2(                                         \
        __hip_##family##x2_storage_t codes, __hip_##family##_interpretation_t interpretation)      \
    {                                                                                              \
        return nfp_narrow::codec_for(interpretation).decode_pair<__half2>(codes);                  \
    }

/* clang-format on */

#endif
