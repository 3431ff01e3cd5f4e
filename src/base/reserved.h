/* A public struct grows into its `reserved` array, so callers must leave that zero. */
#ifndef NFP_BASE_RESERVED_H
#define NFP_BASE_RESERVED_H

#include "base/error.h"
#include "base/sizes.h"

static inline nfp_status nfp_check_reserved(const uint64_t *words, size_t count, const char *type,
                                            nfp_error *error)
{
    for (size_t i = 0; i < count; i++)
        if (words[i] != 0)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "a reserved member of %s is set; initialise the struct with {0}", type);
    return NFP_OK;
}

#define NFP_CHECK_RESERVED(pointer, type, error)                                                   \
    nfp_check_reserved((pointer)->reserved, NFP_COUNT_OF((pointer)->reserved), #type, error)

#endif
