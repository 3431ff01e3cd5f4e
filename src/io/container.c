#include "io/container.h"

#include "base/sizes.h"

#include <string.h>
#include <strings.h>

static const nfp_container *const containers[] = {&nfp_safetensors};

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

const nfp_container *nfp_container_for_path(const char *path)
{
    const nfp_container *named = nfp_container_named_by(path);
    return named ? named : &nfp_safetensors;
}

nfp_status nfp_container_detect(const nfp_container **container, const nfp_source *source,
                                const nfp_open_options *options, nfp_error *error)
{
    (void)options;
    (void)error;
    *container = nfp_container_for_path(source->path);
    return NFP_OK;
}

const char *nfp_name_from_path(nfp_store *store, const char *path)
{
    const char *name = basename(path), *ending = strrchr(name, '.');
    const size_t length = ending && ending > name ? (size_t)(ending - name) : strlen(name);
    return nfp_arena_print(&store->arena, "%.*s", (int)length, name);
}
