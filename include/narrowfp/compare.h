/* Whether two tensors agree, how far apart they are, and why.
 *
 * By default there is no tolerance: ACTUAL must equal EXPECTED converted to ACTUAL's format. NaN
 * equals NaN, and -0 equals 0. Two tensors of one block format are compared by value.
 *
 *     nfp_comparison *result;
 *     if (nfp_compare(&result, &actual, &expected, NULL, &error) != NFP_OK) ...
 *     if (!result->match)
 *         nfp_comparison_print(stderr, result);
 *     nfp_comparison_free(result);
 *
 * When they differ, each of a table of common faults is applied to EXPECTED, and one that
 * reproduces the mismatches is named as their cause. */
#ifndef NARROWFP_COMPARE_H
#define NARROWFP_COMPARE_H

#include <narrowfp/matmul.h>

#include <stdio.h>

/** A rectangle of a tensor. Rows are counted through all its matrices. */
typedef struct nfp_window {
    uint64_t row;
    uint64_t rows;
    uint64_t column;
    uint64_t columns;
} nfp_window;

/** Fills the codes and row-major scales of `piece`, a matrix of the window's size that is otherwise
 * described like the tensor. It may be called from several threads at once.
 *
 * A window starts on a byte and on a block, though it may cut a block that is a whole row. If
 * blocks have several rows, it lies within one matrix. */
typedef nfp_status nfp_window_reader(void *context, const nfp_tensor *piece,
                                     const nfp_window *window, nfp_error *error);

/** A tensor that need not be in memory. If `read` is set, the tensor's pointers are unused. */
typedef struct nfp_operand {
    const nfp_tensor *tensor;
    nfp_window_reader *read;
    void *context;
} nfp_operand;

/** The inputs of the product A * B^T + C that ACTUAL is meant to be. With them, a comparison also
 * looks for the matrix unit and order of summation that give its bits. */
typedef struct nfp_factors {
    nfp_operand a;
    nfp_operand b;
    nfp_matmul_options options; /**< C and any scales. Its unit and order are tried first. */
} nfp_factors;

/** Zero is the default for every member, and a NULL pointer stands for all the defaults.
 *
 * An element passes if it is within `ulps` of the converted EXPECTED, or if
 * |actual - expected| <= atol + rtol * |expected| + bound. */
typedef struct nfp_compare_options {
    /** How EXPECTED is converted, and on how many threads. With no scale rule and no producer, any
     * one rule that fits the whole tensor passes. */
    nfp_options rounding;

    uint64_t ulps; /**< Steps of ACTUAL's format; with blocks, of its elements under their scale. */
    double rtol;
    double atol;
    const nfp_tensor *bound; /**< One for each element, in any format. */

    bool bits;     /**< Codes and scales must be the same: zeros' signs and NaNs' payloads count. */
    bool thorough; /**< Fill in `details` even if the tensors match, which is slower. */

    const nfp_factors *factors;

    uint64_t reserved[15];
} nfp_compare_options;

/** One element of both tensors. */
typedef struct nfp_difference {
    uint64_t index;        /**< Row-major. */
    nfp_element actual;    /**< As stored. */
    nfp_element reference; /**< EXPECTED converted to ACTUAL's format. */
    double expected;
    uint64_t ulps; /**< From `actual` to `reference`; UINT64_MAX if just one is NaN. */
} nfp_difference;

/** A fault that reproduces the mismatches. */
typedef struct nfp_cause {
    const char *id;     /**< Such as "nibble-order". Scripts may rely on it. */
    const char *remedy; /**< What to change. */
    char finding[240];  /**< What happened, in a sentence. */
} nfp_cause;

enum {
    NFP_MAX_CAUSES = 2,
    NFP_MAX_WORST = 5,
    NFP_ULP_BINS = 9, /**< 0, 1, 2, up to 4, 16, 256 and 65536, more, and NaN against a number. */
};

/** Where the mismatches lie: the tensor's rows, or a vector folded into rows, cut into cells. */
typedef struct nfp_error_map {
    uint32_t height; /**< In cells. */
    uint32_t width;
    uint64_t cell_rows; /**< In elements. The last cells may be smaller. */
    uint64_t cell_columns;
    uint64_t rows;
    uint64_t columns;
    const uint64_t *mismatches; /**< For each cell, row by row. */
    const uint64_t *elements;   /**< Likewise; 0 past the end of a folded vector. */
} nfp_error_map;

/** What a closer look finds. Later versions may add members at its end. */
typedef struct nfp_compare_details {
    double largest_relative_error; /**< Over elements whose expected value is not zero. */
    uint64_t largest_ulps;
    uint64_t ulp_histogram[NFP_ULP_BINS];

    nfp_difference first; /**< The first mismatch, if there is one. */
    uint32_t worst_count;
    nfp_difference worst[NFP_MAX_WORST]; /**< The mismatches with the largest errors. */

    /** What all the mismatches' positions have in common, or "". */
    char pattern[240];
    nfp_error_map map;

    /** Causes are tried on all of a tensor of up to 256 Ki elements, and on that many around the
     * mismatches of a larger one. Together they reproduce `explained` of `examined` mismatches. */
    uint32_t cause_count;
    nfp_cause causes[NFP_MAX_CAUSES];
    uint64_t examined;
    uint64_t explained;
} nfp_compare_details;

/** The library owns it, and later versions may add members at its end. */
typedef struct nfp_comparison {
    bool match;
    bool same_shape;       /**< If not, every element counts as a mismatch and no error is known. */
    bool zeros_would_pass; /**< The tolerance is too loose to mean anything. */
    nfp_tensor actual;     /**< Descriptions only: their pointers are NULL. */
    nfp_tensor expected;
    uint64_t elements;
    uint64_t mismatches;
    nfp_scale_rule scale_rule; /**< The rule by which EXPECTED was scaled, if one was chosen. */

    /** Of actual - expected, over the elements where both are finite. */
    double largest_error;
    double bias; /**< The mean. */
    double sqnr; /**< In decibels; infinite if there is no error. */

    /** NULL if the tensors match, unless `thorough` was set. */
    const nfp_compare_details *details;
} nfp_comparison;

/** Compares two tensors of any formats. To differ is no failure: see `(*result)->match`.
 *
 * Shapes must be the same, apart from leading ones. The result is the same on every instruction set
 * and thread count, refers to neither tensor, and is to be freed with nfp_comparison_free. */
NFP_API nfp_status nfp_compare(nfp_comparison **result, const nfp_tensor *actual,
                               const nfp_tensor *expected, const nfp_compare_options *options,
                               nfp_error *error);

/** nfp_compare in pieces, for tensors of any size. `bound` may be NULL; if not, it stands for
 * `options->bound`. A piece may be read more than once. */
NFP_API nfp_status nfp_compare_operands(nfp_comparison **result, const nfp_operand *actual,
                                        const nfp_operand *expected, const nfp_operand *bound,
                                        const nfp_compare_options *options, nfp_error *error);

/** Counts the bytes of `quantized`, codes and scales, that differ from those of `source` converted
 * under `options`. With `options->like`, 0 says that the tensor may be that producer's work.
 *
 * Returns NFP_ERR_ARGUMENT if the producer has no such format. */
NFP_API nfp_status nfp_compare_bytes(uint64_t *differing, const nfp_operand *quantized,
                                     const nfp_operand *source, const nfp_options *options,
                                     nfp_error *error);

/** Accepts NULL. */
NFP_API void nfp_comparison_free(nfp_comparison *comparison);

/** Prints the report: a line or two for a match, and otherwise the causes, figures and map. */
NFP_API void nfp_comparison_print(FILE *file, const nfp_comparison *comparison);

typedef enum nfp_report_style {
    NFP_REPORT_TEXT, /**< As nfp_comparison_print. */
    NFP_REPORT_JSON, /**< One object, in which a figure that is not finite is a string. */
} nfp_report_style;

/** Writes the report to a new string of ASCII, to be freed with free(). */
NFP_API nfp_status nfp_comparison_report(char **report, const nfp_comparison *comparison,
                                         nfp_report_style style, nfp_error *error);

#endif
