/* Arrays of numbers in memory, and conversion between their formats.
 *
 * A tensor is row-major and dense. Its last axis is a row, its last two are a matrix, and any
 * before those count matrices. Results are the same bits on every instruction set and thread count,
 * whatever the caller's rounding or flush-to-zero mode. No buffer needs any alignment. */
#ifndef NARROWFP_TENSOR_H
#define NARROWFP_TENSOR_H

#include <narrowfp/format.h>
#include <narrowfp/options.h>

enum { NFP_MAX_RANK = 32 };

/** The order of a matrix's one-byte scales in memory. Padding is written as zeros. */
typedef enum nfp_scale_layout {
    NFP_SCALES_ROW_MAJOR,
    NFP_SCALES_NVIDIA, /**< Tiles of 128 rows by 4 blocks, as Blackwell's tensor cores read. */
    NFP_SCALES_AMD,    /**< Preshuffled tiles of 32 rows by 8 blocks, rows padded to 256. */
} nfp_scale_layout;

/** A view of a tensor; it owns nothing. Zero is the default for every member after `data`.
 *
 *     nfp_tensor weights = {.format = NFP_F32, .rank = 2, .shape = {rows, columns}, .data = w};
 *
 * Elements of fewer than 8 bits are packed from the lowest bit. Each row starts on a byte and is
 * padded with zero bits. A short last block is legal. */
typedef struct nfp_tensor {
    nfp_format format;
    uint32_t rank;
    uint64_t shape[NFP_MAX_RANK]; /**< In elements. */
    void *data;

    void *scales; /**< One for each block, in the format's scale format. */
    nfp_scale_layout scale_layout;
    float global_scale;  /**< nvfp4 only: multiplies every block's scale. 0 stands for 1. */
    bool global_divides; /**< It divides them instead, as in compressed-tensors. */

    /** Blocks run down a matrix's columns, not along its rows. Elements stay as they are laid out.
     * Row-major scales are then [blocks, columns]; tiled ones take each column as a row. */
    bool column_blocks;

    bool unpacked; /**< An element of fewer than 8 bits has a byte to itself, in the low bits. */

    uint64_t reserved[6];
} nfp_tensor;

/** What a tensor's format, shape and layout come to. */
typedef struct nfp_tensor_size {
    uint64_t elements;
    uint64_t row_bytes;
    uint64_t data_bytes;
    uint64_t scale_rows; /**< Of one matrix's scales, in row-major order and without padding. */
    uint64_t scale_columns;
    uint64_t scale_bytes; /**< Of all the scales, with any padding. */
} nfp_tensor_size;

/** Checks a tensor's description and measures it. Its pointers may be NULL. */
NFP_API nfp_status nfp_tensor_measure(nfp_tensor_size *size, const nfp_tensor *tensor,
                                      nfp_error *error);

/** Points `data` and `scales` at new, unwritten memory, to be freed with nfp_tensor_free. */
NFP_API nfp_status nfp_tensor_allocate(nfp_tensor *tensor, nfp_error *error);
NFP_API void nfp_tensor_free(nfp_tensor *tensor);

/** One element, explained: unscaled * scale = value. */
typedef struct nfp_element {
    uint64_t code;
    double unscaled;     /**< What the code means by itself. */
    uint64_t scale_code; /**< As stored; 0 without blocks. */
    double scale;        /**< With the global scale applied; 1 without blocks. */
    double value;        /**< Exact under an E8M0 scale; under others, their product in f32. */
} nfp_element;

/** Reads the element at row-major `index`. To read many, nfp_convert is far faster. */
NFP_API nfp_status nfp_tensor_element(nfp_element *element, const nfp_tensor *tensor,
                                      uint64_t index, nfp_error *error);

/** Casts, quantises, dequantises or repacks `from` into `to`, which has the same shape.
 *
 * Any format may be the source; any but an integer one may be the target. Each value is rounded
 * once. The buffers must not overlap. For nvfp4 it also sets the target's global scale.
 *
 * Between tensors of one format, and from an E4M3 block format to its FNUZ twin, codes and scales
 * are carried over without loss. A block format is quantised anew only if its blocks change
 * direction, or `options` sets a rounding, a scale rule, a producer or a global scale.
 *
 * Returns NFP_ERR_RANGE, naming the first index, if a NaN is bound for a float format that has
 * none; the target's content is then unspecified. In a block format, a block with a NaN or an
 * infinity gets the NaN scale and codes of 0, unless its scale is tensor-wide. */
NFP_API nfp_status nfp_convert(nfp_tensor *to, const nfp_tensor *from, const nfp_options *options,
                               nfp_error *error);

/** nfp_convert for `count` plain elements, with a byte for each code of 8 bits or fewer. */
NFP_API nfp_status nfp_cast(void *to, nfp_format to_format, const void *from,
                            nfp_format from_format, size_t count, const nfp_options *options,
                            nfp_error *error);

/** Finds the largest magnitude among a tensor's finite values, or 0 if it has none. */
NFP_API nfp_status nfp_largest_finite(double *largest, const nfp_tensor *tensor,
                                      const nfp_options *options, nfp_error *error);

/** Computes the tensor-wide scale of nvfp4 or fp8_tensor from nfp_largest_finite's result.
 *
 * Pass it as `options->global_scale` to quantise a tensor in pieces. `source` is that tensor's
 * format, in which some producers calculate. For some the result is a divisor, so store the scales
 * that nfp_convert gives its target, not this. */
NFP_API nfp_status nfp_global_scale(float *scale, nfp_format format, nfp_format source,
                                    double largest, const nfp_options *options, nfp_error *error);

#endif
