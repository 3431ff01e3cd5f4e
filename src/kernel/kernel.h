/* The inner loops. Three of them make every cast, quantisation and dequantisation, for every format
 * whose values f32 holds. portable.c defines what they do, one element at a time; simd/ does the
 * same bit for bit, in one body that is compiled for each instruction set.
 *
 * They need the default float mode: see base/float_mode.h. */
#ifndef NFP_KERNEL_KERNEL_H
#define NFP_KERNEL_KERNEL_H

#include "base/cpu.h"
#include "block/quantizer.h"

/* A kernel takes whole groups, and may touch an array of factors or maxima for up to a group's
 * length past the last entry that it needs. */
enum { NFP_GROUP = 64 };

/* Element i belongs to block i >> shift. A block has one element, or 16 and more. */
enum { NFP_ONE_BLOCK = 63 };

typedef struct nfp_scaling {
    const float *factors; /* One for each block; NULL for no scaling. */
    int shift;
    bool divides;
    bool keeps_tiny; /* See nfp_scale_float. */

    /* If not NULL, a byte for each block of 16 or 32, which picks its factor from 256 of them. None
     * of those is infinite, and any NaN among them is the positive quiet one. */
    const uint8_t *picks;
} nfp_scaling;

/* Decode each element, scale it, and encode it. */
typedef struct nfp_recoding {
    nfp_format from; /* NFP_I8 stands for mxint8's element. */
    int from_bits;   /* As stored: a byte may hold a single narrower code. */
    nfp_scaling scaling;
    const nfp_encoder *to;
    int to_bits;
    bool streaming;      /* The source is far larger than the caches, and worth fetching ahead. */
    bool bypasses_cache; /* The target is that large, and will not be read soon. */
} nfp_recoding;

/* `index` is that of the first element. If the encoder refuses NaN, returns false only if there was
 * none. */
typedef bool nfp_recode_kernel(uint8_t *to, const uint8_t *from, size_t count, uint64_t index,
                               const nfp_recoding *how);

/* Find each block's largest magnitude, as f32 bits. */
typedef struct nfp_search {
    nfp_format from; /* f32, bf16 or f16 */
    int shift;
    uint32_t counted; /* One of NFP_COUNT_* */
} nfp_search;

/* Raises `maxima`, so that a block can be searched in parts. */
typedef void nfp_maxima_kernel(uint32_t *maxima, const uint8_t *from, size_t count,
                               const nfp_search *how);

/* quantizer->choose for each of `count` blocks, which need not fill a group. Codes are stored at
 * the width of the scale format. */
typedef void nfp_scales_kernel(uint8_t *codes, float *factors, const uint32_t *maxima, size_t count,
                               const nfp_quantizer *quantizer);

/* A shortcut: the three kernels above in one loop, for a row's blocks and their one-byte scales.
 * Returns how many of the elements it did, which is 0 unless the quantiser is a usual one. */
typedef size_t nfp_quantize_kernel(uint8_t *to, uint8_t *scales, const uint8_t *from, size_t count,
                                   const nfp_recoding *how, const nfp_quantizer *quantizer);

typedef struct nfp_kernels {
    nfp_recode_kernel *recode;
    nfp_maxima_kernel *raise_maxima;
    nfp_scales_kernel *choose_scales;
    nfp_quantize_kernel *quantize; /* May be NULL. */
} nfp_kernels;

extern const nfp_kernels nfp_portable_kernels, nfp_avx2_kernels, nfp_avx512_kernels,
    nfp_neon_kernels;

const nfp_kernels *nfp_kernels_for(nfp_isa isa);

/* The kernels for any count. They touch no byte outside the `count` elements. */
bool nfp_recode(const nfp_kernels *kernels, uint8_t *to, const uint8_t *from, size_t count,
                uint64_t index, const nfp_recoding *how);
void nfp_raise_maxima(const nfp_kernels *kernels, uint32_t *maxima, const uint8_t *from,
                      size_t count, const nfp_search *how);

#endif
