// Decoding a product's operands, and computing any unit's result by its definition.
#include "cuda/kernels/order.cuh"

// ---- The operands, as in matmul/operand.c ----

DEVICE float stored_value(const nfp_view &view, uint64_t row, uint64_t k, bool keeps_low_bits)
{
    const nfp_format element = view.format->element;
    const uint64_t code = nfp_view_code(&view, row, k);
    if (element == NFP_F32 || (element == NFP_TF32 && keeps_low_bits))
        return __uint_as_float(uint32_t(code));
    return nfp_exact_to_float(nfp_exact_from_element(element, code));
}

DEVICE float value_for(const nfp_arithmetic &unit, const nfp_matmul_operand &operand, uint64_t row,
                       uint64_t k)
{
    if (operand.dequantized)
        return float(nfp_view_element(&operand.view, row, k).value);
    const float value = stored_value(operand.view, row, k, unit.length > 1);
    if (unit.scheme == NFP_SCHEME_PAIRWISE)
        return fabsf(value) < nfp_power_of_two(operand.min_exponent) ? 0 : value;
    const uint32_t unused = (1U << nfp_layout_unused_bits(nfp_layout_of(NFP_TF32))) - 1;
    return operand.view.bits == 32 && unit.length > 1
               ? __uint_as_float(__float_as_uint(value) & ~unused)
               : value;
}

DEVICE float scale_for(const nfp_gpu_operand &parameter, const nfp_matmul_operand &operand,
                       uint64_t row, uint64_t k)
{
    if (operand.given_scales) {
        const nfp_view given = view_of(parameter.given_scales);
        const uint64_t index = row / operand.given_scale_rows * operand.spans + k / operand.span;
        return float(nfp_view_element(&given, index / given.columns, index % given.columns).value);
    }
    const nfp_view &view = operand.view;
    const uint64_t code =
        nfp_load_code(view.scales, nfp_view_slot_at(&view, row, k), view.scale_bits);
    const float scale = nfp_exact_to_float(nfp_exact_from_element(view.format->scale, code));
    return operand.in_groups && scale < 0 ? -scale : scale;
}

static __global__ void load(PARAMETER nfp_gpu_operand parameter, nfp_arithmetic unit)
{
    const nfp_matmul_operand operand = operand_of(parameter);
    const nfp_view &view = operand.view;
    const uint64_t index = thread_index(), panel = index / NFP_PANEL / operand.depth;
    const uint64_t k = index / NFP_PANEL - panel * operand.depth;
    const uint64_t row = panel * NFP_PANEL + index % NFP_PANEL;
    const uint64_t matrix = row / operand.matrix_rows, within = row - matrix * operand.matrix_rows;
    if (matrix >= operand.matrices)
        return;
    const uint64_t source = matrix * view.matrix_rows + within;
    const bool is_padding = within >= view.matrix_rows || k >= view.columns;
    if (operand.wide_values)
        operand.wide_values[index] =
            is_padding ? 0 : __longlong_as_double(nfp_view_code(&view, source, k));
    else
        operand.values[index] = is_padding ? 0 : value_for(unit, operand, source, k);
    if (operand.scales && !is_padding && (k & (operand.span - 1)) == 0)
        *const_cast<float *>(nfp_operand_scales(&operand, row, k)) =
            scale_for(parameter, operand, source, k);
}

static __global__ void measure(PARAMETER nfp_gpu_operand parameter)
{
    const nfp_matmul_operand &operand = parameter.operand;
    if (thread_index() >= operand.matrices * operand.matrix_rows)
        return;
    nfp_row_figures figures = nfp_no_values();
    for (uint64_t k = 0; k < operand.depth; k++)
        nfp_row_include(&figures, nfp_operand_value(&operand, thread_index(), k));
    figures.norm = sqrt(figures.norm);
    parameter.figures[thread_index()] = figures;
}

// ---- A thread for each element of D ----

DEVICE corner own_corner(const nfp_gpu_product &job)
{
    const uint64_t rows = job.a.operand.view.matrix_rows, columns = job.b.operand.view.matrix_rows;
    return {thread_index() / columns / rows, thread_index() / columns % rows,
            thread_index() % columns};
}

static __global__ void __launch_bounds__(THREADS) sum_remaining(PARAMETER nfp_gpu_product job)
{
    if (thread_index() >= job.elements || !isnan(static_cast<float *>(job.d)[thread_index()]))
        return;
    const nfp_matmul_operand a = operand_of(job.a), b = operand_of(job.b);
    const corner at = own_corner(job);
    sum_in_order<1>(job, at, [&](float(&sums)[1][1], uint64_t begin, uint64_t end) {
        sums[0][0] = nfp_chain(&job.unit, &a, padded_row(a, at.matrix, at.row), &b,
                               padded_row(b, at.matrix, at.column), sums[0][0], begin, end);
    });
}

static __global__ void __launch_bounds__(THREADS) sum_exactly(PARAMETER nfp_gpu_product job)
{
    if (thread_index() >= job.elements)
        return;
    const corner at = own_corner(job);
    const nfp_side a = {&job.a.operand, padded_row(job.a.operand, at.matrix, at.row)};
    const nfp_side b = {&job.b.operand, padded_row(job.b.operand, at.matrix, at.column)};
    const uint64_t depth = a.operand->depth;
    double products = 0;
    for (uint64_t k = 0; k < depth; k++)
        products = fma(nfp_operand_value(a.operand, a.row, k),
                       nfp_operand_value(b.operand, b.row, k), products);

    const double c = job.c ? static_cast<const double *>(job.c)[thread_index()] : 0;
    const double error =
        nfp_error_of_doubles(&job.a.figures[a.row], &job.b.figures[b.row], c, depth);
    const double sum =
        nfp_settle_sum(a, b, products, c, error, job.to_doubles ? &job.rounding : nullptr);
    static_cast<double *>(job.d)[thread_index()] = isnan(sum) ? double(NAN) : sum;
}

static __global__ void unify_nans(uint8_t *codes, nfp_format format, uint64_t count)
{
    if (thread_index() < count)
        nfp_use_one_nan(codes, thread_index(), format, format == NFP_F32 ? 32 : 16);
}

void nfp_load_operand(nfp_gpu *gpu, const nfp_gpu_operand *operand, const nfp_arithmetic *unit)
{
    const uint64_t rows = operand->operand.matrices * operand->operand.matrix_rows;
    launch_for(gpu, load, rows * operand->operand.depth, *operand, *unit);
    if (operand->figures)
        launch_for(gpu, measure, rows, *operand);
}

void nfp_sum_exactly(nfp_gpu *gpu, const nfp_gpu_product *job)
{
    launch_for(gpu, sum_exactly, job->elements, *job);
}

void nfp_sum_remaining(nfp_gpu *gpu, const nfp_gpu_product *job)
{
    launch_for(gpu, sum_remaining, job->elements, *job);
}

void nfp_unify_nans(nfp_gpu *gpu, const nfp_tensor *d, uint64_t count)
{
    if (d->format == NFP_F32 || d->format == NFP_BF16 || d->format == NFP_F16)
        launch_for(gpu, unify_nans, count, static_cast<uint8_t *>(d->data), d->format, count);
}
