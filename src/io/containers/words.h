/* Cutting text into words, each with the punctuation that came before it. Comments, and wrappers
 * such as "tensor(" and ", dtype=float16)", are passed over. */
#ifndef NFP_IO_CONTAINERS_WORDS_H
#define NFP_IO_CONTAINERS_WORDS_H

#include "base/error.h"

#include <narrowfp/scalar.h>

#include <stdio.h>

typedef struct nfp_text_place {
    uint64_t offset, line;
} nfp_text_place;

/* What lies between two words. */
typedef struct nfp_gap {
    unsigned commas, semicolons; /* On the word's own line. */
    unsigned opens, closes;      /* Brackets of any kind. */
    bool has_newline;
    bool has_tab;
    bool has_space;
    bool has_quote;
    bool is_quoted; /* Both words are within one pair of quotes. */
} nfp_gap;

typedef struct nfp_word {
    char text[2 * NFP_EXACT_TEXT_SIZE]; /* Empty at the end of the file. */
    nfp_gap before;
    uint64_t line;
    uint64_t depth; /* The brackets around it. */
    nfp_text_place line_start;
    nfp_text_place end;
} nfp_word;

typedef struct nfp_words {
    FILE *stream;
    bool has_decimal_commas; /* A comma between digits is read as a point. */
    nfp_word word;           /* The latest. */

    int next; /* The character that has been read but not used. */
    nfp_text_place place, line_start;
    bool is_in_quotes;
    uint64_t depth;
    uint64_t calls; /* A stack of bits, one for each open bracket: set if it is a call's. */
} nfp_words;

void nfp_words_seek(nfp_words *words, nfp_text_place place);
nfp_status nfp_words_next(nfp_words *words, nfp_error *error);

#endif
