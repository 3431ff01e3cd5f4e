/* The storage types of HIP's OCP extension, and how scaled values go in and out of them.
 * Codes are one dense stream, with the first in the lowest bits. */
#ifndef NARROWFP_HIP_NARROW_OCP_STORAGE_H
#define NARROWFP_HIP_NARROW_OCP_STORAGE_H

#include <hip/hip_bf16.h>
#include <hip/hip_fp16.h>

#ifndef NFP_HIP_FLOAT16
#error "<hip/hip_ext_ocp.h> needs a compiler with _Float16: g++ 12, clang 16 or later"
#endif

namespace nfp_narrow_bases {

/* Stands in for a vector of __bf16, which g++ 12 lacks and clang 16 cannot convert. */
template <int Count>
struct alignas(2 * Count) bf16_vector {
    __hip_bfloat16 elements[Count];

    __hip_bfloat16 &operator[](size_t index) { return elements[index]; }
    const __hip_bfloat16 &operator[](size_t index) const { return elements[index]; }
};

} // namespace nfp_narrow_bases

/* The power of two itself: 0 means 1, and -128 means NaN. It is not an E8M0 code. */
typedef int8_t __amd_scale_t;

typedef uint8_t __amd_fp8_storage_t;
typedef uint16_t __amd_fp8x2_storage_t;
typedef NFP_HIP_VECTOR(uint8_t, 8) __amd_fp8x8_storage_t;
typedef uint8_t __amd_fp4x2_storage_t;
typedef uint32_t __amd_fp4x8_storage_t;
#ifdef __clang__
typedef NFP_HIP_VECTOR(uint32_t, 6) __amd_fp6x32_storage_t;
#else /* Clang pads its six words to eight too. */
typedef NFP_HIP_VECTOR(uint32_t, 8) __amd_fp6x32_storage_t;
#endif

typedef NFP_HIP_VECTOR(float, 2) __amd_floatx2_storage_t;
typedef NFP_HIP_VECTOR(float, 8) __amd_floatx8_storage_t;
typedef NFP_HIP_VECTOR(float, 16) __amd_floatx16_storage_t;
typedef NFP_HIP_VECTOR(float, 32) __amd_floatx32_storage_t;
typedef NFP_HIP_FLOAT16 __amd_fp16_storage_t;
typedef NFP_HIP_VECTOR(NFP_HIP_FLOAT16, 2) __amd_fp16x2_storage_t;
typedef NFP_HIP_VECTOR(NFP_HIP_FLOAT16, 8) __amd_fp16x8_storage_t;
typedef NFP_HIP_VECTOR(NFP_HIP_FLOAT16, 32) __amd_fp16x32_storage_t;
typedef __hip_bfloat16 __amd_bf16_storage_t;
typedef nfp_narrow_bases::bf16_vector<2> __amd_bf16x2_storage_t;
typedef nfp_narrow_bases::bf16_vector<8> __amd_bf16x8_storage_t;
typedef nfp_narrow_bases::bf16_vector<32> __amd_bf16x32_storage_t;
typedef NFP_HIP_VECTOR(unsigned int, 2) __amd_uintx2_storage_t;
typedef NFP_HIP_VECTOR(short, 2) __amd_shortx2_storage_t;

enum __amd_fp8_interpretation_t { __AMD_OCP_E4M3, __AMD_OCP_E5M2 };
enum __amd_fp6_interpretation_t { __AMD_OCP_E2M3, __AMD_OCP_E3M2 };
enum __amd_fp4_interpretation_t { __AMD_OCP_E2M1 };

namespace nfp_narrow {

NFP_INLINE nfp_layout layout_for(__amd_fp8_interpretation_t interpretation)
{
    return nfp_layout_of(interpretation == __AMD_OCP_E4M3 ? NFP_E4M3 : NFP_E5M2);
}

NFP_INLINE nfp_layout layout_for(__amd_fp6_interpretation_t interpretation)
{
    return nfp_layout_of(interpretation == __AMD_OCP_E2M3 ? NFP_E2M3 : NFP_E3M2);
}

NFP_INLINE nfp_layout layout_for(__amd_fp4_interpretation_t)
{
    return nfp_layout_of(NFP_E2M1);
}

template <class Element, size_t Count>
struct elements {
    Element at[Count];
};

/* The elements of a vector, or of a scalar. */
template <class Element, class Vector>
using elements_of = elements<Element, sizeof(Vector) / sizeof(Element)>;

/* value * 2^(direction * scale) */
inline nfp_exact scaled(nfp_exact value, __amd_scale_t scale, int direction)
{
    value.exponent += direction * scale;
    if (scale == INT8_MIN)
        value.kind = NFP_EXACT_NAN;
    return value;
}

/* HIP adds the seed's top bits to those that the source has and the target lacks, and truncates. */
template <class Source>
inline uint32_t random_from(unsigned int seed, nfp_layout target)
{
    const int lacked = nfp_layout_of(format_of<Source>).fraction_bits - target.fraction_bits;
    return seed & ~(UINT32_MAX >> lacked);
}

/* Divides by the scale and saturates. Every element gets the same seed. */
template <class Packed, class Element, class Vector>
inline Packed pack(const Vector &vector, nfp_layout layout, __amd_scale_t scale,
                   nfp_rounding rounding = NFP_ROUND_NEAREST_EVEN, unsigned int seed = 0)
{
    const uint32_t random = random_from<Element>(seed, layout);
    uint8_t bytes[sizeof(Packed) + 1] = {};
    int bit = 0;
    for (const Element &element : bits_as<elements_of<Element, Vector>>(vector).at) {
        const nfp_exact value = scaled(exact(element), scale, -1);
        const uint64_t code = nfp_exact_to_code(layout, value, rounding, true, random) << bit % 8;
        bytes[bit / 8] |= code;
        bytes[bit / 8 + 1] = code >> 8;
        bit += layout.bits;
    }
    return bits_as<Packed>(bytes);
}

/* Multiplies by the scale; what the target cannot hold becomes an infinity. */
template <class Vector, class Element, class Packed>
inline Vector unpack(const Packed &packed, nfp_layout layout, __amd_scale_t scale)
{
    const auto bytes = bits_as<elements<uint8_t, sizeof(Packed) + 1>>(packed);
    elements_of<Element, Vector> values;
    int bit = 0;
    for (Element &value : values.at) {
        const unsigned code = (bytes.at[bit / 8] | bytes.at[bit / 8 + 1] << 8) >> bit % 8;
        value = rounded<Element>(scaled(nfp_exact_from_code(layout, code), scale, 1));
        bit += layout.bits;
    }
    return bits_as<Vector>(values);
}

} // namespace nfp_narrow

#endif
