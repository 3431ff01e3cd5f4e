/* The vector kernels on AArch64's NEON. */
#include <arm_neon.h>

enum { LANES = 4 };
typedef uint32x4_t lane_mask; /* All ones in a lane that is true. */
#include "kernel/simd/vector.h"

NFP_INLINE lane_mask above(words a, words b)
{
    return vcgtq_s32((int32x4_t)a, (int32x4_t)b);
}

NFP_INLINE lane_mask above_unsigned(words a, words b)
{
    return vcgtq_u32(a, b);
}

NFP_INLINE words choose(lane_mask condition, words if_true, words if_false)
{
    return vbslq_u32(condition, if_true, if_false);
}

NFP_INLINE words add_one_if(lane_mask condition, words a)
{
    return a - condition;
}

NFP_INLINE words smaller(words a, words b)
{
    return (words)vminq_s32((int32x4_t)a, (int32x4_t)b);
}

NFP_INLINE words larger(words a, words b)
{
    return (words)vmaxq_s32((int32x4_t)a, (int32x4_t)b);
}

/* NEON reads only a count's low byte, and shifts the other way if that is negative. */
NFP_INLINE bytes smaller_bytes(bytes a, bytes b)
{
    return vminq_u8(a, b);
}

NFP_INLINE words shift_left(words a, words count)
{
    return vshlq_u32(a, (int32x4_t)vminq_u32(count, all(32)));
}

NFP_INLINE words shift_right(words a, words count)
{
    return vshlq_u32(a, -(int32x4_t)vminq_u32(count, all(32)));
}

NFP_INLINE words clamp_magnitude(words a, words limit)
{
    return smaller(a & ~F32_SIGN, limit);
}

NFP_INLINE words multiply_add(words a, words b, words c)
{
    return (words)vfmaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

NFP_INLINE bool any(lane_mask condition)
{
    return vmaxvq_u32((uint32x4_t)condition) != 0;
}

NFP_INLINE bool any_nan(quad values)
{
    /* NEON's maximum passes a NaN on. */
    const words *part = values.part;
    return isnan(vmaxvq_f32(vmaxq_f32(vmaxq_f32((float32x4_t)part[0], (float32x4_t)part[1]),
                                      vmaxq_f32((float32x4_t)part[2], (float32x4_t)part[3]))));
}

NFP_INLINE bool any_byte_above(bytes a, bytes b)
{
    return vmaxvq_u32((uint32x4_t)vcgtq_s8((int8x16_t)a, (int8x16_t)b)) != 0;
}

NFP_INLINE words fold_pair(words a, words b, int level)
{
    (void)level;
    return vpmaxq_u32(a, b);
}

/* ---- Widening ---- */

NFP_INLINE uint8x8_t load_four_bytes(const uint8_t *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return vcreate_u8(four);
}

NFP_INLINE words load_repeated(const void *from)
{
    return vld1q_dup_u32(from);
}

NFP_INLINE words load_widened_i8(const uint8_t *from)
{
    return (words)vmovl_s16(vget_low_s16(vmovl_s8((int8x8_t)load_four_bytes(from))));
}

NFP_INLINE words load_bf16(const uint8_t *from)
{
    return vshll_n_u16((uint16x4_t)vld1_u8(from), 16);
}

NFP_INLINE words load_f16(const uint8_t *from)
{
    return (words)vcvt_f32_f16((float16x4_t)vld1_u8(from));
}

NFP_INLINE words load_e5m2(const uint8_t *from)
{
    const uint8x8_t at_top = vzip1_u8(vdup_n_u8(0), load_four_bytes(from));
    return (words)vcvt_f32_f16((float16x4_t)at_top);
}

NFP_INLINE bytes load_4_bit_codes(const uint8_t *from)
{
    const uint16x8_t pairs = vmovl_u8(vld1_u8(from));
    return (bytes)vsliq_n_u16(pairs, pairs >> 4, 8);
}

NFP_INLINE bytes load_6_bit_codes(const uint8_t *from)
{
    /* Give each 16 bits the two bytes that hold two codes. */
    const uint8x16_t two_each = {0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11};
    const int16x8_t to_bottom = {0, -4, 0, -4, 0, -4, 0, -4};
    const uint8x16_t packed = vcombine_u8(vld1_u8(from), load_four_bytes(from + 8));
    const uint16x8_t pairs = vshlq_u16((uint16x8_t)vqtbl1q_u8(packed, two_each), to_bottom);
    return (bytes)vsliq_n_u16(pairs, pairs >> 6, 8);
}

NFP_INLINE halves widen_i8(bytes narrow, int side)
{
    const int8x16_t both = (int8x16_t)narrow;
    return (halves)(side ? vmovl_high_s8(both) : vmovl_s8(vget_low_s8(both)));
}

NFP_INLINE words widen_f16(halves narrow, int side)
{
    const float16x8_t both = (float16x8_t)narrow;
    return (words)(side ? vcvt_high_f32_f16(both) : vcvt_f32_f16(vget_low_f16(both)));
}

/* Only the top two bytes of such a value are set: one table of 16 bytes for each. */
NFP_INLINE quad nibble_table(const uint32_t values[16])
{
    const uint8x16x4_t planes = vld4q_u8((const uint8_t *)values);
    return (quad){{(words)planes.val[2], (words)planes.val[3]}};
}

NFP_INLINE words look_up_nibbles(const uint8_t *from, const quad *table)
{
    const words codes =
        vshlq_u32(all((uint32_t)nfp_load_code(from, 0, 16)), (int32x4_t){0, -4, -8, -12}) & 15;
    const uint8x16x2_t planes = {{(bytes)table->part[0], (bytes)table->part[1]}};
    return (words)vqtbl2q_u8(planes, (bytes)(codes * 0x01010000 + 0x1000FFFF));
}

/* ---- Narrowing ---- */

NFP_INLINE words pack_halves(words a, words b)
{
    return (words)vuzp1q_u16((uint16x8_t)a, (uint16x8_t)b);
}

NFP_INLINE words pack_high_halves(words a, words b)
{
    return (words)vuzp2q_u16((uint16x8_t)a, (uint16x8_t)b);
}

NFP_INLINE words pack_f16(words a, words b)
{
    return (words)vcvt_high_f16_f32(vcvt_f16_f32((float32x4_t)a), (float32x4_t)b);
}

NFP_INLINE bytes low_bytes(quad codes)
{
    const words *part = codes.part;
    return vuzp1q_u8((bytes)pack_halves(part[0], part[1]), (bytes)pack_halves(part[2], part[3]));
}

NFP_INLINE bytes add_exponent_fields(quad sums, int fraction_bits)
{
    quad fields;
    FOR_EACH_PART (k)
        fields.part[k] = sums.part[k] >> F32_FRACTION_BITS;
    return low_bytes(sums) + (low_bytes(fields) << fraction_bits);
}

NFP_INLINE bytes sign_bytes(quad values)
{
    const words *part = values.part;
    return vuzp2q_u8((bytes)vuzp2q_u16((halves)part[0], (halves)part[1]),
                     (bytes)vuzp2q_u16((halves)part[2], (halves)part[3]));
}

NFP_INLINE bytes in_order(bytes mixed)
{
    return mixed;
}

NFP_INLINE void store_4_bit_codes(uint8_t *to, bytes codes, bool streaming)
{
    (void)streaming;
    vst1_u8(to, vmovn_u16((halves)codes | (halves)codes >> 4));
}

NFP_INLINE void store_6_bit_codes(uint8_t *to, bytes codes, bool streaming)
{
    (void)streaming;
    const uint8x16_t three_each = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    const words pairs = (words)vsliq_n_u16((halves)codes, (halves)codes >> 8, 6);
    const bytes packed = vqtbl1q_u8((bytes)vsliq_n_u32(pairs, pairs >> 16, 12), three_each);
    memcpy(to, &packed, STEP * 6 / 8);
}

/* Arm's cores notice by themselves that whole lines are being written. */
NFP_INLINE void stream_words(uint8_t *to, words stored)
{
    store_words(to, stored);
}

NFP_INLINE void finish_streaming(void) {}

#include "kernel/simd/quantize.h"
#include "kernel/simd/recode.h"

const nfp_kernels nfp_neon_kernels = {recode, raise_maxima, choose_scales, quantize};
