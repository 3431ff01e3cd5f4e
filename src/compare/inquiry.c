#include "compare/inquiry.h"

#include "base/error.h"
#include "base/sizes.h"
#include "compare/trial.h"

#include <math.h>
#include <stdlib.h>

enum {
    PROBE_ELEMENTS = 4096,
    PROBE_ROWS = 16,
    SAMPLE_ELEMENTS = 1 << 18,
    WORTH_LOADING = 16 << 20, /* Bytes that are quicker to read whole than here and there. */
};

/* ---- Probes ---- */

static size_t choose_tiles(uint64_t numbers[NFP_MAX_PROBES], const nfp_tiling *tiles,
                           const nfp_picks *sample, uint64_t elements)
{
    size_t count = 0;
    if (elements <= SAMPLE_ELEMENTS && tiles->count <= NFP_MAX_PROBES) {
        for (; count < tiles->count; count++)
            numbers[count] = count;
        return count;
    }
    const uint64_t most = nfp_max(SAMPLE_ELEMENTS / (tiles->height * tiles->width), 1);
    for (size_t pick = 0; pick < sample->count && count < most; pick++) {
        numbers[count] = nfp_tile_holding(tiles, sample->indexes[pick]);
        size_t earlier = 0;
        while (numbers[earlier] != numbers[count])
            earlier++;
        count += earlier == count;
    }
    return count;
}

static void read_probe(nfp_probe *probe, nfp_scratch *kept, const nfp_pair *pair, nfp_window window)
{
    nfp_pieces *pieces = &probe->pieces;
    const size_t count = window.rows * window.columns;
    if (pair->actual.view.columns == pair->expected.view.columns) {
        *pieces = nfp_read_pieces(kept, pair, window);
    } else { /* Nothing is expected at these positions. */
        pieces->window = window;
        pieces->actual = nfp_piece_at(kept, &pair->actual, window);
        pieces->expected =
            nfp_piece_like(kept, &(nfp_tensor){.format = NFP_F32}, window.rows, window.columns);
        memset(pieces->expected.data, 0, count * sizeof(float));
        pieces->reference = pieces->expected;
    }
    nfp_figures figures;
    probe->docket = nfp_judge(&figures, kept, pair, pieces);
    probe->mismatches = figures.mismatches;
    probe->baseline = nfp_scratch_take(kept, count * sizeof *probe->baseline);
    probe->baseline_misses = nfp_scratch_take(kept, count);
    probe->memo = nfp_scratch_take(kept, count * sizeof(double));
}

static int by_mismatches(const void *first, const void *second)
{
    const nfp_probe *a = first, *b = second;
    if (a->mismatches != b->mismatches)
        return a->mismatches > b->mismatches ? -1 : 1;
    return (a->memo > b->memo) - (a->memo < b->memo); /* The order in which they were read. */
}

static nfp_status load_expected(nfp_inquiry *inquiry, nfp_error *error)
{
    const nfp_input *input = &inquiry->pair->expected;
    const nfp_view *view = &input->view;
    inquiry->expected = *input;
    if (!input->operand.read || view->size.data_bytes > WORTH_LOADING ||
        (view->block_rows > 1 && view->rows > view->matrix_rows))
        return NFP_OK;
    nfp_tensor *loaded = &inquiry->loaded;
    *loaded = *input->operand.tensor;
    loaded->scale_layout = NFP_SCALES_ROW_MAJOR;
    loaded->data = loaded->scales = NULL;
    NFP_TRY(nfp_tensor_allocate(loaded, error));
    nfp_tensor matrix = *loaded;
    matrix.rank = 2;
    matrix.shape[0] = view->rows;
    matrix.shape[1] = view->columns;
    NFP_TRY(input->operand.read(input->operand.context, &matrix,
                                &(nfp_window){0, view->rows, 0, view->columns}, error));
    return nfp_input_init(&inquiry->expected, &(nfp_operand){.tensor = loaded}, error);
}

nfp_status nfp_inquiry_open(nfp_inquiry *inquiry, const nfp_pair *pair, const nfp_picks *sample,
                            nfp_error *error)
{
    const nfp_view *view = &pair->actual.view;
    const uint64_t width = PROBE_ELEMENTS / nfp_min(view->rows, PROBE_ROWS);
    const nfp_tiling tiles = nfp_pair_tiling(pair, PROBE_ELEMENTS, width);
    uint64_t numbers[NFP_MAX_PROBES];
    inquiry->pair = pair;
    inquiry->probe_count = choose_tiles(numbers, &tiles, sample, view->size.elements);

    const uint64_t probe_elements = tiles.height * tiles.width;
    const uint64_t elements = nfp_min(inquiry->probe_count * probe_elements, view->size.elements);
    NFP_TRY(nfp_scratch_init(&inquiry->scratch, probe_elements, error));
    NFP_TRY(nfp_scratch_init(&inquiry->kept, elements, error));
    NFP_TRY(nfp_pair_largest(&inquiry->largest, pair, error));
    NFP_TRY(load_expected(inquiry, error));
    for (size_t i = 0; i < inquiry->probe_count; i++)
        read_probe(&inquiry->probes[i], &inquiry->kept, pair, nfp_tile_window(&tiles, numbers[i]));
    qsort(inquiry->probes, inquiry->probe_count, sizeof *inquiry->probes, by_mismatches);
    return NFP_OK;
}

nfp_status nfp_inquiry_close(nfp_inquiry *inquiry, nfp_error *error)
{
    nfp_tensor_free(&inquiry->loaded);
    const nfp_status later = nfp_scratch_finish(&inquiry->scratch, error);
    const nfp_status earlier = nfp_scratch_finish(&inquiry->kept, error);
    return earlier != NFP_OK ? earlier : later;
}

/* ---- The formats that decoded floats came from ---- */

/* The fewer values a format has, the earlier it stands. */
static const nfp_format carriers[] = {
    NFP_E2M1,       NFP_MXFP4,      NFP_NVFP4, NFP_E2M3,   NFP_E3M2,
    NFP_MXFP6_E2M3, NFP_MXFP6_E3M2, NFP_E4M3,  NFP_E5M2,   NFP_E4M3FNUZ,
    NFP_E5M2FNUZ,   NFP_MXFP8_E5M2, NFP_MXFP8, NFP_MXINT8, NFP_FP8_TENSOR,
    NFP_BF16,       NFP_F16,        NFP_TF32,  NFP_F32,
};

static nfp_theory theory_in(nfp_format format, const nfp_inquiry *inquiry)
{
    nfp_theory theory = {.codes = {.format = format}, .has_source = true};
    const nfp_format scale = nfp_theory_format(&theory)->scale;
    theory.slack = scale == NFP_E4M3 || scale == NFP_F32 ? NFP_F32_SLACK : 0;
    theory.options.threads = 1;
    (void)nfp_global_scale(&theory.options.global_scale, format, NFP_F32, inquiry->largest, NULL,
                           NULL);
    return theory;
}

/* Whether the values of a piece all but survive a round trip through a theory's codes. */
static bool fits(nfp_inquiry *inquiry, const nfp_tensor *piece, const nfp_theory *theory)
{
    nfp_scratch *scratch = &inquiry->scratch;
    if (nfp_theory_format(theory)->bits >= nfp_format_describe(piece->format)->bits)
        return false;
    scratch->used = 0;
    const nfp_tensor codes = nfp_piece_convert(scratch, piece, &theory->codes, &theory->options);
    const nfp_tensor decoded = nfp_piece_convert(scratch, &codes, piece, NULL);
    const double *before = nfp_piece_values(scratch, piece);
    const double *after = nfp_piece_values(scratch, &decoded);
    size_t telling = 0, changed = 0;
    for (size_t i = 0; i < nfp_piece_count(piece); i++) {
        telling += isnormal(before[i]);
        changed += isnormal(before[i]) && !(fabs(after[i] / before[i] - 1) <= theory->slack);
    }
    return !nfp_theory_failed(inquiry) && telling > 0 && changed <= telling / 128;
}

static void add_carrier(nfp_theory *theories, size_t *count, const nfp_theory *theory)
{
    for (size_t i = 0; i < *count; i++)
        if (theories[i].codes.format == theory->codes.format)
            return;
    theories[(*count)++] = *theory;
}

size_t nfp_list_carriers(nfp_theory theories[NFP_MAX_CARRIERS], nfp_inquiry *inquiry)
{
    const nfp_pieces *pieces = &inquiry->probes[0].pieces;
    const nfp_format_info *actual = inquiry->pair->actual.view.format;
    const nfp_format_info *expected = inquiry->pair->expected.view.format;
    size_t count = 0;
    theories[count++] =
        (nfp_theory){.codes = pieces->actual, .has_source = nfp_pair_converts(inquiry->pair)};
    if (actual->kind != NFP_KIND_FLOAT || actual->bits <= 8 || expected->kind == NFP_KIND_INTEGER)
        return count;
    if (expected->bits < actual->bits)
        add_carrier(theories, &count, &(nfp_theory){.codes = pieces->expected});
    if (expected->bits <= 8)
        return count;

    bool found_for_expected = false, found_for_actual = false;
    nfp_theory closest = theories[0];
    uint64_t best = 0;
    for (size_t i = 0; i < NFP_COUNT_OF(carriers) && !found_for_expected; i++) {
        nfp_theory theory = theory_in(carriers[i], inquiry);
        found_for_expected = fits(inquiry, &pieces->expected, &theory);
        theory.has_source = !found_for_expected;
        if (found_for_expected)
            add_carrier(theories, &count, &theory);
        if (found_for_expected || !fits(inquiry, &pieces->actual, &theory))
            continue;
        if (!found_for_actual)
            add_carrier(theories, &count, &theory);
        found_for_actual = true;
        const uint64_t resemblance = nfp_resemblance(inquiry, &theory);
        closest = resemblance > best ? theory : closest;
        best = nfp_max(best, resemblance);
    }
    if (count < NFP_MAX_CARRIERS)
        add_carrier(theories, &count, &closest);
    return count;
}
