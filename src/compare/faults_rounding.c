/* Faults in how one value becomes one code.
 *
 * Where EXPECTED is itself rounded, the source is lost and a mode cannot be applied to it. Some
 * modes still leave a mark that chance does not, such as every mismatch being one step toward zero;
 * so each of those has variants that look for its mark. */
#include "compare/theory.h"

#include "base/sizes.h"

#include <narrowfp/scalar.h>

#include <math.h>

static bool has_float_elements(const nfp_theory *theory)
{
    return nfp_layout_of(nfp_theory_format(theory)->element).bits > 0;
}

/* ---- tie-rule and truncation ---- */

typedef struct mode {
    nfp_rounding rounding;
    bool by_its_mark;
    const char *finding;
} mode;

static const mode tie_modes[] = {
    {NFP_ROUND_NEAREST_EVEN, false, "went to the even code"},
    {NFP_ROUND_NEAREST_AWAY, false, "went away from zero"},
    {NFP_ROUND_NEAREST_ZERO, false, "went toward zero"},
    {NFP_ROUND_NEAREST_AWAY, true, "seem to have gone away from zero: only even codes differ"},
    {NFP_ROUND_NEAREST_ZERO, true, "seem to have gone toward zero: only even codes differ"},
};

static const mode directed_modes[] = {
    {NFP_ROUND_ZERO, false, "were rounded toward zero"},
    {NFP_ROUND_DOWN, false, "were rounded downward"},
    {NFP_ROUND_UP, false, "were rounded upward"},
    {NFP_ROUND_ZERO, true, "seem to have been truncated: each mismatch is one step toward zero"},
    {NFP_ROUND_DOWN, true, "seem to have been rounded downward: each mismatch is one step down"},
};

static const mode *mode_of(const nfp_theory *theory, int variant)
{
    return &(theory->arithmetic.fault == &nfp_tie_rule ? tie_modes : directed_modes)[variant];
}

static bool prepare_mode(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    (void)inquiry;
    const mode *tried = mode_of(theory, variant);
    if (!tried->by_its_mark) {
        theory->options.rounding = tried->rounding;
        return theory->has_source;
    }
    theory->least_share = 0.95;
    theory->least_mended = theory->arithmetic.fault == &nfp_tie_rule ? 12 : 24;
    return !theory->has_source && has_float_elements(theory);
}

/* The code that `rounding` gives where nearest-even gave `code` and the two differ. */
static uint64_t other_code(nfp_layout layout, uint64_t code, nfp_rounding rounding)
{
    const uint64_t magnitude = nfp_code_magnitude(layout, code);
    const bool negative = (code & nfp_layout_sign_bit(layout)) ||
                          (magnitude == 0 && rounding == NFP_ROUND_DOWN); /* FNUZ has no -0. */
    const bool tie = rounding == NFP_ROUND_NEAREST_AWAY || rounding == NFP_ROUND_NEAREST_ZERO;
    const bool away =
        rounding == NFP_ROUND_NEAREST_AWAY || (rounding == NFP_ROUND_DOWN && negative);
    if ((tie && magnitude % 2) || (!away && magnitude == 0))
        return code;
    return nfp_code_from_magnitude(layout, negative, away ? magnitude + 1 : magnitude - 1);
}

static bool is_near(double a, double b)
{
    return a == b || fabs(a - b) <= NFP_F32_SLACK / 2 * fabs(b);
}

/* Takes ACTUAL's values if every one that differs bears the mode's mark. */
static void adopt_marked(nfp_model *model, int variant)
{
    const mode *tried = mode_of(model->theory, variant);
    if (!tried->by_its_mark)
        return;
    const nfp_view codes = nfp_model_own_codes(model);
    const nfp_layout layout = nfp_layout_of(codes.format->element);
    for (size_t i = 0; i < model->count; i++)
        nfp_store_code(
            codes.data, i, codes.bits,
            other_code(layout, nfp_load_code(codes.data, i, codes.bits), tried->rounding));
    const double *marked = nfp_piece_values(model->scratch, &model->codes);

    const nfp_probe *probe = model->probe;
    const double *actual = probe->docket.actual;
    bool telling = false; /* From zero, every step is away. */
    for (size_t i = 0; i < model->count; i++) {
        if (!probe->baseline_misses[i])
            continue;
        if (!isfinite(actual[i] + model->values[i])) /* That is overflow's mark. */
            return;
        if (actual[i] != marked[i] && !(model->theory->slack > 0 && is_near(actual[i], marked[i])))
            return;
        telling |= model->values[i] != 0;
    }
    for (size_t i = 0; i < model->count && telling; i++)
        model->values[i] = probe->baseline_misses[i] ? actual[i] : model->values[i];
}

static void describe_mode(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    const nfp_theory *theory = evidence->theory;
    const mode *found = mode_of(theory, variant);
    NFP_FINDING(cause, "in %s, %s %s (--rounding %s)", nfp_format_name(theory->codes.format),
                theory->arithmetic.fault == &nfp_tie_rule ? "ties" : "values", found->finding,
                nfp_choice_name(NFP_CHOICE_ROUNDING, (int)found->rounding));
}

const nfp_fault nfp_tie_rule = {
    .id = "tie-rule",
    .remedy =
        "Break ties alike on both sides. Hardware goes to the even code, so in FP4 2.5 is 2; "
        "roundf and adding a half go away from zero, and a search of a table often toward it.",
    .variants = NFP_COUNT_OF(tie_modes),
    .prepare = prepare_mode,
    .on_values = adopt_marked,
    .describe = describe_mode,
};

const nfp_fault nfp_truncation = {
    .id = "truncation",
    .remedy = "Round to nearest. A shift, a mask or a cast to an integer drops the low bits.",
    .variants = NFP_COUNT_OF(directed_modes),
    .prepare = prepare_mode,
    .on_values = adopt_marked,
    .describe = describe_mode,
};

/* ---- double-rounding ---- */

static const nfp_detour detours[] = {
    [NFP_BY_WAY_OF_THE_CODES] = {.through = NFP_NO_FORMAT},
    {.through = NFP_F16},
    {.through = NFP_BF16},
    {.through = NFP_TF32},
    {.through = NFP_F32},
    {.through = NFP_E4M3},
    {.through = NFP_E5M2},
    {.through = NFP_F16, .after_scaling = true},
    {.through = NFP_BF16, .after_scaling = true},
    {.inverts_scale = true, .after_scaling = true},
};

static bool prepare_detour(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    const nfp_format_info *format = nfp_theory_format(theory);
    const nfp_format through = detours[variant].through;
    if (detours[variant].inverts_scale) {
        theory->least_mended = 8; /* It moves only near ties, as the faintest noise does. */
        theory->least_precision = 1;
        return theory->has_source && format->scale == NFP_F32;
    }
    if (detours[variant].after_scaling)
        return theory->has_source && format->kind == NFP_KIND_BLOCK;
    return theory->has_source && through != inquiry->expected.view.format->format &&
           through != format->element && nfp_layout_of(through).bits >= format->bits;
}

static void round_source(nfp_model *model, int variant)
{
    const nfp_format through = detours[variant].through;
    if (!through || detours[variant].after_scaling)
        return;
    model->source =
        nfp_piece_convert(model->scratch, &model->source, &(nfp_tensor){.format = through}, NULL);
    uint64_t largest;
    if (model->inquiry->pair->given.global_scale == 0 &&
        nfp_encode(&largest, through, model->inquiry->largest, NULL, NULL) == NFP_OK)
        nfp_model_calibrate(model, nfp_decode(through, largest));
}

static void round_scaled(nfp_model *model, int variant)
{
    const nfp_tensor scaled = model->codes;
    if (detours[variant].after_scaling)
        nfp_model_round_under(model, &scaled, detours[variant]);
}

static void describe_detour(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    const nfp_theory *theory = evidence->theory;
    if (detours[variant].inverts_scale) {
        NFP_FINDING(cause, "one side divides by the scale, and the other multiplies by its "
                           "reciprocal, which is rounded");
        cause->remedy = "Write x / scale on both sides, or x * (1 / scale) on both; or allow "
                        "--ulps 1.";
        return;
    }
    const bool is_the_codes = variant == NFP_BY_WAY_OF_THE_CODES;
    NFP_FINDING(cause, "values were rounded to %s%s on their way to %s",
                nfp_format_name(is_the_codes ? theory->codes.format : detours[variant].through),
                detours[variant].after_scaling ? ", once scaled," : "",
                is_the_codes ? evidence->pair->actual.view.format->name
                             : nfp_format_name(theory->codes.format));
}

const nfp_fault nfp_double_rounding = {
    .id = "double-rounding",
    .remedy = "Convert in one step, or round the expected values in the same way first.",
    .variants = NFP_COUNT_OF(detours),
    .prepare = prepare_detour,
    .on_source = round_source,
    .on_codes = round_scaled,
    .describe = describe_detour,
};

/* ---- overflow-mode ---- */

enum { SATURATES, OVERFLOWS, OVERFLOW_BY_ITS_MARK, OVERFLOW_VARIANTS };

static bool prepare_overflow(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    (void)inquiry;
    if (variant == OVERFLOW_BY_ITS_MARK) {
        theory->least_share = 0.95;
        return !theory->has_source && has_float_elements(theory);
    }
    theory->options.overflow = variant == SATURATES ? NFP_OVERFLOW_SATURATE : NFP_OVERFLOW_SPECIAL;
    return theory->has_source;
}

/* Takes ACTUAL's value where one side is at the largest code and the other is past it. */
static void adopt_overflows(nfp_model *model, int variant)
{
    if (variant != OVERFLOW_BY_ITS_MARK)
        return;
    const nfp_format_info *format = nfp_theory_format(model->theory);
    const double largest = nfp_format_limit(format->element, NFP_LIMIT_LARGEST);
    const double *scales = nfp_piece_scales(model->scratch, &model->codes);
    for (size_t i = 0; i < model->count; i++) {
        const double actual = model->probe->docket.actual[i];
        const double value = model->values[i];
        if (isfinite(actual) != isfinite(value) && !(actual * value < 0) &&
            is_near(fabs(isfinite(actual) ? actual : value), largest * scales[i]))
            model->values[i] = actual;
    }
}

static void describe_overflow(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)variant;
    NFP_FINDING(cause, "values too large for %s %s",
                nfp_format_name(nfp_theory_format(evidence->theory)->element),
                isfinite(evidence->example) ? "saturated (--overflow saturate)"
                : isnan(evidence->example)  ? "became NaN (--overflow special)"
                                            : "became infinite (--overflow special)");
}

const nfp_fault nfp_overflow_mode = {
    .id = "overflow-mode",
    .remedy = "Treat overflow alike on both sides: clamp before converting, or use the saturating "
              "instruction.",
    .variants = OVERFLOW_VARIANTS,
    .prepare = prepare_overflow,
    .on_values = adopt_overflows,
    .describe = describe_overflow,
};

/* ---- flush-to-zero ---- */

enum { AFTER_ROUNDING, BEFORE_ROUNDING, IN_THE_SOURCE, FLUSH_VARIANTS };

static bool prepare_flush(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    if (variant == IN_THE_SOURCE)
        return theory->has_source && inquiry->expected.view.format->kind == NFP_KIND_FLOAT;
    return has_float_elements(theory) && (variant == AFTER_ROUNDING || theory->has_source);
}

static nfp_format flushed_format(const nfp_theory *theory, const nfp_pair *pair, int variant)
{
    return variant == IN_THE_SOURCE ? pair->expected.view.format->format
                                    : nfp_theory_format(theory)->element;
}

static void flush(nfp_model *model, int variant)
{
    const double least_normal = nfp_format_limit(
        flushed_format(model->theory, model->inquiry->pair, variant), NFP_LIMIT_SMALLEST_NORMAL);
    const double *values = nfp_piece_values(
        model->scratch, variant == AFTER_ROUNDING ? &model->codes : &model->source);
    const double *scales = nfp_piece_scales(model->scratch, &model->codes);
    const nfp_view codes = nfp_model_own_codes(model);
    const double margin = variant == AFTER_ROUNDING ? 1 - NFP_F32_SLACK : 1; /* Decoding rounds. */
    for (size_t i = 0; i < model->count; i++) {
        const double limit = least_normal * (variant == IN_THE_SOURCE ? 1 : scales[i]);
        /* Without the source, a least normal value may have been rounded up from a subnormal. */
        const bool was_subnormal = !model->theory->has_source && is_near(fabs(values[i]), limit) &&
                                   model->probe->docket.actual[i] == 0;
        if (was_subnormal || fabs(values[i]) < limit * margin)
            nfp_store_code(codes.data, i, codes.bits, 0);
    }
}

static void describe_flush(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    NFP_FINDING(cause, "values that are subnormal in %s became zero",
                nfp_format_name(flushed_format(evidence->theory, evidence->pair, variant)));
}

const nfp_fault nfp_flush_to_zero = {
    .id = "flush-to-zero",
    .remedy = "Keep subnormals: look for a fast-math or ftz flag, or a conversion that takes an "
              "exponent field of 0 for zero.",
    .variants = FLUSH_VARIANTS,
    .prepare = prepare_flush,
    .on_codes = flush,
    .describe = describe_flush,
};
