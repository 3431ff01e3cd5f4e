/* Quantising rows that have one scale each but are too long for a piece.
 *
 * A first pass finds each row's largest magnitude. The second appends it to every stretch of that
 * row, which then gets the whole row's scale under any producer's rule. */
#include "io/convert/conversion.h"

#include "base/sizes.h"

#include <stdlib.h>
#include <string.h>

typedef struct long_rows {
    const nfp_binding *to, *from;
    nfp_format wide; /* Holds every value of the source. */
    nfp_piece stored, widened, stretch, quantized;
    uint64_t *largest; /* For each row of the band, a code of `wide`. */
} long_rows;

/* Producers calculate in a 16-bit source's own format, so that is kept. */
static nfp_format wide_format_for(nfp_format source)
{
    const nfp_format_info *info = nfp_format_describe(source);
    if (info->kind == NFP_KIND_FLOAT && info->bits >= 16)
        return source;
    return info->kind == NFP_KIND_INTEGER || info->scale == NFP_E8M0 ? NFP_F64 : NFP_F32;
}

static nfp_status read_widened(long_rows *band, const nfp_region *region, nfp_error *error)
{
    NFP_TRY(nfp_piece_read(&band->stored, band->from, region, error));
    nfp_tensor wide = {.format = band->wide, .rank = band->stored.tensor.rank};
    memcpy(wide.shape, band->stored.tensor.shape, sizeof wide.shape);
    NFP_TRY(nfp_piece_prepare(&band->widened, &wide, error));
    return nfp_convert(&band->widened.tensor, &band->stored.tensor, &(nfp_options){.threads = 1},
                       error);
}

/* Without its sign, an IEEE code grows with the magnitude, and a NaN's is the greatest. */
static void measure_rows(long_rows *band, const nfp_region *region)
{
    const size_t width = nfp_element_bytes(band->wide);
    const uint64_t magnitude = (UINT64_C(1) << (8 * width - 1)) - 1;
    const uint8_t *element = band->widened.tensor.data;
    for (uint64_t row = 0; row < region->size.rows; row++) {
        for (uint64_t column = 0; column < region->size.columns; column++, element += width) {
            uint64_t code = 0;
            memcpy(&code, element, width);
            band->largest[row] = nfp_max(band->largest[row], code & magnitude);
        }
    }
}

static nfp_status write_rows(long_rows *band, const nfp_tiling *tiling, const nfp_region *region,
                             nfp_options options, nfp_error *error)
{
    const uint64_t columns = region->size.columns;
    const size_t width = nfp_element_bytes(band->wide), bytes = columns * width;
    nfp_tensor description = {.format = band->wide, .rank = 1, .shape = {columns + 1}};
    NFP_TRY(nfp_piece_prepare(&band->stretch, &description, error));
    description.format = band->to->entry.tensor.format;
    NFP_TRY(nfp_piece_prepare(&band->quantized, &description, error));

    uint8_t *stretch = band->stretch.tensor.data;
    for (uint64_t row = 0; row < region->size.rows; row++) {
        nfp_region line = {region->start, {1, 1, columns}};
        line.start.rows += row;
        options.first_index = nfp_tiling_place(tiling, &line).first_index;
        memcpy(stretch, (const uint8_t *)band->widened.tensor.data + row * bytes, bytes);
        memcpy(stretch + bytes, &band->largest[row], width);
        NFP_TRY(nfp_convert(&band->quantized.tensor, &band->stretch.tensor, &options, error));
        NFP_TRY(nfp_piece_write(band->to, &line, &band->quantized, error));
    }
    return NFP_OK;
}

nfp_status nfp_quantize_long_rows(const nfp_binding *to, const nfp_binding *from,
                                  const nfp_tiling *tiling, uint64_t first, uint64_t count,
                                  nfp_options options, nfp_error *error)
{
    long_rows band = {to, from, wide_format_for(from->entry.tensor.format),
                      .largest = calloc(tiling->piece.rows, sizeof *band.largest)};
    if (!band.largest)
        return nfp_fail_memory(error);
    nfp_status status = NFP_OK;
    for (uint64_t turn = 0; turn < 2 * count && status == NFP_OK; turn++) {
        const nfp_region region = nfp_tiling_region(tiling, first + turn % count);
        status = read_widened(&band, &region, error);
        if (status == NFP_OK && turn < count)
            measure_rows(&band, &region);
        else if (status == NFP_OK)
            status = write_rows(&band, tiling, &region, options, error);
    }
    nfp_piece_free(&band.stored);
    nfp_piece_free(&band.widened);
    nfp_piece_free(&band.stretch);
    nfp_piece_free(&band.quantized);
    free(band.largest);
    return status;
}
