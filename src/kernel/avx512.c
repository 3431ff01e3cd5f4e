/* The vector kernels on AVX-512 F, BW, DQ and VL. */
#include <immintrin.h>

enum { LANES = 16 };
typedef __mmask16 lane_mask;
#define HAS_LARGER_MAGNITUDE
#define HAS_TABLES_OF_64
#include "kernel/simd/vector.h"

#define INTEGERS(vector) ((__m512i)(vector))
#define FLOATS(vector) ((__m512)(vector))

NFP_INLINE lane_mask above(words a, words b)
{
    return _mm512_cmpgt_epi32_mask(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE lane_mask above_unsigned(words a, words b)
{
    return _mm512_cmpgt_epu32_mask(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE words choose(lane_mask condition, words if_true, words if_false)
{
    return (words)_mm512_mask_mov_epi32(INTEGERS(if_false), condition, INTEGERS(if_true));
}

NFP_INLINE words add_one_if(lane_mask condition, words a)
{
    return (words)_mm512_mask_add_epi32(INTEGERS(a), condition, INTEGERS(a), INTEGERS(all(1)));
}

NFP_INLINE words smaller(words a, words b)
{
    return (words)_mm512_min_epi32(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE words larger(words a, words b)
{
    return (words)_mm512_max_epi32(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE bytes smaller_bytes(bytes a, bytes b)
{
    return (bytes)_mm512_min_epu8(INTEGERS(a), INTEGERS(b));
}

NFP_INLINE words shift_left(words a, words count)
{
    return (words)_mm512_sllv_epi32(INTEGERS(a), INTEGERS(count));
}

NFP_INLINE words shift_right(words a, words count)
{
    return (words)_mm512_srlv_epi32(INTEGERS(a), INTEGERS(count));
}

NFP_INLINE words clamp_magnitude(words a, words limit)
{
    enum { SMALLER_MAGNITUDE = 2, CLEAR_SIGN = 8 };
    return (words)_mm512_range_ps(FLOATS(a), FLOATS(limit), SMALLER_MAGNITUDE | CLEAR_SIGN);
}

NFP_INLINE words larger_magnitude(words a, words b)
{
    enum { LARGER_MAGNITUDE = 3 };
    return (words)_mm512_range_ps(FLOATS(a), FLOATS(b), LARGER_MAGNITUDE);
}

NFP_INLINE words multiply_add(words a, words b, words c)
{
    return (words)_mm512_fmadd_ps(FLOATS(a), FLOATS(b), FLOATS(c));
}

NFP_INLINE bool any(lane_mask condition)
{
    return condition != 0;
}

NFP_INLINE bool any_nan(quad values)
{
    const words *part = values.part;
    return !_kortestz_mask16_u8(_mm512_cmpunord_ps_mask(FLOATS(part[0]), FLOATS(part[1])),
                                _mm512_cmpunord_ps_mask(FLOATS(part[2]), FLOATS(part[3])));
}

NFP_INLINE bool any_byte_above(bytes a, bytes b)
{
    return _mm512_cmpgt_epi8_mask(INTEGERS(a), INTEGERS(b)) != 0;
}

NFP_INLINE words fold_pair(words a, words b, int level)
{
    enum { EVEN = _MM_SHUFFLE(2, 0, 2, 0), ODD = _MM_SHUFFLE(3, 1, 3, 1) };
    if (level < 2)
        return larger((words)_mm512_shuffle_ps(FLOATS(a), FLOATS(b), EVEN),
                      (words)_mm512_shuffle_ps(FLOATS(a), FLOATS(b), ODD));
    return larger((words)_mm512_shuffle_i32x4(INTEGERS(a), INTEGERS(b), EVEN),
                  (words)_mm512_shuffle_i32x4(INTEGERS(a), INTEGERS(b), ODD));
}

/* ---- Widening ---- */

NFP_INLINE __m256i load_half(const uint8_t *from)
{
    return _mm256_loadu_si256((const void *)from);
}

NFP_INLINE words load_repeated(const void *from)
{
    return (words)_mm512_broadcastss_ps(_mm_load_ss(from));
}

NFP_INLINE words load_widened_i8(const uint8_t *from)
{
    return (words)_mm512_cvtepi8_epi32(_mm_loadu_si128((const void *)from));
}

NFP_INLINE words load_bf16(const uint8_t *from)
{
    return (words)_mm512_cvtepu16_epi32(load_half(from)) << 16;
}

NFP_INLINE words load_f16(const uint8_t *from)
{
    return (words)_mm512_cvtph_ps(load_half(from));
}

NFP_INLINE words load_e5m2(const uint8_t *from)
{
    const __m256i to_top = _mm256_setr_epi32(0x01800080, 0x03800280, 0x05800480, 0x07800680,
                                             0x09800880, 0x0B800A80, 0x0D800C80, 0x0F800E80);
    const __m256i twice = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
    return (words)_mm512_cvtph_ps(_mm256_shuffle_epi8(twice, to_top));
}

NFP_INLINE bytes load_4_bit_codes(const uint8_t *from)
{
    const halves pairs = (halves)_mm512_cvtepu8_epi16(load_half(from));
    return (bytes)(pairs | (pairs << 4 & 0xFF00));
}

/* Without a mask, which is slow across cache lines. The last 16 bytes mean nothing. */
NFP_INLINE __m512i load_48_bytes(const uint8_t *from)
{
    return _mm512_inserti32x4(_mm512_castsi256_si512(load_half(from)),
                              _mm_loadu_si128((const void *)(from + 32)), 2);
}

NFP_INLINE bytes load_6_bit_codes(const uint8_t *from)
{
    /* Give each 128-bit lane its 12 bytes, and each 16 bits the two bytes that hold two codes. */
    const words twelve_each = {0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0};
    const __m128i two_each = _mm_setr_epi8(0, 1, 1, 2, 3, 4, 4, 5, 6, 7, 7, 8, 9, 10, 10, 11);
    __m512i packed = _mm512_permutexvar_epi32(INTEGERS(twelve_each), load_48_bytes(from));
    packed = _mm512_shuffle_epi8(packed, _mm512_broadcast_i32x4(two_each));
    const halves pairs = (halves)_mm512_srlv_epi16(packed, INTEGERS(all(4 << 16)));
    return (bytes)((pairs & 0x00FF) | (pairs << 2 & 0xFF00));
}

NFP_INLINE __m256i side_of(__m512i both, int side)
{
    return side ? _mm512_extracti64x4_epi64(both, 1) : _mm512_castsi512_si256(both);
}

NFP_INLINE halves widen_i8(bytes narrow, int side)
{
    return (halves)_mm512_cvtepi8_epi16(side_of(INTEGERS(narrow), side));
}

NFP_INLINE words widen_f16(halves narrow, int side)
{
    return (words)_mm512_cvtph_ps(side_of(INTEGERS(narrow), side));
}

NFP_INLINE quad nibble_table(const uint32_t values[16])
{
    return (quad){{load_words(values)}};
}

NFP_INLINE words look_up_nibbles(const uint8_t *from, const quad *table)
{
    /* The product leaves a byte in the low word, and its high nibble at the foot of the high one.
     */
    const __m512i pairs = _mm512_cvtepu8_epi64(_mm_loadu_si64(from));
    const __m512i codes = _mm512_mul_epu32(pairs, _mm512_set1_epi64(1 | 1 << 28));
    return (words)_mm512_permutexvar_epi32(codes, INTEGERS(table->part[0]));
}

NFP_INLINE quad look_up_6_bit_codes(const uint8_t *from, const quad *table)
{
    /* Code i of two parts goes to the two halves of word i. A 128-bit lane needs three bytes of
     * each part: it first gets the two words that hold them, then each code its two bytes. */
    const words holders = {0, 1, 3, 4, 0, 1, 3, 4, 1, 2, 4, 5, 2, 2, 5, 5};
    const words first_byte = {0, 0, 1, 2, 3, 3, 4, 5, 2, 2, 3, 4, 1, 1, 2, 3};
    const words first_bit = {0, 6, 4, 2, 0, 6, 4, 2, 0, 6, 4, 2, 0, 6, 4, 2};
    const __m512i packed = load_48_bytes(from);
    quad values;
    UNROLLED_FOR (uint32_t side = 0; side < 2; side++) {
        __m512i codes = _mm512_permutexvar_epi32(INTEGERS(holders + 6 * side), packed);
        codes = _mm512_shuffle_epi8(codes, INTEGERS(first_byte * 0x01010101 + 0x09080100));
        codes = _mm512_srlv_epi16(codes, INTEGERS(first_bit * 0x00010001));
        const words pairs = (words)_mm512_permutex2var_epi16(INTEGERS(table->part[0]), codes,
                                                             INTEGERS(table->part[1]));
        values.part[2 * side] = pairs << 16;
        values.part[2 * side + 1] = pairs & 0xFFFF0000;
    }
    return values;
}

/* ---- Narrowing. The pack instructions work within 128-bit lanes. ---- */

NFP_INLINE words pack_halves(words a, words b)
{
    return (words)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                           _mm512_packus_epi32(INTEGERS(a), INTEGERS(b)));
}

NFP_INLINE words pack_high_halves(words a, words b)
{
    const words lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const words odd = lanes * 0x00040004 + 0x00030001;
    return (words)_mm512_permutex2var_epi16(INTEGERS(a), INTEGERS(odd), INTEGERS(b));
}

NFP_INLINE words pack_f16(words a, words b)
{
    const __m256i low = _mm512_cvtps_ph(FLOATS(a), _MM_FROUND_TO_NEAREST_INT);
    const __m256i high = _mm512_cvtps_ph(FLOATS(b), _MM_FROUND_TO_NEAREST_INT);
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

NFP_INLINE bytes pick_bytes(quad codes, uint32_t byte)
{
    const __m512i every_fourth = INTEGERS(all(0x0C080400 + byte * 0x01010101));
    __m512i packed = _mm512_shuffle_epi8(INTEGERS(codes.part[0]), every_fourth);
    UNROLLED_FOR (int k = 1; k < 4; k++)
        packed = _mm512_mask_shuffle_epi8(packed, UINT64_C(0x000F000F000F000F) << 4 * k,
                                          INTEGERS(codes.part[k]), every_fourth);
    return (bytes)packed;
}

NFP_INLINE bytes low_bytes(quad codes)
{
    return pick_bytes(codes, 0);
}

NFP_INLINE bytes add_exponent_fields(quad sums, int fraction_bits)
{
    const words weights = all(256 | 2U << fraction_bits << 16); /* They leave it in byte 1. */
    FOR_EACH_PART (k)
        sums.part[k] = (words)_mm512_madd_epi16(INTEGERS(sums.part[k]), INTEGERS(weights));
    return pick_bytes(sums, 1);
}

NFP_INLINE bytes sign_bytes(quad values)
{
    const words *part = values.part;
    return (bytes)_mm512_packs_epi16(_mm512_packs_epi32(INTEGERS(part[0]), INTEGERS(part[1])),
                                     _mm512_packs_epi32(INTEGERS(part[2]), INTEGERS(part[3])));
}

NFP_INLINE bytes in_order(bytes mixed)
{
    const words transposed = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (bytes)_mm512_permutexvar_epi32(INTEGERS(transposed), INTEGERS(mixed));
}

/* The first `count` pieces of 16 bytes. */
NFP_INLINE void stream_quarters(uint8_t *to, __m512i stored, int count)
{
    const __m128i quarters[] = {
        _mm512_castsi512_si128(stored), _mm512_extracti32x4_epi32(stored, 1),
        _mm512_extracti32x4_epi32(stored, 2), _mm512_extracti32x4_epi32(stored, 3)};
    UNROLLED_FOR (int k = 0; k < count; k++)
        _mm_stream_si128((__m128i *)(void *)to + k, quarters[k]);
}

NFP_INLINE void store_4_bit_codes(uint8_t *to, bytes codes, bool streaming)
{
    const __m512i pairs = _mm512_maddubs_epi16(INTEGERS(codes), _mm512_set1_epi16(1 | 16 << 8));
    const __m256i packed = _mm512_cvtepi16_epi8(pairs);
    if (RARELY(streaming))
        stream_quarters(to, _mm512_castsi256_si512(packed), 2);
    else
        _mm256_storeu_si256((void *)to, packed);
}

NFP_INLINE void store_6_bit_codes(uint8_t *to, bytes codes, bool streaming)
{
    const __m128i three_each = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const words twelve_each = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
    const __m512i pairs = _mm512_maddubs_epi16(INTEGERS(codes), _mm512_set1_epi16(1 | 64 << 8));
    __m512i packed = _mm512_madd_epi16(pairs, INTEGERS(all(1 | 4096 << 16)));
    packed = _mm512_shuffle_epi8(packed, _mm512_broadcast_i32x4(three_each));
    packed = _mm512_permutexvar_epi32(INTEGERS(twelve_each), packed);
    if (RARELY(streaming)) {
        stream_quarters(to, packed, 3);
        return;
    }
    _mm256_storeu_si256((void *)to, _mm512_castsi512_si256(packed));
    _mm_storeu_si128((void *)(to + 32), _mm512_extracti32x4_epi32(packed, 2));
}

NFP_INLINE void stream_words(uint8_t *to, words stored)
{
    if ((uintptr_t)to % sizeof stored == 0)
        _mm512_stream_si512((void *)to, INTEGERS(stored));
    else
        stream_quarters(to, INTEGERS(stored), 4);
}

NFP_INLINE void finish_streaming(void)
{
    _mm_sfence();
}

#include "kernel/simd/quantize.h"
#include "kernel/simd/recode.h"

const nfp_kernels nfp_avx512_kernels = {recode, raise_maxima, choose_scales, quantize};
