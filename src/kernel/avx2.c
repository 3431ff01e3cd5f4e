/* The vector kernels on AVX2, with FMA and F16C. */
#include <immintrin.h>

enum { LANES = 8 };
typedef __m256i lane_mask; /* All ones in a lane that is true. */
#include "kernel/simd/vector.h"

#define INTEGERS(vector) ((__m256i)(vector))
#define FLOATS(vector) ((__m256)(vector))

NFP_INLINE lane_mask above(words a, words b)
{
    return _mm256_cmpgt_epi32(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE lane_mask above_unsigned(words a, words b)
{
    return above(a ^ F32_SIGN, b ^ F32_SIGN);
}

NFP_INLINE words choose(lane_mask condition, words if_true, words if_false)
{
    return (words)_mm256_blendv_ps(FLOATS(if_false), FLOATS(if_true), FLOATS(condition));
}

NFP_INLINE words add_one_if(lane_mask condition, words a)
{
    return a - (words)condition;
}

NFP_INLINE words smaller(words a, words b)
{
    return (words)_mm256_min_epi32(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE words larger(words a, words b)
{
    return (words)_mm256_max_epi32(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE bytes smaller_bytes(bytes a, bytes b)
{
    return (bytes)_mm256_min_epu8(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE words shift_left(words a, words count)
{
    return (words)_mm256_sllv_epi32(INTEGERS(a), INTEGERS(count));
}

NFP_INLINE words shift_right(words a, words count)
{
    return (words)_mm256_srlv_epi32(INTEGERS(a), INTEGERS(count));
}

NFP_INLINE words clamp_magnitude(words a, words limit)
{
    return smaller(a & ~F32_SIGN, limit);
}

NFP_INLINE words multiply_add(words a, words b, words c)
{
    return (words)_mm256_fmadd_ps(FLOATS(a), FLOATS(b), FLOATS(c));
}

NFP_INLINE bool any(lane_mask condition)
{
    return _mm256_movemask_ps(FLOATS(condition)) != 0;
}

NFP_INLINE bool any_nan(quad values)
{
    const words *part = values.part;
    const __m256 first = _mm256_cmp_ps(FLOATS(part[0]), FLOATS(part[1]), _CMP_UNORD_Q);
    const __m256 second = _mm256_cmp_ps(FLOATS(part[2]), FLOATS(part[3]), _CMP_UNORD_Q);
    return _mm256_movemask_ps(_mm256_or_ps(first, second)) != 0;
}

NFP_INLINE bool any_byte_above(bytes a, bytes b)
{
    return _mm256_movemask_epi8(_mm256_cmpgt_epi8(INTEGERS(a), INTEGERS(b))) != 0;
}

/* After an instruction that works within 128-bit lanes: a's low, a's high, b's low, b's high. */
NFP_INLINE words uncross(__m256i mixed)
{
    return (words)_mm256_permute4x64_epi64(mixed, _MM_SHUFFLE(3, 1, 2, 0));
}

NFP_INLINE words fold_pair(words a, words b, int level)
{
    if (level < 2)
        return larger((words)_mm256_shuffle_ps(FLOATS(a), FLOATS(b), _MM_SHUFFLE(2, 0, 2, 0)),
                      (words)_mm256_shuffle_ps(FLOATS(a), FLOATS(b), _MM_SHUFFLE(3, 1, 3, 1)));
    return larger((words)_mm256_permute2x128_si256(INTEGERS(a), INTEGERS(b), 0x21),
                  (words)_mm256_blend_epi32(INTEGERS(a), INTEGERS(b), 0xF0));
}

/* ---- Widening ---- */

NFP_INLINE __m128i load_half(const uint8_t *from)
{
    return _mm_loadu_si128((const void *)from);
}

NFP_INLINE words load_repeated(const void *from)
{
    return (words)_mm256_broadcast_ss(from);
}

NFP_INLINE words load_widened_i8(const uint8_t *from)
{
    return (words)_mm256_cvtepi8_epi32(_mm_loadu_si64(from));
}

NFP_INLINE words load_bf16(const uint8_t *from)
{
    const words to_top = {0x01008080, 0x03028080, 0x05048080, 0x07068080,
                          0x09088080, 0x0B0A8080, 0x0D0C8080, 0x0F0E8080};
    return (words)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_half(from)),
                                      INTEGERS(to_top));
}

NFP_INLINE words load_f16(const uint8_t *from)
{
    return (words)_mm256_cvtph_ps(load_half(from));
}

NFP_INLINE words load_e5m2(const uint8_t *from)
{
    return (words)_mm256_cvtph_ps(_mm_unpacklo_epi8(_mm_setzero_si128(), _mm_loadu_si64(from)));
}

NFP_INLINE bytes load_4_bit_codes(const uint8_t *from)
{
    const halves pairs = (halves)_mm256_cvtepu8_epi16(load_half(from));
    return (bytes)(pairs | (pairs << 4 & 0xFF00));
}

NFP_INLINE bytes load_6_bit_codes(const uint8_t *from)
{
    /* Give each 16 bits the two bytes that hold two codes. The high lane's 12 start at its fifth.
     */
    const __m256i two_each = _mm256_setr_epi8(0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11, 4,
                                              5, 5, 6, 7, 8, 8, 9, 10, 11, 11, 12, 13, 14, 14, 15);
    const __m256i packed = _mm256_setr_m128i(load_half(from), load_half(from + 8));
    const halves at_top = (halves)_mm256_shuffle_epi8(packed, two_each) * (halves)all(16 | 1 << 16);
    return (bytes)((at_top >> 4 & 0x00FF) | (at_top >> 2 & 0xFF00));
}

NFP_INLINE __m128i side_of(__m256i both, int side)
{
    return side ? _mm256_extracti128_si256(both, 1) : _mm256_castsi256_si128(both);
}

NFP_INLINE halves widen_i8(bytes narrow, int side)
{
    return (halves)_mm256_cvtepi8_epi16(side_of(INTEGERS(narrow), side));
}

NFP_INLINE words widen_f16(halves narrow, int side)
{
    return (words)_mm256_cvtph_ps(side_of(INTEGERS(narrow), side));
}

/* Only 8 entries fit, so the sign comes from the code, moved to the top. Each entry is ready to
 * cancel the code's other three bits. */
NFP_INLINE quad nibble_table(const uint32_t values[16])
{
    return (quad){{load_words(values) ^ (words){0, 1, 2, 3, 4, 5, 6, 7} << 28}};
}

NFP_INLINE words look_up_nibbles(const uint8_t *from, const quad *table)
{
    const words codes = shift_right(all((uint32_t)nfp_load_code(from, 0, 32)),
                                    (words){0, 4, 8, 12, 16, 20, 24, 28});
    return (words)_mm256_permutevar8x32_epi32(INTEGERS(table->part[0]), INTEGERS(codes)) ^
           codes << 28;
}

/* ---- Narrowing. The pack instructions work within 128-bit lanes. ---- */

NFP_INLINE words pack_halves(words a, words b)
{
    return uncross(_mm256_packus_epi32(INTEGERS(a), INTEGERS(b)));
}

NFP_INLINE words pack_high_halves(words a, words b)
{
    return pack_halves(a >> 16, b >> 16);
}

NFP_INLINE words pack_f16(words a, words b)
{
    return (words)_mm256_setr_m128i(_mm256_cvtps_ph(FLOATS(a), _MM_FROUND_TO_NEAREST_INT),
                                    _mm256_cvtps_ph(FLOATS(b), _MM_FROUND_TO_NEAREST_INT));
}

NFP_INLINE bytes pick_bytes(quad codes, uint32_t byte)
{
    const __m256i every_fourth = INTEGERS(all(0x0C080400 + byte * 0x01010101));
    __m256i fours[4];
    FOR_EACH_PART (k)
        fours[k] = _mm256_shuffle_epi8(INTEGERS(codes.part[k]), every_fourth);
    return (bytes)_mm256_blend_epi32(_mm256_blend_epi32(fours[0], fours[1], 0x22),
                                     _mm256_blend_epi32(fours[2], fours[3], 0x88), 0xCC);
}

NFP_INLINE bytes low_bytes(quad codes)
{
    return pick_bytes(codes, 0);
}

NFP_INLINE bytes add_exponent_fields(quad sums, int fraction_bits)
{
    const words weights = all(256 | 2U << fraction_bits << 16); /* They leave it in byte 1. */
    FOR_EACH_PART (k)
        sums.part[k] = (words)_mm256_madd_epi16(INTEGERS(sums.part[k]), INTEGERS(weights));
    return pick_bytes(sums, 1);
}

NFP_INLINE bytes sign_bytes(quad values)
{
    const words *part = values.part;
    return (bytes)_mm256_packs_epi16(_mm256_packs_epi32(INTEGERS(part[0]), INTEGERS(part[1])),
                                     _mm256_packs_epi32(INTEGERS(part[2]), INTEGERS(part[3])));
}

NFP_INLINE bytes in_order(bytes mixed)
{
    const words transposed = {0, 4, 1, 5, 2, 6, 3, 7};
    return (bytes)_mm256_permutevar8x32_epi32(INTEGERS(mixed), INTEGERS(transposed));
}

NFP_INLINE void store_4_bit_codes(uint8_t *to, bytes codes, bool streaming)
{
    const __m256i pairs = _mm256_maddubs_epi16(INTEGERS(codes), _mm256_set1_epi16(1 | 16 << 8));
    const __m128i packed = _mm_packus_epi16(side_of(pairs, 0), side_of(pairs, 1));
    if (RARELY(streaming))
        _mm_stream_si128((void *)to, packed);
    else
        _mm_storeu_si128((void *)to, packed);
}

NFP_INLINE void store_6_bit_codes(uint8_t *to, bytes codes, bool streaming)
{
    (void)streaming; /* A step is no multiple of 16 bytes. */
    const __m128i three_each = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const words twelve_each = {0, 1, 2, 4, 5, 6};
    const __m256i pairs = _mm256_maddubs_epi16(INTEGERS(codes), _mm256_set1_epi16(1 | 64 << 8));
    __m256i packed = _mm256_madd_epi16(pairs, INTEGERS(all(1 | 4096 << 16)));
    packed = _mm256_shuffle_epi8(packed, _mm256_broadcastsi128_si256(three_each));
    packed = _mm256_permutevar8x32_epi32(packed, INTEGERS(twelve_each));
    _mm_storeu_si128((void *)to, _mm256_castsi256_si128(packed));
    _mm_storeu_si64(to + 16, _mm256_extracti128_si256(packed, 1));
}

NFP_INLINE void stream_words(uint8_t *to, words stored)
{
    if ((uintptr_t)to % sizeof stored == 0) {
        _mm256_stream_si256((void *)to, INTEGERS(stored));
        return;
    }
    __m128i *sides = (void *)to;
    _mm_stream_si128(sides, _mm256_castsi256_si128(INTEGERS(stored)));
    _mm_stream_si128(sides + 1, _mm256_extracti128_si256(INTEGERS(stored), 1));
}

NFP_INLINE void finish_streaming(void)
{
    _mm_sfence();
}

#include "kernel/simd/quantize.h"
#include "kernel/simd/recode.h"

const nfp_kernels nfp_avx2_kernels = {recode, raise_maxima, choose_scales, quantize};
