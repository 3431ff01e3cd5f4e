/* Splitting the preprocessor's output into tokens, each of which knows its place in the user's
 * source. Only as much of C++ is told apart as the rewriter needs. */
#ifndef NFP_HIPCC_TOKENS_H
#define NFP_HIPCC_TOKENS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum token_kind {
    TOKEN_EDGE, /* Stands before the first token and after the last. */
    TOKEN_WORD,
    TOKEN_LITERAL,
    TOKEN_PUNCTUATION, /* One character, apart from `::` and `->`. */
} token_kind;

typedef struct token {
    const char *text;
    const char *file; /* In quotes, as a line marker spells it. */
    int length;
    int file_length;
    int line;
    bool in_system_header;
    token_kind kind;

    /* How it is to be written out. */
    bool is_dropped;
    const char *before, *after;
} token;

/* Returns the tokens of `source` between two edges, in an array that the caller frees. They point
 * into `source`. Directives and comments are left out. */
token *tokenize(const char *source);

bool token_is(const token *candidate, const char *text);

/* Whether the token is one of `words`, which are separated by spaces. */
bool token_among(const token *candidate, const char *words);

/* Whether the token is one of the characters in `set`. */
bool token_in(const token *candidate, const char *set);

/* Returns the bracket that pairs with `bracket`, one of ()[]{}, or an edge if there is none. */
token *token_partner(token *bracket);

#endif
