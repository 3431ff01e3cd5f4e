/* Random tensors that are full of what rounding gets wrong, each beside a guard page. */
#ifndef NFP_TEST_INPUTS_H
#define NFP_TEST_INPUTS_H

#include <narrowfp/tensor.h>

/* A random float or block format; and a random description with that format and `shape`'s shape. */
nfp_format random_format(void);
nfp_tensor random_description(nfp_format format, const nfp_tensor *shape);

/* Options that `target` accepts. */
nfp_options random_options(nfp_format target);

/* The buffers end `slack` bytes before a guard page, so that every alignment can be had. */
typedef struct guarded_tensor {
    nfp_tensor tensor;
    nfp_tensor_size size;
    size_t slack;
} guarded_tensor;

guarded_tensor guarded_tensor_create(nfp_tensor description, size_t slack);
void guarded_tensor_destroy(guarded_tensor *guarded);

/* Ties and their neighbours, zeros, subnormals and extremes, and sometimes NaN and infinity. */
void fill_with_hard_values(guarded_tensor *guarded);

/* Fails the test, naming the case and the first byte, unless the two hold the same bytes. */
void assert_same_tensors(const guarded_tensor *got, const guarded_tensor *want,
                         const nfp_tensor *source, const nfp_options *options, const char *what);

#endif
