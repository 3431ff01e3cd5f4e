/* A or B, decoded once into the form that every kernel reads.
 *
 * Rows are grouped in panels, and a panel holds its rows side by side for each k in turn. So a
 * vector load takes one k from several rows. Each matrix is padded with zeros to whole panels and
 * whole steps, and a "row" here counts that padding. */
#ifndef NFP_MATMUL_OPERAND_H
#define NFP_MATMUL_OPERAND_H

#include "base/sizes.h"
#include "matmul/units.h"
#include "tensor/view.h"

#include <math.h>

enum { NFP_PANEL = 16 };

/* Where in a kernel an operand's scales come in. Later ones take the place of earlier ones when A
 * and B differ. */
typedef enum nfp_scaling {
    NFP_SCALING_NONE,
    NFP_SCALING_TENSOR, /* Last, as one factor for both operands. */
    NFP_SCALING_ROWS,   /* Last: B's and then A's. */
    NFP_SCALING_BLOCKS, /* At each promotion, as one factor. */
} nfp_scaling;

typedef struct nfp_matmul_operand {
    nfp_view view;
    const nfp_tensor *tensor;
    const nfp_tensor *given_scales;
    uint64_t given_scale_rows; /* That share one of `given_scales`. */

    uint64_t matrices;
    uint64_t matrix_rows; /* With padding. */
    uint64_t depth;       /* K, with padding. */
    nfp_scaling scaling;
    uint64_t span; /* The elements of K that share a scale; a power of two. */
    uint64_t spans;
    bool scales_inside; /* The unit takes `scales` itself, as Blackwell does. */
    bool in_groups;     /* And it lines up terms by them alone. */
    bool dequantized;   /* The values have their scales in them already. */
    float global_scale; /* nvfp4's, which multiplies; else 1. */
    int min_exponent;   /* The lead of a subnormal element. */

    /* Set by nfp_operand_load. */
    float *values;       /* As the unit sees them, before any scale. */
    double *wide_values; /* In place of `values`, for f64. */
    float *scales;       /* In panels too; NULL if there are none. */
    bool *has_nan;       /* For each row. */
    bool altered;        /* The unit sees some value as another. */
    double smallest;     /* Limits on the magnitudes in the unit that are not zero. */
    double largest;
} nfp_matmul_operand;

/* Checks and measures an operand, and allocates nothing. `scales` may be NULL. */
nfp_status nfp_operand_describe(nfp_matmul_operand *operand, const nfp_tensor *tensor,
                                const nfp_tensor *scales, const nfp_arithmetic *unit,
                                nfp_error *error);

/* It needs the default float mode. Free the operand whether or not this succeeds. */
nfp_status nfp_operand_load(nfp_matmul_operand *operand, const nfp_arithmetic *unit,
                            unsigned threads, nfp_error *error);
void nfp_operand_free(nfp_matmul_operand *operand);

/* Writes `count` k of the panel that starts at `row`, with every scale applied exactly. */
void nfp_operand_widen(double *panel, const nfp_matmul_operand *operand, uint64_t row, uint64_t k,
                       size_t count);

NFP_INLINE uint64_t nfp_panel_index(uint64_t row, uint64_t k, uint64_t depth)
{
    return (row / NFP_PANEL * depth + k) * NFP_PANEL + row % NFP_PANEL;
}

NFP_INLINE const float *nfp_operand_values(const nfp_matmul_operand *operand, uint64_t row,
                                           uint64_t k)
{
    return operand->values + nfp_panel_index(row, k, operand->depth);
}

NFP_INLINE const float *nfp_operand_scales(const nfp_matmul_operand *operand, uint64_t row,
                                           uint64_t k)
{
    const uint64_t span = k >> nfp_log2(operand->span);
    return operand->scales + nfp_panel_index(row, span, operand->spans);
}

/* The scale that a kernel applies outside the unit. */
NFP_INLINE float nfp_operand_outer_scale(const nfp_matmul_operand *operand, uint64_t row,
                                         uint64_t k)
{
    return operand->scales && !operand->scales_inside ? *nfp_operand_scales(operand, row, k)
                                                      : operand->global_scale;
}

/* An element with every scale applied. Their product has at most 48 bits, so it is exact. */
NFP_INLINE double nfp_operand_value(const nfp_matmul_operand *operand, uint64_t row, uint64_t k)
{
    const uint64_t index = nfp_panel_index(row, k, operand->depth);
    const double value = operand->values ? operand->values[index] : operand->wide_values[index];
    return operand->scales ? value * *nfp_operand_scales(operand, row, k) * operand->global_scale
                           : value;
}

/* Element k of a row, with its lead, for nfp_step. */
NFP_SHARED nfp_term nfp_operand_term(const nfp_matmul_operand *operand, uint64_t row, uint64_t k)
{
    const float element = *nfp_operand_values(operand, row, k);
    nfp_term term = {nfp_exact_from_float(element), 0};
    term.lead = nfp_lead_of(term.value, operand->min_exponent);
    if (!operand->scales_inside)
        return term;

    const float scale = *nfp_operand_scales(operand, row, k);
    const nfp_layout scale_layout = nfp_layout_of(operand->view.format->scale);
    if (operand->in_groups)
        term.lead = 0;
    term.lead += nfp_lead_of(nfp_exact_from_float(scale), nfp_layout_min_exponent(scale_layout));
    /* A double holds the product, in far fewer bits than a float has. */
    enum { SPARE_BITS = DBL_MANT_DIG - FLT_MANT_DIG };
    term.value = nfp_exact_from_double((double)element * scale);
    term.value.significand >>= SPARE_BITS;
    term.value.exponent += SPARE_BITS;
    return term;
}

#endif
