/* Turning preprocessed HIP into C++ that any compiler takes, with every line number kept.
 *
 * Each pass notes its edits on the tokens, and the new code calls <hip/detail/launch.h> and
 * <hip/detail/place.h>. What a pass cannot parse it leaves alone, so that the compiler reports it
 * at the user's line. */
#ifndef NFP_HIPCC_REWRITE_H
#define NFP_HIPCC_REWRITE_H

#include "tokens.h"

#include <stdio.h>

/* Returns NULL, or the FILE:LINE of a function with a wave operation whose calls could not be
 * marked. The source must then be built without optimisation. */
const char *rewrite_hip(FILE *out, const char *source, bool is_optimized);

/* ---- The passes. `first` follows the opening edge. */

void rewrite_launches(token *first);
void rewrite_qualifiers(token *first);
void rewrite_vectors(token *first);
const char *rewrite_waves(token *first, bool is_optimized); /* Returns as rewrite_hip does. */

/* ---- Their edits. Of two insertions on one side of a token, the later stands nearer to it. */

void insert_before(token *next, const char *text);
void insert_after(token *previous, const char *text);
void drop(token *first, const token *last);
void replace(token *old, const char *text);

/* The tokens from `first` to `last`, on one line. */
const char *spelling(const token *first, const token *last);

/* A directive after which the compiler believes itself on the line of `place`. */
const char *line_marker(const token *place);

#endif
