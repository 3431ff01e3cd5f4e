/* A value as text for people: short, but never misleading. */
#ifndef NFP_PRINT_NUMBER_H
#define NFP_PRINT_NUMBER_H

#include <narrowfp/scalar.h>

/* Writes `value` to `digits` significant digits or, if that is 0, as <narrowfp/print.h> describes.
 * `narrow` says that it comes from a format no wider than f32. Returns the text's length. */
size_t nfp_number_text(char text[NFP_EXACT_TEXT_SIZE], double value, bool narrow, uint64_t digits);

#endif
