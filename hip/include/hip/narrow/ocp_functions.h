/* The free functions of HIP's OCP extension: __amd_cvt_FROM_to_TO[_sr][_scale] and their helpers.
 */
#ifndef NARROWFP_HIP_NARROW_OCP_FUNCTIONS_H
#define NARROWFP_HIP_NARROW_OCP_FUNCTIONS_H

#include <hip/narrow/ocp_storage.h>

/* clang-format off */

/* Each macro takes the parts of a name: the wide type, the narrow one, and their common "x8". */
#define NFP_STORAGE(name) __amd_##name##_storage_t
#define __amd_float_storage_t float

#define NFP_DECODER(wide, narrow, count)                                                           \
    inline NFP_STORAGE(wide##count) __amd_cvt_##narrow##count##_to_##wide##count##_scale(          \
        NFP_STORAGE(narrow##count) codes, __amd_##narrow##_interpretation_t interpretation,        \
        __amd_scale_t scale)                                                                       \
    {                                                                                              \
        return nfp_narrow::unpack<NFP_STORAGE(wide##count), NFP_STORAGE(wide)>(                    \
            codes, nfp_narrow::layout_for(interpretation), scale);                                 \
    }
#define NFP_ENCODER(wide, narrow, count)                                                           \
    inline NFP_STORAGE(narrow##count) __amd_cvt_##wide##count##_to_##narrow##count##_scale(        \
        NFP_STORAGE(wide##count) values, __amd_##narrow##_interpretation_t interpretation,         \
        __amd_scale_t scale)                                                                       \
    {                                                                                              \
        return nfp_narrow::pack<NFP_STORAGE(narrow##count), NFP_STORAGE(wide)>(                    \
            values, nfp_narrow::layout_for(interpretation), scale);                                \
    }
#define NFP_STOCHASTIC_ENCODER(wide, narrow, count)                                                \
    inline NFP_STORAGE(narrow##count) __amd_cvt_##wide##count##_to_##narrow##count##_sr_scale(     \
        NFP_STORAGE(wide##count) values, __amd_##narrow##_interpretation_t interpretation,         \
        unsigned int seed, __amd_scale_t scale)                                                    \
    {                                                                                              \
        return nfp_narrow::pack<NFP_STORAGE(narrow##count), NFP_STORAGE(wide)>(                    \
            values, nfp_narrow::layout_for(interpretation), scale, NFP_ROUND_STOCHASTIC, seed);    \
    }
#define NFP_ALL_THREE(wide, narrow, count)                                                         \
    NFP_DECODER(wide, narrow, count)                                                               \
    NFP_ENCODER(wide, narrow, count)                                                               \
    NFP_STOCHASTIC_ENCODER(wide, narrow, count)
#define NFP_SCALED_FUNCTIONS(wide)                                                                 \
    NFP_DECODER(wide, fp8, )                                                                       \
    NFP_STOCHASTIC_ENCODER(wide, fp8, )                                                            \
    NFP_DECODER(wide, fp8, x2)                                                                     \
    NFP_ENCODER(wide, fp8, x2)                                                                     \
    NFP_ALL_THREE(wide, fp8, x8)                                                                   \
    NFP_ALL_THREE(wide, fp6, x32)                                                                  \
    NFP_ALL_THREE(wide, fp4, x2)                                                                   \
    NFP_ALL_THREE(wide, fp4, x8)

NFP_SCALED_FUNCTIONS(float)
NFP_SCALED_FUNCTIONS(fp16)
NFP_SCALED_FUNCTIONS(bf16)

#define NFP_UNSCALED(from, to)                                                                     \
    inline NFP_STORAGE(to) __amd_cvt_##from##_to_##to(NFP_STORAGE(from) value,                     \
                                                      __amd_fp8_interpretation_t interpretation)   \
    {                                                                                              \
        return __amd_cvt_##from##_to_##to##_scale(value, interpretation, 0);                       \
    }
#define NFP_UNSCALED_FUNCTIONS(wide, seed_type)                                                    \
    NFP_UNSCALED(fp8, wide)                                                                        \
    NFP_UNSCALED(fp8x2, wide##x2)                                                                  \
    NFP_UNSCALED(wide##x2, fp8x2)                                                                  \
    inline __amd_fp8_storage_t __amd_cvt_##wide##_to_fp8_sr(                                       \
        NFP_STORAGE(wide) value, __amd_fp8_interpretation_t interpretation, seed_type seed)        \
    {                                                                                              \
        return __amd_cvt_##wide##_to_fp8_sr_scale(value, interpretation, seed, 0);                 \
    }

NFP_UNSCALED_FUNCTIONS(float, unsigned int)
NFP_UNSCALED_FUNCTIONS(fp16, short)

#define NFP_STOCHASTIC_FROM_FLOAT(to)                                                              \
    inline NFP_STORAGE(to) __amd_cvt_float_to_##to##_sr(float value, unsigned int seed)            \
    {                                                                                              \
        using namespace nfp_narrow;                                                                \
        const uint32_t random = random_from<float>(seed, nfp_layout_of(format_of<NFP_STORAGE(to)>)); \
        return rounded<NFP_STORAGE(to)>(exact(value), NFP_ROUND_STOCHASTIC, random);               \
    }

NFP_STOCHASTIC_FROM_FLOAT(fp16)
NFP_STOCHASTIC_FROM_FLOAT(bf16)

/* The same bits under the names of <hip/hip_fp16.h> and <hip/hip_bf16.h>. */
#define NFP_BRIDGE(ours, theirs, type)                                                             \
    inline type __amd_cvt_##ours##_to_##theirs(NFP_STORAGE(ours) value)                            \
    {                                                                                              \
        return nfp_narrow::bits_as<type>(value);                                                   \
    }                                                                                              \
    inline NFP_STORAGE(ours) __amd_cvt_##theirs##_to_##ours(type value)                            \
    {                                                                                              \
        return nfp_narrow::bits_as<NFP_STORAGE(ours)>(value);                                      \
    }

NFP_BRIDGE(floatx2, float2, float2)
NFP_BRIDGE(fp16, half, __half)
NFP_BRIDGE(fp16x2, half2, __half2)
NFP_BRIDGE(bf16, hipbf16, __hip_bfloat16)
NFP_BRIDGE(bf16x2, hipbf162, __hip_bfloat162)

/* clang-format on */

#undef NFP_STORAGE
#undef __amd_float_storage_t
#undef NFP_DECODER
#undef NFP_ENCODER
#undef NFP_STOCHASTIC_ENCODER
#undef NFP_ALL_THREE
#undef NFP_SCALED_FUNCTIONS
#undef NFP_UNSCALED
#undef NFP_UNSCALED_FUNCTIONS
#undef NFP_STOCHASTIC_FROM_FLOAT
#undef NFP_BRIDGE

inline __amd_fp16x2_storage_t __amd_cvt_float_float_to_fp16x2_sr(float a, float b,
                                                                 unsigned int seed)
{
    return __amd_fp16x2_storage_t{__amd_cvt_float_to_fp16_sr(a, seed),
                                  __amd_cvt_float_to_fp16_sr(b, seed)};
}

inline __amd_fp6x32_storage_t __amd_cvt_floatx16_floatx16_to_fp6x32_scale(
    __amd_floatx16_storage_t even, __amd_floatx16_storage_t odd,
    __amd_fp6_interpretation_t interpretation, __amd_scale_t scale)
{
    __amd_floatx32_storage_t all = {};
    for (int i = 0; i < 32; i++)
        all[i] = i % 2 ? odd[i / 2] : even[i / 2];
    return __amd_cvt_floatx32_to_fp6x32_scale(all, interpretation, scale);
}

/* The operand that gfx950 takes: only an exponent field, so -127 gives 0 and -128 infinity. */
inline float __amd_scale_to_float(__amd_scale_t scale)
{
    const nfp_layout f32 = nfp_layout_of(NFP_F32);
    const uint32_t field = static_cast<uint8_t>(scale + f32.bias);
    return nfp_narrow::bits_as<float>(field << f32.fraction_bits);
}

inline __amd_fp8x2_storage_t __amd_create_fp8x2(__amd_fp8_storage_t x, __amd_fp8_storage_t y)
{
    return x | y << 8;
}

inline __amd_fp8x8_storage_t __amd_create_fp8x8(__amd_fp8x2_storage_t x, __amd_fp8x2_storage_t y,
                                                __amd_fp8x2_storage_t z, __amd_fp8x2_storage_t w)
{
    const __amd_fp8x2_storage_t pairs[] = {x, y, z, w};
    return nfp_narrow::bits_as<__amd_fp8x8_storage_t>(pairs);
}

inline __amd_fp4x2_storage_t __amd_create_fp4x2(uint8_t x, uint8_t y)
{
    return x | y << 4;
}

inline __amd_fp4x8_storage_t __amd_create_fp4x8(__amd_fp4x2_storage_t x, __amd_fp4x2_storage_t y,
                                                __amd_fp4x2_storage_t z, __amd_fp4x2_storage_t w)
{
    const __amd_fp4x2_storage_t pairs[] = {x, y, z, w};
    return nfp_narrow::bits_as<__amd_fp4x8_storage_t>(pairs);
}

inline __amd_fp8_storage_t __amd_extract_fp8(__amd_fp8x2_storage_t codes, size_t index)
{
    return index ? codes >> 8 : codes;
}

inline __amd_fp8x2_storage_t __amd_extract_fp8x2(__amd_fp8x8_storage_t codes, size_t index)
{
    return nfp_narrow::bits_as<uint64_t>(codes) >> 16 * index;
}

inline uint8_t __amd_extract_fp4(__amd_fp4x2_storage_t codes, size_t index)
{
    return index ? codes >> 4 : codes & 0xf;
}

inline __amd_fp4x2_storage_t __amd_extract_fp4x2(__amd_fp4x8_storage_t codes, size_t index)
{
    return codes >> 8 * index;
}

#endif
