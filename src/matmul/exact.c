/* The exact unit on the CPU. */
#include "matmul/job.h"

#include "base/error.h"
#include "matmul/true_sum.h"

#include <stdlib.h>

typedef struct summing {
    const nfp_product *product;
    const nfp_rounding *to_doubles;
    const nfp_row_figures *a_rows;
    const nfp_row_figures *b_rows;
    double *d; /* It holds C until a block is done. */
} summing;

static nfp_row_figures *measure_rows(const nfp_matmul_operand *operand)
{
    const uint64_t rows = operand->matrices * operand->matrix_rows;
    nfp_row_figures *figures = calloc(rows, sizeof *figures);
    for (uint64_t first = 0; figures && first < rows; first += NFP_PANEL) {
        for (size_t r = 0; r < NFP_PANEL; r++)
            figures[first + r] = nfp_no_values();
        for (uint64_t k = 0; k < operand->depth; k++)
            for (size_t r = 0; r < NFP_PANEL; r++)
                nfp_row_include(&figures[first + r], nfp_operand_value(operand, first + r, k));
        for (size_t r = 0; r < NFP_PANEL; r++)
            figures[first + r].norm = sqrt(figures[first + r].norm);
    }
    return figures;
}

static void run_task(const void *context, const nfp_task *task)
{
    const summing *job = context;
    const nfp_block *block = &task->block;
    const nfp_survey survey = {.sums = task->arrays};
    memset(survey.sums, 0, nfp_task_size(task) * sizeof *survey.sums);
    job->product->lanes64->survey(block, &survey, 0, block->a->depth);
    for (size_t row = 0; row < task->rows; row++)
        for (size_t column = 0; column < task->columns; column++) {
            double *d = job->d + nfp_task_index(task, row, column);
            const nfp_side a = {block->a, block->a_row + row};
            const nfp_side b = {block->b, block->b_row + column};
            const double error =
                nfp_error_of_doubles(&job->a_rows[a.row], &job->b_rows[b.row], *d, block->a->depth);
            *d = nfp_settle_sum(a, b, survey.sums[row * block->stride + column], *d, error,
                                job->to_doubles);
            *d = isnan(*d) ? NAN : *d;
        }
}

nfp_status nfp_product_exactly(nfp_tensor *sums, const nfp_product *product, nfp_format format,
                               nfp_error *error)
{
    NFP_TRY(nfp_product_start(sums, NFP_F64, product, error));
    nfp_row_figures *a_rows = measure_rows(&product->a);
    nfp_row_figures *b_rows = measure_rows(&product->b);
    const summing job = {product, format == NFP_F64 ? &product->options.rounding.rounding : NULL,
                         a_rows, b_rows, sums->data};
    const nfp_status status = a_rows && b_rows
                                  ? nfp_product_run(product, run_task, &job, sizeof(double), error)
                                  : nfp_fail_memory(error);
    free(a_rows);
    free(b_rows);
    return status;
}
