/* The true sum. Doubles settle nearly every element: either they hold it exactly, or their error
 * is too small to change its rounding. The rest are summed in one very long integer. */
#include "matmul/job.h"

#include "base/error.h"

#include <float.h>
#include <stdlib.h>

/* ---- The long integer ---- */

enum {
    LIMB_BITS = 32,
    LOWEST_BIT = 2 * (DBL_MIN_EXP - DBL_MANT_DIG) - 2 * LIMB_BITS, /* With two limbs to spare. */
    LIMBS = (2 * DBL_MAX_EXP - LOWEST_BIT) / LIMB_BITS + 6,
    PRODUCTS_BETWEEN_CARRIES = 1 << 24,
};

__extension__ typedef unsigned __int128 uint128;

/* Between carries a limb may be negative, or have more than its share of bits. */
typedef struct long_sum {
    int64_t limbs[LIMBS];
    double special; /* The sum of the products that are not finite. */
} long_sum;

static void add_product(long_sum *sum, double a, double b)
{
    if (!isfinite(a) || !isfinite(b)) {
        sum->special += a * b;
        return;
    }
    const nfp_exact x = nfp_exact_from_double(a);
    const nfp_exact y = nfp_exact_from_double(b);
    const unsigned place = (unsigned)(x.exponent + y.exponent - LOWEST_BIT);
    const int64_t sign = x.negative != y.negative ? -1 : 1;
    int64_t *limb = sum->limbs + place / LIMB_BITS;
    for (uint128 rest = (uint128)x.significand * y.significand; rest; rest >>= LIMB_BITS, limb++) {
        const uint64_t piece = (uint64_t)(uint32_t)rest << place % LIMB_BITS;
        limb[0] += sign * (uint32_t)piece;
        limb[1] += sign * (int64_t)(piece >> LIMB_BITS);
    }
}

/* Afterwards only the last limb can be negative. */
static void carry(long_sum *sum)
{
    for (size_t i = 0; i + 1 < LIMBS; i++) {
        sum->limbs[i + 1] += sum->limbs[i] >> LIMB_BITS;
        sum->limbs[i] = (uint32_t)sum->limbs[i];
    }
}

static nfp_exact value_of(long_sum *sum)
{
    if (!isfinite(sum->special))
        return nfp_exact_from_double(sum->special);
    carry(sum);
    const bool negative = sum->limbs[LIMBS - 1] < 0;
    for (size_t i = 0; negative && i < LIMBS; i++)
        sum->limbs[i] = -sum->limbs[i];
    carry(sum);

    int top = LIMBS - 1;
    while (top >= 0 && sum->limbs[top] == 0)
        top--;
    if (top < 0)
        return (nfp_exact){0};
    uint128 head = 0;
    for (int i = top; i > top - 3; i--)
        head = head << LIMB_BITS | (uint64_t)sum->limbs[i];
    const int extra = 64 - __builtin_clzll((uint64_t)sum->limbs[top]);
    bool inexact = head << (128 - extra) != 0;
    for (int i = 0; i < top - 2; i++)
        inexact |= sum->limbs[i] != 0;
    return (nfp_exact){(uint64_t)(head >> extra) | inexact,
                       LOWEST_BIT + (top - 2) * LIMB_BITS + extra, negative, NFP_EXACT_FINITE};
}

static nfp_exact long_dot(const nfp_block *block, size_t row, size_t column, double c)
{
    long_sum sum = {0};
    add_product(&sum, c, 1);
    for (uint64_t k = 0; k < block->a->depth; k++) {
        add_product(&sum, nfp_operand_value(block->a, block->a_row + row, k),
                    nfp_operand_value(block->b, block->b_row + column, k));
        if ((k + 1) % PRODUCTS_BETWEEN_CARRIES == 0)
            carry(&sum);
    }
    return value_of(&sum);
}

/* ---- When doubles will do ---- */

/* Of a row's finite values. */
typedef struct row_figures {
    double norm;
    double grain; /* A power of two that divides them all. */
    bool extreme; /* Their products could overflow or underflow a double. */
} row_figures;

typedef struct summing {
    const nfp_product *product;
    bool wants_doubles;
    const row_figures *a_rows;
    const row_figures *b_rows;
    double *d; /* It holds C until a block is done. */
} summing;

static void include(row_figures *row, double value)
{
    const double magnitude = fabs(value);
    if (magnitude == 0 || !isfinite(value))
        return;
    uint64_t code;
    memcpy(&code, &magnitude, sizeof code);
    const uint64_t fraction = code << (64 - (DBL_MANT_DIG - 1));
    code = fraction ? code & (code - 1) : 0;
    double without_last_bit;
    memcpy(&without_last_bit, &code, sizeof code);

    const double last_bit = magnitude - without_last_bit;
    row->grain = last_bit < row->grain ? last_bit : row->grain;
    row->norm += value * value;
    row->extreme |= magnitude < 0x1p-400 || magnitude > 0x1p400;
}

static const row_figures no_values = {.grain = 0x1p400};

static row_figures *measure_rows(const nfp_operand *operand)
{
    const uint64_t rows = operand->matrices * operand->matrix_rows;
    row_figures *figures = calloc(rows, sizeof *figures);
    for (uint64_t first = 0; figures && first < rows; first += NFP_PANEL) {
        for (size_t r = 0; r < NFP_PANEL; r++)
            figures[first + r] = no_values;
        for (uint64_t k = 0; k < operand->depth; k++)
            for (size_t r = 0; r < NFP_PANEL; r++)
                include(&figures[first + r], nfp_operand_value(operand, first + r, k));
        for (size_t r = 0; r < NFP_PANEL; r++)
            figures[first + r].norm = sqrt(figures[first + r].norm);
    }
    return figures;
}

/* How far a sum in doubles can be from the true one. By Cauchy and Schwarz, the product of the
 * norms is at least the sum of the products' magnitudes. A factor of two is to spare. */
static double error_of_doubles(const row_figures *a, const row_figures *b, double c, uint64_t depth)
{
    row_figures addend = no_values;
    include(&addend, c);
    if (a->extreme || b->extreme || addend.extreme)
        return INFINITY;
    const double size = (a->norm * b->norm + fabs(c)) * DBL_EPSILON;
    return size <= a->grain * b->grain && size <= addend.grain ? 0 : size * (double)(depth + 2);
}

/* Keeps two bits more than f32 has, and a third that says whether any others were set. Rounding
 * that again, to f32 or less, is as good as rounding once. */
static double shorten(double value, bool inexact)
{
    const uint64_t last = UINT64_C(1) << (DBL_MANT_DIG - FLT_MANT_DIG - 3);
    uint64_t code;
    memcpy(&code, &value, sizeof code);
    code = (code & ~(last - 1)) | (inexact || code & (last - 1) ? last : 0);
    memcpy(&value, &code, sizeof value);
    return value;
}

static double settle(const summing *job, const nfp_block *block, size_t row, size_t column,
                     double products, double c)
{
    const double sum = products + c + 0.0;
    const double error = error_of_doubles(&job->a_rows[block->a_row + row],
                                          &job->b_rows[block->b_row + column], c, block->a->depth);
    if (!isfinite(sum) && error != INFINITY)
        return sum;
    if (error == 0)
        return job->wants_doubles ? sum : shorten(sum, false);
    if (!job->wants_doubles && error < fabs(sum) &&
        shorten(sum - error, true) == shorten(sum + error, true))
        return shorten(sum, true);

    const nfp_exact truth = long_dot(block, row, column, c);
    const nfp_layout layout = nfp_layout_of(NFP_F64);
    const nfp_rounding rounding =
        job->wants_doubles ? job->product->options.rounding.rounding : NFP_ROUND_ZERO;
    const uint64_t code = nfp_exact_to_code(layout, truth, rounding, false, 0);
    const double rounded = nfp_exact_to_double(nfp_exact_from_code(layout, code));
    if (job->wants_doubles || !nfp_is_finite(truth))
        return rounded;
    return shorten(rounded, code != nfp_exact_to_code(
                                        layout, truth,
                                        truth.negative ? NFP_ROUND_DOWN : NFP_ROUND_UP, false, 0));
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
            *d = settle(job, block, row, column, survey.sums[row * block->stride + column], *d);
            *d = isnan(*d) ? NAN : *d;
        }
}

nfp_status nfp_product_exactly(nfp_tensor *sums, const nfp_product *product, nfp_format format,
                               nfp_error *error)
{
    if (format == NFP_F64 && product->options.rounding.rounding == NFP_ROUND_STOCHASTIC)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the exact sum has no stochastic rounding to f64");
    NFP_TRY(nfp_product_start(sums, NFP_F64, product, error));
    row_figures *a_rows = measure_rows(&product->a);
    row_figures *b_rows = measure_rows(&product->b);
    const summing job = {product, format == NFP_F64, a_rows, b_rows, sums->data};
    const nfp_status status = a_rows && b_rows
                                  ? nfp_product_run(product, run_task, &job, sizeof(double), error)
                                  : nfp_fail_memory(error);
    free(a_rows);
    free(b_rows);
    return status;
}
