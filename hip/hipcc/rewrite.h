/* Turning preprocessed HIP into C++ that any compiler takes, with every line number kept.
 *
 * The code written here calls <hip/detail/keywords.h> and <hip/detail/launch.h>. What cannot be
 * parsed is left as it is, so the compiler reports it at the user's line. */
#ifndef NFP_HIPCC_REWRITE_H
#define NFP_HIPCC_REWRITE_H

#include <stdio.h>

void rewrite_hip(FILE *out, const char *source);

#endif
