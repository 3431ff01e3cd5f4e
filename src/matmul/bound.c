/* How far a unit's sum can be from the true one.
 *
 * Whatever a unit cuts or rounds away is a fixed fraction of the largest value in that step. No
 * such value exceeds the "reach" of the sum, plus the error so far:
 *
 *     in any order, the larger of the positive terms' total and the negative terms' total;
 *     in ascending order, the distance between the highest and the lowest running sum.
 *
 * If the fractions of all steps add up to r, the error is therefore at most reach * (e^r - 1). */
#include "matmul/job.h"

#include "base/error.h"
#include "base/float_mode.h"

#include <narrowfp/scalar.h>

#include <float.h>
#include <stdlib.h>

/* What a unit may lose over the whole of K. */
typedef struct losses {
    double of_reach;
    double of_size;   /* Of the sum of the products' magnitudes. */
    double underflow; /* Before any scale. */
} losses;

/* At least e^r - 1, as (1 / (1 - r / n))^n - 1, which is the same bits with every libm. */
static double compounded(double rate)
{
    enum { DOUBLINGS = 24 };
    const double share = ldexp(rate, -DOUBLINGS);
    double growth = share < 1 ? share / (1 - share) : INFINITY;
    for (int i = 0; i < DOUBLINGS; i++)
        growth *= 2 + growth;
    return growth;
}

static losses losses_of(const nfp_arithmetic *unit, uint64_t depth)
{
    if (unit->scheme == NFP_SCHEME_EXACT)
        return (losses){0};
    const double single = FLT_EPSILON / 2; /* One f32 operation. */
    const double cut = ldexp(1, -unit->kept_bits);
    const double nearest = ldexp(0.5, -unit->result_bits);
    const double result = unit->accumulator == NFP_F16 ? nearest : 2 * nearest;
    const double products = (double)depth;
    const int together = unit->scheme == NFP_SCHEME_PAIRWISE ? 4 : unit->length;
    const double steps = fmin(products, 2 * ceil(products / together));

    /* Each step may be promoted. A scale is a rounded product, and so is the scaled sum. */
    double rate = (steps + 1) * single;
    losses lost = {.of_size = 4 * single};
    switch (unit->scheme) {
    case NFP_SCHEME_ALIGNED_HALVES:
        rate += products * cut + steps * nearest;
        lost.of_size += 1.01 * ((unit->length + 2) * cut + 2 * result);
        break;
    case NFP_SCHEME_PAIRWISE:
        lost.of_size += 4 * single;
        /* fall through */
    case NFP_SCHEME_FMA:
        rate += steps * single;
        break;
    case NFP_SCHEME_FLOORED_HALVES:
        rate += steps * 2 * cut;
        /* fall through */
    case NFP_SCHEME_FLOORED:
        rate += products * cut + steps * (cut + nearest + ldexp(2, -NFP_FLOORED_SUM_BITS));
        break;
    default:
        rate += products * cut + steps * (cut + result);
    }
    lost.of_reach = compounded(rate);

    const double finest = unit->scheme == NFP_SCHEME_PAIRWISE ? 1 : fmax(cut, 2 * nearest);
    lost.underflow = (2 * products + 4 * steps + 4) * finest *
                     nfp_format_limit(unit->accumulator, NFP_LIMIT_SMALLEST_NORMAL);
    return lost;
}

/* A subnormal is lined up as if it were normal, so a step may cut as if its product were larger. */
typedef struct row_limits {
    double lifted;   /* The most that such an element counts as; 0 if there is none. */
    double peak;     /* The most that any element counts as. */
    double unscaled; /* Likewise, before the scales outside the unit. */
    double least_scale;
    double greatest_scale;
} row_limits;

static row_limits limits_of_row(const nfp_matmul_operand *operand, uint64_t row)
{
    row_limits limits = {.least_scale = INFINITY};
    for (uint64_t k = 0; k < operand->view.columns; k++) {
        const double scale = fabsf(nfp_operand_outer_scale(operand, row, k));
        const nfp_term term = nfp_operand_term(operand, row, k);
        const double magnitude = fabs(nfp_exact_to_double(term.value));
        const double counted = magnitude == 0 ? 0 : fmax(magnitude, nfp_power_of_two(term.lead));
        if (counted > magnitude)
            limits.lifted = fmax(limits.lifted, counted * scale);
        limits.peak = fmax(limits.peak, counted * scale);
        limits.unscaled = fmax(limits.unscaled, counted);
        limits.least_scale = fmin(limits.least_scale, scale);
        limits.greatest_scale = fmax(limits.greatest_scale, scale);
    }
    return limits;
}

static row_limits *limits_of(const nfp_matmul_operand *operand, bool needed)
{
    const uint64_t rows = operand->matrices * operand->matrix_rows;
    row_limits *limits = calloc(rows, sizeof *limits);
    for (uint64_t row = 0; limits && needed && row < rows; row++)
        limits[row] = limits_of_row(operand, row);
    return limits;
}

typedef struct bounding {
    const nfp_product *product;
    const nfp_product *unaltered; /* NULL if the unit sees every input as it is. */
    nfp_order order;
    losses lost;
    double doubles_lose; /* Of the size, in our own sums. */
    double c_loses;      /* In being rounded to the accumulator. */
    double largest_accumulator;
    double result_epsilon;
    double result_smallest;
    double result_largest;
    const row_limits *a_rows;
    const row_limits *b_rows;
    double *d; /* It holds C until a block is done. */
} bounding;

/* One element's survey. */
typedef struct walk {
    double sum;
    double size;
    double range;
} walk;

/* The most that the unit's result can be from products.sum + c. */
static double unit_error(const bounding *job, walk products, double c, const row_limits *a,
                         const row_limits *b)
{
    const double scales = fmax(a->greatest_scale, 1) * fmax(b->greatest_scale, 1);
    const double most_unscaled = a->unscaled * b->unscaled * (double)job->product->a.depth;
    const bool scaled = job->product->scaling != NFP_SCALING_NONE;
    const double fixed = (job->lost.of_size + job->doubles_lose) * products.size +
                         job->c_loses * fabs(c) + job->lost.underflow * scales +
                         (scaled ? most_unscaled * FLT_TRUE_MIN : 0);
    const double lifted = fmax(a->lifted * b->peak, a->peak * b->lifted);
    const double one_sign = (products.size + fabs(products.sum)) / 2 + fabs(c);
    const double reach =
        job->order == NFP_ORDER_ANY ? one_sign : fmin(one_sign, products.range + fabs(c));
    const double error = fixed + (fmax(reach, lifted) + fixed) * job->lost.of_reach;

    const double most = one_sign + error;
    const double most_in_unit =
        fmin(most / fmin(a->least_scale * b->least_scale, 1),
             (most_unscaled + fabs(c) + job->lost.underflow) * (2 + job->lost.of_reach));
    const bool fits = most_in_unit <= job->largest_accumulator && most <= FLT_MAX &&
                      (!scaled || fmax(most_in_unit, 1) * scales <= FLT_MAX / 2);
    return fits ? error : INFINITY;
}

/* Adds the rounding of the kernel's result and that of the exact one, to its format or to f32. */
static double with_rounding(const bounding *job, double sum, double error)
{
    const double most = fabs(sum) + error;
    if (!(most <= job->result_largest))
        return INFINITY;
    const double rounding = most * (job->result_epsilon + FLT_EPSILON) + job->result_smallest;
    return (error + rounding + FLT_TRUE_MIN) * (1 + 0x1p-20); /* For this file's own roundings. */
}

enum { SURVEY_ARRAYS = 4 };

static nfp_survey run_survey(const nfp_product *product, const nfp_task *task, size_t number)
{
    const size_t size = nfp_task_size(task);
    double *arrays = (double *)task->arrays + number * SURVEY_ARRAYS * size;
    const nfp_survey survey = {arrays, arrays + size, arrays + 2 * size, arrays + 3 * size};
    nfp_block block = task->block;
    block.a = &product->a;
    block.b = &product->b;
    memset(arrays, 0, SURVEY_ARRAYS * size * sizeof *arrays);
    product->lanes64->survey(&block, &survey, 0, product->a.view.columns);
    return survey;
}

static void run_task(const void *context, const nfp_task *task)
{
    const bounding *job = context;
    const nfp_block *block = &task->block;
    const bool exact = block->unit->scheme == NFP_SCHEME_EXACT;
    const nfp_survey seen = run_survey(job->product, task, 0);
    const nfp_survey given = job->unaltered ? run_survey(job->unaltered, task, 1) : seen;
    for (size_t row = 0; row < task->rows; row++)
        for (size_t column = 0; column < task->columns; column++) {
            const size_t i = row * block->stride + column;
            double *d = job->d + nfp_task_index(task, row, column);
            const walk products = {seen.sums[i], seen.sizes[i], seen.highest[i] - seen.lowest[i]};
            double error = fabs(seen.sums[i] - given.sums[i]) + job->doubles_lose * given.sizes[i];
            if (!exact)
                error += unit_error(job, products, *d, &job->a_rows[block->a_row + row],
                                    &job->b_rows[block->b_row + column]);
            *d = with_rounding(job, given.sums[i] + *d, error);
        }
}

static nfp_status compute(nfp_tensor *bound, bounding *job, nfp_error *error)
{
    const nfp_product *product = job->product;
    const nfp_format accumulator = product->unit->accumulator;
    job->lost = losses_of(product->unit, product->a.view.columns);
    job->doubles_lose = 2 * DBL_EPSILON * ((double)product->a.depth + 2);
    job->c_loses = nfp_format_limit(accumulator, NFP_LIMIT_EPSILON);
    job->largest_accumulator = nfp_format_limit(accumulator, NFP_LIMIT_LARGEST);

    nfp_tensor bounds = {0};
    const bool in_steps = product->unit->scheme != NFP_SCHEME_EXACT;
    row_limits *a_rows = limits_of(&product->a, in_steps);
    row_limits *b_rows = limits_of(&product->b, in_steps);
    nfp_status status = a_rows && b_rows ? nfp_product_start(&bounds, NFP_F64, product, error)
                                         : nfp_fail_memory(error);
    job->a_rows = a_rows;
    job->b_rows = b_rows;
    job->d = bounds.data;
    if (status == NFP_OK)
        status = nfp_product_run(product, run_task, job, sizeof(double[2][SURVEY_ARRAYS]), error);
    const nfp_options upward = {.rounding = NFP_ROUND_UP, .threads = product->threads};
    if (status == NFP_OK)
        status = nfp_convert(bound, &bounds, &upward, error);
    nfp_tensor_free(&bounds);
    free(a_rows);
    free(b_rows);
    return status;
}

static nfp_status check_bound(const nfp_tensor *bound, nfp_order order, nfp_format result,
                              nfp_error *error)
{
    const nfp_format_info *format = nfp_format_describe(result);
    if (bound->format != NFP_F32 && bound->format != NFP_F64)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "a bound is f32 or f64, not %s",
                        nfp_format_name(bound->format));
    if (order != NFP_ORDER_ANY && order != NFP_ORDER_ASCENDING)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%d is not an nfp_order", (int)order);
    if (!format || format->kind != NFP_KIND_FLOAT || !format->is_signed)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "a bound is for a result in a signed float format, and %s is not one",
                        nfp_format_name(result));
    return NFP_OK;
}

nfp_status nfp_matmul_bound(nfp_tensor *bound, const nfp_tensor *a, const nfp_tensor *b,
                            nfp_order order, nfp_format result, const nfp_matmul_options *options,
                            nfp_error *error)
{
    NFP_TRY(check_bound(bound, order, result, error));
    const nfp_float_mode callers = nfp_float_mode_enter();
    nfp_product product;
    nfp_product unaltered = {0};
    bounding job = {.product = &product,
                    .order = order,
                    .result_epsilon = nfp_format_limit(result, NFP_LIMIT_EPSILON),
                    .result_smallest = nfp_format_limit(result, NFP_LIMIT_SMALLEST),
                    .result_largest = fmin(nfp_format_limit(result, NFP_LIMIT_LARGEST), FLT_MAX)};
    nfp_status status = nfp_product_open(&product, bound, a, b, options, error);
    if (status == NFP_OK && (product.a.altered || product.b.altered)) {
        const nfp_matmul_options exact = {.a_scale = product.options.a_scale,
                                          .b_scale = product.options.b_scale,
                                          .rounding = product.options.rounding};
        status = nfp_product_open(&unaltered, bound, a, b, &exact, error);
        job.unaltered = &unaltered;
    }
    if (status == NFP_OK && product.elements != 0)
        status = compute(bound, &job, error);
    nfp_product_close(&unaltered);
    nfp_product_close(&product);
    nfp_float_mode_leave(callers);
    return status;
}
