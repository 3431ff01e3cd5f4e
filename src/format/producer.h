/* What other libraries do where narrowfp's defaults do something else. */
#ifndef NFP_FORMAT_PRODUCER_H
#define NFP_FORMAT_PRODUCER_H

#include <narrowfp/exact.h>

/* id, name, release, its own casts, the casts of the library that it is built on, and its block
 * recipes. format/producer.c defines the casts, and block/recipes.c the recipes. */
/* clang-format off */
#define NFP_PRODUCERS(X)                                                                                       \
    X(TORCHAO,            "torchao",            "torchao 0.18.0",            torchao,   torch, torchao)        \
    X(GGML,               "ggml",               "ggml 0.12.0",               ggml,      no,    ggml)           \
    X(COMPRESSED_TENSORS, "compressed-tensors", "compressed-tensors 0.21.0", no,        torch, compressed)     \
    X(MODELOPT,           "modelopt",           "nvidia-modelopt 0.49.0",    no,        torch, modelopt)       \
    X(QUARK,              "quark",              "amd-quark 0.13",            no,        torch, quark)          \
    X(TRANSFORMER_ENGINE, "transformer-engine", "transformer-engine 2.21.0", no,        cuda,  engine)         \
    X(TRITON,             "triton",             "triton_kernels 018a674",    no,        cuda,  triton)         \
    X(AITER,              "aiter",              "aiter e404860",             torchao,   torch, aiter)          \
    X(ML_DTYPES,          "ml_dtypes",          "ml_dtypes 0.7.0",           ml_dtypes, no,    no)             \
    X(TORCH,              "torch",              "torch 2.16.0",              torch,     no,    no)             \
    X(CUDA,               "cuda",               "CUDA 13.2",                 cuda,      no,    no)
/* clang-format on */

/* What a library does to a value that is bound for E8M0, which has neither sign nor zero. */
typedef enum nfp_preparation { NFP_AS_IT_IS, NFP_DROP_SIGN, NFP_ZERO_TO_NAN } nfp_preparation;

/* One library's cast to one format. A list of them ends with NFP_NO_FORMAT, which is 0. */
typedef struct nfp_cast_habit {
    nfp_format format;
    nfp_overflow overflow;
    uint64_t nan_codes[2]; /* For a positive and a negative NaN. */
    bool through_f32;      /* It takes only f32, so a wider value is rounded twice. */
    nfp_rounding rounding;
    nfp_preparation prepare;
} nfp_cast_habit;

/* NULL if there is no such producer. */
const char *nfp_producer_name(nfp_producer producer);

/* NULL if the producer has no cast to `format`. */
const nfp_cast_habit *nfp_cast_habit_of(nfp_producer producer, nfp_format format);

/* Fails with a message that lists `block_formats` or, if there are none, the producer's casts. */
nfp_status nfp_producer_lacks(nfp_producer producer, nfp_format format, uint64_t block_formats,
                              nfp_error *error);

#endif
