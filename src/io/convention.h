/* How checkpoints name and shape a tensor's codes and scales. Each way is one row of a table. */
#ifndef NFP_IO_CONVENTION_H
#define NFP_IO_CONVENTION_H

#include <narrowfp/tensor.h>

typedef struct nfp_convention {
    const char *name;
    const char *method; /* Its "quant_method" in config.json. */

    /* What follows a tensor's name in the names of its arrays. */
    const char *packed_suffix; /* For codes of fewer than 8 bits; others have none. */
    const char *scale_suffix;
    const char *global_suffix; /* NULL without nvfp4. */

    bool global_divides;
    bool groups_codes;     /* Codes are [..., blocks, bytes of a block]. */
    bool tensor_scale_1d;  /* A tensor-wide scale is [1], not []. */
    bool row_scales_1d;    /* Scales for each row are [rows], not [rows, 1]. */
    nfp_format formats[9]; /* None listed means all. */
} nfp_convention;

/* In the order in which they are tried, and then NULL. Ours is the last. */
const nfp_convention *nfp_convention_at(size_t index);
const nfp_convention *nfp_our_convention(void);
nfp_status nfp_convention_find(const nfp_convention **convention, const char *name,
                               nfp_error *error);

bool nfp_convention_holds(const nfp_convention *convention, nfp_format format);

/* Our "_scale_2" always multiplies. A divisor, which no reciprocal can stand for exactly, is kept
 * beside it under this suffix. */
#define NFP_DIVISOR_SUFFIX "_global_scale"

const char *nfp_codes_suffix(const nfp_convention *convention, nfp_format format);

typedef struct nfp_shape {
    uint32_t rank;
    uint64_t extents[NFP_MAX_RANK + 1];
} nfp_shape;

/* The shapes of the arrays that hold a tensor. Packed codes count in bytes. */
nfp_shape nfp_codes_shape(const nfp_convention *convention, const nfp_tensor *tensor);
nfp_shape nfp_scales_shape(const nfp_convention *convention, const nfp_tensor *tensor);

#endif
