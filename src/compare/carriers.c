#include "compare/carriers.h"

#include "base/sizes.h"
#include "block/quantizer.h"
#include "compare/trial.h"

#include <math.h>

/* The fewer values a format has, the earlier it stands. */
static const nfp_format carriers[] = {
    NFP_E2M1,     NFP_MXFP4,      NFP_NVFP4,     NFP_E3M2,       NFP_MXFP6_E3M2, NFP_E5M2,
    NFP_E5M2FNUZ, NFP_MXFP8_E5M2, NFP_E2M3,      NFP_MXFP6_E2M3, NFP_E4M3,       NFP_E4M3FNUZ,
    NFP_MXFP8,    NFP_FP8_TENSOR, NFP_FP8_BLOCK, NFP_FP8_ROW,    NFP_MXINT8,     NFP_BF16,
    NFP_F16,      NFP_TF32,       NFP_F32,
};

static nfp_theory theory_in(nfp_format format, double largest)
{
    nfp_theory theory = {.codes = {.format = format}, .has_source = true};
    const nfp_format scale = nfp_theory_format(&theory)->scale;
    theory.slack = scale == NFP_E4M3 || scale == NFP_F32 ? NFP_F32_SLACK : 0;
    theory.options.threads = 1;
    (void)nfp_global_scale(&theory.options.global_scale, format, NFP_F32, largest, NULL, NULL);
    return theory;
}

/* The share of the values in `piece` that no code of `format` gives, under the scales that suit
 * `scaler`, a piece of a tensor with this largest magnitude. */
static double share_off_grid(nfp_inquiry *inquiry, nfp_format format, const nfp_tensor *piece,
                             const nfp_tensor *scaler, double largest)
{
    nfp_scratch *scratch = &inquiry->scratch;
    const size_t used = scratch->used, count = nfp_piece_count(piece);
    nfp_theory theory = theory_in(format, largest);
    const nfp_format_info *info = nfp_theory_format(&theory);
    const int bits = format == NFP_TF32 ? 19 : info->bits; /* It is stored in 32. */
    if (bits >= nfp_format_describe(piece->format)->bits)
        return 1;
    if (info->scale == NFP_E8M0 && scaler == piece) /* Whatever the rule was, this clips nothing. */
        theory.options.scale_rule = NFP_SCALE_RCEIL;

    nfp_tensor codes = nfp_piece_convert(scratch, scaler, &theory.codes, &theory.options);
    const double *values = nfp_piece_values(scratch, piece);
    if (scaler != piece) {
        double *quotients = nfp_piece_scales(scratch, &codes);
        for (size_t i = 0; i < count; i++)
            quotients[i] = isfinite(values[i] / quotients[i]) ? values[i] / quotients[i] : 0;
        const nfp_tensor wide = {.format = NFP_F64,
                                 .rank = 2,
                                 .shape = {piece->shape[0], piece->shape[1]},
                                 .data = quotients};
        codes.data =
            nfp_piece_convert(scratch, &wide, &(nfp_tensor){.format = info->element}, NULL).data;
    }
    const nfp_tensor decoded = nfp_piece_convert(scratch, &codes, piece, NULL);
    const double *after = nfp_piece_values(scratch, &decoded);
    size_t telling = 0, changed = 0;
    for (size_t i = 0; i < count; i++) {
        telling += isnormal(values[i]);
        changed +=
            isnormal(values[i]) && !(fabs(after[i] - values[i]) <= theory.slack * fabs(values[i]));
    }
    scratch->used = used;
    return nfp_theory_failed(inquiry) || telling == 0 ? 1 : (double)changed / (double)telling;
}

static bool fits_expected(nfp_inquiry *inquiry, nfp_format format, const nfp_tensor *expected)
{
    return share_off_grid(inquiry, format, expected, expected, inquiry->largest) == 0;
}

/* A fault may have changed the scales, or the largest codes, but hardly both. */
static bool fits_actual(nfp_inquiry *inquiry, nfp_format format, const nfp_tensor *actual,
                        const nfp_tensor *expected)
{
    const double few = 1.0 / 128;
    const nfp_format_info *info = nfp_format_describe(format);
    return share_off_grid(inquiry, format, actual, actual, inquiry->largest) <= few ||
           (nfp_has_global_scale(info) &&
            share_off_grid(inquiry, format, actual, actual, inquiry->largest_actual) <= few) ||
           (info->kind == NFP_KIND_BLOCK && format != NFP_MXINT8 &&
            share_off_grid(inquiry, format, actual, expected, inquiry->largest) <= few);
}

static bool has_large_blocks(nfp_format format)
{
    return format == NFP_FP8_BLOCK || format == NFP_FP8_ROW;
}

nfp_format nfp_large_block_carrier(nfp_inquiry *inquiry, uint64_t index)
{
    const nfp_pair *pair = inquiry->pair;
    if (!nfp_may_be_decoded(pair) || pair->expected.view.format->bits <= 8)
        return NFP_NO_FORMAT;
    for (const nfp_format *format = carriers; format < carriers + NFP_COUNT_OF(carriers);
         format++) {
        if (!has_large_blocks(*format))
            continue;
        const nfp_tiling tiles = nfp_probe_tiling(pair, *format);
        const nfp_window window = nfp_tile_window(&tiles, nfp_tile_holding(&tiles, index));
        inquiry->scratch.used = 0;
        const nfp_tensor actual = nfp_piece_at(&inquiry->scratch, &pair->actual, window);
        const nfp_tensor expected = pair->actual.view.columns == pair->expected.view.columns
                                        ? nfp_piece_at(&inquiry->scratch, &pair->expected, window)
                                        : actual;
        if (fits_expected(inquiry, *format, &expected) ||
            fits_actual(inquiry, *format, &actual, &expected))
            return *format;
    }
    return NFP_NO_FORMAT;
}

/* Adds the formats that one side fits. Any that is more precise than the first fits as well, and
 * says nothing; but those of equal precision differ in range, which only a trial can settle. */
static void add_fitting(nfp_theory *theories, size_t *count, nfp_inquiry *inquiry, bool to_expected)
{
    const nfp_pieces *pieces = &inquiry->probes[0].pieces;
    int precision = -1;
    for (const nfp_format *format = carriers;
         format < carriers + NFP_COUNT_OF(carriers) && *count < NFP_MAX_CARRIERS; format++) {
        const int fraction_bits =
            nfp_element_layout(nfp_format_describe(*format)->element).fraction_bits;
        const bool is_mx = nfp_format_describe(*format)->scale == NFP_E8M0;
        if ((inquiry->pair->given.scale_rule && !is_mx) ||
            (precision >= 0 && fraction_bits != precision) ||
            (has_large_blocks(*format) && *format != inquiry->large_blocks))
            continue;
        inquiry->scratch.used = 0;
        if (!(to_expected ? fits_expected(inquiry, *format, &pieces->expected)
                          : fits_actual(inquiry, *format, &pieces->actual, &pieces->expected)))
            continue;
        precision = fraction_bits;
        size_t known = 0;
        while (known < *count && theories[known].codes.format != *format)
            known++;
        if (known < *count)
            continue;
        theories[known] = theory_in(*format, inquiry->largest);
        theories[known].has_source = !to_expected;
        ++*count;
    }
}

size_t nfp_list_carriers(nfp_theory theories[NFP_MAX_CARRIERS], nfp_inquiry *inquiry)
{
    const nfp_pair *pair = inquiry->pair;
    const nfp_pieces *pieces = &inquiry->probes[0].pieces;
    const int expected_bits = pair->expected.view.format->bits;
    size_t count = 0;
    theories[count++] =
        (nfp_theory){.codes = pieces->actual, .has_source = nfp_pair_converts(pair)};
    if (!nfp_may_be_decoded(pair))
        return count;
    if (expected_bits < pair->actual.view.format->bits)
        theories[count++] = (nfp_theory){.codes = pieces->expected};
    if (expected_bits <= 8)
        return count;

    /* If EXPECTED is as narrow as can be, ACTUAL was not rounded from it. */
    const size_t before = count;
    add_fitting(theories, &count, inquiry, true);
    if (count == before || nfp_theory_format(&theories[before])->bits > 8)
        add_fitting(theories, &count, inquiry, false);
    return count;
}
