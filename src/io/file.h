/* An open file or model folder. */
#ifndef NFP_IO_FILE_H
#define NFP_IO_FILE_H

#include "io/binding.h"
#include "io/container.h"

#include <limits.h>

#define NFP_INDEX_ENDING ".safetensors.index.json"
#define NFP_UNFINISHED ".narrowfp-unfinished" /* In a folder that a conversion is writing. */

struct nfp_file {
    nfp_store store;
    nfp_list bindings; /* In order of name. */
    const nfp_container *container;

    const char *folder;     /* NULL unless all of a folder was asked for. */
    const char *index_name; /* NULL without an index. */
    json_t *config;         /* The folder's config.json, or NULL. */
    json_t *quantization;   /* What that, or ModelOpt's own file, says of quantisation; or NULL. */
};

nfp_status nfp_join_path(char path[PATH_MAX], const char *folder, const char *name,
                         nfp_error *error);

bool nfp_folder_has(const char *folder, const char *name);

/* Reads the headers of a folder's shards: those of its index, else every safetensors file. */
nfp_status nfp_folder_read(nfp_file *file, const char *folder, nfp_error *error);

/* Whether a folder has an index that lists `shard`. */
bool nfp_folder_lists(const char *folder, const char *shard);

/* Sets the file's `config` and `quantization` from those that the folder has. */
nfp_status nfp_folder_read_config(nfp_file *file, const char *folder, nfp_error *error);

#endif
