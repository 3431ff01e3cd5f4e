/* Moving one tensor from the input to the output. Each thread reads, converts and writes a piece
 * that fits its cache, and then takes the next. */
#include "io/convert/conversion.h"

#include "base/cpu.h"
#include "base/parallel.h"
#include "base/sizes.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_WORKERS = 16,         /* More would only wait for the file system. */
    WORKERS_BYTES = 96 << 20, /* For all their pieces. */
    TASKS_WORTH_A_THREAD = 4,
    COPIED_BYTES = 1 << 20, /* By one task. */
};

typedef struct worker {
    nfp_piece from, to;
    double largest;
    nfp_status status;
    uint64_t failed_task;
    nfp_error error;
} worker;

typedef struct transfer transfer;
typedef nfp_status task(const transfer *job, worker *self, uint64_t number);

struct transfer {
    const nfp_conversion *conversion;
    const nfp_binding *from, *to;
    nfp_options options;
    nfp_tiling tiling;
    worker workers[MAX_WORKERS];

    task *run;
    uint64_t tasks;
    uint64_t bytes; /* Of the input, that the tasks count for. */
    atomic_uint_fast64_t next;
};

/* ---- Tasks ---- */

static nfp_status copy_bytes(const transfer *job, worker *self, uint64_t number)
{
    const nfp_array *from = job->from->codes, *to = job->to->codes;
    const uint64_t start = number * COPIED_BYTES;
    return nfp_source_copy(to->source, to->offset + start, from->source, from->offset + start,
                           nfp_min(COPIED_BYTES, from->bytes - start), &self->error);
}

static nfp_status measure_piece(const transfer *job, worker *self, uint64_t number)
{
    const nfp_region region = nfp_tiling_region(&job->tiling, number);
    double largest;
    NFP_TRY(nfp_piece_read(&self->from, job->from, &region, &self->error));
    NFP_TRY(nfp_largest_finite(&largest, &self->from.tensor, &job->options, &self->error));
    if (largest > self->largest)
        self->largest = largest;
    return NFP_OK;
}

static nfp_status convert_region(const transfer *job, worker *self, const nfp_region *region)
{
    nfp_error *error = &self->error;
    const nfp_place place = nfp_tiling_place(&job->tiling, region);
    nfp_options options = job->options;
    options.first_index = place.first_index;
    options.row_stride = place.row_stride;
    const nfp_tensor description = nfp_piece_of(&job->to->entry.tensor, region);
    NFP_TRY(nfp_piece_read(&self->from, job->from, region, error));
    NFP_TRY(nfp_piece_prepare(&self->to, &description, error));
    NFP_TRY(nfp_convert(&self->to.tensor, &self->from.tensor, &options, error));
    if (job->to->global && place.first_index == 0)
        NFP_TRY(nfp_write_global_scale(job->to, &self->to.tensor, error));
    return nfp_piece_write(job->to, region, &self->to, error);
}

static nfp_status convert_piece(const transfer *job, worker *self, uint64_t number)
{
    const nfp_region region = nfp_tiling_region(&job->tiling, number);
    return convert_region(job, self, &region);
}

/* It may still have scales. */
static nfp_status convert_empty(const transfer *job, worker *self, uint64_t number)
{
    (void)number;
    return convert_region(job, self, &(nfp_region){.size = job->tiling.whole});
}

static uint64_t pieces_across(const nfp_tiling *tiling)
{
    return nfp_divide_up(tiling->whole.columns, tiling->piece.columns);
}

static nfp_status convert_band(const transfer *job, worker *self, uint64_t number)
{
    const uint64_t across = pieces_across(&job->tiling);
    return nfp_quantize_long_rows(job->to, job->from, &job->tiling, number * across, across,
                                  job->options, &self->error);
}

/* ---- Sharing them among threads ---- */

static nfp_status report(const transfer *job, uint64_t tasks_done, nfp_error *error)
{
    const nfp_conversion *conversion = job->conversion;
    const uint64_t done =
        nfp_min(conversion->done + job->bytes / job->tasks * tasks_done, conversion->total);
    if (conversion->progress && !conversion->progress(conversion->context, done, conversion->total))
        return nfp_fail(error, NFP_ERR_SYSTEM, "the conversion was interrupted");
    return NFP_OK;
}

static void work(void *context, uint64_t begin, uint64_t end, unsigned thread)
{
    (void)begin;
    (void)end;
    transfer *job = context;
    worker *self = &job->workers[thread];
    for (uint64_t number; (number = atomic_fetch_add(&job->next, 1)) < job->tasks;) {
        self->status = job->run(job, self, number);
        if (self->status == NFP_OK && thread == 0)
            self->status = report(job, number + 1, &self->error);
        if (self->status != NFP_OK) {
            self->failed_task = number;
            atomic_store(&job->next, job->tasks);
        }
    }
}

static nfp_status run_tasks(transfer *job, task *run, uint64_t tasks, nfp_error *error)
{
    unsigned threads = 1;
    if (tasks >= 2 * (uint64_t)TASKS_WORTH_A_THREAD) {
        NFP_TRY(nfp_threads_choose(&threads, job->conversion->options.threads, error));
        const nfp_axes piece = job->tiling.piece;
        const uint64_t bytes = piece.matrices * piece.rows * piece.columns * 2 * sizeof(double);
        const uint64_t room = nfp_max(WORKERS_BYTES / nfp_max(bytes, 1), 1);
        threads = (unsigned)nfp_min(nfp_min(threads, MAX_WORKERS),
                                    nfp_min(room, tasks / TASKS_WORTH_A_THREAD));
    }
    job->run = run;
    job->tasks = tasks;
    atomic_store(&job->next, 0);
    nfp_parallel_for(work, job, threads, threads);

    /* Tasks start in order, so the first to fail is the same on any number of threads. */
    const worker *first = NULL;
    for (const worker *each = job->workers; each < job->workers + threads; each++)
        if (each->status != NFP_OK && (!first || each->failed_task < first->failed_task))
            first = each;
    return first ? nfp_fail(error, first->status, "%s", first->error.message) : NFP_OK;
}

static nfp_status measure_global_scale(transfer *job, nfp_error *error)
{
    NFP_TRY(run_tasks(job, measure_piece, job->tiling.count, error));
    double largest = 0;
    for (const worker *each = job->workers; each < job->workers + MAX_WORKERS; each++)
        largest = each->largest > largest ? each->largest : largest;
    return nfp_global_scale(&job->options.global_scale, job->to->entry.tensor.format,
                            job->from->entry.tensor.format, largest, &job->options, error);
}

static nfp_status run_step(transfer *job, const nfp_step *step, nfp_error *error)
{
    if (step->action == NFP_COPY) {
        job->bytes = step->entry->stored_bytes;
        return run_tasks(job, copy_bytes, nfp_divide_up(job->bytes, COPIED_BYTES), error);
    }
    const nfp_tensor *to = &job->to->entry.tensor;
    nfp_tiling *tiling = &job->tiling;
    nfp_tiling_add(tiling, &step->entry->tensor);
    nfp_tiling_add(tiling, to);
    nfp_tiling_finish(tiling);
    if (tiling->count == 0)
        return run_tasks(job, convert_empty, 1, error);

    const bool rounds = step->action == NFP_ROUND;
    const nfp_axes block = nfp_block_of(to);
    if (rounds && (job->to->global || block.matrices == 0) && job->options.global_scale == 0 &&
        tiling->count > 1)
        NFP_TRY(measure_global_scale(job, error));
    job->bytes = step->entry->stored_bytes;
    if (rounds && block.matrices && block.columns == 0 && pieces_across(tiling) > 1)
        return run_tasks(job, convert_band, tiling->count / pieces_across(tiling), error);
    return run_tasks(job, convert_piece, tiling->count, error);
}

nfp_status nfp_transfer(const nfp_conversion *conversion, const nfp_step *step,
                        const nfp_binding *to, nfp_error *error)
{
    transfer job = {.conversion = conversion, .from = nfp_binding_of(step->entry), .to = to};
    if (step->action == NFP_ROUND)
        job.options = conversion->options;
    job.options.threads = 1;
    const nfp_status status = run_step(&job, step, error);
    for (worker *each = job.workers; each < job.workers + MAX_WORKERS; each++) {
        nfp_piece_free(&each->from);
        nfp_piece_free(&each->to);
    }
    return status;
}
