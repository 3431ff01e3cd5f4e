/* nfp_fma(a, b, c): a * b + c on C's own types, rounded once to nearest even.
 *
 * The result's type follows HIP's and C++'s fma: three halves give a half, three floats a float,
 * mixed floats the widest of them, and an integer counts as a double. Each argument is evaluated
 * once. Up to double, the floating-point environment has no say. The macro is for C only. */
#ifndef NARROWFP_FMA_H
#define NARROWFP_FMA_H

#include <narrowfp/scalar.h>

#include <math.h>
#include <string.h>

/* On AArch64, g++ 12 describes _Float16 and yet lacks it. */
#if defined(__FLT16_MANT_DIG__) &&                                                                 \
    !(defined(__cplusplus) && defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13)
#define NFP_HAS_FLOAT16 1
#endif

/* Operands travel as bytes: a conversion to double would lose subnormals under flush-to-zero. */
#define NFP_DEFINE_FMA(name, type, format, code_type)                                              \
    __extension__ static inline type name(type a, type b, type c)                                  \
    {                                                                                              \
        const type operands[3] = {a, b, c};                                                        \
        code_type codes[3];                                                                        \
        uint64_t result = 0;                                                                       \
        memcpy(codes, operands, sizeof codes);                                                     \
        (void)nfp_multiply_add(&result, format, codes[0], codes[1], codes[2], NULL, NULL);         \
        codes[0] = (code_type)result;                                                              \
        memcpy(&a, codes, sizeof a);                                                               \
        return a;                                                                                  \
    }

NFP_DEFINE_FMA(nfp_fma_double, double, NFP_F64, uint64_t)
NFP_DEFINE_FMA(nfp_fma_float, float, NFP_F32, uint32_t)
#ifdef NFP_HAS_FLOAT16
NFP_DEFINE_FMA(nfp_fma_half, _Float16, NFP_F16, uint16_t)
#define NFP_FMA_IF_HALF(choice) _Float16 : (choice),
#else
#define NFP_FMA_IF_HALF(choice)
#endif
#undef NFP_DEFINE_FMA

#ifndef __cplusplus
/* clang-format off */
/* A zero of the type that `x` counts as. C's own promotion of three such zeros picks the widest. */
#define NFP_FMA_ZERO(x) \
    _Generic((x), NFP_FMA_IF_HALF((_Float16)0) float: 0.0F, long double: 0.0L, default: 0.0)

#define nfp_fma(a, b, c)                                                         \
    (__extension__ _Generic(NFP_FMA_ZERO(a) + NFP_FMA_ZERO(b) + NFP_FMA_ZERO(c), \
                            NFP_FMA_IF_HALF(nfp_fma_half)                        \
                            float: nfp_fma_float,                                \
                            long double: fmal,                                   \
                            default: nfp_fma_double)(a, b, c))
/* clang-format on */
#endif

#endif
