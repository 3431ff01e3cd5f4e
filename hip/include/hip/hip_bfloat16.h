/* hip_bfloat16: HIP's older bfloat16, which rocBLAS and its kin take. */
#ifndef NARROWFP_HIP_BFLOAT16_H
#define NARROWFP_HIP_BFLOAT16_H

#include <hip/narrow/arithmetic.h>

#include <ostream>

struct hip_bfloat16;
template <>
inline constexpr nfp_format nfp_narrow::format_of<hip_bfloat16> = NFP_BF16;

struct hip_bfloat16 {
    uint16_t data;

    enum truncate_t { truncate };

    hip_bfloat16() = default;
    explicit hip_bfloat16(float value) : hip_bfloat16(round_to_bfloat16(value)) {}
    explicit hip_bfloat16(float value, truncate_t)
        : hip_bfloat16(round_to_bfloat16(value, truncate))
    {
    }
    hip_bfloat16 &operator=(float value) { return *this = round_to_bfloat16(value); }
    operator float() const { return nfp_narrow::convert<float>(*this); }

    static hip_bfloat16 round_to_bfloat16(float value)
    {
        return nfp_narrow::convert<hip_bfloat16>(value);
    }
    static hip_bfloat16 round_to_bfloat16(float value, truncate_t)
    {
        return nfp_narrow::convert<hip_bfloat16>(value, NFP_ROUND_ZERO);
    }
};

/* clang-format off */
#define NFP_ARITHMETIC(op, operation)                                                          \
    inline hip_bfloat16 operator op(hip_bfloat16 a, hip_bfloat16 b)                            \
    {                                                                                          \
        return nfp_narrow::calculate(operation, a, b);                                         \
    }                                                                                          \
    inline hip_bfloat16 &operator op##=(hip_bfloat16 &a, hip_bfloat16 b) { return a = a op b; }
#define NFP_STEP(op)                                                                           \
    inline hip_bfloat16 &operator op##op(hip_bfloat16 &a) { return a op##= hip_bfloat16(1); }  \
    inline hip_bfloat16 operator op##op(hip_bfloat16 &a, int)                                  \
    {                                                                                          \
        const hip_bfloat16 old = a;                                                            \
        op##op a;                                                                              \
        return old;                                                                            \
    }

NFP_ARITHMETIC(+, nfp_add)
NFP_ARITHMETIC(-, nfp_subtract)
NFP_ARITHMETIC(*, nfp_multiply)
NFP_ARITHMETIC(/, nfp_divide)
NFP_STEP(+)
NFP_STEP(-)
#undef NFP_ARITHMETIC
#undef NFP_STEP

inline hip_bfloat16 operator+(hip_bfloat16 a) { return a; }
inline hip_bfloat16 operator-(hip_bfloat16 a) { a.data ^= 0x8000; return a; }
inline std::ostream &operator<<(std::ostream &out, hip_bfloat16 a) { return out << float(a); }

/* Comparisons are float's own. HIP puts these three in std. */
namespace std {
inline bool isinf(hip_bfloat16 a) { return nfp_narrow::exact(a).kind == NFP_EXACT_INFINITE; }
inline bool isnan(hip_bfloat16 a) { return nfp_narrow::exact(a).kind == NFP_EXACT_NAN; }
inline bool (iszero)(hip_bfloat16 a) { return !nfp_narrow::convert<bool>(a); }
} // namespace std
/* clang-format on */

#endif
