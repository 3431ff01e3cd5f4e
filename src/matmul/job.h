/* One call's checked request and decoded operands, and the sharing of its blocks among threads. */
#ifndef NFP_MATMUL_JOB_H
#define NFP_MATMUL_JOB_H

#include "matmul/kernel/kernel.h"

typedef struct nfp_product {
    nfp_matmul_options options;
    const nfp_arithmetic *unit;
    nfp_matmul_operand a;
    nfp_matmul_operand b;
    nfp_scaling scaling;
    uint64_t run_length;  /* Of K, between promotions; NFP_WHOLE_AXIS if there are none. */
    uint64_t part_length; /* Likewise between splits. */
    unsigned threads;
    const nfp_lanes32_kernels *lanes32;
    const nfp_lanes64_kernels *lanes64;

    nfp_tensor shape; /* D's. */
    uint64_t elements;
} nfp_product;

/* Checks the request for a result of `d`'s shape. It follows none of the tensors' pointers. */
nfp_status nfp_product_plan(nfp_product *product, const nfp_tensor *d, const nfp_tensor *a,
                            const nfp_tensor *b, const nfp_matmul_options *options,
                            nfp_error *error);

/* Plans, and decodes the operands unless the result is empty. It needs the default float mode.
 * Close the product whether or not this succeeds. */
nfp_status nfp_product_open(nfp_product *product, const nfp_tensor *d, const nfp_tensor *a,
                            const nfp_tensor *b, const nfp_matmul_options *options,
                            nfp_error *error);
void nfp_product_close(nfp_product *product);

/* Whether C is the unit's first accumulator, rather than added last. */
static inline bool nfp_product_starts_from_c(const nfp_product *product)
{
    return product->options.acc && product->scaling == NFP_SCALING_NONE &&
           product->run_length == NFP_WHOLE_AXIS && product->part_length == NFP_WHOLE_AXIS;
}

/* Allocates a tensor of D's shape, and fills it with C, or with zeros if there is none. */
nfp_status nfp_product_start(nfp_tensor *sums, nfp_format format, const nfp_product *product,
                             nfp_error *error);

/* A block, with where it lies in D and the memory for the work on it. */
typedef struct nfp_task {
    nfp_block block;
    uint64_t first; /* The index in D of its first element. */
    size_t rows;    /* Without padding. */
    size_t columns;
    uint64_t d_columns;
    void *arrays; /* Each as large as nfp_task_size, one after the other. */
} nfp_task;

static inline size_t nfp_task_size(const nfp_task *task)
{
    return task->block.rows * task->block.stride;
}

static inline uint64_t nfp_task_index(const nfp_task *task, size_t row, size_t column)
{
    return task->first + row * task->d_columns + column;
}

typedef void nfp_task_function(const void *context, const nfp_task *task);

/* Calls `function` on every block, with `bytes` in `arrays` for each of its elements. */
nfp_status nfp_product_run(const nfp_product *product, nfp_task_function *function,
                           const void *context, size_t bytes, nfp_error *error);

/* The two ways to compute D. Each allocates `sums`, from which rounding to `format` is right. */
nfp_status nfp_product_in_steps(nfp_tensor *sums, const nfp_product *product, bool by_definition,
                                nfp_error *error);
nfp_status nfp_product_exactly(nfp_tensor *sums, const nfp_product *product, nfp_format format,
                               nfp_error *error);

#endif
