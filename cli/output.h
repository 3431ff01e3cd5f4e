/* What commands print: messages, tables, JSON and progress. Text from a file or a user goes through
 * here, so that it can neither drive a terminal nor break out of a JSON string. Running out of
 * memory ends the program with a message. */
#ifndef NFP_CLI_OUTPUT_H
#define NFP_CLI_OUTPUT_H

#include "command.h"

#include <narrowfp/tensor.h>

#include <jansson.h>
#include <stdio.h>

#define CLI_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

/* Returns `pointer`, the result of an allocation, unless it is NULL. */
void *cli_need(void *pointer);

/* Prints an escaped line to standard output. */
void cli_print_line(const char *format, ...) CLI_PRINTF(1);

/* These print "narrowfp: " and an escaped line to standard error. */
void cli_note(const char *format, ...) CLI_PRINTF(1);
cli_exit cli_fail(const char *format, ...) CLI_PRINTF(1); /* Returns CLI_BAD_INPUT. */
cli_exit cli_fail_with(const nfp_error *error);           /* Likewise. */

/* Short texts, returned by value so that they can be arguments: cli_axes_text(...).text */
typedef struct cli_text {
    char text[22 * NFP_MAX_RANK + 8];
} cli_text;

cli_text cli_axes_text(const uint64_t *axes, uint32_t rank);       /* "[128, 64]" */
cli_text cli_code_text(nfp_format format, uint64_t code);          /* "0x7E" */
cli_text cli_bytes_text(uint64_t bytes);                           /* "1.5 MiB" */
cli_text cli_index_text(const nfp_tensor *tensor, uint64_t index); /* "[3, 17]" */

static inline const char *cli_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* ---- Tables ---- */

typedef struct cli_table {
    const char *alignment; /* 'l' or 'r' for each column. The rest starts as zero. */
    char **cells;
    size_t count;
    size_t capacity;
} cli_table;

/* Adds a cell, or one for each of the titles between '|'. Rows fill from the left. */
void cli_table_add(cli_table *table, const char *format, ...) CLI_PRINTF(2);
void cli_table_add_titles(cli_table *table, const char *titles);

/* Prints the table to standard output and frees its cells. */
void cli_table_finish(cli_table *table);

/* ---- JSON ---- */

json_t *cli_json_text(const char *text); /* null for NULL. */
json_t *cli_json_number(double value);   /* "nan", "inf" and "-inf" are strings. */
json_t *cli_json_axes(const uint64_t *axes, uint32_t rank);

/* Prints `value` on one line of standard output, and releases it. */
void cli_json_finish(json_t *value);

/* ---- Progress, shown if standard error is a terminal and the work takes a while ---- */

void cli_progress(const char *label, uint64_t done, uint64_t total);

/* Wipes the line. Call it before printing to standard output. */
void cli_progress_end(void);

#endif
