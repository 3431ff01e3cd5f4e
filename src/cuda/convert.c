/* Choosing the kernels for a conversion. */
#include "cuda/calls.h"

#include "base/error.h"
#include "base/parallel.h"
#include "cuda/conversion.h"
#include "tensor/fnuz.h"
#include "tensor/job.h"

#include <stdlib.h>

/* ---- What the fast kernels take ---- */

/* Chunks follow one another in memory, and none lies across two rows' blocks. */
static bool has_chunks(const nfp_view *view)
{
    if (view->matrix_slots == 0)
        return view->rows == 1 || view->columns % NFP_CHUNK == 0;
    return view->columns % NFP_CHUNK == 0 && view->block_columns >= NFP_CHUNK;
}

static bool holds_narrow_chunks(const nfp_view *view)
{
    return view->bits <= 8 && view->format->kind != NFP_KIND_INTEGER && has_chunks(view) &&
           (uintptr_t)view->data % 16 == 0 &&
           (view->scale_bits != 32 || (uintptr_t)view->scales % 4 == 0);
}

static bool rounds_to_nearest(const nfp_quantizer *quantizer)
{
    return quantizer->element.rounding == NFP_ROUND_NEAREST_EVEN && !quantizer->through &&
           quantizer->element.zero_rule == NFP_ZERO_KEEPS_SIGN &&
           nfp_layout_is_signed(quantizer->element.layout);
}

static bool encodes_fast(const nfp_job *job)
{
    return nfp_gpu_holds_floats(&job->from) && holds_narrow_chunks(&job->to) &&
           rounds_to_nearest(&job->quantizer);
}

static bool decodes_fast(const nfp_job *job)
{
    return nfp_gpu_holds_floats(&job->to) && holds_narrow_chunks(&job->from) &&
           rounds_to_nearest(&job->quantizer) && !job->quantizer.element.saturate;
}

/* The fast kernel's division needs divisors far from the ends of f32's range. */
static bool chooses_while_encoding(const nfp_job *job)
{
    const nfp_quantizer *quantizer = &job->quantizer;
    const bool is_nvfp4 = quantizer->choose == nfp_choose_nvfp4_scale &&
                          quantizer->global_scale > 0x1p-40F && quantizer->global_scale < 0x1p40F;
    return encodes_fast(job) && (quantizer->choose == nfp_choose_mx_scale || is_nvfp4) &&
           quantizer->counted == NFP_COUNT_ALL && quantizer->element.nan_codes[0] == 0 &&
           job->to.columns % job->to.block_columns == 0;
}

/* ---- Scales ---- */

/* Gives the job a cell for each of the target's blocks, with its largest magnitude. */
static void search(nfp_gpu *gpu, nfp_conversion *work, uint64_t count)
{
    work->cells = nfp_gpu_take(gpu, count * sizeof *work->cells);
    nfp_gpu_fill(gpu, work->cells, 0, count * sizeof *work->cells);
    const bool fast = nfp_gpu_holds_floats(&work->from.view) && has_chunks(&work->to.view);
    const uint64_t chunks = fast ? work->from.view.size.elements / NFP_CHUNK : 0;
    nfp_search_chunks(gpu, work, chunks);
    nfp_search_by_element(gpu, work, chunks * NFP_CHUNK);
}

nfp_status nfp_gpu_largest_finite(nfp_gpu *gpu, double *largest, const nfp_view *view)
{
    nfp_conversion work = {.from = nfp_gpu_view_of(view), .quantizer.counted = NFP_COUNT_FINITE};
    if (!nfp_view_has_blocks(view) && nfp_view_can_flatten(view))
        nfp_view_flatten(&work.from.view);
    work.to = work.from;
    work.to.view.matrix_slots = 0; /* It is all one block. */
    search(gpu, &work, 1);
    return nfp_gpu_fetch(gpu, largest, work.cells, sizeof *largest);
}

typedef struct choosing {
    const nfp_quantizer *quantizer;
    nfp_cell *cells;
} choosing;

static void choose_cells(void *context, uint64_t begin, uint64_t end, unsigned worker)
{
    (void)worker;
    const choosing *job = context;
    for (nfp_cell *cell = job->cells + begin; cell < job->cells + end; cell++)
        cell->scale = job->quantizer->choose(job->quantizer, cell->largest);
}

/* The producers' choosers follow the host's logarithms, so they run there. */
static nfp_status choose_on_host(nfp_gpu *gpu, const nfp_conversion *work, uint64_t count,
                                 const nfp_options *options)
{
    enum { CELLS_WORTH_A_THREAD = 1 << 15 };
    unsigned threads;
    NFP_TRY(nfp_threads_choose(&threads, options->threads, gpu->error));
    threads =
        (unsigned)nfp_min(nfp_min(threads, NFP_MAX_THREADS), 1 + count / CELLS_WORTH_A_THREAD);
    choosing job = {&work->quantizer, calloc(count, sizeof(nfp_cell))};
    if (!job.cells)
        return nfp_fail_memory(gpu->error);
    if (nfp_gpu_fetch(gpu, job.cells, work->cells, count * sizeof(nfp_cell)) == NFP_OK)
        nfp_parallel_for(choose_cells, &job, count, threads);
    nfp_gpu_send(gpu, work->cells, job.cells, count * sizeof(nfp_cell));
    free(job.cells);
    return gpu->status;
}

static nfp_status choose_scales(nfp_gpu *gpu, nfp_conversion *work, const nfp_options *options)
{
    const nfp_view *to = &work->to.view;
    if (nfp_is_tensor_wide(to->format)) {
        const nfp_cell cell = {.scale = work->quantizer.choose(&work->quantizer, 0)};
        work->cells = nfp_gpu_take(gpu, sizeof cell);
        nfp_gpu_send(gpu, work->cells, &cell, sizeof cell);
        nfp_gpu_send(gpu, to->scales, &cell.scale.code, sizeof cell.scale.code);
        return gpu->status;
    }
    if (to->size.elements == 0)
        return NFP_OK;
    const uint64_t count = nfp_cell_index(to, to->rows - 1, to->columns - 1) + 1;
    search(gpu, work, count);
    if (options->like)
        return choose_on_host(gpu, work, count, options);
    nfp_choose_scales(gpu, work, count);
    return gpu->status;
}

/* ---- The conversion ---- */

static nfp_status round_all(nfp_gpu *gpu, nfp_conversion *work, const nfp_job *job,
                            const nfp_options *options)
{
    if (nfp_view_has_blocks(&job->to) && !chooses_while_encoding(job))
        NFP_TRY(choose_scales(gpu, work, options));
    uint64_t chunks = job->to.size.elements / NFP_CHUNK;
    if (encodes_fast(job))
        nfp_encode_chunks(gpu, work, chunks);
    else if (decodes_fast(job))
        nfp_decode_chunks(gpu, work, chunks);
    else
        chunks = 0;
    nfp_round_by_element(gpu, work, chunks * NFP_CHUNK);
    return gpu->status;
}

static nfp_status report_refusal(nfp_gpu *gpu, const nfp_conversion *work, const nfp_job *job)
{
    uint64_t place;
    NFP_TRY(nfp_gpu_fetch(gpu, &place, work->first_refused, sizeof place));
    if (place == UINT64_MAX)
        return NFP_OK;
    const uint64_t row = place / job->to.columns;
    const uint64_t column = place % job->to.columns;
    return job->repacks ? nfp_refuse_to_double(&job->to, row, column, gpu->error)
                        : nfp_job_refuse_nan(job, nfp_job_index(job, row, column), gpu->error);
}

static nfp_status run(nfp_gpu *gpu, const nfp_job *job, const nfp_options *options)
{
    nfp_conversion work = {nfp_gpu_view_of(&job->to), nfp_gpu_view_of(&job->from), job->quantizer,
                           job->first_index, .row_stride = job->row_stride};
    const bool may_refuse =
        job->repacks ? nfp_is_fnuz_twin(&job->to, &job->from) : job->quantizer.element.refuses_nan;
    if (may_refuse) {
        work.first_refused = nfp_gpu_take(gpu, sizeof *work.first_refused);
        nfp_gpu_fill(gpu, work.first_refused, 0xFF, sizeof *work.first_refused);
    }
    const nfp_tensor_size *size = &job->to.size;
    if (job->to.matrix_slots > size->scale_rows * size->scale_columns) /* There is padding. */
        nfp_gpu_fill(gpu, job->to.scales, 0, size->scale_bytes);

    if (!job->repacks)
        NFP_TRY(round_all(gpu, &work, job, options));
    else if (size->elements == 0)
        nfp_gpu_send(gpu, job->to.scales, job->from.scales, size->scale_bytes);
    else if (!nfp_view_has_blocks(&job->to) && job->to.format->bits >= 8)
        nfp_gpu_send(gpu, job->to.data, job->from.data, size->data_bytes);
    else
        nfp_repack_by_element(gpu, &work);
    return may_refuse ? report_refusal(gpu, &work, job) : gpu->status;
}

nfp_status nfp_gpu_convert(nfp_gpu *gpu, nfp_tensor *to, const nfp_tensor *from,
                           const nfp_options *options)
{
    options = nfp_options_or_defaults(options);
    nfp_job job;
    NFP_TRY(nfp_job_plan(&job, to, from, options, gpu->error));
    if (!job.repacks && nfp_has_global_scale(job.to.format) && job.quantizer.global_scale == 0) {
        double largest;
        NFP_TRY(nfp_gpu_largest_finite(gpu, &largest, &job.from));
        nfp_quantizer_calibrate(&job.quantizer, largest);
    }
    if (job.row_stride == job.from.columns && job.to.matrix_slots + job.from.matrix_slots == 0 &&
        nfp_view_can_flatten(&job.to) && nfp_view_can_flatten(&job.from)) {
        nfp_view_flatten(&job.to);
        nfp_view_flatten(&job.from);
    }
    NFP_TRY(run(gpu, &job, options));
    nfp_job_finish(&job, to, from);
    return NFP_OK;
}
