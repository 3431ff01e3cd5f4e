/* A matrix product as its kernels see it. Operands are decoded into the CPU's layout, so that its
 * definitions can read them. */
#ifndef NFP_CUDA_PRODUCT_H
#define NFP_CUDA_PRODUCT_H

#include "cuda/device.h"
#include "matmul/true_sum.h"

typedef struct nfp_gpu_operand {
    nfp_matmul_operand operand;
    nfp_format_info format;
    nfp_gpu_view given_scales; /* If the operand has any. */
    nfp_row_figures *figures;  /* For the exact unit. */
} nfp_gpu_operand;

typedef struct nfp_gpu_product {
    nfp_arithmetic unit;
    nfp_gpu_operand a;
    nfp_gpu_operand b;
    nfp_scaling scaling; /* These three are those of nfp_product. */
    uint64_t run_length;
    uint64_t part_length;
    bool starts_from_c;
    uint64_t elements;

    /* Doubles for the exact unit, and floats for the others. `c` may be NULL. */
    const void *c;
    void *d;

    /* For the exact unit. */
    bool to_doubles;
    nfp_rounding rounding;
} nfp_gpu_product;

/* Fills the operand's arrays. */
void nfp_load_operand(nfp_gpu *gpu, const nfp_gpu_operand *operand, const nfp_arithmetic *unit);

void nfp_sum_exactly(nfp_gpu *gpu, const nfp_gpu_product *job);

/* For NFP_SCHEME_ALIGNED into f32. It leaves a NaN wherever a term is near the ends of f32's range,
 * or is not finite. */
void nfp_sum_in_tiles(nfp_gpu *gpu, const nfp_gpu_product *job);

/* Computes the elements of D that are NaN, by the definition. */
void nfp_sum_remaining(nfp_gpu *gpu, const nfp_gpu_product *job);

/* nfp_use_one_nan for all of D. */
void nfp_unify_nans(nfp_gpu *gpu, const nfp_tensor *d, uint64_t count);

#endif
