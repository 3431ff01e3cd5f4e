/* A small bitmap font, so that pictures need no font library. */
#ifndef NFP_CLI_FONT_H
#define NFP_CLI_FONT_H

#include <stdbool.h>

enum { CLI_GLYPH_WIDTH = 6, CLI_GLYPH_HEIGHT = 9 }; /* With the gap after a glyph. */

/* Whether a pixel of a glyph is set. What is not printable ASCII looks like '?'. */
bool cli_glyph_has_ink(char letter, int x, int y);

#endif
