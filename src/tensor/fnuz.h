/* From an E4M3 block format to its FNUZ twin. FNUZ's bias is one higher, so the same bits mean half
 * as much, and the scales double. */
#ifndef NFP_TENSOR_FNUZ_H
#define NFP_TENSOR_FNUZ_H

#include "tensor/view.h"

NFP_INLINE bool nfp_is_fnuz_twin(const nfp_view *to, const nfp_view *from)
{
    return nfp_view_has_blocks(to) && to->format->element == NFP_E4M3FNUZ &&
           from->format->element == NFP_E4M3 && to->format->scale == from->format->scale &&
           to->format->block_rows == from->format->block_rows;
}

/* Only -0 and NaN have to move. */
NFP_INLINE uint8_t nfp_fnuz_code(uint8_t code)
{
    return (code & 0x7F) == 0x7F ? 0x80 : code == 0x80 ? 0 : code;
}

/* Returns false if the scale is too large. */
NFP_INLINE bool nfp_double_scale(uint64_t *code, nfp_layout layout)
{
    nfp_exact scale = nfp_exact_from_code(layout, *code);
    scale.exponent++;
    *code = nfp_exact_to_code(layout, scale, NFP_ROUND_NEAREST_EVEN, false, 0);
    return nfp_exact_from_code(layout, *code).kind == scale.kind;
}

/* Fails, because the scale of the block at `row` and `column` is too large. */
nfp_status nfp_refuse_to_double(const nfp_view *to, uint64_t row, uint64_t column,
                                nfp_error *error);

#endif
