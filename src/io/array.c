#include "io/array.h"

#include "base/sizes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

size_t nfp_element_bytes(nfp_format format)
{
    return ((size_t)nfp_format_describe(format)->bits + 7) / 8;
}

bool nfp_count_elements(uint64_t *count, const uint64_t *shape, uint32_t rank)
{
    uint64_t product = 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        if (nfp_mul_overflows(&product, product, shape[axis]))
            return false;
    *count = product;
    return true;
}

static nfp_span coalesced(nfp_span span)
{
    return span.length == span.stride ? nfp_run(span.offset, span.length * span.count) : span;
}

static nfp_status read_stored(uint8_t *bytes, const nfp_array *array, uint64_t offset, size_t size,
                              nfp_error *error)
{
    if (array->decode)
        return array->decode(bytes, array, offset, size, error);
    return nfp_source_read(bytes, array->source, array->offset + offset, size, error);
}

/* ---- Fortran order ---- */

typedef struct row_place {
    uint64_t stored; /* Where the row's first element is stored, in elements. */
    uint64_t row;    /* Which of the wanted rows it is. */
} row_place;

static int by_storage(const void *a, const void *b)
{
    const uint64_t first = ((const row_place *)a)->stored, second = ((const row_place *)b)->stored;
    return (first > second) - (first < second);
}

static uint64_t stored_place_of_row(const nfp_array *array, uint64_t row)
{
    uint64_t place = 0;
    for (uint32_t axis = array->rank - 1; axis-- > 0; row /= array->shape[axis])
        place = place * array->shape[axis] + row % array->shape[axis];
    return place;
}

/* `span` lies within whole rows of the array. Visiting its elements in the order of storage lets
 * one small window serve them all. */
static nfp_status gather_rows(uint8_t *bytes, const nfp_array *array, nfp_span span,
                              nfp_error *error)
{
    const size_t width = nfp_element_bytes(array->format);
    const uint64_t columns = array->shape[array->rank - 1], column_bytes = array->bytes / columns;
    const uint64_t first_row = span.offset / width / columns;
    const uint64_t first_column = span.offset / width % columns;
    row_place *places = calloc(span.count, sizeof *places);
    if (!places)
        return nfp_fail_memory(error);
    for (uint64_t row = 0; row < span.count; row++)
        places[row] = (row_place){stored_place_of_row(array, first_row + row), row};
    qsort(places, span.count, sizeof *places, by_storage);

    uint8_t window[4096];
    uint64_t start = 0, end = 0;
    nfp_status status = NFP_OK;
    for (uint64_t column = 0; column < span.length / width; column++) {
        for (uint64_t i = 0; i < span.count && status == NFP_OK; i++) {
            const uint64_t at = (first_column + column) * column_bytes + places[i].stored * width;
            if (at >= end) {
                start = at;
                end = nfp_min(at + sizeof window, array->bytes);
                status = read_stored(window, array, start, end - start, error);
            }
            memcpy(bytes + places[i].row * span.length + column * width, window + (at - start),
                   width);
        }
    }
    free(places);
    return status;
}

/* Cuts a run into the end of one row, whole rows, and the start of another. */
static nfp_status gather_run(uint8_t *bytes, const nfp_array *array, uint64_t offset, uint64_t size,
                             nfp_error *error)
{
    const uint64_t row_bytes = array->shape[array->rank - 1] * nfp_element_bytes(array->format);
    while (size > 0) {
        const uint64_t length = nfp_min(size, row_bytes - offset % row_bytes);
        const uint64_t count = length == row_bytes ? size / row_bytes : 1;
        NFP_TRY(gather_rows(bytes, array, (nfp_span){offset, length, row_bytes, count}, error));
        bytes += length * count;
        offset += length * count;
        size -= length * count;
    }
    return NFP_OK;
}

/* ---- Any order ---- */

static nfp_status read_span(uint8_t *bytes, const nfp_array *array, nfp_span span, nfp_error *error)
{
    if (array->fortran_order &&
        span.stride == array->shape[array->rank - 1] * nfp_element_bytes(array->format) &&
        span.offset % span.stride + span.length <= span.stride)
        return gather_rows(bytes, array, span, error);
    span = coalesced(span);
    nfp_array_decoder *read = array->fortran_order ? gather_run : read_stored;
    for (uint64_t i = 0; i < span.count; i++, bytes += span.length)
        NFP_TRY(read(bytes, array, span.offset + i * span.stride, span.length, error));
    return NFP_OK;
}

static void reverse_each(uint8_t *bytes, uint64_t size, size_t width)
{
    for (uint8_t *element = bytes; element < bytes + size; element += width) {
        for (size_t low = 0, high = width - 1; low < high; low++, high--) {
            const uint8_t kept = element[low];
            element[low] = element[high];
            element[high] = kept;
        }
    }
}

nfp_status nfp_array_read(void *bytes, const nfp_array *array, nfp_span span, nfp_error *error)
{
    if (span.length == 0 || span.count == 0)
        return NFP_OK;
    NFP_TRY(read_span(bytes, array, span, error));
    if (array->big_endian)
        reverse_each(bytes, span.length * span.count, nfp_element_bytes(array->format));
    return NFP_OK;
}

nfp_status nfp_array_write(const nfp_array *array, nfp_span span, const void *bytes,
                           nfp_error *error)
{
    span = coalesced(span);
    for (uint64_t i = 0; i < span.count && span.length > 0; i++)
        NFP_TRY(nfp_source_write(array->source, array->offset + span.offset + i * span.stride,
                                 (const uint8_t *)bytes + i * span.length, span.length, error));
    return NFP_OK;
}
