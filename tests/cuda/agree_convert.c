#include "twins.h"

#include <math.h>

static nfp_tensor any_shape(void)
{
    nfp_tensor shape = {.rank = (uint32_t)ONE_OF(0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 3)};
    uint64_t *extent = shape.shape;
    if (shape.rank > 2)
        *extent++ = 1 + below(3);
    if (shape.rank > 1)
        *extent++ = one_in(6) ? 120 + below(20) : below(40);
    *extent = one_in(4) ? below(300) : (uint64_t)ONE_OF(16, 32, 32, 32) * (1 + below(9));
    if (shape.rank == 1 && one_in(2))
        *extent = *extent * 64 + (one_in(2) ? below(32) : 0);
    return shape;
}

static nfp_options any_options(const nfp_format_info *target)
{
    nfp_options options = {.seed = below(UINT64_MAX)};
    if (one_in(5))
        options.rounding = (nfp_rounding)below(NFP_ROUND_STOCHASTIC + 1);
    if (one_in(5))
        options.overflow = (nfp_overflow)below(NFP_OVERFLOW_SPECIAL + 1);
    if (target->scale == NFP_E8M0 && one_in(2))
        options.scale_rule = (nfp_scale_rule)below(NFP_SCALE_CEIL + 1);
    if (one_in(3))
        options.like = (nfp_producer)below(NFP_LIKE_CUDA + 1);
    if (one_in(2) && target->scale != NFP_E8M0)
        options.global_scale =
            ldexpf(1 + (float)below(1 << 23) * 0x1p-23F, ONE_OF(-9, -9, 0, 5, -39, 38, -140, 120));
    if (one_in(8))
        options.first_index = UINT32_MAX - below(100);
    if (one_in(12))
        options.row_stride = 20000;
    return options;
}

static bool convert_both(twins *to, const twins *from, const nfp_options *options)
{
    note_tensor("from", &from->gpu);
    note_tensor("to", &to->gpu);
    note_options(options);
    nfp_error host_error = {0}, gpu_error = {0};
    const bool accepted = expect_same_outcome(
        nfp_convert(&to->host, &from->host, options, &host_error), &host_error,
        nfp_cuda_convert(&to->gpu, &from->gpu, options, NULL, &gpu_error), &gpu_error);
    if (accepted)
        expect_same_bytes(to);
    return accepted;
}

bool convert_case(void)
{
    nfp_format formats[2] = {any_format(), any_format()};
    if (one_in(10)) {
        formats[0] = formats[1];
    } else if (one_in(20)) {
        formats[0] = ONE_OF(NFP_MXFP8, NFP_FP8_ROW, NFP_FP8_TENSOR, NFP_FP8_BLOCK);
        formats[1] =
            ONE_OF(NFP_MXFP8_FNUZ, NFP_FP8_ROW_FNUZ, NFP_FP8_TENSOR_FNUZ, NFP_FP8_BLOCK_FNUZ);
    } else if (!one_in(4)) {
        const bool decodes = one_in(3);
        formats[decodes] = ONE_OF(NFP_F32, NFP_BF16, NFP_F16);
    }

    const nfp_tensor shape = any_shape();
    const nfp_tensor source = described(formats[0], &shape);
    const twins from = one_in(3) ? make_twins(source) : twins_of_values(source, any_flavour());
    double on_host = -1, on_gpu = -2;
    (void)nfp_largest_finite(&on_host, &from.host, NULL, NULL);
    (void)nfp_cuda_largest_finite(&on_gpu, &from.gpu, NULL, NULL);

    twins to = make_twins(described(formats[1], &shape));
    const nfp_options options = any_options(nfp_format_describe(formats[1]));
    const bool accepted = convert_both(&to, &from, &options);
    expect(on_host == on_gpu, "the largest magnitudes differ");
    return accepted;
}

/* NVFP4 divides by its scale. These values lie within two steps of where a quotient is a tie. */
bool tie_case(void)
{
    enum { BLOCK = 16, COUNT = 256 * BLOCK };
    static const float ties[] = {0.25F, 0.75F, 1.25F, 1.75F, 2.5F, 3.5F, 5};
    const nfp_options options = {
        .global_scale = ldexpf(1 + (float)below(1 << 23) * 0x1p-23F, (int)below(78) - 39)};
    twins from = make_twins((nfp_tensor){NFP_F32, 1, .shape = {COUNT}});
    float *values = from.host.data;
    for (size_t first = 0; first < COUNT; first += BLOCK) {
        const float scale =
            ldexpf((float)(8 + below(8)), (int)below(14) - 9) * options.global_scale;
        values[first] = 6 * scale;
        for (size_t i = first + 1; i < first + BLOCK; i++) {
            values[i] = (one_in(2) ? scale : -scale) * ties[below(NFP_COUNT_OF(ties))];
            for (int step = 0; step < 2; step++)
                values[i] = nextafterf(values[i], values[i] * (float)below(3));
        }
    }
    send_twin(&from);
    twins to = make_twins((nfp_tensor){NFP_NVFP4, 1, .shape = {COUNT}});
    return convert_both(&to, &from, &options);
}
