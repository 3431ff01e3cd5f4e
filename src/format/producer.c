#include "format/producer.h"

#include "base/sizes.h"

static const nfp_preset presets[] = {
    [NFP_LIKE_DEFAULT] = {"default", NULL},
};

const nfp_preset *nfp_preset_of(nfp_producer producer)
{
    return (size_t)producer < NFP_COUNT_OF(presets) ? &presets[producer] : NULL;
}

const char *nfp_producer_version(nfp_producer producer)
{
    const nfp_preset *preset = nfp_preset_of(producer);
    return preset ? preset->version : NULL;
}
