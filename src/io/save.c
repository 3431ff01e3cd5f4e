/* Writing tensors that are in memory. */
#include "io/writer.h"

static nfp_status write_tensor(const nfp_binding *binding, const nfp_tensor *tensor,
                               nfp_piece *repacked, nfp_error *error)
{
    const nfp_tensor *stored = &binding->entry.tensor;
    const nfp_tensor_size size = nfp_size_of(stored);
    if ((size.data_bytes && !tensor->data) || (size.scale_bytes && !tensor->scales))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "its data or scales are NULL");
    if (nfp_size_of(tensor).data_bytes != size.data_bytes) {
        NFP_TRY(nfp_piece_prepare(repacked, stored, error));
        NFP_TRY(nfp_convert(&repacked->tensor, tensor, NULL, error));
        tensor = &repacked->tensor;
    }
    NFP_TRY(nfp_array_write(binding->codes, nfp_run(0, size.data_bytes), tensor->data, error));
    if (binding->scales)
        NFP_TRY(
            nfp_array_write(binding->scales, nfp_run(0, size.scale_bytes), tensor->scales, error));
    return binding->global ? nfp_write_global_scale(binding, tensor, error) : NFP_OK;
}

static nfp_status save(nfp_writer *writer, nfp_piece *repacked, const char *path,
                       const char *const *names, const nfp_tensor *tensors, size_t count,
                       nfp_error *error)
{
    for (size_t i = 0; i < count; i++) {
        nfp_binding *binding;
        const nfp_status status =
            nfp_writer_add(&binding, writer, names[i], &tensors[i], nfp_our_convention(), error);
        NFP_TRY(nfp_locate(error, status, "%s: tensor '%.200s'", path, names[i]));
    }
    NFP_TRY(nfp_writer_begin(writer, path, error));
    for (size_t i = 0; i < count; i++)
        NFP_TRY(nfp_locate(error,
                           write_tensor(writer->bindings.items[i], &tensors[i], repacked, error),
                           "tensor '%.200s'", names[i]));
    return nfp_writer_commit(writer, error);
}

nfp_status nfp_save(const char *path, const char *const *names, const nfp_tensor *tensors,
                    size_t count, nfp_error *error)
{
    nfp_writer writer;
    nfp_piece repacked = {0};
    nfp_writer_init(&writer, nfp_container_for_path(path));
    const nfp_status status = save(&writer, &repacked, path, names, tensors, count, error);
    nfp_writer_close(&writer);
    nfp_piece_free(&repacked);
    return status;
}
