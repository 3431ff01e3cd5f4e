/* CDNA3's matrix builtins, with the arithmetic of narrowfp's `cdna3` unit. See docs/matmul.md. */
#ifndef NARROWFP_HIP_MFMA_H
#define NARROWFP_HIP_MFMA_H

#include <hip/detail/hooks.h>
#include <narrowfp/format.h>

/** One lane's part in an MFMA whose result is `side` by `side`. */
typedef struct nfp_hip_mfma_lane {
    nfp_format a_format, b_format;
    unsigned side;
    uint64_t a, b;
    float d[16]; /**< C on entry. */
} nfp_hip_mfma_lane;

/** Waits for the whole wave. Ends the launch if it is not whole, or `modifiers` is not 0. */
NFP_API void nfp_hip_mfma(nfp_hip_mfma_lane *lane, int modifiers, nfp_site site);

#ifdef __cplusplus
#include <hip/detail/place.h>

namespace narrowfp::hip {

/* Returning a bare vector of 64 bytes would draw a warning about the ABI. */
template <class Vector>
struct mfma_result {
    Vector d;
};

template <unsigned Side, nfp_format AFormat, nfp_format BFormat, class A, class B, class C>
mfma_result<C> mfma(const A &a, const B &b, const C &c, int cbsz, int abid, int blgp,
                    NFP_HIP_CALLER)
{
    static_assert(sizeof a == 8 && sizeof b == 8 && sizeof c == Side * Side / 64 * sizeof(float),
                  "an MFMA takes 8 bytes of A and of B, and 4 or 16 floats of C");
    nfp_hip_mfma_lane lane = {AFormat, BFormat, Side, 0, 0, {}};
    __builtin_memcpy(&lane.a, &a, sizeof a);
    __builtin_memcpy(&lane.b, &b, sizeof b);
    __builtin_memcpy(lane.d, &c, sizeof c);
    nfp_hip_mfma(&lane, cbsz | abid | blgp, site);
    mfma_result<C> result;
    __builtin_memcpy(&result.d, lane.d, sizeof c);
    return result;
}

} // namespace narrowfp::hip

#define NFP_HIP_MFMA(side, a, b, ...) (::narrowfp::hip::mfma<side, NFP_##a, NFP_##b>(__VA_ARGS__).d)

/* clang-format off */
#define __builtin_amdgcn_mfma_f32_16x16x16f16(...)      NFP_HIP_MFMA(16, F16, F16, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_32x32x8f16(...)       NFP_HIP_MFMA(32, F16, F16, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(...)  NFP_HIP_MFMA(16, BF16, BF16, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_32x32x8bf16_1k(...)   NFP_HIP_MFMA(32, BF16, BF16, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(...) NFP_HIP_MFMA(16, E4M3FNUZ, E4M3FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_fp8_bf8(...) NFP_HIP_MFMA(16, E4M3FNUZ, E5M2FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf8_fp8(...) NFP_HIP_MFMA(16, E5M2FNUZ, E4M3FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x32_bf8_bf8(...) NFP_HIP_MFMA(16, E5M2FNUZ, E5M2FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_32x32x16_fp8_fp8(...) NFP_HIP_MFMA(32, E4M3FNUZ, E4M3FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_32x32x16_fp8_bf8(...) NFP_HIP_MFMA(32, E4M3FNUZ, E5M2FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_32x32x16_bf8_fp8(...) NFP_HIP_MFMA(32, E5M2FNUZ, E4M3FNUZ, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_32x32x16_bf8_bf8(...) NFP_HIP_MFMA(32, E5M2FNUZ, E5M2FNUZ, __VA_ARGS__)
/* clang-format on */
#endif

#endif
