/* What a kernel does around its unit: chains of steps, promotion, splits, scales and C. The order
 * of the f32 operations is that of cuBLAS on an H100. */
#include "matmul/job.h"

#include "base/error.h"
#include "matmul/chain.h"

#include <float.h>

typedef struct stepping {
    const nfp_product *product;
    nfp_chain_kernel *kernel; /* NULL to take every step by its definition. */
    bool starts_from_c;
    bool near_limits;
    float *d; /* It holds C until a block is done. */
} stepping;

/* ---- One chain of steps ---- */

/* `count` is a multiple of NFP_PANEL. The loops have no early exit, so that they are vectorised. */
static bool all_finite(const float *values, size_t count)
{
    int special[NFP_PANEL] = {0};
    for (size_t first = 0; first < count; first += NFP_PANEL)
        for (size_t i = 0; i < NFP_PANEL; i++)
            special[i] |= !(fabsf(values[first + i]) <= FLT_MAX);
    int any = 0;
    for (size_t i = 0; i < NFP_PANEL; i++)
        any |= special[i];
    return !any;
}

static void run_chain(const stepping *job, const nfp_task *task, float *sums, uint64_t begin,
                      uint64_t end)
{
    const nfp_block *block = &task->block;
    memset(sums, 0, nfp_task_size(task) * sizeof *sums);
    for (size_t row = 0; job->starts_from_c && row < task->rows; row++)
        memcpy(sums + row * block->stride, job->d + nfp_task_index(task, row, 0),
               task->columns * sizeof *sums);
    if (begin == end)
        return;
    if (job->kernel)
        job->kernel(block, sums, begin, end);

    for (size_t row = 0; row < task->rows; row++, sums += block->stride) {
        if (job->kernel && all_finite(sums, block->columns))
            continue;
        for (size_t column = 0; column < task->columns; column++) {
            if (job->kernel && isfinite(sums[column]))
                continue;
            /* A NaN anywhere in a row reaches the result, whatever this chain gives. */
            const bool lost = job->kernel && (block->a->has_nan[block->a_row + row] ||
                                              block->b->has_nan[block->b_row + column]);
            const float start = job->starts_from_c ? job->d[nfp_task_index(task, row, column)] : 0;
            sums[column] = lost ? NAN
                                : nfp_chain(block->unit, block->a, block->a_row + row, block->b,
                                            block->b_row + column, start, begin, end);
        }
    }
}

/* ---- Around the chains ---- */

static void read_scales(float *scales, const nfp_matmul_operand *operand, uint64_t row,
                        size_t count, uint64_t k, bool wanted)
{
    for (size_t i = 0; i < count; i++)
        scales[i] = wanted ? nfp_operand_outer_scale(operand, row + i, k) : 1;
}

/* Adds `parts` to `totals`, under the scales at `k` if `scaled`. */
static void promote(const stepping *job, const nfp_block *block, float *totals, const float *parts,
                    uint64_t k, bool scaled)
{
    float a_scales[NFP_BLOCK_ROWS];
    float b_scales[NFP_BLOCK_COLUMNS];
    read_scales(a_scales, block->a, block->a_row, block->rows, k, scaled);
    read_scales(b_scales, block->b, block->b_row, block->columns, k, scaled);
    job->product->lanes32->promote(block, totals, parts, a_scales, b_scales);
}

static void run_part(const stepping *job, const nfp_task *task, float *totals, float *sums,
                     uint64_t begin, uint64_t end)
{
    const nfp_product *product = job->product;
    if (product->run_length == NFP_WHOLE_AXIS) {
        run_chain(job, task, totals, begin, end);
        return;
    }
    memset(totals, 0, nfp_task_size(task) * sizeof *totals);
    for (uint64_t k = begin, length; k < end; k += length) {
        length = nfp_min(product->run_length, end - k);
        run_chain(job, task, sums, k, k + length);
        promote(job, &task->block, totals, sums, k, product->scaling == NFP_SCALING_BLOCKS);
    }
}

static void finish(const stepping *job, const nfp_task *task, const float *totals)
{
    const nfp_block *block = &task->block;
    const nfp_scaling scaling = job->product->scaling;
    const bool scaled = scaling == NFP_SCALING_TENSOR || scaling == NFP_SCALING_ROWS;
    const bool adds_c = job->product->options.acc && !job->starts_from_c;
    float a_scales[NFP_BLOCK_ROWS];
    float b_scales[NFP_BLOCK_COLUMNS];
    read_scales(a_scales, block->a, block->a_row, task->rows, 0, scaled);
    read_scales(b_scales, block->b, block->b_row, task->columns, 0, scaled);

    for (size_t row = 0; row < task->rows; row++, totals += block->stride) {
        float *d = job->d + nfp_task_index(task, row, 0);
        for (size_t column = 0; column < task->columns; column++)
            d[column] = nfp_epilogue(totals[column], scaling, a_scales[row], b_scales[column],
                                     adds_c, d[column]);
    }
}

enum { TOTALS, PART, SUMS, SPARE, ARRAYS };

static void run_task(const void *context, const nfp_task *given)
{
    const stepping *job = context;
    const uint64_t depth = job->product->a.depth;
    float *arrays[ARRAYS];
    for (size_t i = 0; i < ARRAYS; i++)
        arrays[i] = (float *)given->arrays + i * nfp_task_size(given);
    nfp_task task = *given;
    task.block.spare = arrays[SPARE];
    task.block.near_limits = job->near_limits;

    uint64_t length = nfp_min(job->product->part_length, depth);
    run_part(job, &task, arrays[TOTALS], arrays[SUMS], 0, length);
    for (uint64_t k = length; k < depth; k += length) {
        length = nfp_min(length, depth - k);
        run_part(job, &task, arrays[PART], arrays[SUMS], k, k + length);
        promote(job, &task.block, arrays[TOTALS], arrays[PART], k, false);
    }
    finish(job, &task, arrays[TOTALS]);
}

/* ---- Setting out ---- */

static nfp_chain_kernel *kernel_for(const nfp_product *product)
{
    enum { FP8_KEPT_BITS = 13 };
    switch (product->unit->scheme) {
    case NFP_SCHEME_FMA:
        return product->lanes32->fma;
    case NFP_SCHEME_PAIRWISE:
        return product->lanes32->pairwise;
    case NFP_SCHEME_ALIGNED:
        return product->unit->kept_bits == FP8_KEPT_BITS ? product->lanes32->aligned
                                                         : product->lanes64->aligned;
    case NFP_SCHEME_ALIGNED_HALVES:
        return product->lanes64->aligned_halves;
    case NFP_SCHEME_ALIGNED_GROUPS:
        return product->lanes64->aligned_groups;
    default:
        return product->lanes64->floored;
    }
}

/* An accumulator is a multiple of the last kept bit of some term, so if no term is tiny, it is
 * never subnormal. */
static bool may_near_limits(const stepping *job)
{
    const nfp_matmul_operand *a = &job->product->a;
    const nfp_matmul_operand *b = &job->product->b;
    const double tiny = 0x1p-96;
    const double huge = 0x1p126;
    bool near =
        a->smallest * b->smallest < tiny || a->largest * b->largest * (double)a->depth > huge;
    for (uint64_t i = 0; job->starts_from_c && i < job->product->elements; i++)
        near |= job->d[i] != 0 && (fabsf(job->d[i]) < tiny || fabsf(job->d[i]) > huge);
    return near;
}

/* Rounds C to f16 from its own format, so that it is rounded once. */
static nfp_status start_from_halves(nfp_tensor *sums, const nfp_product *product, nfp_error *error)
{
    nfp_tensor halves = {0};
    nfp_status status = nfp_product_start(&halves, NFP_F16, product, error);
    if (status == NFP_OK)
        status = nfp_convert(sums, &halves, &(nfp_options){.threads = product->threads}, error);
    nfp_tensor_free(&halves);
    return status;
}

nfp_status nfp_product_in_steps(nfp_tensor *sums, const nfp_product *product, bool by_definition,
                                nfp_error *error)
{
    NFP_TRY(nfp_product_start(sums, NFP_F32, product, error));
    stepping job = {
        .product = product,
        .kernel = by_definition ? NULL : kernel_for(product),
        .starts_from_c = nfp_product_starts_from_c(product),
        .d = sums->data,
    };
    if (job.starts_from_c && product->unit->accumulator == NFP_F16)
        NFP_TRY(start_from_halves(sums, product, error));
    job.near_limits = may_near_limits(&job);
    return nfp_product_run(product, run_task, &job, ARRAYS * sizeof(float), error);
}
