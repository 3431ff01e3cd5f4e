/* How a value is rounded and scaled. One struct serves scalars, arrays and files. */
#ifndef NARROWFP_OPTIONS_H
#define NARROWFP_OPTIONS_H

#include <narrowfp/base.h>

typedef enum nfp_rounding {
    NFP_ROUND_DEFAULT, /**< Nearest-even, or what the producer in `like` does. */
    NFP_ROUND_NEAREST_EVEN,
    NFP_ROUND_NEAREST_AWAY,
    NFP_ROUND_NEAREST_ZERO,
    NFP_ROUND_ZERO,
    NFP_ROUND_UP,
    NFP_ROUND_DOWN,
    NFP_ROUND_STOCHASTIC, /**< Depends on the seed and the element's index alone. */
} nfp_rounding;

typedef enum nfp_overflow {
    NFP_OVERFLOW_DEFAULT,  /**< Saturate up to 8 bits, as GPUs do; special from 16 bits. */
    NFP_OVERFLOW_SATURATE, /**< The largest finite value, for infinities too. */
    NFP_OVERFLOW_SPECIAL,  /**< Infinity, else NaN. Directed rounding follows IEEE 754. */
} nfp_overflow;

/** How an MX block's power-of-two scale follows from its largest magnitude, f * 2^e with f in
 * [1, 2). The scale is 2^(e - emax), where emax is the element's top exponent, or twice that. */
typedef enum nfp_scale_rule {
    NFP_SCALE_DEFAULT, /**< Floor, or what the producer in `like` does. */
    NFP_SCALE_FLOOR,   /**< Never twice: the rule of OCP MX 1.0. */
    NFP_SCALE_EVEN,    /**< Twice if f rounds to 2 at the element's precision. */
    NFP_SCALE_RCEIL,   /**< Twice if the largest magnitude would otherwise be out of range. */
    NFP_SCALE_CEIL,    /**< Twice if f > 1. */
} nfp_scale_rule;

/** A library whose exact results are wanted, edge cases included. */
typedef enum nfp_producer {
    NFP_LIKE_DEFAULT,
    NFP_LIKE_TORCHAO,
    NFP_LIKE_GGML,
    NFP_LIKE_COMPRESSED_TENSORS,
    NFP_LIKE_MODELOPT,
    NFP_LIKE_QUARK,
    NFP_LIKE_TRANSFORMER_ENGINE,
    NFP_LIKE_TRITON,
    NFP_LIKE_AITER,
    NFP_LIKE_ML_DTYPES,
    NFP_LIKE_TORCH,
    NFP_LIKE_CUDA,
} nfp_producer;

/** Zero is the default for every member, and a NULL pointer stands for all the defaults:
 *
 *     &(nfp_options){.rounding = NFP_ROUND_STOCHASTIC, .seed = 7}
 *
 * A member that is set wins over `like`. Later versions take new members from `reserved`. */
typedef struct nfp_options {
    nfp_rounding rounding;
    nfp_overflow overflow;
    nfp_scale_rule scale_rule; /**< A format without blocks ignores it. */
    nfp_producer like;
    uint64_t seed;

    /** When the input is a piece of a larger array: the index there of its first element, and the
     * distance there between its rows if it is narrower. Stochastic rounding and error messages
     * count by these, so that pieces give what the whole would. */
    uint64_t first_index;
    uint64_t row_stride;

    /** The tensor-wide scale of nvfp4 or fp8_tensor, if it is known: see nfp_global_scale. By
     * default it is measured from the input, which costs a pass over it. Other formats ignore it.
     */
    float global_scale;

    /** The most threads to use. By default one for each processor; NARROWFP_THREADS caps it. */
    uint32_t threads;

    uint64_t reserved[10];
} nfp_options;

/** The enums that have names on the command line, in Python and in the debugger. */
typedef enum nfp_choice {
    NFP_CHOICE_ROUNDING,     /**< nfp_rounding */
    NFP_CHOICE_OVERFLOW,     /**< nfp_overflow */
    NFP_CHOICE_SCALE_RULE,   /**< nfp_scale_rule */
    NFP_CHOICE_PRODUCER,     /**< nfp_producer */
    NFP_CHOICE_SCALE_LAYOUT, /**< nfp_scale_layout, of <narrowfp/tensor.h> */
} nfp_choice;

/** Returns the name of `value`, such as "nearest-even". Values count from 0; past them, NULL. */
NFP_API const char *nfp_choice_name(nfp_choice choice, int value);

/** Finds a value by its name. On failure the message lists the names. */
NFP_API nfp_status nfp_choice_parse(int *value, nfp_choice choice, const char *name,
                                    nfp_error *error);

/** Returns the release that a preset follows, such as "torchao 0.18.0", or NULL. */
NFP_API const char *nfp_producer_version(nfp_producer producer);

#endif
