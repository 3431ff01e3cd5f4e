/* D = A * B^T + C, with the very bits that a GPU's matrix unit gives.
 *
 * A unit takes a few products at a step, lines them up with its accumulator and cuts off their low
 * bits. A kernel chains such steps along K, and may move the accumulator into an f32 total now and
 * then, split K among workgroups, and scale the result. The options say which of these it does.
 *
 *     nfp_tensor d = {.format = NFP_F32};
 *     nfp_matmul_options options = {.unit = NFP_UNIT_HOPPER_WGMMA, .promote_every = 128};
 *     if (nfp_matmul_shape(&d, &a, &b, &error) || nfp_tensor_allocate(&d, &error) ||
 *         nfp_matmul(&d, &a, &b, &options, &error)) ...
 */
#ifndef NARROWFP_MATMUL_H
#define NARROWFP_MATMUL_H

#include <narrowfp/tensor.h>

typedef enum nfp_unit {
    NFP_UNIT_EXACT,   /**< The true sum, rounded once. */
    NFP_UNIT_F32_FMA, /**< A chain of IEEE multiply-adds, in order of K. */
    NFP_UNIT_VOLTA,
    NFP_UNIT_AMPERE,
    NFP_UNIT_ADA,
    NFP_UNIT_HOPPER_WGMMA,
    NFP_UNIT_HOPPER_MMA,
    NFP_UNIT_BLACKWELL,
    NFP_UNIT_CDNA2,
    NFP_UNIT_CDNA3,
} nfp_unit;

/** Returns a name such as "hopper-wgmma". Units count from 0; past them, NULL. */
NFP_API const char *nfp_unit_name(nfp_unit unit);

/** Finds a unit by its name. On failure the message lists the names. */
NFP_API nfp_status nfp_unit_parse(nfp_unit *unit, const char *name, nfp_error *error);

typedef enum nfp_evidence {
    NFP_EVIDENCE_DEFINITION, /**< It stands for no hardware. */
    NFP_EVIDENCE_HARDWARE,   /**< It reproduces results captured from a GPU. */
    NFP_EVIDENCE_MODEL,      /**< It agrees with a published model, and no GPU has confirmed it. */
} nfp_evidence;

/** One thing that a unit can do. The library owns it, and may add members at its end. */
typedef struct nfp_instruction {
    nfp_unit unit;
    const char *name;

    /** Bit 1 << format is set for each format that A and B may have, in any mix. A format with f32
     * scales, such as fp8_row, counts as its element. */
    uint64_t inputs;
    nfp_format accumulator;
    uint32_t step; /**< The products that it adds at once; 0 for all of them. */
    nfp_evidence evidence;
    const char *source; /**< The GPU or the model. */
} nfp_instruction;

/** Returns a row of the table of instructions, or NULL past the last. */
NFP_API const nfp_instruction *nfp_instruction_at(size_t index);

/** Zero is the default for every member, and a NULL pointer stands for all the defaults. */
typedef struct nfp_matmul_options {
    nfp_unit unit;
    nfp_format accumulator; /**< NFP_F32, the default, or NFP_F16. */

    /** C, of D's shape. It is the unit's first accumulator, rounded to that format. But if there
     * are f32 scales, promotion or splits, it is added last, in f32, as a library does. */
    const nfp_tensor *acc;

    /** After this many elements of K, the accumulator is added to an f32 total and cleared. By
     * default that happens only where an f32 scale changes. */
    uint64_t promote_every;

    /** Cuts K into `split_k` equal parts, rounded up to whole steps or promotions, or into parts of
     * `split_every` elements. Each is summed by itself, and they are added in order, in f32. */
    uint64_t split_k;
    uint64_t split_every;

    /** f32 scales for an operand that has none of its own: one value, one for each row, or a matrix
     * with one for each 128 elements of K in each row or in each 128 rows. */
    const nfp_tensor *a_scale;
    const nfp_tensor *b_scale;

    /** How the result is rounded to D's format, and on how many threads it is computed. */
    nfp_options rounding;

    /** Called now and then, on the caller's thread, with how much of the work has begun. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;

    uint64_t reserved[10];
} nfp_matmul_options;

/** Sets the rank and shape of `d`, and nothing else.
 *
 * A is [..., M, K]. B is [N, K], or [..., N, K] with A's leading axes. D is [..., M, N]. A vector
 * counts as one row. */
NFP_API nfp_status nfp_matmul_shape(nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                                    nfp_error *error);

/** Computes A * B^T + C into `d`, which may have any format that nfp_convert can write.
 *
 * K is padded with zeros to whole steps. `d` may be C itself. The result is the same on every
 * instruction set and thread count. A NaN is 0x7FFFFFFF in f32 and 0x7FFF in f16 and bf16. It takes
 * four bytes of working memory for each element of A, B and D; the exact sum takes eight for D.
 *
 * Returns NFP_ERR_ARGUMENT, and says what the unit does take, if it has no such instruction. */
NFP_API nfp_status nfp_matmul(nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                              const nfp_matmul_options *options, nfp_error *error);

/** What is known of the order in which a kernel sums along K. */
typedef enum nfp_order {
    NFP_ORDER_ANY,       /**< Nothing: any permutation, promotion and splits. */
    NFP_ORDER_ASCENDING, /**< K goes up, with any promotion, and any splits added in order. */
} nfp_order;

/** Computes how far each element of a kernel's result can be from that of NFP_UNIT_EXACT.
 *
 * The kernel uses the unit and accumulator in `options`, with steps at least half full on average,
 * and rounds to the float format `result`. Promotion and splits in `options` change nothing.
 * `bound` has D's shape and is f32 or f64. It is infinite where some order could overflow. */
NFP_API nfp_status nfp_matmul_bound(nfp_tensor *bound, const nfp_tensor *a, const nfp_tensor *b,
                                    nfp_order order, nfp_format result,
                                    const nfp_matmul_options *options, nfp_error *error);

#endif
