/* Writing a file. First add every tensor, then begin, which fixes where each array lies; then write
 * pieces in any order and from any thread; then commit. */
#ifndef NFP_IO_WRITER_H
#define NFP_IO_WRITER_H

#include "io/binding.h"
#include "io/container.h"
#include "io/convention.h"
#include "io/output.h"

struct nfp_writer {
    const nfp_container *container;
    nfp_store store;
    nfp_list bindings; /* In the order of adding. */
    nfp_output output;
    nfp_source scratch;
    nfp_source *body; /* Where the arrays lie: the output, or the scratch file. */
};

/* Touches no file. nfp_writer_close must follow. */
void nfp_writer_init(nfp_writer *writer, const nfp_container *container);
void nfp_writer_close(nfp_writer *writer);

/* The binding's tensor is `tensor`, packed or not as the container has it. */
nfp_status nfp_writer_add(nfp_binding **binding, nfp_writer *writer, const char *name,
                          const nfp_tensor *tensor, const nfp_convention *convention,
                          nfp_error *error);

/* Adds an array of a safetensors file to another, whose bytes are to be copied as they are. */
nfp_status nfp_writer_add_copy(nfp_binding **binding, nfp_writer *writer, const nfp_entry *entry,
                               nfp_error *error);

/* Refuses two arrays of one name. */
nfp_status nfp_writer_check_names(nfp_writer *writer, nfp_error *error);

nfp_status nfp_writer_begin(nfp_writer *writer, const char *path, nfp_error *error);

/* Writes that of `tensor`, inverted if only one of the two divides. */
nfp_status nfp_write_global_scale(const nfp_binding *binding, const nfp_tensor *tensor,
                                  nfp_error *error);

nfp_status nfp_writer_commit(nfp_writer *writer, nfp_error *error);

/* For containers: put one array, or all in their order, after what the body has so far. */
nfp_status nfp_writer_place(nfp_writer *writer, nfp_array *array, nfp_error *error);
nfp_container_step nfp_writer_place_arrays;

#endif
