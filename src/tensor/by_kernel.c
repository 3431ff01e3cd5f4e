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

/* Stored scales as floats, with the global scale applied. */
static void decode_scales(float *factors, const nfp_job *job, const uint8_t *codes, size_t count)
{
    const nfp_view *from = &job->from;
    const nfp_recoding to_floats = {
        .from = from->format->scale,
        .from_bits = from->scale_bits,
        .scaling = {from->global_scale != 1 ? &from->global_scale : NULL, NFP_ONE_BLOCK,
                    .divides = from->global_divides},
        .to = &job->floats,
        .to_bits = 32,
    };
    nfp_recode(job->kernels, (uint8_t *)factors, codes, count, 0, &to_floats);
}

void nfp_job_tabulate_scales(nfp_job *job)
{
    const nfp_view *from = &job->from;
    if (from->scale_bits != 8 || from->block_columns == 1)
        return;
    uint8_t codes[NFP_COUNT_OF(job->scale_table)];
    for (size_t code = 0; code < sizeof codes; code++)
        codes[code] = (uint8_t)code;
    decode_scales(job->scale_table, job, codes, sizeof codes);
    job->has_scale_table = true;
    if (from->format->scale == NFP_E4M3) {
        job->scale_table[0xFF] = NAN;
        job->has_scale_table = isfinite(job->scale_table[0x7E]);
    }
}

/* What each block of the run multiplies its elements by. */
static nfp_scaling load_factors(run_buffer *buffer, const nfp_job *job, run at)
{
    const nfp_view *from = &job->from;
    if (!nfp_view_has_blocks(from))
        return (nfp_scaling){.factors = NULL};
    const size_t count = blocks_in(from, at.count);
    if (job->has_scale_table)
        return (nfp_scaling){
            job->scale_table, block_shift(from),
            .picks = nfp_view_load_scales(buffer->bytes, from, at.row, at.column, count)};

    uint8_t gathered[NFP_RUN];
    decode_scales(buffer->floats, job,
                  nfp_view_load_scales(gathered, from, at.row, at.column, count), count);
    memset(&buffer->floats[count], 0, NFP_GROUP * sizeof(float));
    return (nfp_scaling){buffer->floats, .shift = block_shift(from)};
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

static nfp_recoding quantizing(const nfp_job *job, const float *factors)
{
    const nfp_quantizer *quantizer = &job->quantizer;
    return (nfp_recoding){
        .from = value_format(job),
        .from_bits = value_format(job) == NFP_F32 ? 32 : 16,
        .scaling = {factors, block_shift(&job->to), quantizer->divides,
                    .keeps_tiny = nfp_quantizer_keeps_tiny(quantizer)},
        .to = &quantizer->element,
        .to_bits = job->to.bits,
        .streaming = job->streaming,
    };
}

/* For a tile that is one run wide, or one block. */
static void quantize_in_steps(const nfp_job *job, nfp_tile tile)
{
    run_buffer factors;
    run_buffer decoded;
    run_buffer rounded;
    choose_scales(&factors, job, tile);
    for (run at = first_run(tile); at.count; at = next_run(tile, at)) {
        nfp_recoding how = quantizing(job, factors.floats);
        const uint8_t *values = load_values(&decoded, job, at);
        if (job->quantizer.through)
            values = round_through(&rounded, &how, values, job, at.count);
        nfp_recode(job->kernels, nfp_view_data(&job->to, at.row, at.column), values, at.count,
                   nfp_job_index(job, at.row, at.column), &how);
    }
}

/* Returns how many of the tile's columns the kernels' shortcut did. */
static uint64_t quantize_at_once(const nfp_job *job, nfp_tile tile)
{
    const nfp_view *to = &job->to;
    if (!job->kernels->quantize || to->scale_bits != 8 || to->block_rows != 1 ||
        job->from.format->format != value_format(job))
        return 0;
    uint8_t scales[NFP_TILE_WIDTH / 16];
    nfp_recoding how = quantizing(job, NULL);
    how.bypasses_cache = job->streaming && nfp_cpu_streams_well();
    const size_t done = job->kernels->quantize(nfp_view_data(to, tile.row, tile.column), scales,
                                               nfp_view_data(&job->from, tile.row, tile.column),
                                               tile.columns, &how, &job->quantizer);
    nfp_view_store_scales(to, tile.row, tile.column, scales, done >> block_shift(to));
    return done;
}

static void quantize(const nfp_job *job, nfp_tile tile)
{
    const uint64_t end = tile.column + tile.columns;
    const uint64_t width = nfp_max(NFP_RUN, job->to.block_columns);
    while (tile.column < end) {
        tile.columns = end - tile.column;
        const uint64_t done = quantize_at_once(job, tile);
        tile.columns = done ? done : nfp_min(tile.columns, width);
        if (!done)
            quantize_in_steps(job, tile);
        tile.column += tile.columns;
    }
}

/* The kernels stop at f32, every value of which is a double. */
static void widen(const nfp_job *job, nfp_tile tile)
{
    run_buffer decoded;
    for (run at = first_run(tile); at.count; at = next_run(tile, at)) {
        decode_run(decoded.bytes, (nfp_recoding){.to = &job->floats, .to_bits = 32}, job, at);
        uint8_t *to = nfp_view_data(&job->to, at.row, at.column);
        for (size_t i = 0; i < at.count; i++) {
            const double value = decoded.floats[i];
            memcpy(to + i * sizeof value, &value, sizeof value);
        }
    }
}

static bool cast(const nfp_job *job, nfp_tile tile)
{
    const nfp_recoding how = {.to = &job->quantizer.element,
                              .to_bits = job->to.bits,
                              .streaming = job->streaming && !nfp_cpu_reads_ahead_well(),
                              .bypasses_cache = job->streaming && nfp_cpu_streams_well()};
    /* Only the source's scales need a buffer, which holds NFP_RUN of them. */
    const uint64_t width = job->from.block_columns == 1 ? NFP_RUN : NFP_TILE_WIDTH;
    bool met_nan = false;
    for (uint64_t done = 0; done < tile.columns; done += width) {
        const run at = {tile.row, tile.column + done, nfp_min(width, tile.columns - done)};
        met_nan |= decode_run(nfp_view_data(&job->to, at.row, at.column), how, job, at);
    }
    return met_nan;
}

static bool convert(const nfp_job *job, nfp_tile tile)
{
    if (nfp_view_has_blocks(&job->to))
        quantize(job, tile);
    else if (job->to.bits == 64)
        widen(job, tile);
    else
        return cast(job, tile);
    return false;
}

const nfp_worker nfp_kernel_worker = {convert, largest_finite};
