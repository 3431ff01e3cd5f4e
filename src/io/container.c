#include "io/container.h"

#include "base/sizes.h"

#include <string.h>
#include <strings.h>

static const nfp_container *const containers[] = {&nfp_safetensors, &nfp_npy, &nfp_npz,
                                                  &nfp_gguf,        &nfp_raw, &nfp_text};

static bool has_ending(const char *path, const char *const *endings)
{
    const char *ending = strrchr(path, '.');
    for (; ending && *endings; endings++)
        if (strcasecmp(ending, *endings) == 0)
            return true;
    return false;
}

const nfp_container *nfp_container_named_by(const char *path)
{
    for (size_t i = 0; i < NFP_COUNT_OF(containers); i++)
        if (has_ending(path, containers[i]->endings))
            return containers[i];
    return NULL;
}

bool nfp_names_pickle(const char *path)
{
    return has_ending(path, (const char *[]){".pt", ".pth", ".ckpt", ".pkl", ".pickle", NULL});
}

bool nfp_names_json(const char *path)
{
    return has_ending(path, (const char *[]){".json", NULL});
}

const nfp_container *nfp_container_for_path(const char *path)
{
    const nfp_container *named = nfp_container_named_by(path);
    return named ? named : &nfp_safetensors;
}

nfp_status nfp_refuse_pickle(nfp_error *error)
{
    return nfp_fail(
        error, NFP_ERR_UNSUPPORTED,
        "it is a PyTorch pickle, which is never loaded because it can run code. Save it "
        "as safetensors: safetensors.torch.save_file(torch.load(FILE, "
        "weights_only=True), \"model.safetensors\")");
}

/* The first bytes of a file. */
typedef struct sample {
    uint8_t bytes[512];
    size_t size;
} sample;

static bool starts_with(const sample *start, const char *magic)
{
    return magic && start->size >= strlen(magic) && memcmp(start->bytes, magic, strlen(magic)) == 0;
}

static bool looks_like_safetensors(const sample *start)
{
    return start->size > 8 && start->bytes[8] == '{' && memcmp(start->bytes + 4, "\0\0\0", 4) == 0;
}

/* FP8 codes can all be printable, so text must also have white space. */
static bool looks_like_text(const sample *start, bool may_be_raw)
{
    bool has_space = false;
    for (size_t i = starts_with(start, "\xEF\xBB\xBF") ? 3 : 0; i < start->size; i++) {
        const uint8_t byte = start->bytes[i];
        const bool is_space = byte && strchr(" \t\r\n", byte);
        if (!is_space && (byte < ' ' || (byte > '~' && may_be_raw)))
            return false;
        has_space |= is_space;
    }
    return has_space || (start->size > 0 && !may_be_raw);
}

nfp_status nfp_container_detect(const nfp_container **container, const nfp_source *source,
                                const nfp_open_options *options, nfp_error *error)
{
    sample start = {.size = nfp_min(source->size, sizeof start.bytes)};
    NFP_TRY(nfp_source_read(start.bytes, source, 0, start.size, error));
    *container = nfp_container_named_by(source->path);
    if (options->format && has_ending(source->path, (const char *[]){".raw", NULL}))
        return NFP_OK;
    if (starts_with(&start, "version https://git-lfs"))
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "it is a Git LFS pointer, not the data; run `git lfs pull`");
    if (nfp_names_pickle(source->path) || starts_with(&start, "\x80\x02\x8A\x0A\x6C\xFC\x9C\x46"))
        return nfp_refuse_pickle(error);

    for (size_t i = 0; i < NFP_COUNT_OF(containers); i++)
        if (starts_with(&start, containers[i]->magic))
            *container = containers[i];
    if (*container && (*container != &nfp_raw || options->format))
        return NFP_OK;
    if (looks_like_safetensors(&start))
        *container = &nfp_safetensors;
    else if (!*container)
        *container = looks_like_text(&start, options->format) ? &nfp_text : &nfp_raw;
    return NFP_OK;
}

const char *nfp_name_from_path(nfp_store *store, const char *path)
{
    const char *name = basename(path), *ending = strrchr(name, '.');
    const size_t length = ending && ending > name ? (size_t)(ending - name) : strlen(name);
    return nfp_arena_print(&store->arena, "%.*s", (int)length, name);
}
