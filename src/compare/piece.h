/* Windows of a tensor, and what is made from them, in memory that lasts until the next window.
 *
 * A step that fails gives zeros and leaves its error in the scratch, so a chain of steps is checked
 * once, at its end. */
#ifndef NFP_COMPARE_PIECE_H
#define NFP_COMPARE_PIECE_H

#include "tensor/view.h"

#include <narrowfp/compare.h>

typedef struct nfp_input {
    nfp_operand operand;
    nfp_view view; /* If the operand has a reader, only its geometry means anything. */
} nfp_input;

nfp_status nfp_input_init(nfp_input *input, const nfp_operand *operand, nfp_error *error);

typedef struct nfp_scratch {
    uint8_t *memory;
    size_t used; /* Set it back to free what was taken since. */
    size_t size;
    nfp_error error; /* The first; its status is NFP_OK until then. */

    /* The largest magnitude of the last row that was too long for a window. */
    bool knows_long_row;
    uint64_t long_row;
    double long_row_largest;
} nfp_scratch;

/* The bytes that suffice for any chain of steps on a window of `elements`. */
size_t nfp_scratch_size(uint64_t elements);
nfp_status nfp_scratch_init(nfp_scratch *scratch, uint64_t elements, nfp_error *error);

/* Frees the memory, and passes on the error if there was one. */
nfp_status nfp_scratch_finish(nfp_scratch *scratch, nfp_error *error);

/* Unwritten bytes, followed by a vector's worth of zeros. */
void *nfp_scratch_take(nfp_scratch *scratch, size_t size);

static inline size_t nfp_piece_count(const nfp_tensor *piece)
{
    return piece->shape[0] * piece->shape[1];
}

nfp_view nfp_piece_view(const nfp_tensor *piece);

/* An unwritten matrix with the format and packing of `like`, and row-major scales. */
nfp_tensor nfp_piece_like(nfp_scratch *scratch, const nfp_tensor *like, uint64_t rows,
                          uint64_t columns);

/* The result may point into the input, so it is not to be written. */
nfp_tensor nfp_piece_at(nfp_scratch *scratch, const nfp_input *input, nfp_window window);

nfp_element nfp_input_element(nfp_scratch *scratch, const nfp_input *input, uint64_t index);

/* `piece` converted to the format and packing of `like`. NULL `options` are the defaults. */
nfp_tensor nfp_piece_convert(nfp_scratch *scratch, const nfp_tensor *piece, const nfp_tensor *like,
                             const nfp_options *options);

/* The values, which may be the piece's own data and so have any alignment. */
const void *nfp_piece_floats(nfp_scratch *scratch, const nfp_tensor *piece);

double *nfp_piece_values(nfp_scratch *scratch, const nfp_tensor *piece);

/* The scale of each element; 1 without blocks. */
double *nfp_piece_scales(nfp_scratch *scratch, const nfp_tensor *piece);

double nfp_piece_largest(nfp_scratch *scratch, const nfp_tensor *piece);

/* Whether two tensors store their values in the same way. */
bool nfp_same_encoding(const nfp_tensor *a, const nfp_tensor *b);
bool nfp_pieces_identical(const nfp_tensor *a, const nfp_tensor *b);

/* Of bytes. */
uint64_t nfp_count_differences(const uint8_t *a, const uint8_t *b, uint64_t size);

#endif
