/* Finding out, before any value is read, how a text writes its numbers. */
#ifndef NFP_IO_CONTAINERS_DIALECT_H
#define NFP_IO_CONTAINERS_DIALECT_H

#include "io/containers/words.h"

#include <narrowfp/io.h>

typedef struct nfp_dialect {
    nfp_text_place start; /* After any title. */
    bool has_decimal_commas;
    bool has_codes;          /* In hexadecimal, with or without 0x. */
    bool has_bare_codes;     /* Without. */
    bool may_be_codes;       /* Its numbers are all whole, and none is negative. */
    bool semicolon_ends_row; /* As in [1 2; 3 4]. */
    bool semicolon_ends_cell;
} nfp_dialect;

/* Refuses a text that could be read in two ways. */
nfp_status nfp_find_dialect(nfp_dialect *dialect, nfp_words *words, const nfp_open_options *options,
                            nfp_error *error);

/* The digits of a word that is all hexadecimal, after any 0x; else NULL. */
const char *nfp_hex_digits(const char *word);

/* Cuts C's suffix from "1.5f". */
void nfp_trim_number(char *word);

#endif
