/* Raw bytes: one tensor's codes, then any scales, then for nvfp4 perhaps the f32 multiplier. */
#include "io/join.h"
#include "io/writer.h"

/* Its bytes count as those of the codes. */
static nfp_status add_part(nfp_array **added, nfp_store *store, const nfp_array *codes,
                           nfp_format format, uint64_t offset, nfp_error *error)
{
    const nfp_array part = {
        .name = codes->name, .format = format, .source = codes->source, .offset = offset};
    *added = nfp_store_copy(store, &part);
    return *added ? NFP_OK : nfp_fail_memory(error);
}

static nfp_status read_file(nfp_store *store, nfp_source *source, const nfp_open_options *options,
                            nfp_error *error)
{
    if (!options->format)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "it is not safetensors, npy, npz, GGUF or text; to read it as raw bytes, "
                        "give --format and --shape");
    const nfp_format_info *format = nfp_format_describe(options->format);
    if (format->kind == NFP_KIND_BLOCK && options->rank == 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "raw %s needs --shape", format->name);
    if (source->size == 0 && options->rank == 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "the file is empty");

    nfp_tensor *tensor = nfp_arena_allocate(&store->arena, sizeof *tensor);
    nfp_array array = {
        .name = nfp_name_from_path(store, source->path),
        .type = "bytes",
        .format = NFP_U8,
        .rank = 1,
        .shape = &source->size,
        .source = source,
        .bytes = source->size,
        .tensor = tensor,
        .joined_by = "raw",
    };
    if (!tensor || !array.name)
        return nfp_fail_memory(error);
    const uint64_t global = source->size - sizeof(float);
    const bool has_global = options->format == NFP_NVFP4 && source->size >= sizeof(float) &&
                            nfp_describe_untyped(tensor, source->size, options, NULL) != NFP_OK &&
                            nfp_describe_untyped(tensor, global, options, NULL) == NFP_OK;
    NFP_TRY(has_global ? add_part(&array.global, store, &array, NFP_F32, global, error)
                       : nfp_describe_untyped(tensor, source->size, options, error));
    if (format->kind == NFP_KIND_BLOCK)
        NFP_TRY(add_part(&array.scales, store, &array, format->scale,
                         nfp_size_of(tensor).data_bytes, error));
    return nfp_store_add(store, &array, error);
}

const nfp_container nfp_raw = {
    .name = "raw",
    .endings = {".raw", ".bin"},
    .read = read_file,
    .lay_out = nfp_writer_place_arrays,
    .holds_one_tensor = true,
    .holds_scales = true,
};
