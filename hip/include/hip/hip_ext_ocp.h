/* HIP's OCP extension: FP8, FP6 and FP4 under a power-of-two scale, as on gfx950.
 *
 * Encoding divides by 2^scale, rounds to nearest even and always saturates; given a seed, it rounds
 * stochastically. Decoding multiplies. Each struct is a thin face on the __amd_cvt_ functions. */
#ifndef NARROWFP_HIP_EXT_OCP_H
#define NARROWFP_HIP_EXT_OCP_H

#include <hip/narrow/ocp_functions.h>

/* clang-format off */

/* Members that convert from and to `wide` (floatx2, say), which is a `type`. */
#define NFP_FROM(self, narrow, wide, type)                                                         \
    self(type values, __amd_scale_t scale)                                                         \
        : __x(__amd_cvt_##wide##_to_##narrow##_scale(values, __default_interpret, scale)) {}
#define NFP_STOCHASTIC_FROM(self, narrow, wide, type)                                              \
    self(type values, unsigned int seed, __amd_scale_t scale)                                      \
        : __x(__amd_cvt_##wide##_to_##narrow##_sr_scale(values, __default_interpret, seed, scale)) {}
#define NFP_TO(self, narrow, wide, type)                                                           \
    type get_scaled_##wide(__amd_scale_t scale) const                                              \
    {                                                                                              \
        return __amd_cvt_##narrow##_to_##wide##_scale(__x, __default_interpret, scale);            \
    }
#define NFP_FOR_EACH_WIDE(member, self, narrow, count, floats)                                     \
    member(self, narrow##count, float##count, floats)                                              \
    member(self, narrow##count, fp16##count, __amd_fp16##count##_storage_t)                        \
    member(self, narrow##count, bf16##count, __amd_bf16##count##_storage_t)
#define NFP_COMMON_MEMBERS(self, narrow, count, floats, interpretation)                            \
    __amd_##narrow##count##_storage_t __x;                                                         \
    static constexpr __amd_##narrow##_interpretation_t __default_interpret = interpretation;       \
    self() = default;                                                                              \
    NFP_FOR_EACH_WIDE(NFP_TO, self, narrow, count, floats)

/* Beware: the second argument of a constructor is a seed here, and a scale in the other structs. */
#define NFP_FP8(self, interpretation)                                                              \
    struct self {                                                                                  \
        NFP_COMMON_MEMBERS(self, fp8, , float, interpretation)                                     \
        NFP_FOR_EACH_WIDE(NFP_STOCHASTIC_FROM, self, fp8, , float)                                 \
        explicit self(float value)                                                                 \
            : __x(nfp_narrow::pack<__amd_fp8_storage_t, float>(                                    \
                  value, nfp_narrow::layout_for(interpretation), 0)) {}                            \
        explicit self(float value, unsigned int seed) : self(value, seed, 0) {}                    \
        operator float() const { return get_scaled_float(0); }                                     \
    };

#define NFP_FP8X2(self, interpretation)                                                            \
    struct self {                                                                                  \
        NFP_COMMON_MEMBERS(self, fp8, x2, __amd_floatx2_storage_t, interpretation)                 \
        NFP_FOR_EACH_WIDE(NFP_FROM, self, fp8, x2, __amd_floatx2_storage_t)                        \
        explicit self(__amd_floatx2_storage_t values) : self(values, __amd_scale_t{0}) {}          \
        explicit self(float a, float b, __amd_scale_t scale = 0)                                   \
            : self(__amd_floatx2_storage_t{a, b}, scale) {}                                        \
        operator __amd_floatx2_storage_t() const { return get_scaled_floatx2(0); }                 \
    };

#define NFP_FP6X32(self, interpretation)                                                           \
    struct self {                                                                                  \
        NFP_COMMON_MEMBERS(self, fp6, x32, __amd_floatx32_storage_t, interpretation)               \
        NFP_FOR_EACH_WIDE(NFP_FROM, self, fp6, x32, __amd_floatx32_storage_t)                      \
        NFP_FOR_EACH_WIDE(NFP_STOCHASTIC_FROM, self, fp6, x32, __amd_floatx32_storage_t)           \
        self(__amd_floatx16_storage_t even, __amd_floatx16_storage_t odd, __amd_scale_t scale)     \
            : __x(__amd_cvt_floatx16_floatx16_to_fp6x32_scale(even, odd, interpretation, scale)) {} \
    };

NFP_FP8(__hipext_ocp_fp8_e4m3, __AMD_OCP_E4M3)
NFP_FP8(__hipext_ocp_fp8_e5m2, __AMD_OCP_E5M2)
NFP_FP8X2(__hipext_ocp_fp8x2_e4m3, __AMD_OCP_E4M3)
NFP_FP8X2(__hipext_ocp_fp8x2_e5m2, __AMD_OCP_E5M2)
NFP_FP6X32(__hipext_ocp_fp6x32_e2m3, __AMD_OCP_E2M3)
NFP_FP6X32(__hipext_ocp_fp6x32_e3m2, __AMD_OCP_E3M2)

struct __hipext_ocp_fp4x2_e2m1 {
    NFP_COMMON_MEMBERS(__hipext_ocp_fp4x2_e2m1, fp4, x2, __amd_floatx2_storage_t, __AMD_OCP_E2M1)
    NFP_FOR_EACH_WIDE(NFP_FROM, __hipext_ocp_fp4x2_e2m1, fp4, x2, __amd_floatx2_storage_t)
    NFP_FOR_EACH_WIDE(NFP_STOCHASTIC_FROM, __hipext_ocp_fp4x2_e2m1, fp4, x2, __amd_floatx2_storage_t)
    __hipext_ocp_fp4x2_e2m1(float a, float b, __amd_scale_t scale)
        : __hipext_ocp_fp4x2_e2m1(__amd_floatx2_storage_t{a, b}, scale) {}
};

/* clang-format on */

#undef NFP_FROM
#undef NFP_STOCHASTIC_FROM
#undef NFP_TO
#undef NFP_FOR_EACH_WIDE
#undef NFP_COMMON_MEMBERS
#undef NFP_FP8
#undef NFP_FP8X2
#undef NFP_FP6X32

#endif
