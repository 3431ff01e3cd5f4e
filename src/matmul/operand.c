#include "matmul/operand.h"

#include "base/error.h"
#include "base/parallel.h"

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    GIVEN_BLOCK = 128,
    CHUNK = 256,                   /* The k decoded at once. */
    ELEMENTS_PER_THREAD = 1 << 17, /* Fewer take less time than starting one. */
};

/* ---- Describing ---- */

static nfp_status describe_given_scales(nfp_matmul_operand *operand, nfp_error *error)
{
    const nfp_view *view = &operand->view;
    nfp_view given;
    NFP_TRY(nfp_view_init(&given, operand->given_scales, error));
    if (nfp_view_has_blocks(view) || view->format->format == NFP_F64)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s takes no further scales", view->format->name);
    if (given.format->format == NFP_U8)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "its scales are u8; if these are codes, such as e8m0's, decode them first");

    const uint64_t row_blocks = nfp_divide_up(view->rows, GIVEN_BLOCK);
    const uint64_t spans = nfp_divide_up(view->columns, GIVEN_BLOCK);
    const bool for_each_row = given.size.elements == view->rows &&
                              (given.columns == 1 || operand->given_scales->rank == 1);
    const bool for_each_span = given.columns == spans && given.rows == view->rows;
    /* A single row of N scales is more likely B's row scales, transposed, than a row of tiles. */
    const bool transposed = given.rows == 1 && given.columns == view->rows;
    const bool for_each_tile =
        given.columns == spans && given.rows == row_blocks && operand->matrices == 1;
    operand->given_scale_rows = 1;
    if (given.size.elements == 1) {
        operand->scaling = NFP_SCALING_TENSOR;
        operand->given_scale_rows = NFP_WHOLE_AXIS;
    } else if (for_each_row) {
        operand->scaling = NFP_SCALING_ROWS;
    } else if (transposed) {
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "its scales are [1, %" PRIu64 "]; if each is for a row, transpose them%s",
                        given.columns,
                        for_each_tile ? "; if each is for 128 of K, repeat them for every row"
                                      : "");
    } else if (for_each_span || for_each_tile) {
        operand->scaling = NFP_SCALING_BLOCKS;
        operand->span = GIVEN_BLOCK;
        operand->given_scale_rows = for_each_span ? 1 : GIVEN_BLOCK;
    } else {
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "its scales are [%" PRIu64 ", %" PRIu64 "]; expected one value, [%" PRIu64
                        ", 1] for rows, or [%" PRIu64 ", %" PRIu64 "] for blocks of 128, "
                        "which 128 rows may share",
                        given.rows, given.columns, view->rows, view->rows, spans);
    }
    return NFP_OK;
}

static nfp_status describe_own_scales(nfp_matmul_operand *operand, const nfp_arithmetic *unit,
                                      nfp_error *error)
{
    const nfp_view *view = &operand->view;
    const bool outside = view->format->scale == NFP_F32;
    if (!outside && unit->scheme == NFP_SCHEME_FMA) {
        operand->dequantized = true;
        return NFP_OK;
    }
    operand->span = view->block_columns;
    if (operand->span == 1 && unit->length > 1)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "its blocks run down its columns; a unit needs them along K");
    if (outside) {
        operand->scaling = nfp_is_tensor_wide(view->format)        ? NFP_SCALING_TENSOR
                           : view->block_columns == NFP_WHOLE_AXIS ? NFP_SCALING_ROWS
                                                                   : NFP_SCALING_BLOCKS;
        return NFP_OK;
    }
    operand->scales_inside = true;
    operand->in_groups = unit->scheme == NFP_SCHEME_ALIGNED_GROUPS;
    operand->global_scale = view->global_divides ? 1 / view->global_scale : view->global_scale;
    if (operand->global_scale != 1)
        operand->scaling = NFP_SCALING_TENSOR;
    return NFP_OK;
}

nfp_status nfp_operand_describe(nfp_matmul_operand *operand, const nfp_tensor *tensor,
                                const nfp_tensor *scales, const nfp_arithmetic *unit,
                                nfp_error *error)
{
    *operand = (nfp_matmul_operand){
        .tensor = tensor, .given_scales = scales, .span = NFP_WHOLE_AXIS, .global_scale = 1};
    const nfp_view *view = &operand->view;
    NFP_TRY(nfp_view_init(&operand->view, tensor, error));

    const uint64_t step = nfp_max((uint64_t)unit->length, 1);
    const bool widened = unit->scheme == NFP_SCHEME_ALIGNED_HALVES;
    operand->matrices = view->matrix_rows ? view->rows / view->matrix_rows : 0;
    operand->matrix_rows = nfp_divide_up(view->matrix_rows, NFP_PANEL) * NFP_PANEL;
    operand->depth = nfp_divide_up(view->columns, step) * step;
    operand->min_exponent =
        nfp_layout_min_exponent(nfp_element_layout(widened ? NFP_F16 : view->format->element));
    if (scales)
        NFP_TRY(describe_given_scales(operand, error));
    else if (nfp_view_has_blocks(view))
        NFP_TRY(describe_own_scales(operand, unit, error));
    operand->spans = nfp_max(nfp_divide_up(operand->depth, operand->span), 1);
    return NFP_OK;
}

/* ---- Loading ---- */

typedef struct findings {
    float smallest;
    float largest;
    float smallest_scale; /* Of those inside the unit, and 1. */
    float largest_scale;
    bool altered;
    nfp_status status;
} findings;

static const findings nothing_found = {
    .smallest = FLT_MAX, .smallest_scale = 1, .largest_scale = 1};

typedef struct loading {
    nfp_matmul_operand *operand;
    const nfp_arithmetic *unit;
    findings found[NFP_MAX_THREADS];
} loading;

static float scale_at(const nfp_matmul_operand *operand, uint64_t row, uint64_t k)
{
    if (operand->given_scales) {
        const uint64_t index = row / operand->given_scale_rows * operand->spans + k / operand->span;
        nfp_element given = {0};
        (void)nfp_tensor_element(&given, operand->given_scales, index, NULL);
        return (float)given.value;
    }
    uint8_t buffer[sizeof(float)];
    const nfp_view *view = &operand->view;
    const uint8_t *stored = nfp_view_load_scales(buffer, view, row, k, 1);
    const uint64_t code = nfp_load_code(stored, 0, view->scale_bits);
    return nfp_exact_to_float(nfp_exact_from_element(view->format->scale, code));
}

static void load_scales(const nfp_matmul_operand *operand, findings *found, uint64_t row,
                        uint64_t source_row)
{
    for (uint64_t k = 0; k < operand->view.columns; k += operand->span) {
        float scale = scale_at(operand, source_row, k);
        /* Blackwell ignores the sign bit of an E4M3 scale. */
        if (operand->in_groups && scale < 0) {
            scale = -scale;
            found->altered = true;
        }
        operand->scales[nfp_panel_index(row, k / operand->span, operand->spans)] = scale;
        operand->has_nan[row] |= isnan(scale);
        if (operand->scales_inside && scale != 0) {
            found->smallest_scale = fminf(found->smallest_scale, fabsf(scale));
            found->largest_scale = fmaxf(found->largest_scale, fabsf(scale));
        }
    }
}

static nfp_status decode(float *values, const nfp_matmul_operand *operand, uint64_t row, uint64_t k,
                         size_t count, bool keep_low_bits)
{
    const nfp_view *view = &operand->view;
    const nfp_format element = view->format->element;
    const nfp_tensor from = {.format = element == NFP_TF32 && keep_low_bits ? NFP_F32 : element,
                             .rank = 1,
                             .shape = {count},
                             .data = nfp_view_data(view, row, k),
                             .unpacked = operand->tensor->unpacked};
    nfp_tensor to = {.format = NFP_F32, .rank = 1, .shape = {count}, .data = values};
    NFP_TRY(nfp_convert(&to, &from, &(nfp_options){.threads = 1}, NULL));
    for (size_t i = 0; element == NFP_I8 && i < count; i++)
        values[i] /= 64;
    for (size_t i = 0; operand->dequantized && i < count; i++)
        values[i] = (float)nfp_view_element(view, row, k + i).value;
    return NFP_OK;
}

/* Turns elements into what the unit makes of them, and says whether any value changed. */
static bool take_as_unit(float *values, size_t count, const nfp_matmul_operand *operand,
                         const nfp_arithmetic *unit)
{
    bool altered = operand->dequantized;
    if (unit->scheme == NFP_SCHEME_PAIRWISE) {
        const float smallest_normal = ldexpf(1, operand->min_exponent);
        for (size_t i = 0; i < count; i++)
            if (fabsf(values[i]) < smallest_normal) {
                altered |= values[i] != 0;
                values[i] = 0;
            }
    } else if (operand->view.bits == 32 && unit->length > 1) {
        /* The low bits are dropped unseen, so a NaN with its payload there is an infinity. */
        const uint32_t unused = (1U << nfp_layout_unused_bits(nfp_layout_of(NFP_TF32))) - 1;
        for (size_t i = 0; i < count; i++) {
            uint32_t code;
            memcpy(&code, &values[i], sizeof code);
            altered |= (code & unused) != 0;
            code &= ~unused;
            memcpy(&values[i], &code, sizeof code);
        }
    }
    return altered;
}

/* The inner loop runs across the panel and has no branches, so that it is vectorised. */
static void store_chunk(const nfp_matmul_operand *operand, findings *found, uint64_t row,
                        uint64_t k, size_t count, float rows[NFP_PANEL][CHUNK])
{
    float *restrict panel = operand->values + nfp_panel_index(row, k, operand->depth);
    float smallest[NFP_PANEL];
    float largest[NFP_PANEL] = {0};
    int nans[NFP_PANEL] = {0};
    for (size_t r = 0; r < NFP_PANEL; r++)
        smallest[r] = FLT_MAX;
    for (size_t i = 0; i < count; i++, panel += NFP_PANEL)
        for (size_t r = 0; r < NFP_PANEL; r++) {
            panel[r] = rows[r][i];
            const float magnitude = fabsf(rows[r][i]);
            const float unless_zero = magnitude == 0 ? FLT_MAX : magnitude;
            smallest[r] = unless_zero < smallest[r] ? unless_zero : smallest[r];
            largest[r] = magnitude > largest[r] ? magnitude : largest[r];
            nans[r] |= magnitude != magnitude;
        }
    for (size_t r = 0; r < NFP_PANEL; r++) {
        found->smallest = fminf(found->smallest, smallest[r]);
        found->largest = fmaxf(found->largest, largest[r]);
        operand->has_nan[row + r] |= nans[r];
    }
}

static nfp_status load_panel(const loading *job, findings *found, uint64_t row)
{
    const nfp_matmul_operand *operand = job->operand;
    const nfp_view *view = &operand->view;
    const uint64_t within = row % operand->matrix_rows;
    const uint64_t source = row / operand->matrix_rows * view->matrix_rows + within;
    const size_t rows = nfp_min(NFP_PANEL, view->matrix_rows - within);
    if (operand->wide_values) {
        for (size_t r = 0; r < rows; r++)
            for (uint64_t k = 0; k < view->columns; k++)
                memcpy(&operand->wide_values[nfp_panel_index(row + r, k, operand->depth)],
                       nfp_view_data(view, source + r, k), sizeof(double));
        return NFP_OK;
    }

    float chunk[NFP_PANEL][CHUNK];
    memset(chunk + rows, 0, (NFP_PANEL - rows) * sizeof chunk[0]);
    for (uint64_t k = 0; k < view->columns; k += CHUNK) {
        const size_t count = nfp_min(CHUNK, view->columns - k);
        for (size_t r = 0; r < rows; r++) {
            NFP_TRY(decode(chunk[r], operand, source + r, k, count, job->unit->length > 1));
            found->altered |= take_as_unit(chunk[r], count, operand, job->unit);
        }
        store_chunk(operand, found, row, k, count, chunk);
    }
    for (size_t r = 0; operand->scales && r < rows; r++)
        load_scales(operand, found, row + r, source + r);
    return NFP_OK;
}

static void load_panels(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    loading *job = context;
    findings found = nothing_found;
    for (uint64_t panel = begin; panel < end && found.status == NFP_OK; panel++)
        found.status = load_panel(job, &found, panel * NFP_PANEL);
    job->found[worker] = found;
}

static bool allocate(nfp_matmul_operand *operand, uint64_t rows)
{
    const uint64_t depth = nfp_max(operand->depth, 1);
    if (operand->view.format->format == NFP_F64)
        operand->wide_values = calloc(rows, depth * sizeof(double));
    else
        operand->values = calloc(rows, depth * sizeof(float));
    const bool scaled = operand->scales_inside || operand->scaling != NFP_SCALING_NONE;
    if (scaled)
        operand->scales = calloc(rows, operand->spans * sizeof(float));
    operand->has_nan = calloc(rows, sizeof(bool));
    return (operand->values || operand->wide_values) && (operand->scales || !scaled) &&
           operand->has_nan;
}

nfp_status nfp_operand_load(nfp_matmul_operand *operand, const nfp_arithmetic *unit,
                            unsigned threads, nfp_error *error)
{
    const uint64_t rows = operand->matrices * operand->matrix_rows;
    if (!allocate(operand, rows))
        return nfp_fail_memory(error);

    loading job;
    job.operand = operand;
    job.unit = unit;
    const uint64_t panels = rows / NFP_PANEL;
    threads = (unsigned)nfp_min(nfp_min(threads, panels),
                                1 + operand->view.size.elements / ELEMENTS_PER_THREAD);
    nfp_parallel_for(load_panels, &job, panels, threads);

    operand->smallest = FLT_MAX;
    for (unsigned i = 0; i < threads; i++) {
        const findings *found = &job.found[i];
        if (found->status != NFP_OK)
            return nfp_fail(error, found->status, "cannot decode an operand");
        operand->smallest =
            fmin(operand->smallest, (double)found->smallest * found->smallest_scale);
        operand->largest = fmax(operand->largest, (double)found->largest * found->largest_scale);
        operand->altered |= found->altered;
    }
    return NFP_OK;
}

void nfp_operand_free(nfp_matmul_operand *operand)
{
    free(operand->values);
    free(operand->wide_values);
    free(operand->scales);
    free(operand->has_nan);
}

/* ---- Reading ---- */

void nfp_operand_widen(double *panel, const nfp_matmul_operand *operand, uint64_t row, uint64_t k,
                       size_t count)
{
    if (operand->wide_values) {
        memcpy(panel, operand->wide_values + nfp_panel_index(row, k, operand->depth),
               count * NFP_PANEL * sizeof *panel);
        return;
    }
    const float *values = nfp_operand_values(operand, row, k);
    const double global_scale = operand->global_scale;
    for (size_t i = 0; i < count; i++, panel += NFP_PANEL, values += NFP_PANEL) {
        for (size_t r = 0; r < NFP_PANEL; r++)
            panel[r] = values[r];
        if (!operand->scales)
            continue;
        const float *scales = nfp_operand_scales(operand, row, k + i);
        for (size_t r = 0; r < NFP_PANEL; r++)
            panel[r] *= scales[r] * global_scale;
    }
}
