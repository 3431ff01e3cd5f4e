#include "compare/theory.h"

#include "base/random.h"
#include "base/sizes.h"
#include "block/quantizer.h"

#include <math.h>

const nfp_fault *const nfp_layout_faults[] = {
    &nfp_nibble_order, &nfp_split_halves, &nfp_transposed, &nfp_scale_layout_fault, NULL,
};

/* The fewer values a fault can give, the earlier it stands. */
const nfp_fault *const nfp_arithmetic_faults[] = {
    &nfp_scale_reciprocal,
    &nfp_tie_rule,
    &nfp_overflow_mode,
    &nfp_flush_to_zero,
    &nfp_double_rounding,
    &nfp_truncation,
    &nfp_constant_factor,
    &nfp_scale_rule_fault,
    &nfp_stray_scales,
    &nfp_unwritten,
    NULL,
};

nfp_tiling nfp_probe_tiling(const nfp_pair *pair, nfp_format carrier)
{
    enum { ELEMENTS = 4096, ROWS = 16 };
    nfp_pair cut = *pair;
    if (carrier) {
        const nfp_tensor *actual = pair->actual.operand.tensor;
        nfp_tensor codes = {.format = carrier, .rank = actual->rank, .data = &cut, .scales = &cut};
        memcpy(codes.shape, actual->shape, sizeof codes.shape);
        (void)nfp_view_init(&cut.actual.view, &codes, NULL); /* Only its geometry is used. */
    }
    return nfp_pair_tiling(&cut, ELEMENTS, ELEMENTS / nfp_min(pair->actual.view.rows, ROWS));
}

#define MEDDLE(model, suspect, hook)                                                               \
    do {                                                                                           \
        if ((suspect).fault && (suspect).fault->hook)                                              \
            (suspect).fault->hook(model, (suspect).variant);                                       \
    } while (0)

/* Decoded values as ACTUAL would hold them. */
static double *stored(const nfp_model *model, const nfp_tensor *decoded)
{
    const nfp_pair *pair = model->inquiry->pair;
    if (pair->actual.view.format->kind != NFP_KIND_FLOAT)
        return nfp_piece_values(model->scratch, decoded);
    const nfp_pieces *pieces = &model->probe->pieces;
    const nfp_tensor rounded = nfp_round_window(model->scratch, pair, decoded, pieces->window,
                                                &pieces->actual, pair->options.rounding);
    return nfp_piece_values(model->scratch, &rounded);
}

nfp_model nfp_predict(nfp_inquiry *inquiry, nfp_probe *probe, const nfp_theory *theory)
{
    nfp_model model = {inquiry,         &inquiry->scratch,   probe,
                       theory,          probe->docket.count, probe->pieces.expected,
                       theory->options, theory->codes,       NULL};
    model.scratch->used = 0;
    MEDDLE(&model, theory->layout, on_source);
    MEDDLE(&model, theory->arithmetic, on_source);

    if (nfp_format_describe(model.codes.format)->kind == NFP_KIND_INTEGER ||
        model.codes.format == model.source.format)
        model.codes = model.source;
    else
        model.codes = nfp_round_window(model.scratch, inquiry->pair, &model.source,
                                       probe->pieces.window, &model.codes, model.options);
    MEDDLE(&model, theory->arithmetic, on_codes);
    MEDDLE(&model, theory->layout, on_codes);

    const nfp_fault *fault = theory->arithmetic.fault;
    if (fault && fault->on_values) {
        model.values = nfp_piece_values(model.scratch, &model.codes);
        fault->on_values(&model, theory->arithmetic.variant);
        const nfp_tensor decoded = nfp_model_tensor(&model, model.values);
        const double *exact = model.values;
        model.values = stored(&model, &decoded);
        for (size_t i = 0; i < model.count; i++) /* A fault's infinity is not to be saturated. */
            model.values[i] = isinf(exact[i]) ? exact[i] : model.values[i];
    } else if (model.codes.format == probe->pieces.actual.format) {
        model.values = nfp_piece_values(model.scratch, &model.codes);
    } else {
        model.values = stored(&model, &model.codes);
    }
    return model;
}

const uint8_t *nfp_model_misses(const nfp_model *model)
{
    const nfp_pair *pair = model->inquiry->pair;
    nfp_compare_options options = pair->options;
    options.rtol += model->theory->slack;
    nfp_docket docket = model->probe->docket;
    docket.reference = docket.expected = model->values;
    docket.misses = nfp_scratch_take(model->scratch, model->count);
    docket.ulps = nfp_scratch_take(model->scratch, model->count * sizeof *docket.ulps);
    nfp_figures figures;
    pair->loops->judge(&figures, &docket, &pair->ruler, &options);

    const nfp_tensor *actual = &model->probe->pieces.actual;
    if (options.bits && nfp_view_has_blocks(&pair->actual.view) &&
        model->codes.format == actual->format) {
        const double *scales = nfp_piece_scales(model->scratch, actual);
        const double *predicted = nfp_piece_scales(model->scratch, &model->codes);
        for (size_t i = 0; i < model->count; i++)
            docket.misses[i] |= islessgreater(scales[i], predicted[i]);
    }
    return docket.misses;
}

/* ---- For hooks ---- */

nfp_tensor nfp_model_tensor(const nfp_model *model, double *values)
{
    const nfp_window window = model->probe->pieces.window;
    return (nfp_tensor){
        .format = NFP_F64, .rank = 2, .shape = {window.rows, window.columns}, .data = values};
}

bool nfp_probe_remembers(nfp_probe *probe, const nfp_theory *theory)
{
    const uint64_t key = nfp_random64((uintptr_t)theory->layout.fault,
                                      (uint64_t)theory->layout.variant << 8 | theory->codes.format);
    const bool remembers = probe->memo_key == key;
    probe->memo_key = key;
    return remembers;
}

nfp_view nfp_model_own_codes(nfp_model *model)
{
    nfp_tensor unpacked = model->codes;
    unpacked.unpacked = true;
    model->codes = nfp_piece_convert(model->scratch, &model->codes, &unpacked, NULL);
    return nfp_piece_view(&model->codes);
}

void nfp_model_calibrate(nfp_model *model, double largest)
{
    (void)nfp_global_scale(&model->options.global_scale, model->codes.format, model->source.format,
                           largest, &model->options, NULL);
}

void nfp_model_round_under(nfp_model *model, const nfp_tensor *scaled, nfp_detour detour)
{
    nfp_quantizer quantizer;
    if (nfp_quantizer_init(&quantizer, scaled->format, model->source.format, &model->options,
                           NULL) != NFP_OK)
        return;
    quantizer.through = detour.through;
    quantizer.divides ^= detour.inverts_scale;
    model->codes = *scaled;
    const nfp_view codes = nfp_model_own_codes(model);
    const double *values = nfp_piece_values(model->scratch, &model->source);
    const double *scales = nfp_piece_scales(model->scratch, scaled);
    for (size_t i = 0; i < model->count; i++) {
        const float factor = (float)(quantizer.divides ? scales[i] : 1 / scales[i]);
        codes.data[i] = (uint8_t)nfp_quantize_element(&quantizer, values[i], false, factor, i);
    }
}
