/* What an accelerator's host program needs around its kernel: options, inputs, instruction streams,
 * checks, printing and traces. Link with libnarrowfp-testkit and libnarrowfp. */
#ifndef NARROWFP_TESTKIT_H
#define NARROWFP_TESTKIT_H

#include <narrowfp/bf16.h>
#include <narrowfp/compare.h>
#include <narrowfp/flags.h>
#include <narrowfp/print.h>
#include <narrowfp/random.h>
#include <narrowfp/xrt.h>

#include <float.h>

/* ---- Checking one value; nfp_compare checks arrays ---- */

#define NFP_NEARLY_EQUAL_EPSILON (128 * FLT_EPSILON)
#define NFP_NEARLY_EQUAL_ABSOLUTE FLT_MIN

/** Whether a == b, or |a - b| is below `absolute` or below epsilon * (|a| + |b|).
 *
 * This is mlir-aie's test, in float arithmetic with the sum held to FLT_MAX. The sum makes it about
 * twice as loose as NumPy's `rtol`. NaN matches nothing. */
NFP_API bool nfp_nearly_equal_within(float a, float b, float epsilon, float absolute);

static inline bool nfp_nearly_equal(float a, float b)
{
    return nfp_nearly_equal_within(a, b, NFP_NEARLY_EQUAL_EPSILON, NFP_NEARLY_EQUAL_ABSOLUTE);
}

static inline bool nfp_bf16_nearly_equal_within(nfp_bf16 a, nfp_bf16 b, float epsilon,
                                                float absolute)
{
    return nfp_nearly_equal_within(nfp_bf16_to_float(a), nfp_bf16_to_float(b), epsilon, absolute);
}

/** The default epsilon is far below a step of bf16, so two normal values must be equal. */
static inline bool nfp_bf16_nearly_equal(nfp_bf16 a, nfp_bf16 b)
{
    return nfp_nearly_equal(nfp_bf16_to_float(a), nfp_bf16_to_float(b));
}

/* ---- Instruction streams and traces, in mlir-aie's files ---- */

typedef struct nfp_instructions {
    uint32_t *words;
    size_t count;
} nfp_instructions;

/** Loads one 32-bit hexadecimal word from each line that is not blank.
 *
 * "0x" is optional. A remark may follow the word, or fill a line that starts with # or two slashes.
 * A bad word, or a second word on a line, is NFP_ERR_CORRUPT with the line's number. */
NFP_API nfp_status nfp_instructions_load_text(nfp_instructions *instructions, const char *path,
                                              nfp_error *error);

/** Loads a file of 32-bit words in this machine's byte order. Hexadecimal text is refused. */
NFP_API nfp_status nfp_instructions_load_binary(nfp_instructions *instructions, const char *path,
                                                nfp_error *error);

NFP_API void nfp_instructions_free(nfp_instructions *instructions);

/** Writes each whole 32-bit word of `size` bytes as a line of eight hexadecimal digits. */
NFP_API nfp_status nfp_trace_write(const char *path, const void *trace, size_t size,
                                   nfp_error *error);

#endif
