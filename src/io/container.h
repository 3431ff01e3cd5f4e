/* The kinds of file. Each has a source file in containers/, and a row in the table in container.c.
 */
#ifndef NFP_IO_CONTAINER_H
#define NFP_IO_CONTAINER_H

#include "io/store.h"

typedef struct nfp_writer nfp_writer;

/* Adds the file's arrays to the store. */
typedef nfp_status nfp_container_reader(nfp_store *store, nfp_source *source,
                                        const nfp_open_options *options, nfp_error *error);

typedef nfp_status nfp_container_step(nfp_writer *writer, nfp_error *error);

typedef struct nfp_container {
    const char *name;
    const char *endings[4]; /* Of files' names. */
    const char *magic;      /* What its files start with, if anything. */
    nfp_container_reader *read;

    /* Writing: see writer.h. `lay_out` writes any header to the body and gives each array its
     * offset there; it is NULL if we do not write the container. If there is a `finish`, the body
     * is a scratch file, from which that makes the output. */
    nfp_container_step *lay_out;
    nfp_container_step *finish;
    bool holds_one_tensor;
    bool holds_scales;
    bool holds_records;
    bool unpacks; /* It gives a byte to each code of a plain format of fewer than 8 bits. */
} nfp_container;

extern const nfp_container nfp_safetensors, nfp_npy, nfp_npz, nfp_gguf, nfp_raw, nfp_text;

/* By the ending of its name. For any other, the first gives NULL and the second safetensors. */
const nfp_container *nfp_container_named_by(const char *path);
const nfp_container *nfp_container_for_path(const char *path);

nfp_status nfp_container_detect(const nfp_container **container, const nfp_source *source,
                                const nfp_open_options *options, nfp_error *error);

bool nfp_names_pickle(const char *path);
bool nfp_names_json(const char *path);
nfp_status nfp_refuse_pickle(nfp_error *error);

/* For a file's only tensor, if it has no name: the file's, without folder or ending. */
const char *nfp_name_from_path(nfp_store *store, const char *path);

#endif
