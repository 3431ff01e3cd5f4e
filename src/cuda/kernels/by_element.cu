// Any conversion of any tensor, through the definitions that the CPU uses.
#include "cuda/kernels/launch.cuh"

extern "C" {
#include "block/default_scales.h"
#include "cuda/conversion.h"
#include "tensor/fnuz.h"
}

// A thread takes this many codes of a row, since they fill whole bytes.
constexpr uint64_t GROUP = 8;

struct group {
    uint64_t row, begin, end;
};

static uint64_t groups_from(const nfp_view &view, uint64_t first)
{
    return first < view.size.elements ? view.rows * nfp_divide_up(view.columns - first, GROUP) : 0;
}

// It is empty for a thread that is to spare.
DEVICE group own_group(const nfp_view &view, uint64_t first)
{
    const uint64_t in_row = nfp_divide_up(view.columns - first, GROUP);
    const uint64_t row = thread_index() / in_row;
    const uint64_t begin = first + (thread_index() - row * in_row) * GROUP;
    return {row, begin, row < view.rows ? nfp_min(begin + GROUP, view.columns) : begin};
}

static __global__ void search(PARAMETER nfp_conversion job, uint64_t first)
{
    const nfp_view from = view_of(job.from);
    const uint32_t counted = job.quantizer.counted;
    const group own = own_group(from, first);
    nfp_cell found = {0};
    for (uint64_t column = own.begin; column < own.end; column++) {
        const double value = nfp_view_value_to_round(&from, own.row, column);
        const bool counts = isnan(value) ? counted == NFP_COUNT_ALL
                                         : isfinite(value) || counted != NFP_COUNT_FINITE;
        if (counts)
            found.order = nfp_max(found.order, nfp_double_bits(value) & INT64_MAX);
        if (column + 1 < own.end && job.to.view.block_columns > 1)
            continue;
        // A look is far cheaper than an atomic, and nearly always enough.
        nfp_cell *cell = &job.cells[nfp_cell_index(&job.to.view, own.row, column)];
        if (found.order > *static_cast<volatile unsigned long long *>(&cell->order))
            atomicMax(&cell->order, found.order);
        found.order = 0;
    }
}

static __global__ void choose(PARAMETER nfp_conversion job, uint64_t count)
{
    if (thread_index() >= count)
        return;
    nfp_cell *cell = &job.cells[thread_index()];
    const nfp_format scale = job.to.format.scale;
    cell->scale = scale == NFP_E8M0   ? nfp_mx_scale(&job.quantizer, cell->largest)
                  : scale == NFP_E4M3 ? nfp_nvfp4_scale(&job.quantizer, cell->largest)
                                      : nfp_ratio_scale(&job.quantizer, cell->largest);
}

static __global__ void cast(PARAMETER nfp_conversion job, uint64_t first)
{
    const nfp_view to = view_of(job.to), from = view_of(job.from);
    const nfp_encoder &encoder = job.quantizer.element;
    const group own = own_group(from, first);
    for (uint64_t column = own.begin; column < own.end; column++) {
        const nfp_exact value =
            nfp_view_has_blocks(&from)
                ? nfp_exact_from_double(nfp_view_element(&from, own.row, column).value)
                : nfp_exact_from_any(from.format, nfp_view_code(&from, own.row, column));
        if (value.kind == NFP_EXACT_NAN && encoder.refuses_nan)
            atomicMin(job.first_refused, (unsigned long long)(own.row * from.columns + column));
        const uint64_t index = job.first_index + own.row * job.row_stride + column;
        nfp_store_code(nfp_view_data(&to, own.row, 0), column, to.bits,
                       nfp_encoder_round(&encoder, value, index));
    }
}

static __global__ void quantize(PARAMETER nfp_conversion job, uint64_t first)
{
    const nfp_view to = view_of(job.to), from = view_of(job.from);
    const bool wide = nfp_view_is_wider_than_f32(&from);
    const group own = own_group(from, first);
    for (uint64_t column = own.begin; column < own.end; column++) {
        const nfp_scale scale = job.cells[nfp_cell_index(&to, own.row, column)].scale;
        if (to.matrix_slots != 0 && nfp_view_starts_block(&to, own.row, column))
            nfp_store_code(to.scales, nfp_view_slot_at(&to, own.row, column), to.scale_bits,
                           scale.code);
        const double value = nfp_view_value_to_round(&from, own.row, column);
        const uint64_t index = job.first_index + own.row * job.row_stride + column;
        nfp_store_code(nfp_view_data(&to, own.row, 0), column, to.bits,
                       nfp_quantize_element(&job.quantizer, value, wide, scale.factor, index));
    }
}

static __global__ void repack(PARAMETER nfp_conversion job)
{
    const nfp_view to = view_of(job.to), from = view_of(job.from);
    const bool to_fnuz = nfp_is_fnuz_twin(&to, &from);
    const group own = own_group(from, 0);
    for (uint64_t column = own.begin; column < own.end; column++) {
        const auto code =
            uint8_t(nfp_view_code(&from, own.row, column) & ((1U << to.format->bits) - 1));
        nfp_store_code(nfp_view_data(&to, own.row, 0), column, to.bits,
                       to_fnuz ? nfp_fnuz_code(code) : code);

        const uint64_t place = own.row * to.columns + column;
        const bool has_scale = to.matrix_slots ? nfp_view_starts_block(&to, own.row, column)
                                               : nfp_view_has_blocks(&to) && place == 0;
        if (!has_scale)
            continue;
        uint64_t scale =
            nfp_load_code(from.scales, nfp_view_slot_at(&from, own.row, column), to.scale_bits);
        if (to_fnuz && !nfp_double_scale(&scale, nfp_layout_of(to.format->scale)))
            atomicMin(job.first_refused, (unsigned long long)place);
        nfp_store_code(to.scales, nfp_view_slot_at(&to, own.row, column), to.scale_bits, scale);
    }
}

void nfp_search_by_element(nfp_gpu *gpu, const nfp_conversion *job, uint64_t first)
{
    launch_for(gpu, search, groups_from(job->from.view, first), *job, first);
}

void nfp_choose_scales(nfp_gpu *gpu, const nfp_conversion *job, uint64_t count)
{
    launch_for(gpu, choose, count, *job, count);
}

void nfp_round_by_element(nfp_gpu *gpu, const nfp_conversion *job, uint64_t first)
{
    launch_for(gpu, nfp_view_has_blocks(&job->to.view) ? quantize : cast,
               groups_from(job->from.view, first), *job, first);
}

void nfp_repack_by_element(nfp_gpu *gpu, const nfp_conversion *job)
{
    launch_for(gpu, repack, groups_from(job->from.view, 0), *job);
}
