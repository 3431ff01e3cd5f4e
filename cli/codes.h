/* The list of codes and their values that formats, encode, decode and fma print. */
#ifndef NFP_CLI_CODES_H
#define NFP_CLI_CODES_H

#include "output.h"

typedef struct cli_codes {
    nfp_format format;
    bool as_json;

    /* The rest starts as zero. */
    cli_table table;
    json_t *rows;
} cli_codes;

/* Sets the list's format to the float format `name`. Returns false after a message. */
bool cli_codes_choose(cli_codes *list, const char *name);

/* `input` is what the user typed for it: NULL in all rows, or in none. */
void cli_codes_add(cli_codes *list, const char *input, uint64_t code);

/* Prints the list and frees it. As JSON it is the member "codes" of `object`, which is released, or
 * if that is NULL of one that names the format. */
void cli_codes_finish(cli_codes *list, json_t *object);

#endif
