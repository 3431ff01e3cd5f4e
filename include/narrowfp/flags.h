/* A host program's command line, as a table. Part of <narrowfp/testkit.h>.
 *
 *     nfp_host_options host;
 *     int rows;
 *     const nfp_flag flags[] = {
 *         NFP_HOST_FLAGS(host),
 *         {"rows", 'r', NFP_FLAG_COUNT, &rows, "64", "Rows of the input"},
 *         NFP_FLAGS_END,
 *     };
 */
#ifndef NARROWFP_FLAGS_H
#define NARROWFP_FLAGS_H

#include <narrowfp/format.h>

#include <stdio.h>

/** What a flag takes, and what its `value` points to. */
typedef enum nfp_flag_type {
    NFP_FLAG_HELP,   /**< bool. Once it is seen, nothing more is read or checked. */
    NFP_FLAG_BOOL,   /**< bool: `--name`, `--name=true` or `--name=false`. */
    NFP_FLAG_INT,    /**< int, in decimal or after "0x". */
    NFP_FLAG_COUNT,  /**< int, and not negative. */
    NFP_FLAG_NUMBER, /**< double */
    NFP_FLAG_TEXT,   /**< const char * */
    NFP_FLAG_FILE,   /**< const char *: a file that passes nfp_check_file, if one is named. */
    NFP_FLAG_FORMAT, /**< nfp_format */
} nfp_flag_type;

typedef struct nfp_flag {
    const char *name; /**< Without its dashes. NULL ends the table. */
    char letter;      /**< The short form, or 0. */
    nfp_flag_type type;
    void *value;
    const char *fallback; /**< The default, as a user would type it. NULL gives zero or NULL. */
    const char *help;
} nfp_flag;

/** The options that every mlir-aie host has. */
typedef struct nfp_host_options {
    bool help;
    const char *xclbin;
    const char *kernel;
    int verbosity;
    const char *instr;
    bool verify;
    int iters;
    int warmup;
    int trace_sz;
    const char *trace_file;
} nfp_host_options;

/* clang-format off */
#define NFP_HOST_FLAGS(host)                                                                       \
    {"help", 'h', NFP_FLAG_HELP, &(host).help, NULL, "Show this help"},                            \
    {"xclbin", 'x', NFP_FLAG_FILE, &(host).xclbin, NULL, "The xclbin that holds the kernel"},      \
    {"kernel", 'k', NFP_FLAG_TEXT, &(host).kernel, NULL, "The start of the kernel's name"},        \
    {"verbosity", 'v', NFP_FLAG_INT, &(host).verbosity, "0", "How much to say"},                   \
    {"instr", 'i', NFP_FLAG_FILE, &(host).instr, NULL, "The instruction stream"},                  \
    {"verify", 0, NFP_FLAG_BOOL, &(host).verify, "true", "Check the output"},                      \
    {"iters", 0, NFP_FLAG_COUNT, &(host).iters, "1", "Timed runs"},                                \
    {"warmup", 0, NFP_FLAG_COUNT, &(host).warmup, "0", "Untimed runs before those"},               \
    {"trace_sz", 't', NFP_FLAG_COUNT, &(host).trace_sz, "0", "Bytes of trace to keep"},            \
    {"trace_file", 0, NFP_FLAG_TEXT, &(host).trace_file, "trace.txt", "Where to write the trace"}

#define NFP_FLAGS_END {NULL, 0, NFP_FLAG_HELP, NULL, NULL, NULL}
/* clang-format on */

/** Sets every flag's value, from `argv` or its default, and checks the files that are named.
 *
 * Text values point into `argv` or the table. It uses getopt_long, and so is for one thread. */
NFP_API nfp_status nfp_flags_parse(const nfp_flag *flags, int argc, char *const argv[],
                                   nfp_error *error);

/** Prints a usage line, then each flag with its help and default. */
NFP_API void nfp_flags_help(FILE *file, const char *program, const nfp_flag *flags);

/** Fails if `path`, the value of the flag `name`, is NULL, a folder, or cannot be read. */
NFP_API nfp_status nfp_check_file(const char *name, const char *path, nfp_error *error);

#endif
