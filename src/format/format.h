/* Small questions about formats and their codes that several folders ask. */
#ifndef NFP_FORMAT_FORMAT_H
#define NFP_FORMAT_FORMAT_H

#include <narrowfp/exact.h>

NFP_INLINE nfp_exact nfp_layout_largest(nfp_layout layout)
{
    const uint64_t magnitude = nfp_layout_largest_magnitude(layout);
    return nfp_exact_from_code(layout, nfp_code_from_magnitude(layout, false, magnitude));
}

/* The exponent of the largest finite value. */
NFP_INLINE int nfp_layout_max_exponent(nfp_layout layout)
{
    return nfp_exact_normalize(nfp_layout_largest(layout)).exponent + 63;
}

NFP_INLINE bool nfp_exact_is_zero(nfp_exact value)
{
    return value.kind == NFP_EXACT_FINITE && value.significand == 0;
}

NFP_INLINE double nfp_power_of_two(int exponent)
{
    return nfp_exact_to_double((nfp_exact){.significand = 1, .exponent = exponent});
}

/* The value of a float or integer code. */
static inline nfp_exact nfp_exact_from_element(const nfp_format_info *format, uint64_t code)
{
    if (format->kind == NFP_KIND_FLOAT)
        return nfp_exact_from_code(nfp_layout_of(format->format), code);
    const uint64_t mask = UINT64_MAX >> (64 - format->bits);
    const bool negative = format->is_signed && (code >> (format->bits - 1) & 1);
    return (nfp_exact){.significand = (negative ? -code : code) & mask, .negative = negative};
}

#endif
