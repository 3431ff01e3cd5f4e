#include "io/writer.h"

#include "base/sizes.h"
#include "io/record.h"

#include <narrowfp/scalar.h>

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void nfp_writer_init(nfp_writer *writer, const nfp_container *container)
{
    *writer = (nfp_writer){
        .container = container, .output.file.descriptor = -1, .scratch.descriptor = -1};
    writer->body = container->finish ? &writer->scratch : &writer->output.file;
}

void nfp_writer_close(nfp_writer *writer)
{
    nfp_output_close(&writer->output);
    nfp_source_close(&writer->scratch);
    nfp_store_free(&writer->store);
    free(writer->bindings.items);
}

static nfp_status add_array(nfp_array **added, nfp_writer *writer, const nfp_binding *binding,
                            const char *suffix, nfp_format format, nfp_shape shape,
                            nfp_error *error)
{
    nfp_array array = {
        .name = nfp_arena_print(&writer->store.arena, "%s%s", binding->entry.name, suffix),
        .format = format,
        .rank = shape.rank,
        .shape = shape.extents,
        .source = writer->body,
    };
    if (shape.rank > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE, "its codes would have more than %d dimensions",
                        NFP_MAX_RANK);
    nfp_count_elements(&array.bytes, shape.extents, shape.rank);
    array.bytes *= nfp_element_bytes(format);
    *added = array.name ? nfp_store_copy(&writer->store, &array) : NULL;
    return nfp_list_add(&writer->store.arrays, *added, error);
}

static nfp_status add_arrays(nfp_writer *writer, nfp_binding *binding, nfp_error *error)
{
    const nfp_tensor *tensor = &binding->entry.tensor;
    const nfp_convention *convention = binding->convention;
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    NFP_TRY(add_array(&binding->codes, writer, binding,
                      nfp_codes_suffix(convention, tensor->format),
                      format->bits < 8 && !tensor->unpacked ? NFP_U8 : format->element,
                      nfp_codes_shape(convention, tensor), error));
    binding->codes->record = nfp_record_write(&writer->store.arena, tensor, convention);
    if (!binding->codes->record)
        return nfp_fail_memory(error);
    if (format->kind != NFP_KIND_BLOCK)
        return NFP_OK;

    NFP_TRY(add_array(&binding->scales, writer, binding, convention->scale_suffix,
                      format->scale == NFP_E8M0 ? NFP_U8 : format->scale,
                      nfp_scales_shape(convention, tensor), error));
    if (tensor->format != NFP_NVFP4)
        return NFP_OK;
    const nfp_shape one = {convention->tensor_scale_1d, {1}};
    NFP_TRY(add_array(&binding->global, writer, binding, convention->global_suffix, NFP_F32, one,
                      error));
    if (tensor->global_divides == convention->global_divides)
        return NFP_OK;
    binding->reciprocal = binding->global;
    return add_array(&binding->global, writer, binding, NFP_DIVISOR_SUFFIX, NFP_F32, one, error);
}

static nfp_status add_binding(nfp_binding **binding, nfp_writer *writer, const char *name,
                              nfp_error *error)
{
    const nfp_container *container = writer->container;
    if (container->holds_one_tensor && writer->bindings.count > 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "a %s file holds one tensor; choose it with FILE:NAME, or write "
                        ".safetensors or .npz",
                        container->name);
    *binding = nfp_arena_allocate(&writer->store.arena, sizeof **binding);
    NFP_TRY(nfp_list_add(&writer->bindings, *binding, error));
    (*binding)->entry.name = name;
    return NFP_OK;
}

nfp_status nfp_writer_add(nfp_binding **binding, nfp_writer *writer, const char *name,
                          const nfp_tensor *tensor, const nfp_convention *convention,
                          nfp_error *error)
{
    NFP_TRY(nfp_tensor_measure(&(nfp_tensor_size){0}, tensor, error));
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    const bool has_blocks = format->kind == NFP_KIND_BLOCK;
    if (has_blocks && !writer->container->holds_scales)
        return nfp_fail(
            error, NFP_ERR_ARGUMENT,
            "%s cannot hold the scales of %s; write .safetensors or .npz, or decode with --to f32",
            writer->container->name, format->name);
    NFP_TRY(add_binding(binding, writer, name, error));
    const bool divides = convention == nfp_our_convention()
                             ? tensor->global_divides && writer->container->holds_records
                             : convention->global_divides;
    nfp_tensor *stored = &(*binding)->entry.tensor;
    *stored = (nfp_tensor){
        .format = tensor->format,
        .rank = tensor->rank,
        .scale_layout = has_blocks ? tensor->scale_layout : NFP_SCALES_ROW_MAJOR,
        .global_divides = tensor->format == NFP_NVFP4 && divides,
        .column_blocks = has_blocks && tensor->column_blocks,
        .unpacked = !has_blocks && format->bits < 8 && writer->container->unpacks,
    };
    memcpy(stored->shape, tensor->shape, tensor->rank * sizeof *tensor->shape);
    (*binding)->convention = convention;
    return add_arrays(writer, *binding, error);
}

nfp_status nfp_writer_add_copy(nfp_binding **binding, nfp_writer *writer, const nfp_entry *entry,
                               nfp_error *error)
{
    NFP_TRY(add_binding(binding, writer, entry->name, error));
    nfp_array copy = *nfp_binding_of(entry)->codes;
    copy.source = writer->body;
    (*binding)->entry.tensor = entry->tensor;
    (*binding)->codes = nfp_store_copy(&writer->store, &copy);
    return nfp_list_add(&writer->store.arrays, (*binding)->codes, error);
}

nfp_status nfp_writer_check_names(nfp_writer *writer, nfp_error *error)
{
    const char *twice = nfp_list_sort(&writer->store.arrays);
    if (twice)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the name '%.200s' would be used twice: a quantised tensor's scales are "
                        "named after it, so rename or leave out one of the two",
                        twice);
    return NFP_OK;
}

nfp_status nfp_writer_place(nfp_writer *writer, nfp_array *array, nfp_error *error)
{
    nfp_source *body = writer->body;
    array->offset = body->size;
    if (nfp_add_overflows(&body->size, body->size, array->bytes))
        return nfp_fail(error, NFP_ERR_RANGE, "the file's size overflows 64 bits");
    return NFP_OK;
}

nfp_status nfp_writer_place_arrays(nfp_writer *writer, nfp_error *error)
{
    for (size_t i = 0; i < writer->store.arrays.count; i++)
        NFP_TRY(nfp_writer_place(writer, writer->store.arrays.items[i], error));
    return NFP_OK;
}

nfp_status nfp_writer_begin(nfp_writer *writer, const char *path, nfp_error *error)
{
    const nfp_container *container = writer->container;
    if (!container->lay_out || nfp_names_pickle(path))
        return nfp_fail(error, NFP_ERR_UNSUPPORTED, "cannot write %s: this narrowfp writes no %s",
                        path, container->lay_out ? "PyTorch pickle" : container->name);
    if (nfp_names_json(path)) /* It may well be the input's config or index. */
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "cannot write %s: tensors would not be JSON; end it with .safetensors",
                        path);
    if (container->holds_one_tensor && writer->bindings.count == 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "cannot write %s: there is no tensor", path);
    NFP_TRY(nfp_locate(error, nfp_writer_check_names(writer, error), "cannot write %s", path));
    NFP_TRY(nfp_output_open(&writer->output, path, error));
    if (container->finish)
        NFP_TRY(nfp_source_open_scratch(&writer->scratch, error));
    NFP_TRY(container->lay_out(writer, error));
    if (ftruncate(writer->body->descriptor, (off_t)writer->body->size) != 0)
        return nfp_fail_errno(error, "cannot write %s", writer->body->path);
    return NFP_OK;
}

nfp_status nfp_write_global_scale(const nfp_binding *binding, const nfp_tensor *tensor,
                                  nfp_error *error)
{
    enum { ONE = 0x3F800000 };
    uint64_t scale = 0, reciprocal;
    memcpy(&scale, &tensor->global_scale, sizeof(float));
    if (nfp_classify(NFP_F32, scale) == NFP_CLASS_ZERO) /* That stands for 1, but not in a file. */
        scale = ONE;
    NFP_TRY(nfp_divide(&reciprocal, NFP_F32, ONE, scale, NULL, error));
    const bool inverts = tensor->global_divides != binding->entry.tensor.global_divides;
    if (inverts && nfp_classify(NFP_F32, reciprocal) == NFP_CLASS_INFINITE)
        return nfp_fail(error, NFP_ERR_RANGE, "its global scale is too small to invert");

    const nfp_span span = nfp_run(0, sizeof(float));
    if (binding->reciprocal)
        NFP_TRY(nfp_array_write(binding->reciprocal, span, &reciprocal, error));
    return nfp_array_write(binding->global, span, inverts ? &reciprocal : &scale, error);
}

nfp_status nfp_writer_commit(nfp_writer *writer, nfp_error *error)
{
    if (writer->container->finish)
        NFP_TRY(writer->container->finish(writer, error));
    return nfp_output_commit(&writer->output, error);
}
