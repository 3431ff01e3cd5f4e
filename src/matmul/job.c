#include "matmul/job.h"

#include "base/cpu.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/reserved.h"
#include "format/encoder.h"
#include "tensor/shape_text.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- Shapes ---- */

static nfp_shape_text text_of(const nfp_tensor *tensor)
{
    return nfp_show_shape(tensor->shape, tensor->rank);
}

static bool same_axes(const nfp_tensor *a, const nfp_tensor *b, uint32_t ignored)
{
    return a->rank == b->rank &&
           memcmp(a->shape, b->shape, (a->rank - ignored) * sizeof a->shape[0]) == 0;
}

nfp_status nfp_matmul_shape(nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                            nfp_error *error)
{
    nfp_tensor_size size;
    NFP_TRY(nfp_locate(error, nfp_tensor_measure(&size, a, error), "A"));
    NFP_TRY(nfp_locate(error, nfp_tensor_measure(&size, b, error), "B"));
    const char *fault = NULL;
    if (a->rank == 0 || b->rank == 0)
        fault = "each must be a vector or a matrix";
    else if (a->shape[a->rank - 1] != b->shape[b->rank - 1])
        fault = b->rank > 1 && a->shape[a->rank - 1] == b->shape[b->rank - 2]
                    ? "K must be the last axis of both, so transpose B"
                    : "K must be the last axis of both";
    else if (b->rank > 2 && !same_axes(a, b, 2))
        fault = "B must be one matrix, or have A's leading axes";
    if (fault)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "A is %s and B is %s; %s", text_of(a).text,
                        text_of(b).text, fault);

    const uint64_t columns = b->rank > 1 ? b->shape[b->rank - 2] : 1;
    memmove(d->shape, a->shape, sizeof d->shape);
    if (a->rank == 1)
        d->shape[0] = 1;
    d->rank = a->rank == 1 ? 2 : a->rank;
    d->shape[d->rank - 1] = columns;
    return NFP_OK;
}

static nfp_status check_shape(const nfp_product *product, const nfp_tensor *tensor,
                              const char *name, nfp_error *error)
{
    nfp_view view;
    NFP_TRY(nfp_locate(error, nfp_view_init(&view, tensor, error), "%s", name));
    if (!same_axes(tensor, &product->shape, 0))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s is %s, but the product is %s", name,
                        text_of(tensor).text, text_of(&product->shape).text);
    return NFP_OK;
}

/* ---- The order of summation ---- */

static nfp_status check_multiple(const char *what, uint64_t length, uint64_t of, const char *piece,
                                 nfp_error *error)
{
    if (length % of != 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "cannot %s every %" PRIu64 " elements: %s takes %" PRIu64, what, length,
                        piece, of);
    return NFP_OK;
}

/* The least K that shares one scale outside the unit. */
static uint64_t outer_span(const nfp_matmul_operand *operand)
{
    return operand->scaling == NFP_SCALING_BLOCKS ? operand->span : NFP_WHOLE_AXIS;
}

static nfp_status plan_runs(nfp_product *product, nfp_error *error)
{
    const nfp_matmul_options *options = &product->options;
    const uint64_t step = (uint64_t)product->unit->length;
    const uint64_t span = nfp_min(outer_span(&product->a), outer_span(&product->b));
    NFP_TRY(check_multiple("promote", options->promote_every, step, "a step of this unit", error));
    product->run_length = options->promote_every ? options->promote_every : span;
    if (span != NFP_WHOLE_AXIS && span % product->run_length != 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "cannot promote every %" PRIu64
                        " elements: the scales change every %" PRIu64,
                        product->run_length, span);

    const bool promotes = product->run_length != NFP_WHOLE_AXIS;
    const uint64_t grain = promotes ? product->run_length : step;
    if (options->split_k && options->split_every)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "give the number of splits or their length, not both");
    NFP_TRY(check_multiple("split", options->split_every, grain,
                           promotes ? "a promotion" : "a step of this unit", error));
    product->part_length = options->split_every ? options->split_every : NFP_WHOLE_AXIS;
    if (options->split_k > 1) {
        const uint64_t grains = nfp_max(nfp_divide_up(product->a.depth, grain), 1);
        product->part_length = nfp_divide_up(grains, options->split_k) * grain;
    }
    return NFP_OK;
}

/* ---- Opening ---- */

static nfp_status choose_machine(nfp_product *product, nfp_error *error)
{
    nfp_isa isa;
    NFP_TRY(nfp_isa_choose(&isa, error));
    product->lanes32 = &nfp_lanes32_portable;
    product->lanes64 = &nfp_lanes64_portable;
#ifdef __x86_64__
    if (isa >= NFP_ISA_AVX2) {
        product->lanes32 = isa == NFP_ISA_AVX512 ? &nfp_lanes32_avx512 : &nfp_lanes32_avx2;
        product->lanes64 = isa == NFP_ISA_AVX512 ? &nfp_lanes64_avx512 : &nfp_lanes64_avx2;
    }
#endif
    NFP_TRY(nfp_threads_choose(&product->threads, product->options.rounding.threads, error));
    product->threads = (unsigned)nfp_min(product->threads, NFP_MAX_THREADS);
    return NFP_OK;
}

static nfp_status check_request(nfp_product *product, const nfp_tensor *d, const nfp_tensor *a,
                                const nfp_tensor *b, nfp_error *error)
{
    const nfp_matmul_options *options = &product->options;
    NFP_TRY(nfp_options_check(&options->rounding, error));
    NFP_TRY(NFP_CHECK_RESERVED(options, nfp_matmul_options, error));
    nfp_tensor_size size;
    NFP_TRY(nfp_matmul_shape(&product->shape, a, b, error));
    NFP_TRY(check_shape(product, d, "D", error));
    NFP_TRY(nfp_tensor_measure(&size, d, error));
    product->elements = size.elements;
    return options->acc ? check_shape(product, options->acc, "the accumulator", error) : NFP_OK;
}

nfp_status nfp_product_plan(nfp_product *product, const nfp_tensor *d, const nfp_tensor *a,
                            const nfp_tensor *b, const nfp_matmul_options *options,
                            nfp_error *error)
{
    *product = (nfp_product){.options = options ? *options : (nfp_matmul_options){0}};
    options = &product->options;
    NFP_TRY(check_request(product, d, a, b, error));
    NFP_TRY(choose_machine(product, error));

    const nfp_unit_row *row;
    const nfp_format accumulator = options->accumulator ? options->accumulator : NFP_F32;
    NFP_TRY(nfp_unit_find(&row, options->unit, a->format, b->format, accumulator, error));
    const nfp_arithmetic *unit = product->unit = &row->arithmetic;
    NFP_TRY(nfp_locate(error, nfp_operand_describe(&product->a, a, options->a_scale, unit, error),
                       "A"));
    NFP_TRY(nfp_locate(error, nfp_operand_describe(&product->b, b, options->b_scale, unit, error),
                       "B"));
    product->scaling = (nfp_scaling)nfp_max(product->a.scaling, product->b.scaling);
    if (unit->scheme != NFP_SCHEME_EXACT)
        NFP_TRY(plan_runs(product, error));
    else if (options->promote_every || options->split_k > 1 || options->split_every)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the exact sum has no promotion or splits; name a unit that does");
    else if (d->format == NFP_F64 && options->rounding.rounding == NFP_ROUND_STOCHASTIC)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the exact sum has no stochastic rounding to f64");
    return NFP_OK;
}

nfp_status nfp_product_open(nfp_product *product, const nfp_tensor *d, const nfp_tensor *a,
                            const nfp_tensor *b, const nfp_matmul_options *options,
                            nfp_error *error)
{
    NFP_TRY(nfp_product_plan(product, d, a, b, options, error));
    if (product->elements == 0)
        return NFP_OK;
    NFP_TRY(nfp_operand_load(&product->a, product->unit, product->threads, error));
    return nfp_operand_load(&product->b, product->unit, product->threads, error);
}

void nfp_product_close(nfp_product *product)
{
    nfp_operand_free(&product->a);
    nfp_operand_free(&product->b);
}

nfp_status nfp_product_start(nfp_tensor *sums, nfp_format format, const nfp_product *product,
                             nfp_error *error)
{
    *sums = product->shape;
    sums->format = format;
    NFP_TRY(nfp_tensor_allocate(sums, error));
    if (product->options.acc)
        return nfp_convert(sums, product->options.acc, &(nfp_options){.threads = product->threads},
                           error);
    memset(sums->data, 0, nfp_bytes_for(product->elements, nfp_format_describe(format)->bits));
    return NFP_OK;
}

/* ---- Running ---- */

enum {
    ALIGNMENT = 64,
    PRODUCTS_PER_THREAD = 1 << 20, /* Fewer take less time than starting one. */
};

typedef struct schedule {
    const nfp_product *product;
    nfp_task_function *function;
    const void *context;
    uint64_t block_rows; /* Of one block. */
    uint64_t down;       /* Blocks in one matrix. */
    uint64_t across;
    uint64_t count;
    size_t scratch_bytes;
    size_t worker_bytes;
    uint8_t *memory;
    atomic_uint_fast64_t next;
} schedule;

static size_t round_up(uint64_t count, uint64_t size)
{
    return nfp_divide_up(count, size) * size;
}

static nfp_task task_at(const schedule *plan, uint64_t number)
{
    const nfp_matmul_operand *a = &plan->product->a;
    const nfp_matmul_operand *b = &plan->product->b;
    const uint64_t matrix = number / (plan->down * plan->across);
    const uint64_t row = number % plan->down * plan->block_rows;
    const uint64_t column = number / plan->down % plan->across * NFP_BLOCK_COLUMNS;
    nfp_task task = {
        .first = (matrix * a->view.matrix_rows + row) * b->view.matrix_rows + column,
        .rows = nfp_min(plan->block_rows, a->view.matrix_rows - row),
        .columns = nfp_min(NFP_BLOCK_COLUMNS, b->view.matrix_rows - column),
        .d_columns = b->view.matrix_rows,
    };
    task.block = (nfp_block){
        .unit = plan->product->unit,
        .a = a,
        .b = b,
        .a_row = matrix * a->matrix_rows + row,
        .b_row = (b->matrices > 1 ? matrix : 0) * b->matrix_rows + column,
        .rows = round_up(task.rows, NFP_PANEL),
        .columns = round_up(task.columns, NFP_PANEL),
        .stride = round_up(task.columns, NFP_WIDEST_TILE),
    };
    return task;
}

/* Each thread takes the next block that is left, since blocks with infinities take far longer. */
static void work(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)begin, (void)end;
    schedule *plan = context;
    const nfp_matmul_options *options = &plan->product->options;
    for (uint64_t number; (number = atomic_fetch_add(&plan->next, 1)) < plan->count;) {
        if (options->progress && worker == 0)
            options->progress(options->progress_context, number, plan->count);
        nfp_task task = task_at(plan, number);
        task.block.scratch = plan->memory + worker * plan->worker_bytes;
        task.arrays = (uint8_t *)task.block.scratch + plan->scratch_bytes;
        plan->function(plan->context, &task);
    }
}

nfp_status nfp_product_run(const nfp_product *product, nfp_task_function *function,
                           const void *context, size_t bytes, nfp_error *error)
{
    const nfp_matmul_operand *a = &product->a;
    const double products = (double)product->elements * (double)a->depth;
    unsigned threads = (unsigned)fmin(product->threads, 1 + products / PRODUCTS_PER_THREAD);
    schedule plan = {.product = product, .function = function, .context = context};
    plan.across = nfp_divide_up(product->b.view.matrix_rows, NFP_BLOCK_COLUMNS);

    /* Blocks are lower where there would otherwise be too few to go round. */
    const uint64_t wanted_down = nfp_divide_up(threads, plan.across * a->matrices);
    plan.block_rows =
        nfp_min(NFP_BLOCK_ROWS, round_up(nfp_divide_up(a->matrix_rows, wanted_down), NFP_PANEL));
    plan.down = nfp_divide_up(a->matrix_rows, plan.block_rows);
    plan.count = a->matrices * plan.down * plan.across;
    threads = (unsigned)nfp_min(threads, plan.count);

    const nfp_task largest = task_at(&plan, 0);
    plan.scratch_bytes = (largest.block.rows + largest.block.stride) * NFP_SCRATCH_PER_ROW;
    plan.worker_bytes = plan.scratch_bytes + nfp_task_size(&largest) * bytes;
    plan.memory = aligned_alloc(ALIGNMENT, threads * plan.worker_bytes);
    if (!plan.memory)
        return nfp_fail_memory(error);
    nfp_parallel_for(work, &plan, threads, threads);
    free(plan.memory);
    return NFP_OK;
}
