/* What compare keeps of each pair of tensors, and how it prints them all. */
#ifndef NFP_CLI_VERDICTS_H
#define NFP_CLI_VERDICTS_H

#include <narrowfp/compare_files.h>

typedef struct cli_verdicts {
    bool as_json;

    /* The rest starts as zero. Only the worst comparison is kept whole, since a checkpoint may have
     * any number of tensors. */
    struct cli_verdict *items;
    size_t count, failures;
    nfp_comparison *worst;
    const char *worst_name;
    size_t worst_item;
} cli_verdicts;

/* Takes over `comparison`. */
void cli_verdicts_add(cli_verdicts *list, const nfp_entry_pair *pair, nfp_comparison *comparison);

/* For a pair that was not compared. `problem` is a few words that outlive the list. */
void cli_verdicts_add_problem(cli_verdicts *list, const nfp_entry_pair *pair, const char *problem);

/* Prints the list, the worst first, and frees it. */
void cli_verdicts_finish(cli_verdicts *list);

#endif
