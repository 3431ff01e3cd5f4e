#include "io/file.h"

#include "base/reserved.h"
#include "io/join.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A file's own name may hold colons, as may a tensor's, so the longest path that exists wins.
 * Cuts `path` there, and returns the tensor's name or NULL. */
static const char *cut_name(char *path)
{
    struct stat facts;
    if (stat(path, &facts) == 0)
        return NULL;
    for (size_t at = strlen(path); at-- > 0;) {
        if (path[at] != ':')
            continue;
        path[at] = '\0';
        if (stat(path, &facts) == 0)
            return path + at + 1;
        path[at] = ':';
    }
    return NULL;
}

/* Keeps the entries of one name, or else of one shard. */
static void keep_only(nfp_list *bindings, const char *name, const char *path)
{
    size_t kept = 0;
    for (size_t i = 0; i < bindings->count; i++) {
        const nfp_entry *entry = bindings->items[i];
        if (name ? strcmp(entry->name, name) == 0 : strcmp(entry->path, path) == 0)
            bindings->items[kept++] = bindings->items[i];
    }
    bindings->count = kept;
}

static void clear(nfp_file *file)
{
    nfp_store_free(&file->store);
    free(file->bindings.items);
    json_decref(file->config);
    json_decref(file->quantization);
    *file = (nfp_file){0};
}

static nfp_status load_folder(nfp_file *file, const char *folder, const nfp_open_options *options,
                              nfp_error *error)
{
    NFP_TRY(nfp_folder_read(file, folder, error));
    NFP_TRY(nfp_folder_read_config(file, folder, error));
    return nfp_join(&file->bindings, &file->store, file->quantization, options, error);
}

/* A shard's scales may lie in its neighbours. If those are not all there, it is read alone. */
static bool load_as_shard(nfp_file *file, const char *folder, const char *name,
                          const nfp_open_options *options)
{
    if (!nfp_folder_lists(folder, name))
        return false;
    const char *path = NULL;
    if (load_folder(file, folder, options, NULL) == NFP_OK)
        path = nfp_arena_print(&file->store.arena, "%s/%s", folder, name);
    if (path)
        keep_only(&file->bindings, NULL, path);
    else
        clear(file);
    return path != NULL;
}

static nfp_status load_file(nfp_file *file, const char *path, bool is_pipe,
                            const nfp_open_options *options, nfp_error *error)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy), *slash = strrchr(path, '/');
    const bool is_checkpoint = nfp_ends_with(path, ".safetensors");
    if (is_checkpoint && load_as_shard(file, folder, slash ? slash + 1 : path, options))
        return NFP_OK;

    nfp_source *source;
    NFP_TRY(nfp_store_add_source(&source, &file->store, path, error));
    NFP_TRY(is_pipe ? nfp_source_open_pipe(source, error) : nfp_source_open(source, error));
    NFP_TRY(nfp_container_detect(&file->container, source, options, error));
    NFP_TRY(file->container->read(&file->store, source, options, error));
    /* A config.json beside a lone file may be anyone's, and need not be sound. */
    if (is_checkpoint)
        nfp_folder_read_config(file, folder, NULL);
    return nfp_join(&file->bindings, &file->store, file->quantization, options, error);
}

static nfp_status check_options(const nfp_open_options *options, nfp_error *error)
{
    if (options->format && !nfp_format_describe(options->format))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%d is no nfp_format", (int)options->format);
    if (options->rank > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE, "the limit is %d dimensions", NFP_MAX_RANK);
    if (!nfp_choice_name(NFP_CHOICE_SCALE_LAYOUT, (int)options->scale_layout))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%d is no nfp_scale_layout",
                        (int)options->scale_layout);
    return NFP_OK;
}

static nfp_status refuse_untyped(const nfp_list *bindings, nfp_error *error)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const nfp_array *codes = ((const nfp_binding *)bindings->items[i])->codes;
        if (codes->needs_format)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "'%.200s' was saved as %s, which has lost its type; give a --format of "
                            "8 bits or fewer, such as e4m3",
                            codes->name, codes->type);
    }
    return NFP_OK;
}

static nfp_status load(nfp_file *file, char *path, const nfp_open_options *options,
                       nfp_error *error)
{
    NFP_TRY(check_options(options, error));
    const char *name = cut_name(path);
    struct stat facts;
    if (stat(path, &facts) != 0)
        return nfp_fail_errno(error, "cannot read");
    const bool is_folder = S_ISDIR(facts.st_mode) || nfp_ends_with(path, NFP_INDEX_ENDING);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
        path[--end] = '\0';
    const char *folder = is_folder && !S_ISDIR(facts.st_mode) ? dirname(path) : path;
    NFP_TRY(is_folder ? load_folder(file, folder, options, error)
                      : load_file(file, path, S_ISFIFO(facts.st_mode), options, error));

    if (name) {
        keep_only(&file->bindings, name, NULL);
        if (file->bindings.count == 0)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "no tensor is named '%.200s'; `narrowfp inspect` lists them", name);
    } else if (is_folder) {
        file->folder = nfp_arena_text(&file->store.arena, folder);
        if (!file->folder)
            return nfp_fail_memory(error);
    }
    return refuse_untyped(&file->bindings, error);
}

nfp_status nfp_file_open(nfp_file **file, const char *path, const nfp_open_options *options,
                         nfp_error *error)
{
    static const nfp_open_options defaults;
    options = options ? options : &defaults;
    NFP_TRY(NFP_CHECK_RESERVED(options, nfp_open_options, error));
    nfp_file *opened = calloc(1, sizeof *opened);
    char *place = strdup(path);
    const nfp_status status =
        opened && place ? load(opened, place, options, error) : nfp_fail_memory(error);
    nfp_locate(error, status, "%.300s", place ? place : path);
    free(place);
    if (status == NFP_OK)
        *file = opened;
    else
        nfp_file_close(opened);
    return status;
}

void nfp_file_close(nfp_file *file)
{
    if (file)
        clear(file);
    free(file);
}

const char *nfp_file_container(const nfp_file *file)
{
    return file->container->name;
}

size_t nfp_file_count(const nfp_file *file)
{
    return file->bindings.count;
}

const nfp_entry *nfp_file_entry(const nfp_file *file, size_t index)
{
    return index < file->bindings.count ? file->bindings.items[index] : NULL;
}

const nfp_entry *nfp_file_find(const nfp_file *file, const char *name)
{
    return nfp_list_find(&file->bindings, "", 0, name);
}
