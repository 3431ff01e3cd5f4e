/* Faults in the factor between codes and values. */
#include "compare/theory.h"

#include "base/sizes.h"
#include "block/quantizer.h"
#include "print/number.h"

#include <math.h>
#include <stdlib.h>

/* ---- scale-reciprocal ---- */

enum { GLOBAL_SCALE, STORED_DIVISOR, BLOCK_SCALES, RECIPROCAL_VARIANTS };

static bool prepare_reciprocal(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    const nfp_format_info *format = nfp_theory_format(theory);
    theory->slack = NFP_F32_SLACK;
    if (variant == BLOCK_SCALES)
        return format->kind == NFP_KIND_BLOCK;
    if (variant == GLOBAL_SCALE || format->scale != NFP_E4M3)
        return format->scale == NFP_E4M3;
    /* Its codes come out a little differently, since it is the one that divides. */
    theory->options.like = NFP_LIKE_COMPRESSED_TENSORS;
    return theory->has_source &&
           nfp_global_scale(&theory->options.global_scale, format->format,
                            inquiry->expected.view.format->format, inquiry->largest,
                            &theory->options, NULL) == NFP_OK;
}

static void invert_global_scale(nfp_model *model, int variant)
{
    model->codes.global_divides ^= variant != BLOCK_SCALES;
}

static void invert_block_scales(nfp_model *model, int variant)
{
    if (variant != BLOCK_SCALES)
        return;
    const double *scales = nfp_piece_scales(model->scratch, &model->codes);
    for (size_t i = 0; i < model->count; i++)
        model->values[i] /= scales[i] * scales[i];
}

static void describe_reciprocal(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    NFP_FINDING(cause, "%s of %s is the reciprocal of the right one",
                variant == BLOCK_SCALES ? "each scale" : "the global scale",
                nfp_format_name(evidence->theory->codes.format));
}

const nfp_fault nfp_scale_reciprocal = {
    .id = "scale-reciprocal",
    .remedy = "Store 1 / scale, or divide by it. compressed-tensors' weight_global_scale divides; "
              "ModelOpt's weight_scale_2 and DeepSeek's weight_scale_inv multiply.",
    .variants = RECIPROCAL_VARIANTS,
    .is_gross = true,
    .prepare = prepare_reciprocal,
    .on_codes = invert_global_scale,
    .on_values = invert_block_scales,
    .describe = describe_reciprocal,
};

/* ---- constant-factor ---- */

enum { WRITTEN_AS_TWIN, READ_AS_TWIN, ON_THE_RESULT, ON_THE_SOURCE, FACTOR_VARIANTS };

/* The format whose codes mean twice or half as much. */
static nfp_format twin_of(nfp_format format)
{
    static const nfp_format twins[] = {NFP_E4M3, NFP_E4M3FNUZ, NFP_E5M2, NFP_E5M2FNUZ};
    for (size_t i = 0; i < NFP_COUNT_OF(twins); i++)
        if (twins[i] == format)
            return twins[i ^ 1];
    return NFP_NO_FORMAT;
}

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of actual / baseline in the first probe, or 0. */
static double typical_ratio(nfp_inquiry *inquiry)
{
    enum { ENOUGH = 255 };
    const nfp_probe *probe = &inquiry->probes[0];
    double ratios[ENOUGH];
    size_t count = 0;
    for (size_t i = 0; i < probe->docket.count && count < ENOUGH; i++) {
        ratios[count] = probe->docket.actual[i] / probe->baseline[i];
        count += isnormal(ratios[count]);
    }
    qsort(ratios, count, sizeof *ratios, by_value);
    return count ? ratios[count / 2] : 0;
}

/* How a theory fares on the first probes. */
typedef struct fit {
    int64_t balance; /* The predictions that are too large, less those too small. */
    uint64_t wrong;
    double error; /* The sum of the wrong ones' finite errors. */
} fit;

static fit measure_fit(nfp_inquiry *inquiry, const nfp_theory *theory)
{
    fit sums = {0};
    for (nfp_probe *probe = inquiry->probes; probe < inquiry->probes + nfp_screen_count(inquiry);
         probe++) {
        const nfp_model model = nfp_predict(inquiry, probe, theory);
        const uint8_t *misses = nfp_model_misses(&model);
        for (size_t i = 0; i < model.count; i++) {
            const double excess = fabs(model.values[i]) - fabs(probe->docket.actual[i]);
            sums.balance += (excess > 0) - (excess < 0);
            sums.wrong += misses[i];
            sums.error += misses[i] && isfinite(excess) ? fabs(excess) : 0;
        }
    }
    return sums;
}

/* Rounding blurs the ratios, but each prediction grows with the factor, so it can be bisected. */
static double balanced_factor(nfp_inquiry *inquiry, nfp_theory theory, double guess)
{
    double low = guess / 1.5, high = guess * 1.5;
    theory.factor = guess;
    for (int step = 0; step < 16; step++) {
        const fit tried = measure_fit(inquiry, &theory);
        if (tried.balance == 0 || tried.wrong == 0)
            break;
        *(tried.balance > 0 ? &high : &low) = theory.factor;
        theory.factor = (low + high) / 2;
    }
    return theory.factor;
}

/* Takes the simplest number near the estimate that does about as well. */
static void settle_factor(nfp_theory *theory, nfp_inquiry *inquiry, double estimate)
{
    theory->factor = estimate;
    const fit best = measure_fit(inquiry, theory);
    for (int digits = 0; digits <= 7; digits++) {
        const double unit = pow(10, digits - 1 - floor(log10(fabs(estimate))));
        theory->factor = digits ? round(estimate * unit) / unit
                                : copysign(exp2(round(log2(fabs(estimate)))), estimate);
        const fit tried = measure_fit(inquiry, theory);
        if (tried.wrong <= best.wrong + best.wrong / 16 && tried.error <= 1.0625 * best.error)
            return;
    }
    theory->factor = estimate;
}

static bool prepare_factor(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    const nfp_format_info *format = nfp_theory_format(theory);
    const nfp_format twin = twin_of(format->format);
    theory->least_share = 0.5;
    if (variant == WRITTEN_AS_TWIN || variant == READ_AS_TWIN) {
        const bool doubles = (format->specials == NFP_SPECIALS_FNUZ) == (variant == READ_AS_TWIN);
        theory->factor = doubles ? 2 : 0.5;
        return twin && (variant == WRITTEN_AS_TWIN || format != inquiry->pair->actual.view.format);
    }
    /* A float scale would take up the factor, and leave the codes as they were. */
    if (variant == ON_THE_SOURCE && (format->scale == NFP_F32 || format->scale == NFP_E4M3 ||
                                     (!theory->has_source && format->bits > 8)))
        return false;
    const double guess = typical_ratio(inquiry);
    if (guess == 0)
        return false;
    settle_factor(theory, inquiry, balanced_factor(inquiry, *theory, guess));
    if (fabs(theory->factor) != 2 && fabs(theory->factor) != 0.5) {
        theory->least_mended = inquiry->pair->actual.view.format->bits > 8 ? 3 : 8;
        theory->slack = NFP_F32_SLACK;
    }
    /* Noise in its largest value, or rounding, moves a tensor-wide scale by as much as this. */
    return fabs(theory->factor - 1) > 0x1p-8;
}

static void multiply(const nfp_model *model, double *values)
{
    for (size_t i = 0; i < model->count; i++)
        values[i] *= model->theory->factor;
}

static void scale_source(nfp_model *model, int variant)
{
    if (variant == WRITTEN_AS_TWIN)
        model->codes.format = twin_of(model->codes.format);
    if (variant != ON_THE_SOURCE)
        return;
    double *values = nfp_piece_values(model->scratch, &model->source);
    multiply(model, values);
    const nfp_tensor product = nfp_model_tensor(model, values);
    const bool wide = model->source.format == NFP_F64;
    model->source = nfp_piece_convert(model->scratch, &product,
                                      &(nfp_tensor){.format = wide ? NFP_F64 : NFP_F32}, NULL);
}

static void read_as_twin(nfp_model *model, int variant)
{
    if (variant == WRITTEN_AS_TWIN || variant == READ_AS_TWIN)
        model->codes.format = twin_of(model->codes.format);
}

static void scale_result(nfp_model *model, int variant)
{
    if (variant == ON_THE_RESULT)
        multiply(model, model->values);
}

static void describe_factor(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)variant;
    const double factor = evidence->theory->factor;
    char text[NFP_EXACT_TEXT_SIZE];
    nfp_number_text(text, factor, false, 7);
    NFP_FINDING(cause, "every value is %.20s times what it should be%s", text,
                factor == 2 || factor == 0.5
                    ? ", as when FP8 is taken for FNUZ instead of OCP or the reverse (0x38 is 1.0 "
                      "in e4m3 and 0.5 in e4m3fnuz), or an exponent's bias is off by one"
                    : "");
}

const nfp_fault nfp_constant_factor = {
    .id = "constant-factor",
    .remedy = "Look for a scale that is left out or applied twice, and check that both sides mean "
              "the same format.",
    .variants = FACTOR_VARIANTS,
    .is_gross = true,
    .prepare = prepare_factor,
    .on_source = scale_source,
    .on_codes = read_as_twin,
    .on_values = scale_result,
    .describe = describe_factor,
};

/* ---- scale-rule ---- */

/* The variants before these are the rules, from NFP_SCALE_FLOOR on. */
enum {
    UNDER_ITS_OWN_SCALES = NFP_SCALE_CEIL,
    STORED_A_STEP_UP,
    STORED_A_STEP_DOWN,
    REGRIDDED,
    RULE_VARIANTS
};

/* Another rule errs one way. Scales that are a step off both ways are more likely misplaced. */
static int stored_step(int variant)
{
    return (variant == STORED_A_STEP_UP) - (variant == STORED_A_STEP_DOWN);
}

static bool prepare_rule(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    const nfp_format_info *format = nfp_theory_format(theory);
    const bool is_mx = format->scale == NFP_E8M0;
    if (variant < UNDER_ITS_OWN_SCALES) {
        const nfp_options *given = &inquiry->pair->given;
        theory->options.scale_rule = (nfp_scale_rule)(NFP_SCALE_FLOOR + variant);
        return is_mx && theory->has_source && (given->scale_rule || given->like);
    }
    /* These take something from ACTUAL itself, so they have to account for nearly all of it. */
    theory->least_share = 0.9;
    theory->least_precision = is_mx ? 0.98 : 1; /* Noise moves any finer scale. */
    theory->least_places = 3; /* Noise can tip one block's largest value into the next binade. */
    const nfp_fault *layout = theory->layout.fault; /* Some change the scales by themselves. */
    if (format->kind != NFP_KIND_BLOCK || layout == &nfp_scale_layout_fault ||
        (layout == &nfp_transposed && !theory->has_source))
        return false;
    const bool has_scales = format == inquiry->pair->actual.view.format;
    if (variant == REGRIDDED)
        return is_mx && !(theory->has_source && has_scales) && !theory->codes.column_blocks;
    return has_scales && (stored_step(variant) ? format->scale != NFP_F32 : theory->has_source);
}

/* Whether ACTUAL's scales are within a step of the right ones, yet not just blurred by noise. */
static bool scales_are_a_step_off(nfp_model *model)
{
    const double *right = nfp_piece_scales(model->scratch, &model->codes);
    const double *scales = nfp_piece_scales(model->scratch, &model->probe->pieces.actual);
    const double *values = nfp_piece_values(model->scratch, &model->source);
    size_t off = 0;
    for (size_t i = 0; i < model->count; i++) {
        const double steps = fabs(scales[i] - right[i]) / fmin(scales[i], right[i]);
        if (steps > 1 && values[i] != 0)
            return false;
        off += steps > 0.02;
    }
    return nfp_theory_format(model->theory)->scale == NFP_E8M0 ? off > 0 : off > model->count / 10;
}

static void take_actual_scales(nfp_model *model, int variant)
{
    const nfp_tensor *actual = &model->probe->pieces.actual;
    if (variant == UNDER_ITS_OWN_SCALES && scales_are_a_step_off(model))
        nfp_model_round_under(model, actual, (nfp_detour){0});
    if (!stored_step(variant) || model->codes.column_blocks != actual->column_blocks)
        return;
    const nfp_view codes = nfp_model_own_codes(model);
    const uint8_t *stored = actual->scales;
    for (uint64_t i = 0; i < codes.size.scale_bytes; i++)
        if (stored[i] - codes.scales[i] == stored_step(variant))
            codes.scales[i] = stored[i];
}

static double largest_of(const double *values, size_t count)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(values[i]));
    return largest;
}

static double rounded(nfp_layout layout, double value, nfp_rounding rounding)
{
    const uint64_t code =
        nfp_exact_to_code(layout, nfp_exact_from_double(value), rounding, true, 0);
    return nfp_exact_to_double(nfp_exact_from_code(layout, code));
}

/* Whether one source could have given the block `fine` under a scale and `coarse` under twice it.
 */
static bool is_regridding(nfp_layout layout, const double *coarse, const double *fine, size_t count)
{
    const double largest = fmin(largest_of(coarse, count), largest_of(fine, count));
    if (!isnormal(largest))
        return false;
    const int top = nfp_layout_max_exponent(layout);
    const double scale = ldexp(2, ilogb(largest) - top);
    const double limit = nfp_exact_to_double(nfp_layout_largest(layout)) / 2;
    for (size_t i = 0; i < count; i++) {
        const double before = fine[i] / scale, after = coarse[i] / scale;
        const bool was_clipped =
            fabs(before) == limit && after / before >= 1 && fabs(after) <= ldexp(1, top);
        if (!was_clipped && after != rounded(layout, before, NFP_ROUND_NEAREST_AWAY) &&
            after != rounded(layout, before, NFP_ROUND_NEAREST_ZERO))
            return false;
    }
    return true;
}

static void adopt_regridded(nfp_model *model, int variant)
{
    if (variant != REGRIDDED)
        return;
    const nfp_view codes = nfp_piece_view(&model->codes);
    const nfp_layout layout = nfp_element_layout(codes.format->element);
    for (uint64_t row = 0; row < codes.rows; row++) {
        for (uint64_t column = 0; column < codes.columns; column += codes.block_columns) {
            const size_t at = row * codes.columns + column;
            const size_t count = nfp_min(codes.block_columns, codes.columns - column);
            const double *actual = model->probe->docket.actual + at;
            if (memchr(model->probe->baseline_misses + at, 1, count) &&
                (is_regridding(layout, actual, model->values + at, count) ||
                 is_regridding(layout, model->values + at, actual, count)))
                memcpy(model->values + at, actual, count * sizeof *actual);
        }
    }
}

static void describe_rule(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    const char *format = nfp_format_name(evidence->theory->codes.format);
    if (variant < UNDER_ITS_OWN_SCALES)
        NFP_FINDING(cause, "the scales of %s follow another rule (--scale-rule %s)", format,
                    nfp_choice_name(NFP_CHOICE_SCALE_RULE, NFP_SCALE_FLOOR + variant));
    else if (stored_step(variant))
        NFP_FINDING(cause, "the codes of %s are right, but some scales are stored one step too %s",
                    format, variant == STORED_A_STEP_UP ? "high" : "low");
    else
        NFP_FINDING(cause,
                    "scales of %s are off by up to a factor of 2, and the codes are right for them",
                    format);
}

const nfp_fault nfp_scale_rule_fault = {
    .id = "scale-rule",
    .remedy = "Choose scales alike on both sides. 'narrowfp identify' says whose rule a tensor "
              "follows, and --scale-rule or --like selects it.",
    .variants = RULE_VARIANTS,
    .prepare = prepare_rule,
    .on_codes = take_actual_scales,
    .on_values = adopt_regridded,
    .describe = describe_rule,
};

/* ---- scale-layout, in no order that we know ---- */

static bool prepare_strays(nfp_theory *theory, nfp_inquiry *inquiry, int variant)
{
    (void)variant;
    const nfp_format_info *format = nfp_theory_format(theory);
    theory->least_share = theory->least_precision = 0.98; /* It takes ACTUAL's scales on trust. */
    theory->least_places = 3;
    return format->kind == NFP_KIND_BLOCK && !nfp_is_tensor_wide(format) &&
           format == inquiry->pair->actual.view.format && !theory->layout.fault;
}

static void adopt_strays(nfp_model *model, int variant)
{
    (void)variant;
    const nfp_tensor *actual = &model->probe->pieces.actual;
    const double *right = nfp_piece_scales(model->scratch, &model->codes);
    const double *scales = nfp_piece_scales(model->scratch, actual);
    bool beyond_noise = false;
    for (size_t i = 0; i < model->count; i++)
        beyond_noise |= !(fabs(scales[i] - right[i]) <= right[i] / 32);
    if (beyond_noise && model->codes.column_blocks == actual->column_blocks)
        model->codes.scales = actual->scales;
}

static void describe_strays(nfp_cause *cause, const nfp_brief *evidence, int variant)
{
    (void)variant;
    NFP_FINDING(cause, "the codes of %s are right, but the scales beside them are not theirs",
                nfp_format_name(evidence->theory->codes.format));
}

const nfp_fault nfp_stray_scales = {
    .id = "scale-layout",
    .remedy = "Check the index at which each block's scale is stored, and that every one is.",
    .variants = 1,
    .prepare = prepare_strays,
    .on_codes = adopt_strays,
    .describe = describe_strays,
};
