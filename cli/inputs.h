/* The files and tensors that a command reads. */
#ifndef NFP_CLI_INPUTS_H
#define NFP_CLI_INPUTS_H

#include "arguments.h"

#include <narrowfp/compare_files.h>

/* These end the program with a message if they fail. The file stays open until it ends. */
const nfp_file *cli_open(const char *path, const nfp_open_options *options);
const nfp_entry *cli_open_tensor(const char *path, const nfp_open_options *options);

typedef struct cli_selection {
    cli_texts only, skip;
} cli_selection;

#define CLI_SELECTION_OPTIONS(selection)                                                           \
    CLI_OPTION("only", "GLOB", texts, &(selection)->only,                                          \
               "take just the tensors whose names match; may be repeated"),                        \
        CLI_OPTION("skip", "GLOB", texts, &(selection)->skip, "leave out those that match")

bool cli_is_selected(const cli_selection *selection, const char *name);

/* Ends the program if an --only matches nothing in either file, since that slip would leave tensors
 * unchecked. `other` may be NULL. */
void cli_check_selection(const cli_selection *selection, const nfp_file *file,
                         const nfp_file *other);

/* Opens two paths and pairs their selected tensors, in a list to be freed. FILE:NAME on either side
 * selects that tensor alone. Ends the program if nothing is left. */
size_t cli_open_pairs(nfp_entry_pair **pairs, char *const paths[2], const nfp_open_options *options,
                      const cli_selection *selection);

static inline const char *cli_pair_name(const nfp_entry_pair *pair)
{
    return (pair->actual ? pair->actual : pair->expected)->name;
}

/* Progress through the bytes of some entries, shown as they are read. */
typedef struct cli_reading {
    uint64_t done, total;
    const nfp_entry *entry;
    nfp_operand plain;
} cli_reading;

/* As nfp_entry_operand. It is good until the next call for `reading`. */
nfp_status cli_reading_operand(nfp_operand *operand, cli_reading *reading, const nfp_entry *entry,
                               nfp_error *error);

#endif
