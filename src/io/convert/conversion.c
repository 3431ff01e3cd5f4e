#include "io/convert/conversion.h"

#include "base/reserved.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static nfp_status refuse_overwriting_input(const nfp_conversion *conversion, nfp_error *error)
{
    const nfp_list *sources = &conversion->input->store.sources;
    for (size_t i = 0; i <= sources->count; i++) {
        const char *path = i < sources->count ? ((const nfp_source *)sources->items[i])->path
                                              : conversion->input->folder;
        struct stat input, output;
        if (path && stat(path, &input) == 0 && stat(conversion->path, &output) == 0 &&
            input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "cannot write %s: it is the input, which is never overwritten",
                            conversion->path);
    }
    return NFP_OK;
}

/* A tensor goes with its scales into the shard that has its codes. NULL stands for all shards. */
static nfp_status add_part(nfp_conversion *conversion, const nfp_source *shard, nfp_error *error)
{
    nfp_part *part = nfp_arena_allocate(&conversion->arena, sizeof *part);
    NFP_TRY(nfp_list_add(&conversion->parts, part, error));
    for (size_t i = 0; i < conversion->steps.count; i++) {
        nfp_step *step = conversion->steps.items[i];
        if (shard && nfp_binding_of(step->entry)->codes->source != shard)
            continue;
        NFP_TRY(nfp_list_add(&part->steps, step, error));
        part->bytes += step->entry->stored_bytes;
    }
    conversion->total += part->bytes;
    part->path = conversion->path;
    if (!shard)
        return NFP_OK;
    if (part->steps.count == 0)
        conversion->parts.count--;
    part->name = shard->path + strlen(conversion->input->folder) + 1;
    part->path = nfp_arena_print(&conversion->arena, "%s/%s", conversion->path, part->name);
    return part->path ? NFP_OK : nfp_fail_memory(error);
}

static nfp_status add_steps(nfp_writer *writer, const nfp_conversion *conversion,
                            const nfp_part *part, nfp_error *error)
{
    for (size_t i = 0; i < part->steps.count; i++) {
        const nfp_step *step = part->steps.items[i];
        nfp_binding *binding;
        const nfp_status status = step->action == NFP_COPY
                                      ? nfp_writer_add_copy(&binding, writer, step->entry, error)
                                      : nfp_writer_add(&binding, writer, step->entry->name,
                                                       &step->to, conversion->convention, error);
        NFP_TRY(nfp_locate_entry(error, status, step->entry));
    }
    return NFP_OK;
}

/* Describes the whole output in one writer, which finds what would fail and gives the index. */
static nfp_status rehearse(nfp_conversion *conversion, nfp_writer *writer, json_t *weight_map,
                           nfp_error *error)
{
    const nfp_list *arrays = &writer->store.arrays;
    uint64_t bytes = 0;
    for (size_t i = 0, listed = 0; i < conversion->parts.count; i++) {
        const nfp_part *part = conversion->parts.items[i];
        NFP_TRY(add_steps(writer, conversion, part, error));
        for (; conversion->is_folder && listed < arrays->count; listed++) {
            const nfp_array *array = arrays->items[listed];
            bytes += array->bytes;
            if (json_object_set_new(weight_map, array->name, json_string(part->name)) != 0)
                return nfp_fail(error, NFP_ERR_ARGUMENT, "an index cannot list %s", part->name);
        }
    }
    conversion->index = json_pack("{s:{s:I}, s:O}", "metadata", "total_size", (json_int_t)bytes,
                                  "weight_map", weight_map);
    if (!conversion->index)
        return nfp_fail_memory(error);
    return nfp_locate(error, nfp_writer_check_names(writer, error), "cannot write %s",
                      conversion->path);
}

static nfp_status plan(nfp_conversion *conversion, const nfp_conversion_options *wanted,
                       nfp_error *error)
{
    NFP_TRY(refuse_overwriting_input(conversion, error));
    NFP_TRY(nfp_plan_steps(conversion, wanted, error));
    const nfp_list *shards = &conversion->input->store.sources;
    for (size_t i = 0; i < (conversion->is_folder ? shards->count : 1); i++)
        NFP_TRY(add_part(conversion, conversion->is_folder ? shards->items[i] : NULL, error));

    nfp_writer writer;
    nfp_writer_init(&writer, conversion->container);
    json_t *weight_map = json_object();
    const nfp_status status = rehearse(conversion, &writer, weight_map, error);
    json_decref(weight_map);
    nfp_writer_close(&writer);
    if (status != NFP_OK || !conversion->is_folder)
        return status;
    NFP_TRY(nfp_plan_config(conversion, wanted->to, error));
    return nfp_plan_folder(conversion, error);
}

nfp_status nfp_conversion_plan(nfp_conversion **conversion, const char *path, const nfp_file *input,
                               const nfp_conversion_options *options, nfp_error *error)
{
    static const nfp_conversion_options defaults;
    options = options ? options : &defaults;
    NFP_TRY(NFP_CHECK_RESERVED(options, nfp_conversion_options, error));
    nfp_conversion *planned = malloc(sizeof *planned);
    if (!planned)
        return nfp_fail_memory(error);
    *planned = (nfp_conversion){
        .input = input,
        .container = nfp_container_for_path(path),
        .is_folder = input->folder && !nfp_container_named_by(path),
        .options = options->options ? *options->options : (nfp_options){0},
        .progress = options->progress,
        .context = options->context,
    };
    planned->path = nfp_arena_text(&planned->arena, path);
    const nfp_status status =
        planned->path ? plan(planned, options, error) : nfp_fail_memory(error);
    if (status == NFP_OK)
        *conversion = planned;
    else
        nfp_conversion_close(planned);
    return status;
}

const char *nfp_conversion_note(const nfp_conversion *conversion, size_t index)
{
    return index < conversion->notes.count ? conversion->notes.items[index] : NULL;
}

size_t nfp_conversion_parts(const nfp_conversion *conversion)
{
    return conversion->parts.count;
}

static nfp_status write_part(nfp_conversion *conversion, const nfp_part *part, nfp_writer *writer,
                             nfp_error *error)
{
    writer->store.metadata = json_incref(conversion->input->store.metadata);
    NFP_TRY(add_steps(writer, conversion, part, error));
    NFP_TRY(nfp_writer_begin(writer, part->path, error));
    for (size_t i = 0; i < part->steps.count; i++) {
        const nfp_step *step = part->steps.items[i];
        const nfp_status status = nfp_transfer(conversion, step, writer->bindings.items[i], error);
        NFP_TRY(nfp_locate_entry(error, status, step->entry));
        conversion->done += step->entry->stored_bytes;
    }
    return nfp_writer_commit(writer, error);
}

nfp_status nfp_conversion_write(nfp_conversion *conversion, size_t part, nfp_error *error)
{
    if (part >= conversion->parts.count)
        return nfp_fail(error, NFP_ERR_RANGE, "there is no part %zu among %zu", part,
                        conversion->parts.count);
    const nfp_part *chosen = conversion->parts.items[part];
    if (conversion->is_folder && nfp_is_shard_complete(conversion, part)) {
        conversion->done += chosen->bytes;
        return NFP_OK;
    }
    if (conversion->is_folder)
        NFP_TRY(nfp_begin_shard(conversion, part, error));
    nfp_writer writer;
    nfp_writer_init(&writer, conversion->container);
    const nfp_status status = write_part(conversion, chosen, &writer, error);
    nfp_writer_close(&writer);
    return status == NFP_OK && conversion->is_folder ? nfp_end_shard(conversion, part, error)
                                                     : status;
}

nfp_status nfp_conversion_finish(nfp_conversion *conversion, nfp_error *error)
{
    return conversion->is_folder ? nfp_finish_folder(conversion, error) : NFP_OK;
}

void nfp_conversion_close(nfp_conversion *conversion)
{
    if (!conversion)
        return;
    for (size_t i = 0; i < conversion->parts.count; i++)
        free(((nfp_part *)conversion->parts.items[i])->steps.items);
    free(conversion->parts.items);
    free(conversion->steps.items);
    free(conversion->notes.items);
    json_decref(conversion->index);
    json_decref(conversion->config);
    json_decref(conversion->modelopt_config);
    nfp_arena_free(&conversion->arena);
    free(conversion);
}
