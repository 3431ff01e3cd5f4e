/* Running the compiler, and a scratch folder that goes away however the build ends. */
#ifndef NFP_HIPCC_PROCESS_H
#define NFP_HIPCC_PROCESS_H

#include "list.h"

/* Runs a command, with no shell. If it fails, this program exits with the same status. */
void run(word_list command);

/* Returns a new, empty folder, which is removed at exit or on an interrupt. */
const char *scratch_folder(void);

#endif
