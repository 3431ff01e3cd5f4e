/* Converting a tile with the kernels, a run of one row at a time. */
#include "tensor/job.h"

#include "base/sizes.h"

/* One 32-bit word for each element of a run, and what a kernel may touch past them. */
typedef union run_buffer {
    _Alignas(64) float floats[NFP_RUN + NFP_GROUP];
    uint32_t words[NFP_RUN + NFP_GROUP];
    uint8_t bytes[(NFP_RUN + NFP_GROUP) * sizeof(float)];
} run_buffer;

typedef struct run {
    uint64_t row, column;
    size_t count;
} run;

/* Steps through a tile: for (run at = first_run(tile); at.count; at = next_run(tile, at)) */
static run first_run(nfp_tile tile)
{
    return (run){tile.row, tile.column, nfp_min(tile.columns, NFP_RUN)};
}

static run next_run(nfp_tile tile, run last)
{
    const uint64_t column = last.column + last.count;
    const uint64_t left = tile.column + tile.columns - column;
    if (left)
        return (run){last.row, column, nfp_min(left, NFP_RUN)};
    return (run){last.row + 1, tile.column,
                 last.row + 1 < tile.row + tile.rows ? first_run(tile).count : 0};
}

static int block_shift(const nfp_view *view)
{
    return __builtin_ctzll(view->block_columns);
}

static size_t blocks_in(const nfp_view *view, uint64_t columns)
{
    return ((columns - 1) >> block_shift(view)) + 1;
}

/* ---- Reading ---- */

/* What each block of the run multiplies its elements by. */
static nfp_scaling load_factors(run_buffer *factors, const nfp_job *job, run at)
{
    const nfp_view *from = &job->from;
    if (!nfp_view_has_blocks(from))
        return (nfp_scaling){NULL};

    uint8_t gathered[NFP_RUN];
    const size_t count = blocks_in(from, at.count);
    const uint8_t *codes = nfp_view_load_scales(gathered, from, at.row, at.column, count);
    const nfp_recoding to_floats = {
        .from = from->format->scale,
        .from_bits = from->scale_bits,
        .scaling = {from->global_scale != 1 ? &from->global_scale : NULL, NFP_ONE_BLOCK,
                    .divides = from->global_divides},
        .to = &job->floats,
        .to_bits = 32,
    };
    nfp_recode(job->kernels, factors->bytes, codes, count, 0, &to_floats);
    memset(&factors->floats[count], 0, NFP_GROUP * sizeof(float));
    return (nfp_scaling){factors->floats, .shift = block_shift(from)};
}

static bool decode_run(uint8_t *to, nfp_recoding how, const nfp_job *job, run at)
{
    run_buffer factors;
    how.from = job->from.format->element;
    how.from_bits = job->from.bits;
    how.scaling = load_factors(&factors, job, at);
    return nfp_recode(job->kernels, to, nfp_view_data(&job->from, at.row, at.column), at.count,
                      nfp_job_index(job, at.row, at.column), &how);
}

/* The format in which load_values gives the source. */
static nfp_format value_format(const nfp_job *job)
{
    const nfp_format source = job->from.format->format;
    return source == NFP_BF16 || source == NFP_F16 ? source : NFP_F32;
}

/* The run's values: in place, or else decoded into `buffer`. */
static const uint8_t *load_values(run_buffer *buffer, const nfp_job *job, run at)
{
    if (job->from.format->format == value_format(job))
        return nfp_view_data(&job->from, at.row, at.column);
    decode_run(buffer->bytes, (nfp_recoding){.to = &job->floats, .to_bits = 32}, job, at);
    return buffer->bytes;
}

static void find_maxima(uint32_t *maxima, size_t count, const nfp_job *job, nfp_tile tile,
                        int shift, uint32_t counted)
{
    const nfp_search search = {value_format(job), shift, counted};
    run_buffer decoded;
    memset(maxima, 0, (count + NFP_GROUP) * sizeof *maxima);
    for (run at = first_run(tile); at.count; at = next_run(tile, at))
        nfp_raise_maxima(job->kernels, maxima, load_values(&decoded, job, at), at.count, &search);
}

static double largest_finite(const nfp_job *job, nfp_tile tile)
{
    uint32_t maxima[1 + NFP_GROUP];
    find_maxima(maxima, 1, job, tile, NFP_ONE_BLOCK, NFP_COUNT_FINITE);
    return nfp_exact_to_double(nfp_exact_from_element(NFP_F32, maxima[0]));
}

/* ---- Writing ---- */

static void choose_scales(run_buffer *factors, const nfp_job *job, nfp_tile tile)
{
    const nfp_quantizer *quantizer = &job->quantizer;
    if (!nfp_job_chooses_scales(job)) {
        factors->floats[0] = quantizer->choose(quantizer, 0).factor;
        return;
    }
    const size_t count = blocks_in(&job->to, tile.columns);
    run_buffer maxima;
    run_buffer codes;
    find_maxima(maxima.words, count, job, tile, block_shift(&job->to), quantizer->counted);
    memset(&factors->floats[count], 0, NFP_GROUP * sizeof(float));
    job->kernels->choose_scales(codes.bytes, factors->floats, maxima.words, count, quantizer);
    nfp_view_store_scales(&job->to, tile.row, tile.column, codes.bytes, count);
}

/* Does the scaling of `how` alone, into `buffer`, and changes `how` to do the rest from there. */
static const uint8_t *round_through(run_buffer *buffer, nfp_recoding *how, const uint8_t *values,
                                    const nfp_job *job, size_t count)
{
    const nfp_encoder between = nfp_default_encoder(job->quantizer.through);
    const nfp_recoding first = {how->from, how->from_bits, how->scaling, &between,
                                .to_bits = between.layout.bits};
    nfp_recode(job->kernels, buffer->bytes, values, count, 0, &first);
    how->from = between.format;
    how->from_bits = first.to_bits;
    how->scaling.factors = NULL;
    return buffer->bytes;
}

static void quantize(const nfp_job *job, nfp_tile tile)
{
    const nfp_quantizer *quantizer = &job->quantizer;
    run_buffer factors;
    run_buffer decoded;
    run_buffer rounded;
    choose_scales(&factors, job, tile);
    for (run at = first_run(tile); at.count; at = next_run(tile, at)) {
        nfp_recoding how = {
            .from = value_format(job),
            .from_bits = value_format(job) == NFP_F32 ? 32 : 16,
            .scaling = {factors.floats, block_shift(&job->to), quantizer->divides,
                        nfp_quantizer_keeps_tiny(quantizer)},
            .to = &quantizer->element,
            .to_bits = job->to.bits,
            .streaming = job->streaming,
        };
        const uint8_t *values = load_values(&decoded, job, at);
        if (quantizer->through)
            values = round_through(&rounded, &how, values, job, at.count);
        nfp_recode(job->kernels, nfp_view_data(&job->to, at.row, at.column), values, at.count,
                   nfp_job_index(job, at.row, at.column), &how);
    }
}

/* The kernels stop at f32, every value of which is a double. */
static bool widen(uint8_t *to, const nfp_job *job, run at)
{
    run_buffer decoded;
    decode_run(decoded.bytes, (nfp_recoding){.to = &job->floats, .to_bits = 32}, job, at);
    for (size_t i = 0; i < at.count; i++) {
        const double value = decoded.floats[i];
        memcpy(to + i * sizeof value, &value, sizeof value);
    }
    return true;
}

static bool convert(const nfp_job *job, nfp_tile tile)
{
    if (nfp_view_has_blocks(&job->to)) {
        quantize(job, tile);
        return true;
    }
    const run all = {tile.row, tile.column, tile.columns};
    uint8_t *to = nfp_view_data(&job->to, all.row, all.column);
    if (job->to.bits == 64)
        return widen(to, job, all);
    const nfp_recoding how = {.to = &job->quantizer.element,
                              .to_bits = job->to.bits,
                              .streaming = job->streaming,
                              .bypasses_cache = job->streaming && nfp_cpu_streams_well()};
    return decode_run(to, how, job, all);
}

const nfp_worker nfp_kernel_worker = {convert, largest_finite};
