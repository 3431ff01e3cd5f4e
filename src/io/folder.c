/* A model's folder: its shards, their index, and its configuration. */
#include "io/file.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

nfp_status nfp_join_path(char path[PATH_MAX], const char *folder, const char *name,
                         nfp_error *error)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) >= PATH_MAX)
        return nfp_fail(error, NFP_ERR_RANGE, "the name '%.200s' is too long", name);
    return NFP_OK;
}

bool nfp_folder_has(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return nfp_join_path(path, folder, name, NULL) == NFP_OK && access(path, F_OK) == 0;
}

/* Leaves `*object` as it is if there is no such file. */
static nfp_status read_json(json_t **object, const char *folder, const char *name, nfp_error *error)
{
    char path[PATH_MAX];
    NFP_TRY(nfp_join_path(path, folder, name, error));
    if (access(path, F_OK) != 0)
        return NFP_OK;
    nfp_source source = {.path = path, .descriptor = -1};
    nfp_status status = nfp_source_open(&source, error);
    if (status == NFP_OK)
        status = nfp_json_read(object, &source, error);
    nfp_source_close(&source);
    return nfp_locate(error, status, "%s", name);
}

nfp_status nfp_folder_read_config(nfp_file *file, const char *folder, nfp_error *error)
{
    NFP_TRY(read_json(&file->config, folder, "config.json", error));
    json_t *section = json_object_get(file->config, "quantization_config");
    if (!section)
        section =
            json_object_get(json_object_get(file->config, "text_config"), "quantization_config");
    if (json_is_object(section)) {
        file->quantization = json_incref(section);
        return NFP_OK;
    }
    NFP_TRY(read_json(&file->quantization, folder, "hf_quant_config.json", error));
    if (file->quantization &&
        json_object_set_new(file->quantization, "quant_method", json_string("modelopt")) != 0)
        return nfp_fail_memory(error);
    return NFP_OK;
}

/* Lists, in order, the folder's visible names that have an ending. */
static nfp_status list_folder(nfp_list *names, nfp_arena *arena, const char *folder,
                              const char *ending, nfp_error *error)
{
    struct dirent **found;
    const int count = scandir(folder, &found, NULL, alphasort);
    if (count < 0)
        return nfp_fail_errno(error, "cannot read");
    nfp_status status = NFP_OK;
    for (int i = 0; i < count; i++) {
        const char *name = found[i]->d_name;
        if (status == NFP_OK && name[0] != '.' && nfp_ends_with(name, ending))
            status = nfp_list_add(names, nfp_arena_text(arena, name), error);
        free(found[i]);
    }
    free(found);
    return status;
}

/* Leaves `*name` as it is if the folder has no index. */
static nfp_status find_index(const char **name, nfp_arena *arena, const char *folder,
                             nfp_error *error)
{
    nfp_list names = {0};
    nfp_status status = list_folder(&names, arena, folder, NFP_INDEX_ENDING, error);
    if (status == NFP_OK && names.count > 1)
        status = nfp_fail(error, NFP_ERR_ARGUMENT, "it has two indexes, %s and %s; keep one",
                          (char *)names.items[0], (char *)names.items[1]);
    if (status == NFP_OK && names.count == 1)
        *name = names.items[0];
    free(names.items);
    return status;
}

bool nfp_folder_lists(const char *folder, const char *shard)
{
    nfp_arena arena = {0};
    const char *index_name = NULL, *name;
    json_t *index = NULL, *listed;
    bool lists = false;
    if (find_index(&index_name, &arena, folder, NULL) == NFP_OK && index_name)
        read_json(&index, folder, index_name, NULL);
    json_object_foreach(json_object_get(index, "weight_map"), name, listed)
    {
        lists = lists || (json_is_string(listed) && strcmp(json_string_value(listed), shard) == 0);
    }
    json_decref(index);
    nfp_arena_free(&arena);
    return lists;
}

static nfp_status read_shard(nfp_store *store, const char *folder, const char *name,
                             nfp_error *error)
{
    char path[PATH_MAX];
    nfp_source *source;
    NFP_TRY(nfp_join_path(path, folder, name, error));
    NFP_TRY(nfp_store_add_source(&source, store, path, error));
    nfp_status status = nfp_source_open(source, error);
    if (status == NFP_OK)
        status = nfp_safetensors.read(store, source, NULL, error);
    return nfp_locate(error, status, "%.200s", name);
}

static bool leaves_folder(const char *name)
{
    return name[0] == '/' || strstr(name, "..") != NULL;
}

/* Collects the shards' names as the keys of `shards`. */
static nfp_status list_shards(json_t *shards, json_t *weight_map, nfp_error *error)
{
    if (!json_is_object(weight_map))
        return nfp_fail(error, NFP_ERR_CORRUPT, "expected a \"weight_map\"");
    const char *name;
    json_t *value;
    json_object_foreach(weight_map, name, value)
    {
        const char *shard = json_string_value(value);
        if (!shard || !*shard)
            return nfp_fail(error, NFP_ERR_CORRUPT, "it names no shard for '%.200s'", name);
        if (leaves_folder(shard))
            return nfp_fail(error, NFP_ERR_CORRUPT,
                            "the shard '%.200s' is outside the folder: a shard's name may not be "
                            "absolute or hold '..'",
                            shard);
        if (json_object_set_new(shards, shard, json_null()) != 0)
            return nfp_fail_memory(error);
    }
    return NFP_OK;
}

static nfp_status check_index(nfp_store *store, const char *folder, json_t *weight_map,
                              nfp_error *error)
{
    if (nfp_list_sort(&store->arrays))
        return NFP_OK; /* Joining refuses a name that occurs twice. */
    const char *name;
    json_t *shard;
    json_object_foreach(weight_map, name, shard)
    {
        const nfp_array *array = nfp_list_find(&store->arrays, "", 0, name);
        if (!array ||
            strcmp(array->source->path + strlen(folder) + 1, json_string_value(shard)) != 0)
            return nfp_fail(error, NFP_ERR_CORRUPT, "it puts '%.200s' in %.200s, which lacks it",
                            name, json_string_value(shard));
    }
    return NFP_OK;
}

static nfp_status read_listed_shards(nfp_file *file, const char *folder, json_t *weight_map,
                                     json_t *shards, nfp_error *error)
{
    NFP_TRY(nfp_locate(error, list_shards(shards, weight_map, error), "%s", file->index_name));
    const char *name;
    json_t *unused;
    json_object_foreach(shards, name, unused)
    {
        NFP_TRY(read_shard(&file->store, folder, name, error));
    }
    return nfp_locate(error, check_index(&file->store, folder, weight_map, error), "%s",
                      file->index_name);
}

static nfp_status read_indexed(nfp_file *file, const char *folder, nfp_error *error)
{
    json_t *index = NULL, *shards = json_object();
    nfp_status status = read_json(&index, folder, file->index_name, error);
    if (status == NFP_OK)
        status =
            read_listed_shards(file, folder, json_object_get(index, "weight_map"), shards, error);
    json_decref(shards);
    json_decref(index);
    return status;
}

static nfp_status read_unindexed(nfp_store *store, const char *folder, nfp_error *error)
{
    nfp_list names = {0};
    nfp_status status = list_folder(&names, &store->arena, folder, ".safetensors", error);
    if (status == NFP_OK && names.count == 0)
        status = nfp_fail(error, NFP_ERR_ARGUMENT,
                          "the folder has no .safetensors file. If its weights are pickles (.bin, "
                          ".pt), save them with model.save_pretrained(FOLDER)");
    for (size_t i = 0; i < names.count && status == NFP_OK; i++)
        status = read_shard(store, folder, names.items[i], error);
    free(names.items);
    return status;
}

nfp_status nfp_folder_read(nfp_file *file, const char *folder, nfp_error *error)
{
    file->container = &nfp_safetensors;
    if (nfp_folder_has(folder, NFP_UNFINISHED))
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "its conversion is unfinished; run that again to resume it");
    NFP_TRY(find_index(&file->index_name, &file->store.arena, folder, error));
    return file->index_name ? read_indexed(file, folder, error)
                            : read_unindexed(&file->store, folder, error);
}
