/* Comparing tensors where they lie in files, in bounded memory. Link with libnarrowfp-io.
 *
 * Two checkpoints are compared one pair of entries at a time. So a caller may take any subset of
 * the pairs, in any order, and share them among threads or processes. */
#ifndef NARROWFP_COMPARE_FILES_H
#define NARROWFP_COMPARE_FILES_H

#include <narrowfp/compare.h>
#include <narrowfp/io.h>

/** One side is NULL if only the other file has the tensor. */
typedef struct nfp_entry_pair {
    const nfp_entry *actual;
    const nfp_entry *expected;
} nfp_entry_pair;

/** Pairs two files' entries by name, in that order; or if each has just one, whatever their names.
 *
 * The list is to be freed with free(), and is good while the files are open. */
NFP_API nfp_status nfp_pair_entries(nfp_entry_pair **pairs, size_t *count, const nfp_file *actual,
                                    const nfp_file *expected, nfp_error *error);

/** Makes an operand that reads `entry`, for nfp_compare_operands and its kin.
 *
 * An entry with a fault is NFP_ERR_CORRUPT, and one without a format NFP_ERR_UNSUPPORTED. */
NFP_API nfp_status nfp_entry_operand(nfp_operand *operand, const nfp_entry *entry,
                                     nfp_error *error);

#endif
