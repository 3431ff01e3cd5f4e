#include "compare/inquiry.h"

#include "base/error.h"
#include "base/sizes.h"
#include "compare/carriers.h"

#include <stdlib.h>

enum {
    SAMPLE_ELEMENTS = 1 << 18,
    WORTH_LOADING = 16 << 20, /* Bytes that are quicker to read whole than here and there. */
};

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

static uint64_t largest_probe(const nfp_pair *pair)
{
    const nfp_tiling by_rows = nfp_probe_tiling(pair, NFP_FP8_ROW);
    const nfp_tiling by_blocks = nfp_probe_tiling(pair, NFP_FP8_BLOCK);
    const nfp_tiling usual = nfp_probe_tiling(pair, NFP_NO_FORMAT);
    return nfp_max(nfp_max(by_rows.height * by_rows.width, by_blocks.height * by_blocks.width),
                   usual.height * usual.width);
}

nfp_status nfp_inquiry_open(nfp_inquiry *inquiry, const nfp_pair *pair, const nfp_picks *sample,
                            nfp_error *error)
{
    inquiry->pair = pair;
    NFP_TRY(nfp_scratch_init(&inquiry->scratch, largest_probe(pair), error));
    NFP_TRY(nfp_largest_in(&inquiry->largest, &pair->expected, pair->threads, error));
    if (nfp_may_be_decoded(pair))
        NFP_TRY(nfp_largest_in(&inquiry->largest_actual, &pair->actual, pair->threads, error));
    inquiry->large_blocks = nfp_large_block_carrier(inquiry, sample->indexes[0]);

    const uint64_t elements = pair->actual.view.size.elements;
    const nfp_tiling tiles = nfp_probe_tiling(pair, inquiry->large_blocks);
    uint64_t numbers[NFP_MAX_PROBES];
    inquiry->probe_count = choose_tiles(numbers, &tiles, sample, elements);
    NFP_TRY(nfp_scratch_init(&inquiry->kept,
                             nfp_min(inquiry->probe_count * tiles.height * tiles.width, elements),
                             error));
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
