/* A conversion as its kernels see it.
 *
 * Those that go by element run the CPU's own definitions on any tensor. The fast ones give the same
 * bits for the usual requests, at the speed of the memory. */
#ifndef NFP_CUDA_CONVERSION_H
#define NFP_CUDA_CONVERSION_H

#include "cuda/device.h"

/* What is known of one of the target's blocks: first its largest magnitude, and then its scale. */
typedef union nfp_cell {
    double largest;
    unsigned long long order; /* Magnitudes are ordered as their bits are, with NaN on top. */
    nfp_scale scale;
} nfp_cell;

typedef struct nfp_conversion {
    nfp_gpu_view to;
    nfp_gpu_view from;
    nfp_quantizer quantizer; /* Its pointers are the host's. */
    uint64_t first_index;
    uint64_t row_stride;
    nfp_cell *cells; /* In row-major order. NULL if the fast kernel is to choose the scales. */

    /* Lowered to the row-major place of any element that the target refuses. */
    unsigned long long *first_refused;
} nfp_conversion;

NFP_INLINE uint64_t nfp_cell_index(const nfp_view *view, uint64_t row, uint64_t column)
{
    if (view->matrix_slots == 0)
        return 0;
    uint64_t band = row;
    if (view->block_rows > 1) {
        const uint64_t matrix = row < view->matrix_rows ? 0 : row / view->matrix_rows;
        band = matrix * view->size.scale_rows +
               ((row - matrix * view->matrix_rows) >> nfp_log2(view->block_rows));
    }
    return band * view->size.scale_columns + nfp_view_block(view, column);
}

/* ---- By element. `first` is a place, and is 0 unless there is only one row. ---- */

/* Raises the cells to the magnitudes in the source that count, as for nfp_quantizer. */
void nfp_search_by_element(nfp_gpu *gpu, const nfp_conversion *job, uint64_t first);

/* With the format's default chooser. */
void nfp_choose_scales(nfp_gpu *gpu, const nfp_conversion *job, uint64_t count);

void nfp_round_by_element(nfp_gpu *gpu, const nfp_conversion *job, uint64_t first);
void nfp_repack_by_element(nfp_gpu *gpu, const nfp_conversion *job);

/* ---- Fast, for the first `chunks` of a tensor. A row with blocks must be whole chunks. ---- */

void nfp_search_chunks(nfp_gpu *gpu, const nfp_conversion *job, uint64_t chunks);
void nfp_encode_chunks(nfp_gpu *gpu, const nfp_conversion *job, uint64_t chunks);
void nfp_decode_chunks(nfp_gpu *gpu, const nfp_conversion *job, uint64_t chunks);

#endif
