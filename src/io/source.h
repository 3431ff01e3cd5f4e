/* An open file, read and written by position, so that threads can share it. */
#ifndef NFP_IO_SOURCE_H
#define NFP_IO_SOURCE_H

#include "base/error.h"

#include <stdio.h>

typedef struct nfp_source {
    const char *path; /* As the user knows it. */
    int descriptor;   /* -1 while closed. */
    uint64_t size;
} nfp_source;

/* Opens a regular file at `source->path` for reading. */
nfp_status nfp_source_open(nfp_source *source, nfp_error *error);

/* Opens an empty, nameless file in TMPDIR, for data that has to be unpacked before it can be read
 * by position and may not fit in memory. */
nfp_status nfp_source_open_scratch(nfp_source *source, nfp_error *error);

/* Opens a scratch file that holds everything from the pipe at `source->path`. */
nfp_status nfp_source_open_pipe(nfp_source *source, nfp_error *error);

void nfp_source_close(nfp_source *source);

/* Bytes past the end are NFP_ERR_CORRUPT. */
nfp_status nfp_source_read(void *bytes, const nfp_source *source, uint64_t offset, size_t size,
                           nfp_error *error);
nfp_status nfp_source_write(const nfp_source *source, uint64_t offset, const void *bytes,
                            size_t size, nfp_error *error);
nfp_status nfp_source_append(nfp_source *source, const void *bytes, size_t size, nfp_error *error);
nfp_status nfp_source_copy(const nfp_source *to, uint64_t to_offset, const nfp_source *from,
                           uint64_t from_offset, uint64_t size, nfp_error *error);

/* A stream on the same file, at its start, which the caller closes. */
nfp_status nfp_source_stream(FILE **stream, const nfp_source *source, const char *mode,
                             nfp_error *error);

/* Files are little-endian, and tensors are read into memory as they are. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "big-endian hosts are not supported");

#endif
