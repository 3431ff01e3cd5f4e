/* Whether a conversion gives a tensor's very bytes. */
#include "base/error.h"
#include "base/float_mode.h"
#include "block/quantizer.h"
#include "compare/judge.h"
#include "format/encoder.h"

static float global_scale_of(const nfp_tensor *tensor)
{
    return tensor->global_scale == 0 ? 1 : tensor->global_scale;
}

static bool count_in_tile(void *state, const nfp_pair *pair, nfp_scratch *scratch,
                          nfp_window window)
{
    const nfp_pieces pieces = nfp_read_pieces(scratch, pair, window);
    const nfp_tensor *actual = &pieces.actual, *made = &pieces.reference;
    const nfp_view view = nfp_piece_view(actual);
    uint64_t *count = state;
    *count += nfp_count_differences(actual->data, made->data, view.size.data_bytes);

    /* A scale that several tiles share is counted in the first. */
    const bool starts_tensor = window.row == 0 && window.column == 0;
    if (view.matrix_slots ? window.column % view.block_columns == 0 : starts_tensor)
        *count += nfp_count_differences(actual->scales, made->scales, view.size.scale_bytes);
    if (starts_tensor && actual->format == NFP_NVFP4 &&
        (global_scale_of(actual) != global_scale_of(made) ||
         actual->global_divides != made->global_divides))
        *count += sizeof actual->global_scale;
    return true;
}

static nfp_status count_bytes(uint64_t *differing, const nfp_operand *quantized,
                              const nfp_operand *source, const nfp_options *options,
                              nfp_error *error)
{
    nfp_pair pair;
    NFP_TRY(nfp_pair_init(&pair, quantized, source, NULL,
                          &(nfp_compare_options){.rounding = *options}, error));
    const nfp_format_info *format = pair.actual.view.format;
    if (!nfp_same_shape(quantized->tensor, source->tensor))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the tensor and its source differ in shape");
    if (!nfp_pair_converts(&pair))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "nothing is rounded from %s to %s",
                        pair.expected.view.format->name, format->name);

    nfp_options *rounding = &pair.options.rounding;
    if (nfp_has_global_scale(format) && rounding->global_scale == 0) {
        double largest;
        NFP_TRY(nfp_largest_in(&largest, &pair.expected, pair.threads, error));
        NFP_TRY(nfp_global_scale(&rounding->global_scale, format->format, source->tensor->format,
                                 largest, rounding, error));
    }
    uint64_t runs[NFP_MAX_RUNS] = {0};
    NFP_TRY(nfp_pair_pass(NULL, &pair, count_in_tile, runs, sizeof *runs, error));
    *differing = 0;
    for (int run = 0; run < NFP_MAX_RUNS; run++)
        *differing += runs[run];
    return NFP_OK;
}

nfp_status nfp_compare_bytes(uint64_t *differing, const nfp_operand *quantized,
                             const nfp_operand *source, const nfp_options *options,
                             nfp_error *error)
{
    const nfp_float_mode callers = nfp_float_mode_enter();
    const nfp_status status =
        count_bytes(differing, quantized, source, nfp_options_or_defaults(options), error);
    nfp_float_mode_leave(callers);
    return status;
}
