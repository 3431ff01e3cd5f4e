/* Planning a conversion, and sharing its tiles among threads. */
#include "tensor/job.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/parallel.h"
#include "base/sizes.h"

#include <inttypes.h>

enum {
    ELEMENTS_WORTH_A_THREAD = 1 << 19, /* Starting one takes as long as converting a tenth. */
    STREAMING_BYTES = 16 << 20,
};

/* ---- Tiles ---- */

typedef struct outcome {
    double largest;
    bool found_nan;
    uint64_t nan_index;
} outcome;

/* Tiles are numbered along a band of rows, then down the bands. */
typedef struct pass {
    const nfp_job *job;
    const nfp_worker *worker;
    uint64_t height, width;
    uint64_t bands_per_matrix, tiles_per_band;
    outcome *outcomes; /* One for each thread. */
} pass;

static nfp_tile tile_number(const pass *over, uint64_t number)
{
    const nfp_view *view = &over->job->from;
    const uint64_t column = number * over->width;
    if (view->rows == 1) /* The usual case, and dividing is slow. */
        return (nfp_tile){0, 1, column, nfp_min(over->width, view->columns - column)};

    const uint64_t band = number / over->tiles_per_band;
    const uint64_t top = band % over->bands_per_matrix * over->height;
    const uint64_t left = number % over->tiles_per_band * over->width;
    return (nfp_tile){band / over->bands_per_matrix * view->matrix_rows + top,
                      nfp_min(over->height, view->matrix_rows - top), left,
                      nfp_min(over->width, view->columns - left)};
}

static void find_nan(outcome *result, const nfp_job *job, nfp_tile run)
{
    for (uint64_t at = run.column; at < run.column + run.columns && !result->found_nan; at++) {
        result->found_nan = isnan(nfp_view_element(&job->from, run.row, at).value);
        result->nan_index = nfp_job_index(job, run.row, at);
    }
}

static void convert_tiles(void *context, uint64_t begin, uint64_t end, unsigned thread)
{
    const pass *over = context;
    outcome *result = &over->outcomes[thread];
    for (uint64_t number = begin; number < end && !result->found_nan; number++) {
        const nfp_tile tile = tile_number(over, number);
        if (over->worker->convert(over->job, tile) && over->job->quantizer.element.refuses_nan)
            find_nan(result, over->job, tile);
    }
}

static void search_tiles(void *context, uint64_t begin, uint64_t end, unsigned thread)
{
    const pass *over = context;
    double largest = 0;
    for (uint64_t number = begin; number < end; number++)
        largest = fmax(largest, over->worker->largest_finite(over->job, tile_number(over, number)));
    over->outcomes[thread].largest = largest;
}

/* Runs `task` on every tile, and merges the threads' outcomes. */
static nfp_status run_pass(outcome *merged, pass over, nfp_range_task *task,
                           const nfp_options *options, nfp_error *error)
{
    const nfp_view *view = &over.job->from;
    *merged = (outcome){0};
    if (view->size.elements == 0)
        return NFP_OK;

    unsigned threads = 1;
    const uint64_t useful = nfp_min(view->size.elements / ELEMENTS_WORTH_A_THREAD, NFP_MAX_THREADS);
    if (useful > 1) {
        NFP_TRY(nfp_threads_choose(&threads, options->threads, error));
        threads = (unsigned)nfp_min(threads, useful);
    }
    outcome outcomes[NFP_MAX_THREADS];
    memset(outcomes, 0, threads * sizeof *outcomes);
    over.outcomes = outcomes;
    over.bands_per_matrix = nfp_divide_up(view->matrix_rows, over.height);
    over.tiles_per_band = nfp_divide_up(view->columns, over.width);
    const uint64_t bands = view->rows / view->matrix_rows * over.bands_per_matrix;
    nfp_parallel_for(task, &over, bands * over.tiles_per_band, threads);

    for (unsigned thread = 0; thread < threads; thread++) {
        const double largest = fmax(merged->largest, outcomes[thread].largest);
        if (!merged->found_nan)
            *merged = outcomes[thread];
        merged->largest = largest;
    }
    return NFP_OK;
}

/* ---- Choosing the worker ---- */

/* An MX scale near 2^127 can carry a value past the largest f32. */
static bool may_overflow_f32(const nfp_view *view)
{
    if (view->format->scale != NFP_E8M0)
        return false;
    const int lowest = 254 - nfp_layout_max_exponent(nfp_element_layout(view->format->element));
    bool found = false;
    for (uint64_t i = 0; i < view->size.scale_bytes; i++)
        found |= view->scales[i] >= lowest && view->scales[i] != 255;
    return found;
}

static const nfp_worker *reader_of(const nfp_view *view)
{
    return nfp_view_is_wider_than_f32(view) || may_overflow_f32(view) ? &nfp_element_worker
                                                                      : &nfp_kernel_worker;
}

static const nfp_worker *worker_for(const nfp_job *job)
{
    const nfp_encoder *encoder = &job->quantizer.element;
    const bool directed = encoder->rounding == NFP_ROUND_ZERO ||
                          encoder->rounding == NFP_ROUND_UP || encoder->rounding == NFP_ROUND_DOWN;
    if (nfp_view_is_wider_than_f32(&job->from) || encoder->prepare ||
        (job->to.bits == 64 && encoder->saturate))
        return &nfp_element_worker;
    /* Otherwise a value past f32's range is encoded just as infinity is. */
    if (directed || job->to.bits == 64 || nfp_view_has_blocks(&job->to))
        return reader_of(&job->from);
    return &nfp_kernel_worker;
}

static uint64_t tile_width(const nfp_job *job)
{
    if (nfp_job_chooses_scales(job) && job->to.block_columns == NFP_WHOLE_AXIS)
        return NFP_WHOLE_AXIS;
    /* A tile of many rows is read twice, and should still be in cache the second time. */
    return job->to.block_rows > 1 ? NFP_RUN / 4 : NFP_TILE_WIDTH;
}

/* ---- Jobs ---- */

static nfp_status start_job(nfp_job *job, const nfp_tensor *from, const nfp_options *options,
                            nfp_error *error)
{
    nfp_isa isa;
    NFP_TRY(nfp_isa_choose(&isa, error));
    NFP_TRY(nfp_options_check(options, error));
    *job = (nfp_job){.floats = nfp_default_encoder(NFP_F32),
                     .kernels = nfp_kernels_for(isa),
                     .first_index = options->first_index};
    NFP_TRY(nfp_view_init(&job->from, from, error));
    job->row_stride = options->row_stride ? options->row_stride : job->from.columns;
    nfp_job_tabulate_scales(job);
    return NFP_OK;
}

static nfp_status find_largest(double *largest, nfp_job job, const nfp_options *options,
                               nfp_error *error)
{
    if (nfp_view_can_flatten(&job.from))
        nfp_view_flatten(&job.from);
    const pass over = {&job, reader_of(&job.from), .height = 1, .width = NFP_TILE_WIDTH};
    outcome result;
    NFP_TRY(run_pass(&result, over, search_tiles, options, error));
    *largest = result.largest;
    return NFP_OK;
}

static nfp_status settle_global_scale(nfp_job *job, const nfp_options *options, nfp_error *error)
{
    nfp_quantizer *quantizer = &job->quantizer;
    const nfp_view *to = &job->to;
    if (quantizer->global_scale == 0) {
        double largest;
        NFP_TRY(find_largest(&largest, *job, options, error));
        nfp_quantizer_calibrate(quantizer, largest);
    }
    if (nfp_is_tensor_wide(to->format))
        nfp_store_code(to->scales, 0, to->scale_bits, quantizer->choose(quantizer, 0).code);
    return NFP_OK;
}

static nfp_status round_all(nfp_job *job, const nfp_options *options, nfp_error *error)
{
    if (nfp_has_global_scale(job->to.format))
        NFP_TRY(settle_global_scale(job, options, error));
    if (job->row_stride == job->from.columns && nfp_view_can_flatten(&job->to) &&
        nfp_view_can_flatten(&job->from)) {
        nfp_view_flatten(&job->to);
        nfp_view_flatten(&job->from);
    }
    job->streaming = job->to.size.data_bytes + job->from.size.data_bytes >= STREAMING_BYTES;
    const pass over = {job, worker_for(job), .height = job->to.block_rows,
                       .width = tile_width(job)};
    outcome result;
    NFP_TRY(run_pass(&result, over, convert_tiles, options, error));
    return result.found_nan ? nfp_job_refuse_nan(job, result.nan_index, error) : NFP_OK;
}

static bool only_repacks(const nfp_job *job, const nfp_options *options)
{
    if (!nfp_can_repack(&job->to, &job->from))
        return false;
    if (!nfp_view_has_blocks(&job->to))
        return options->overflow != NFP_OVERFLOW_SATURATE;
    return !options->rounding && !options->scale_rule && !options->like &&
           options->global_scale == 0;
}

nfp_status nfp_job_plan(nfp_job *job, const nfp_tensor *to, const nfp_tensor *from,
                        const nfp_options *options, nfp_error *error)
{
    NFP_TRY(start_job(job, from, options, error));
    NFP_TRY(nfp_view_init(&job->to, to, error));
    if (to->rank != from->rank || memcmp(to->shape, from->shape, to->rank * sizeof *to->shape) != 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the source and the target differ in shape");
    job->repacks = only_repacks(job, options);
    if (job->repacks)
        return NFP_OK;
    if (job->to.format->kind == NFP_KIND_INTEGER)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "cannot convert to %s, which is an integer format",
                        job->to.format->name);
    return nfp_view_has_blocks(&job->to)
               ? nfp_quantizer_init(&job->quantizer, to->format, from->format, options, error)
               : nfp_encoder_init(&job->quantizer.element, to->format, options, error);
}

nfp_status nfp_job_refuse_nan(const nfp_job *job, uint64_t index, nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_RANGE, "element %" PRIu64 " is NaN, and %s has no NaN", index,
                    job->to.format->name);
}

void nfp_job_finish(const nfp_job *job, nfp_tensor *to, const nfp_tensor *from)
{
    if (job->to.format->scale == NFP_E4M3) {
        to->global_scale = job->repacks ? from->global_scale : job->quantizer.global_scale;
        to->global_divides = job->repacks ? from->global_divides : job->quantizer.global_divides;
    }
}

static nfp_status convert(nfp_tensor *to, const nfp_tensor *from, const nfp_options *options,
                          nfp_error *error)
{
    nfp_job job;
    NFP_TRY(nfp_job_plan(&job, to, from, options, error));
    if (job.to.scale_layout != NFP_SCALES_ROW_MAJOR && job.to.size.scale_bytes)
        memset(job.to.scales, 0, job.to.size.scale_bytes);
    NFP_TRY(job.repacks ? nfp_repack(&job.to, &job.from, error) : round_all(&job, options, error));
    nfp_job_finish(&job, to, from);
    return NFP_OK;
}

/* ---- The public face ---- */

nfp_status nfp_convert(nfp_tensor *to, const nfp_tensor *from, const nfp_options *options,
                       nfp_error *error)
{
    const nfp_float_mode callers = nfp_float_mode_enter();
    const nfp_status status = convert(to, from, nfp_options_or_defaults(options), error);
    nfp_float_mode_leave(callers);
    return status;
}

nfp_status nfp_cast(void *to, nfp_format to_format, const void *from, nfp_format from_format,
                    size_t count, const nfp_options *options, nfp_error *error)
{
    const nfp_format formats[] = {to_format, from_format};
    for (size_t i = 0; i < NFP_COUNT_OF(formats); i++) {
        const nfp_format_info *info = nfp_format_describe(formats[i]);
        if (info && info->kind == NFP_KIND_BLOCK)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "%s has scales, so it takes nfp_convert, not nfp_cast", info->name);
    }
    nfp_tensor target = {to_format, 1, {count}, to, .unpacked = true};
    const nfp_tensor source = {from_format, 1, {count}, (void *)from, .unpacked = true};
    return nfp_convert(&target, &source, options, error);
}

nfp_status nfp_largest_finite(double *largest, const nfp_tensor *tensor, const nfp_options *options,
                              nfp_error *error)
{
    options = nfp_options_or_defaults(options);
    const nfp_float_mode callers = nfp_float_mode_enter();
    nfp_job job;
    nfp_status status = start_job(&job, tensor, options, error);
    if (status == NFP_OK)
        status = find_largest(largest, job, options, error);
    nfp_float_mode_leave(callers);
    return status;
}

nfp_status nfp_global_scale(float *scale, nfp_format format, nfp_format source, double largest,
                            const nfp_options *options, nfp_error *error)
{
    const nfp_format_info *info = nfp_format_describe(format);
    if (!info || !nfp_has_global_scale(info))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s has no tensor-wide scale",
                        nfp_format_name(format));
    if (!(largest >= 0 && largest <= DBL_MAX))
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the largest magnitude is %g; expected a finite number from 0 up", largest);

    const nfp_float_mode callers = nfp_float_mode_enter();
    nfp_quantizer quantizer;
    const nfp_status status =
        nfp_quantizer_init(&quantizer, format, source, nfp_options_or_defaults(options), error);
    if (status == NFP_OK) {
        nfp_quantizer_calibrate(&quantizer, largest);
        *scale = quantizer.global_scale;
    }
    nfp_float_mode_leave(callers);
    return status;
}
