/* Small questions about formats and their codes that several folders ask. */
#ifndef NFP_FORMAT_FORMAT_H
#define NFP_FORMAT_FORMAT_H

#include <narrowfp/exact.h>

/* For a definition that GPU code shares, but that is too long to be copied into every caller. */
#ifdef __CUDACC__
#define NFP_SHARED static __host__ __device__ inline
#else
#define NFP_SHARED static inline
#endif

/* A set of formats is a word with a bit for each. */
#define NFP_FORMAT_BIT(format) (UINT64_C(1) << (format))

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
    const nfp_exact power = {1, exponent, false, NFP_EXACT_FINITE};
    return nfp_exact_to_double(power);
}

/* In a block format an i8 counts 64ths. Its sign and magnitude then read as a float with no
 * exponent field, all of whose values are subnormal. */
NFP_INLINE nfp_layout nfp_element_layout(nfp_format element)
{
    const nfp_layout sixty_fourths = {8, 0, 7, 0, NFP_SPECIALS_NONE};
    return element == NFP_I8 ? sixty_fourths : nfp_layout_of(element);
}

/* The value of a float code, or of a block's element before it is scaled. */
NFP_INLINE nfp_exact nfp_exact_from_element(nfp_format element, uint64_t code)
{
    if (element != NFP_I8)
        return nfp_exact_from_code(nfp_layout_of(element), code);
    const bool negative = code >> 7 & 1;
    return (nfp_exact){(uint8_t)(negative ? -code : code), -6, negative, NFP_EXACT_FINITE};
}

/* The value of a code of any format, before any scale. */
NFP_SHARED nfp_exact nfp_exact_from_any(const nfp_format_info *format, uint64_t code)
{
    if (format->kind != NFP_KIND_INTEGER)
        return nfp_exact_from_element(format->element, code);
    const uint64_t mask = UINT64_MAX >> (64 - format->bits);
    const bool negative = format->is_signed && (code >> (format->bits - 1) & 1);
    return (nfp_exact){(negative ? -code : code) & mask, 0, negative, NFP_EXACT_FINITE};
}

#endif
