/* What every narrowfp header shares: the version, and how a call reports failure.
 *
 * The library never exits, aborts or prints unasked, and has no global modes. Unless a comment says
 * otherwise, a function is safe to call from several threads, and buffers belong to the caller. */
#ifndef NARROWFP_BASE_H
#define NARROWFP_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NFP_VERSION "0.1.0"

#ifdef __cplusplus
#define NFP_API extern "C" __attribute__((visibility("default")))
#else
#define NFP_API __attribute__((visibility("default")))
#endif

typedef enum nfp_status {
    NFP_OK,
    NFP_ERR_ARGUMENT,    /**< The call asks for something that makes no sense. */
    NFP_ERR_RANGE,       /**< A value has no place in its target, or is past a stated limit. */
    NFP_ERR_MEMORY,      /**< Memory ran out. */
    NFP_ERR_SYSTEM,      /**< The operating system or a driver refused. */
    NFP_ERR_CORRUPT,     /**< A file contradicts its format or itself. */
    NFP_ERR_UNSUPPORTED, /**< The request is sound, but this build cannot serve it. */
    NFP_ERR_KERNEL,      /**< A kernel on the CPU runtime made a mistake. */
} nfp_status;

/** Why a call failed. Every `nfp_error *` may be NULL, and is written only on failure. */
typedef struct nfp_error {
    nfp_status status;
    char message[1020]; /**< What went wrong, where, and what was expected. */
} nfp_error;

/** The version of the library that is loaded, which may be later than NFP_VERSION. */
NFP_API const char *nfp_version(void);

/** The instruction set that array functions use: "portable", "avx2", "avx512" or "neon".
 *
 * It is the processor's best, unless the environment variable NARROWFP_ISA names a lesser one.
 * Results never depend on it. */
NFP_API const char *nfp_instruction_set(void);

#endif
