/* Writing a model's folder so that any run can take over from another.
 *
 * Until it is finished the folder holds NFP_UNFINISHED, with a stamp for each complete shard: a
 * file that has the conversion's fingerprint. Every file appears whole, and a stamp only after its
 * shard, so a kill at any moment loses no more than the shard in hand. */
#include "io/convert/conversion.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Writes the bytes of `source`, or else `size` bytes from memory. */
static nfp_status write_file(const char *path, const nfp_source *source, const void *bytes,
                             size_t size, nfp_error *error)
{
    nfp_output output;
    nfp_status status = nfp_output_open(&output, path, error);
    if (status == NFP_OK)
        status = source ? nfp_source_copy(&output.file, 0, source, 0, source->size, error)
                        : nfp_source_append(&output.file, bytes, size, error);
    if (status == NFP_OK)
        status = nfp_output_commit(&output, error);
    nfp_output_close(&output);
    return status;
}

/* Makes the folders on the way to a file, from the output folder down. */
static nfp_status make_folders(const nfp_conversion *conversion, const char *file, nfp_error *error)
{
    char path[PATH_MAX];
    for (const char *slash = file + strlen(conversion->path); slash;
         slash = strchr(slash + 1, '/')) {
        snprintf(path, sizeof path, "%.*s", (int)(slash - file), file);
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return nfp_fail_errno(error, "cannot write %s", path);
    }
    return NFP_OK;
}

/* ---- Planning ---- */

static int is_no_dot(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* Another process marks the folder before it fills it, so look in the opposite order. */
static nfp_status check_folder(const char *path, nfp_error *error)
{
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? NFP_OK : nfp_fail_errno(error, "cannot write %s", path);
    bool is_empty = true;
    for (const struct dirent *entry; is_empty && (entry = readdir(folder));)
        is_empty = !is_no_dot(entry);
    closedir(folder);
    if (is_empty || nfp_folder_has(path, NFP_UNFINISHED))
        return NFP_OK;
    return nfp_fail(error, NFP_ERR_ARGUMENT,
                    "cannot write %s: the folder is not empty; remove it or name another", path);
}

/* FNV-1a. */
static void mix(uint64_t *hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *hash = (*hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
}

static void mix_text(uint64_t *hash, const char *text)
{
    mix(hash, text, strlen(text) + 1);
}

static nfp_status take_fingerprint(nfp_conversion *conversion, nfp_error *error)
{
    uint64_t *hash = &conversion->fingerprint;
    const nfp_options *options = &conversion->options;
    const uint64_t choices[] = {options->rounding, options->overflow, options->scale_rule,
                                options->like, options->seed};
    *hash = UINT64_C(0xCBF29CE484222325);
    mix_text(hash, nfp_version());
    mix_text(hash, conversion->convention->name);
    mix(hash, choices, sizeof choices);
    mix(hash, &options->global_scale, sizeof options->global_scale);
    for (size_t i = 0; i < conversion->steps.count; i++) {
        const nfp_step *step = conversion->steps.items[i];
        const nfp_tensor *from = &step->entry->tensor;
        const uint64_t plan[] = {step->action, step->to.format, step->to.scale_layout, from->format,
                                 from->scale_layout};
        mix_text(hash, step->entry->name);
        mix(hash, plan, sizeof plan);
        mix(hash, from->shape, from->rank * sizeof *from->shape);
    }
    const nfp_list *shards = &conversion->input->store.sources;
    for (size_t i = 0; i < shards->count; i++) {
        const nfp_source *shard = shards->items[i];
        struct stat facts;
        if (fstat(shard->descriptor, &facts) != 0)
            return nfp_fail_errno(error, "cannot read %s", shard->path);
        const int64_t age[] = {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec,
                               facts.st_ctim.tv_sec, facts.st_ctim.tv_nsec};
        mix(hash, age, sizeof age);
    }
    return NFP_OK;
}

nfp_status nfp_plan_folder(nfp_conversion *conversion, nfp_error *error)
{
    NFP_TRY(check_folder(conversion->path, error));
    NFP_TRY(take_fingerprint(conversion, error));
    size_t complete = 0;
    for (size_t part = 0; part < conversion->parts.count; part++)
        complete += nfp_is_shard_complete(conversion, part);
    if (complete == 0)
        return NFP_OK;
    return nfp_list_add(&conversion->notes,
                        nfp_arena_print(&conversion->arena, "resuming: %zu of %zu shards are done",
                                        complete, conversion->parts.count),
                        error);
}

/* ---- Shards ---- */

static nfp_status find_stamp(char path[PATH_MAX], const nfp_conversion *conversion, size_t part,
                             nfp_error *error)
{
    char name[sizeof NFP_UNFINISHED + 24];
    snprintf(name, sizeof name, NFP_UNFINISHED "/%zu", part);
    return nfp_join_path(path, conversion->path, name, error);
}

/* A stamp also has its shard's size and age, so one that has changed since is written again. */
typedef struct stamp {
    uint64_t fingerprint;
    int64_t size, seconds, nanoseconds;
} stamp;

static stamp stamp_of(const nfp_conversion *conversion, size_t part)
{
    struct stat facts = {0};
    stat(((const nfp_part *)conversion->parts.items[part])->path, &facts);
    return (stamp){conversion->fingerprint, facts.st_size, facts.st_mtim.tv_sec,
                   facts.st_mtim.tv_nsec};
}

bool nfp_is_shard_complete(const nfp_conversion *conversion, size_t part)
{
    char path[PATH_MAX];
    nfp_source source = {.path = path, .descriptor = -1};
    const stamp expected = stamp_of(conversion, part);
    stamp found;
    const bool is_read = find_stamp(path, conversion, part, NULL) == NFP_OK &&
                         nfp_source_open(&source, NULL) == NFP_OK &&
                         nfp_source_read(&found, &source, 0, sizeof found, NULL) == NFP_OK;
    nfp_source_close(&source);
    return is_read && memcmp(&found, &expected, sizeof found) == 0;
}

nfp_status nfp_begin_shard(const nfp_conversion *conversion, size_t part, nfp_error *error)
{
    char path[PATH_MAX];
    NFP_TRY(check_folder(conversion->path, error));
    NFP_TRY(find_stamp(path, conversion, part, error));
    NFP_TRY(make_folders(conversion, path, error));
    unlink(path);
    return make_folders(conversion, ((const nfp_part *)conversion->parts.items[part])->path, error);
}

nfp_status nfp_end_shard(const nfp_conversion *conversion, size_t part, nfp_error *error)
{
    char path[PATH_MAX];
    const stamp done = stamp_of(conversion, part);
    NFP_TRY(find_stamp(path, conversion, part, error));
    return write_file(path, NULL, &done, sizeof done, error);
}

/* ---- Finishing ---- */

/* Weights from before the conversion would mislead a loader. */
static bool is_replaced(const char *name)
{
    static const char *const patterns[] = {"*.safetensors", "*.index.json", "pytorch_model*",
                                           "config.json", "hf_quant_config.json"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], name, FNM_PATHNAME) == 0)
            return true;
    return false;
}

static bool is_shard(const nfp_file *input, const char *name)
{
    for (size_t i = 0; i < input->store.sources.count; i++) {
        const nfp_source *shard = input->store.sources.items[i];
        if (strcmp(shard->path + strlen(input->folder) + 1, name) == 0)
            return true;
    }
    return false;
}

static nfp_status copy_file(const nfp_conversion *conversion, const char *from, nfp_error *error)
{
    const char *name = from + strlen(conversion->input->folder) + 1;
    if (is_replaced(name) || is_shard(conversion->input, name))
        return NFP_OK;
    char path[PATH_MAX];
    NFP_TRY(nfp_join_path(path, conversion->path, name, error));
    NFP_TRY(make_folders(conversion, path, error));
    nfp_source source = {.path = from, .descriptor = -1};
    nfp_status status = nfp_locate(error, nfp_source_open(&source, error), "%s", from);
    if (status == NFP_OK)
        status = write_file(path, &source, NULL, 0, error);
    nfp_source_close(&source);
    return status;
}

/* Hidden folders, such as .git, stay behind. So does the output, if it is inside the input. */
static nfp_status copy_other_files(const nfp_conversion *conversion, nfp_error *error)
{
    FTS *tree = fts_open((char *[]){(char *)conversion->input->folder, NULL}, FTS_LOGICAL, NULL);
    if (!tree)
        return nfp_fail_errno(error, "cannot read %s", conversion->input->folder);
    nfp_status status = NFP_OK;
    for (FTSENT *found; status == NFP_OK && (found = fts_read(tree));) {
        errno = found->fts_errno;
        if (found->fts_info == FTS_F)
            status = copy_file(conversion, found->fts_path, error);
        else if (found->fts_errno)
            status = nfp_fail_errno(error, "cannot read %s", found->fts_path);
        else if (found->fts_level > 0 &&
                 (found->fts_name[0] == '.' || nfp_folder_has(found->fts_path, NFP_UNFINISHED)))
            fts_set(tree, found, FTS_SKIP);
    }
    fts_close(tree);
    return status;
}

static nfp_status write_json(const nfp_conversion *conversion, const char *name,
                             const json_t *value, nfp_error *error)
{
    char path[PATH_MAX];
    NFP_TRY(nfp_join_path(path, conversion->path, name, error));
    if (!value)
        return NFP_OK;
    char *text = json_dumps(value, JSON_INDENT(2));
    if (!text)
        return nfp_fail_memory(error);
    const size_t length = strlen(text);
    text[length] = '\n';
    const nfp_status status = write_file(path, NULL, text, length + 1, error);
    free(text);
    return status;
}

static nfp_status remove_stamps(const nfp_conversion *conversion, nfp_error *error)
{
    char path[PATH_MAX];
    NFP_TRY(nfp_join_path(path, conversion->path, NFP_UNFINISHED, error));
    DIR *stamps = opendir(path);
    if (stamps) {
        for (const struct dirent *entry; (entry = readdir(stamps));)
            if (is_no_dot(entry))
                unlinkat(dirfd(stamps), entry->d_name, 0);
        closedir(stamps);
    }
    return rmdir(path) == 0 ? NFP_OK : nfp_fail_errno(error, "cannot remove %s", path);
}

nfp_status nfp_finish_folder(const nfp_conversion *conversion, nfp_error *error)
{
    if (conversion->parts.count == 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s has no tensors", conversion->input->folder);
    for (size_t part = 0; part < conversion->parts.count; part++)
        if (!nfp_is_shard_complete(conversion, part))
            return nfp_fail(error, NFP_ERR_ARGUMENT, "cannot finish: %s has not been written",
                            ((const nfp_part *)conversion->parts.items[part])->path);
    const char *index = conversion->input->index_name;
    NFP_TRY(copy_other_files(conversion, error));
    NFP_TRY(
        write_json(conversion, index ? index : "model" NFP_INDEX_ENDING, conversion->index, error));
    NFP_TRY(write_json(conversion, "hf_quant_config.json", conversion->modelopt_config, error));
    NFP_TRY(write_json(conversion, "config.json", conversion->config, error));
    return remove_stamps(conversion, error);
}
