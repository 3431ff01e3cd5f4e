/* Printing a tensor of any format as aligned rows of numbers.
 *
 *       0     0.5  ...  -448
 *     ...     ...  ...   ...
 *     nan  -0.125  ...     6
 *
 * A value is shown exactly if it is a whole number below 2^53 or has at most nine digits. Any other
 * gets the fewest digits that read back as the same f32, or the same f64 if it needs one. So two
 * different values never look alike. The text is the same in every locale. */
#ifndef NARROWFP_PRINT_H
#define NARROWFP_PRINT_H

#include <narrowfp/tensor.h>

#include <stdio.h>

/** No limit, for `rows`, `columns`, `matrices` and `digits`. */
#define NFP_PRINT_ALL UINT64_MAX

/** Zero is the default for every member, and a NULL pointer stands for all the defaults. */
typedef struct nfp_print_options {
    /** The most to show: by default 10, 10 and 4. Past that, the first and last are shown with an
     * ellipsis between them. Each matrix of a tensor of rank 3 or more has its index above it. */
    uint64_t rows;
    uint64_t columns;
    uint64_t matrices;

    uint64_t digits;       /**< Round floats to this many significant digits. */
    const char *separator; /**< Between columns; two spaces by default. */
    const char *ellipsis;  /**< "..." by default. */
    uint32_t width;        /**< The least width of a column. No number is cut to fit. */
    uint32_t line_width;   /**< Show fewer columns, but two at least, to keep lines this short. */
    bool codes;            /**< Show each element's code in hexadecimal, not its value. */
    bool indexes;          /**< Number the rows and columns. */

    uint64_t reserved[8];
} nfp_print_options;

/** Prints `tensor`: a vector as one row, and a tensor without elements as "(empty)". */
NFP_API nfp_status nfp_print(FILE *file, const nfp_tensor *tensor, const nfp_print_options *options,
                             nfp_error *error);

/** Takes the next piece of the text, which has no final NUL. `error` may be NULL. */
typedef nfp_status nfp_text_writer(void *context, const char *text, size_t length,
                                   nfp_error *error);

/** Sets `code` and `value` for the element at row-major `index`. `error` may be NULL. */
typedef nfp_status nfp_element_reader(void *context, nfp_element *element, uint64_t index,
                                      nfp_error *error);

/** nfp_print for text that is bound for no FILE, and for elements that are not in memory.
 *
 * `reader` is asked only for elements that may be shown, in rising order: once or more to measure
 * the columns, before anything is written, and once to print them. The tensor's pointers are then
 * unused. With a NULL `reader`, elements come from the tensor. A callback's failure ends the call
 * and is its result. Memory use does not depend on how much is shown. */
NFP_API nfp_status nfp_print_through(nfp_text_writer *writer, nfp_element_reader *reader,
                                     void *context, const nfp_tensor *tensor,
                                     const nfp_print_options *options, nfp_error *error);

#endif
