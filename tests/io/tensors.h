/* Tensors for the tests of files. */
#ifndef NFP_TEST_IO_TENSORS_H
#define NFP_TEST_IO_TENSORS_H

#include "support.h"

#include <narrowfp/tensor.h>

#include <math.h>

static inline nfp_tensor_size size_of(const nfp_tensor *tensor)
{
    nfp_tensor_size size;
    assert_ok(nfp_tensor_measure(&size, tensor, &error));
    return size;
}

/* Fills a tensor from values whose size changes often, so that a misplaced scale shows. */
static inline nfp_tensor filled(nfp_tensor tensor)
{
    nfp_tensor values = {.format = NFP_F32, .rank = tensor.rank};
    memcpy(values.shape, tensor.shape, sizeof values.shape);
    assert_ok(nfp_tensor_allocate(&values, &error));
    float *value = values.data, size = 1;
    for (uint64_t i = 0, count = size_of(&values).elements; i < count; i++) {
        const uint64_t bits = random_bits();
        size = i % 29 ? size : ldexpf(1, (int)(bits >> 60) - 20);
        value[i] = size * (float)(int16_t)bits;
    }
    assert_ok(nfp_tensor_allocate(&tensor, &error));
    assert_ok(nfp_convert(&tensor, &values, NULL, &error));
    nfp_tensor_free(&values);
    return tensor;
}

#endif
