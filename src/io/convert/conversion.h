/* Converting a file or folder: plan.c decides, transfer.c moves the numbers, and model_folder.c and
 * model_config.c make a folder of the shards. */
#ifndef NFP_IO_CONVERT_CONVERSION_H
#define NFP_IO_CONVERT_CONVERSION_H

#include "io/file.h"
#include "io/writer.h"

typedef enum nfp_action {
    NFP_COPY,   /* Its bytes, from one safetensors file to another. */
    NFP_REPACK, /* Its codes and scales keep their meaning. */
    NFP_ROUND,
} nfp_action;

/* What becomes of one tensor. */
typedef struct nfp_step {
    const nfp_entry *entry;
    nfp_action action;
    nfp_tensor to;
} nfp_step;

/* One file of the output. */
typedef struct nfp_part {
    const char *name; /* Within the folder. */
    const char *path;
    nfp_list steps;
    uint64_t bytes; /* Of the input. */
} nfp_part;

struct nfp_conversion {
    const nfp_file *input;
    const char *path;
    const nfp_container *container;
    const nfp_convention *convention;
    bool is_folder;
    nfp_options options;

    nfp_arena arena;
    nfp_list steps; /* In the order of the input's entries. */
    nfp_list parts;
    nfp_list notes;

    /* Folders only. */
    json_t *index;
    json_t *config;          /* NULL if the input has none. */
    json_t *modelopt_config; /* NULL in other conventions. */
    uint64_t fingerprint;    /* Of everything that the shards' bytes depend on. */

    nfp_progress *progress;
    void *context;
    uint64_t done, total;
};

/* Chooses the convention, and makes the steps and the notes on them. */
nfp_status nfp_plan_steps(nfp_conversion *conversion, const nfp_conversion_options *wanted,
                          nfp_error *error);

/* Writes a step's tensor to its place in the output. */
nfp_status nfp_transfer(const nfp_conversion *conversion, const nfp_step *step,
                        const nfp_binding *to, nfp_error *error);

/* Quantises the pieces [first, first + count), which lie side by side, with one scale a row. */
nfp_status nfp_quantize_long_rows(const nfp_binding *to, const nfp_binding *from,
                                  const nfp_tiling *tiling, uint64_t first, uint64_t count,
                                  nfp_options options, nfp_error *error);

/* Makes `config` and `modelopt_config`. */
nfp_status nfp_plan_config(nfp_conversion *conversion, nfp_format to, nfp_error *error);

/* Checks that the output folder may be written, and takes the fingerprint. */
nfp_status nfp_plan_folder(nfp_conversion *conversion, nfp_error *error);

/* A shard is written between these two calls, and is complete only after the second. */
nfp_status nfp_begin_shard(const nfp_conversion *conversion, size_t part, nfp_error *error);
nfp_status nfp_end_shard(const nfp_conversion *conversion, size_t part, nfp_error *error);
bool nfp_is_shard_complete(const nfp_conversion *conversion, size_t part);

nfp_status nfp_finish_folder(const nfp_conversion *conversion, nfp_error *error);

#endif
