/* A shape as "[2, 3]", for messages and reports. */
#ifndef NFP_TENSOR_SHAPE_TEXT_H
#define NFP_TENSOR_SHAPE_TEXT_H

#include <narrowfp/tensor.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct nfp_shape_text {
    char text[NFP_MAX_RANK * 22 + 3];
} nfp_shape_text;

static inline nfp_shape_text nfp_show_shape(const uint64_t *shape, uint32_t rank)
{
    nfp_shape_text shown = {"["};
    char *end = shown.text + 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        end += sprintf(end, "%s%" PRIu64, axis ? ", " : "", shape[axis]);
    *end = ']';
    return shown;
}

#endif
