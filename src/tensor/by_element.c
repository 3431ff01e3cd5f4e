/* Converting a tile one element at a time, through exact values. */
#include "tensor/job.h"

#include "base/sizes.h"

static double value_at(const nfp_job *job, uint64_t row, uint64_t column)
{
    if (job->from.format->format != NFP_F64)
        return nfp_view_value_to_round(&job->from, row, column);
    double value;
    memcpy(&value, nfp_view_data(&job->from, row, column), sizeof value);
    return value;
}

static double largest_in(const nfp_job *job, nfp_tile block, uint32_t counted)
{
    double largest = 0;
    for (uint64_t row = block.row; row < block.row + block.rows; row++) {
        for (uint64_t column = block.column; column < block.column + block.columns; column++) {
            const double magnitude = fabs(value_at(job, row, column));
            if (isnan(magnitude) && counted == NFP_COUNT_ALL)
                return NAN;
            if (magnitude > largest && (isfinite(magnitude) || counted != NFP_COUNT_FINITE))
                largest = magnitude;
        }
    }
    return largest;
}

static double largest_finite(const nfp_job *job, nfp_tile tile)
{
    return largest_in(job, tile, NFP_COUNT_FINITE);
}

static void quantize_block(const nfp_job *job, nfp_tile block)
{
    const nfp_quantizer *quantizer = &job->quantizer;
    const bool chooses = nfp_job_chooses_scales(job);
    const nfp_scale scale =
        quantizer->choose(quantizer, chooses ? largest_in(job, block, quantizer->counted) : 0);
    if (chooses)
        nfp_view_store_scales(&job->to, block.row, block.column, (const uint8_t *)&scale.code, 1);

    const bool wide = nfp_view_is_wider_than_f32(&job->from);
    for (uint64_t row = block.row; row < block.row + block.rows; row++) {
        for (uint64_t column = block.column; column < block.column + block.columns; column++) {
            const uint64_t code =
                nfp_quantize_element(quantizer, value_at(job, row, column), wide, scale.factor,
                                     nfp_job_index(job, row, column));
            nfp_store_code(nfp_view_data(&job->to, row, 0), column, job->to.bits, code);
        }
    }
}

static bool cast_run(const nfp_job *job, nfp_tile run)
{
    const nfp_view *from = &job->from;
    const nfp_encoder encoder = job->quantizer.element;
    uint8_t *codes = nfp_view_data(&job->to, run.row, 0);
    bool met_nan = false;
    for (uint64_t column = run.column; column < run.column + run.columns; column++) {
        /* A double would round a large integer. */
        const nfp_exact value =
            from->format->kind == NFP_KIND_INTEGER
                ? nfp_exact_from_any(from->format, nfp_view_code(from, run.row, column))
                : nfp_exact_from_double(value_at(job, run.row, column));
        met_nan |= value.kind == NFP_EXACT_NAN;
        nfp_store_code(codes, column, job->to.bits,
                       nfp_encoder_round(&encoder, value, nfp_job_index(job, run.row, column)));
    }
    return met_nan;
}

static bool convert(const nfp_job *job, nfp_tile tile)
{
    if (!nfp_view_has_blocks(&job->to))
        return cast_run(job, tile);
    const uint64_t end = tile.column + tile.columns;
    for (nfp_tile block = tile; block.column < end; block.column += block.columns) {
        block.columns = nfp_min(job->to.block_columns, end - block.column);
        quantize_block(job, block);
    }
    return true;
}

const nfp_worker nfp_element_worker = {convert, largest_finite};
