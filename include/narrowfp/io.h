/* Tensors in files: safetensors (one file, or a folder of shards), .npy, .npz, GGUF, raw bytes and
 * text. Link with libnarrowfp-io.
 *
 * A file is seen as a list of entries. Where it keeps a tensor's codes and scales apart, in our
 * convention or another's, they are one entry. Opening reads the headers; data is read when it is
 * asked for, and from any number of threads.
 *
 * Names, and messages that quote them, come from the file: escape them before showing them. */
#ifndef NARROWFP_IO_H
#define NARROWFP_IO_H

#include <narrowfp/tensor.h>

typedef struct nfp_file nfp_file;

/** What a file does not say about itself. Zero is the default for every member, and a NULL pointer
 * stands for all the defaults. Where a file does say, the file wins. */
typedef struct nfp_open_options {
    /** The format of raw bytes, of text, and of untyped arrays or integer codes of its width. */
    nfp_format format;
    uint32_t rank; /**< With `shape`, the shape of those; 0 takes it from the file. */
    uint64_t shape[NFP_MAX_RANK];
    nfp_scale_layout scale_layout; /**< The order of one-byte scales. */
    uint64_t reserved[8];
} nfp_open_options;

/** One tensor of a file. The file owns it, and later versions may add members at its end. */
typedef struct nfp_entry {
    const char *name;

    /** Its format, shape and layout; `data` and `scales` are NULL. The format is NFP_NO_FORMAT if
     * the type can be listed but not decoded, as GGUF's Q4_K. */
    nfp_tensor tensor;

    const char *type;       /**< The format's name, or the file's name for a type that we lack. */
    const char *convention; /**< By which codes and scales were joined; NULL without scales. */
    const char *fault;      /**< Why it cannot be read, such as a missing scale; else NULL. */
    const char *path;       /**< The file or shard that holds its codes. */
    uint64_t stored_bytes;  /**< Of its codes and scales. */
} nfp_entry;

/** Opens "FILE", a model's "FOLDER", or either with ":NAME" after it to list that tensor alone.
 *
 * A file that contradicts its own format is NFP_ERR_CORRUPT. A fault in one tensor's scales is no
 * failure: it is kept in that entry. A PyTorch pickle is refused, never loaded. */
NFP_API nfp_status nfp_file_open(nfp_file **file, const char *path, const nfp_open_options *options,
                                 nfp_error *error);

/** Accepts NULL. */
NFP_API void nfp_file_close(nfp_file *file);

/** Returns "safetensors", "npy", "npz", "gguf", "raw" or "text". */
NFP_API const char *nfp_file_container(const nfp_file *file);

NFP_API size_t nfp_file_count(const nfp_file *file);

/** Entries are in order of name. Past the last, returns NULL. */
NFP_API const nfp_entry *nfp_file_entry(const nfp_file *file, size_t index);

/** Returns NULL if there is no such entry. */
NFP_API const nfp_entry *nfp_file_find(const nfp_file *file, const char *name);

/* ---- Reading ----
 *
 * An entry with a fault is NFP_ERR_CORRUPT, and one without a format NFP_ERR_UNSUPPORTED. Whatever
 * `entry->tensor.scale_layout` says of the file, the scales that are read are row-major. */

/** Reads a whole tensor into new memory, to be freed with nfp_tensor_free. */
NFP_API nfp_status nfp_entry_read(nfp_tensor *tensor, const nfp_entry *entry, nfp_error *error);

/** Reads the element at row-major `index`. */
NFP_API nfp_status nfp_entry_element(nfp_element *element, const nfp_entry *entry, uint64_t index,
                                     nfp_error *error);

/** Counts the bytes whose padding is not zero: at the ends of packed rows, above unpacked codes,
 * and around tiled scales. */
NFP_API nfp_status nfp_entry_dirty_padding(uint64_t *count, const nfp_entry *entry,
                                           nfp_error *error);

/** Where a piece lies in its tensor. With `columns` the piece's last extent, its element i is the
 * tensor's element first_index + i / columns * row_stride + i % columns. nfp_options takes both. */
typedef struct nfp_place {
    uint64_t first_index;
    uint64_t row_stride; /**< The length of the tensor's rows. */

    /** A row or column that shares one scale is too long for a piece, and goes on in others. The
     * piece still has that scale, but quantising the piece alone would not find it. */
    bool splits_blocks;
} nfp_place;

/** Gets one piece of each tensor, good until it returns. Any status but NFP_OK ends the walk. */
typedef nfp_status nfp_visitor(void *context, const nfp_tensor *pieces, const nfp_place *place,
                               nfp_error *error);

/** Reads `count` tensors of one shape in step, a few MiB at a time, whatever their formats.
 *
 * A piece is the whole tensor, some whole matrices, some rows of one matrix, or for very long rows
 * a rectangle; so pieces come in order of `first_index`, but their elements may interleave. An
 * empty tensor has no pieces. Returns the status that ended the walk. */
NFP_API nfp_status nfp_walk(const nfp_entry *const *entries, size_t count, nfp_visitor *visit,
                            void *context, nfp_error *error);

/* ---- Writing ---- */

/** Writes `count` tensors as the ending of `path` says: .npy, .npz, .bin or .raw, .txt or .csv, and
 * otherwise safetensors. The file appears whole or not at all; on failure an old one is kept. */
NFP_API nfp_status nfp_save(const char *path, const char *const *names, const nfp_tensor *tensors,
                            size_t count, nfp_error *error);

/* ---- Converting ----
 *
 * A conversion has parts: one for a file, and one for each shard of a folder. Plan it, write every
 * part, then finish. Parts may be written in any order and more than once, also by other processes
 * that have planned the same conversion; the bytes are the same. A shard that an earlier run
 * completed is kept. Memory use does not depend on the size of the data. */

typedef struct nfp_conversion nfp_conversion;

/** Told, on the caller's thread, how many of the input's bytes are done. Return false to stop. */
typedef bool nfp_progress(void *context, uint64_t done, uint64_t total);

/** Zero is the default for every member, and a NULL pointer stands for all the defaults. */
typedef struct nfp_conversion_options {
    nfp_format to;                 /**< By default each tensor keeps its format. */
    nfp_scale_layout scale_layout; /**< The order of the output's one-byte scales. */

    /** How to name and shape codes and scales, such as "modelopt". By default as narrowfp does, but
     * in a model's folder by a convention that loaders know, if one holds the format. */
    const char *convention;

    /** Shell patterns, each list ended by NULL. Tensors that match `skip`, or do not match `only`,
     * are written as they are. Without `only`, so are a model's embeddings, norms, routers and
     * output head, unless `to` has 16 bits or more. */
    const char *const *only;
    const char *const *skip;

    const nfp_options *options; /**< Rounding, scaling and threads. */
    nfp_progress *progress;
    void *context; /**< For `progress`. */
    uint64_t reserved[8];
} nfp_conversion_options;

/** Decides what becomes of each tensor, and refuses what cannot be done. It writes nothing.
 *
 * `path` is a file as for nfp_save. If `input` is a folder and `path` has no file's ending, it is a
 * folder that is new, empty or unfinished. `input` must stay open; the options need not last. */
NFP_API nfp_status nfp_conversion_plan(nfp_conversion **conversion, const char *path,
                                       const nfp_file *input, const nfp_conversion_options *options,
                                       nfp_error *error);

/** Sentences for the user, such as which tensors are left alone and why. Past the last, NULL. */
NFP_API const char *nfp_conversion_note(const nfp_conversion *conversion, size_t index);

NFP_API size_t nfp_conversion_parts(const nfp_conversion *conversion);

/** The part's file appears whole or not at all. One thread at a time may use a conversion. */
NFP_API nfp_status nfp_conversion_write(nfp_conversion *conversion, size_t part, nfp_error *error);

/** Gives a folder its index, its config.json and the input's other files; until then it does not
 * open. Call it once, when no part is being written. Fails if a shard is missing. */
NFP_API nfp_status nfp_conversion_finish(nfp_conversion *conversion, nfp_error *error);

/** Accepts NULL. */
NFP_API void nfp_conversion_close(nfp_conversion *conversion);

#endif
