/* A file that appears whole or not at all. */
#ifndef NFP_IO_OUTPUT_H
#define NFP_IO_OUTPUT_H

#include "io/source.h"

#include <limits.h>

typedef struct nfp_output {
    nfp_source file;          /* Write to this. */
    char target[PATH_MAX];    /* With symbolic links followed. */
    char temporary[PATH_MAX]; /* Empty while the file has no name. */
} nfp_output;

/* Whatever this returns, nfp_output_close must follow. */
nfp_status nfp_output_open(nfp_output *output, const char *path, nfp_error *error);

/* Puts the file in its place. */
nfp_status nfp_output_commit(nfp_output *output, nfp_error *error);

/* Discards the file, unless it was committed. */
void nfp_output_close(nfp_output *output);

#endif
