/* Vectors of floats or of doubles, as LANE_BITS says, as wide as the compiler's flags allow. */
#ifndef NFP_MATMUL_VECTOR_H
#define NFP_MATMUL_VECTOR_H

#include "matmul/kernel/kernel.h"

#include <float.h>

#ifdef __x86_64__
#include <immintrin.h>
#else
#include <fenv.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define FOR_THIS_ISA(name) name##_avx512
#define X86(name) _mm512_##name
typedef __m512i x86_integers;
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#define FOR_THIS_ISA(name) name##_avx2
#define X86(name) _mm256_##name
typedef __m256i x86_integers;
#else
#define VECTOR_BYTES 16
#define FOR_THIS_ISA(name) name##_portable
#endif

#if LANE_BITS == 32
typedef float lane;
typedef uint32_t lane_bits;
typedef uint8_t lane_quarter;
enum { FRACTION_BITS = FLT_MANT_DIG - 1, BIAS = FLT_MAX_EXP - 1 };
#define FLOATS(name) X86(name##_ps)
#define QUARTERS(name) X86(name##_epu8)
#else
typedef double lane;
typedef uint64_t lane_bits;
typedef uint16_t lane_quarter;
enum { FRACTION_BITS = DBL_MANT_DIG - 1, BIAS = DBL_MAX_EXP - 1 };
#define FLOATS(name) X86(name##_pd)
#define QUARTERS(name) X86(name##_epu16)
#endif

/* A tile of D is TILE_ROWS by TILE_VECTORS vectors, which fill half of the registers. */
enum {
    LANES = VECTOR_BYTES / sizeof(lane),
    TILE_ROWS = 4,
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    TILE_COLUMNS = TILE_VECTORS * LANES,
};

typedef lane vector __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_bits bits __attribute__((vector_size(VECTOR_BYTES)));
typedef lane_quarter quarters __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef vector tile[TILE_ROWS][TILE_VECTORS];

#ifdef __SANITIZE_ADDRESS__ /* Its checks in every unrolled copy are very slow to compile. */
#define UNROLLED_FOR(i, count) for (size_t i = 0; (i) < (count); (i)++)
#else
#define UNROLLED_FOR(i, count) _Pragma("GCC unroll 16") for (size_t i = 0; (i) < (count); (i)++)
#endif
#define FOR_ROWS(r) UNROLLED_FOR (r, TILE_ROWS)
#define FOR_VECTORS(v) UNROLLED_FOR (v, TILE_VECTORS)
#define FOR_TILE(r, v)                                                                             \
    FOR_ROWS (r)                                                                                   \
        FOR_VECTORS (v)

/* Arithmetic that must stay on its side of a change of rounding mode is in a function of its own.
 */
#define SEPARATE static __attribute__((noinline))

#define SIGN_BIT ((lane_bits)1 << (LANE_BITS - 1))
#define EXPONENT_FIELD (SIGN_BIT - ((lane_bits)1 << FRACTION_BITS))

static inline void round_downward(bool downward)
{
#ifdef __x86_64__
    _MM_SET_ROUNDING_MODE(downward ? _MM_ROUND_DOWN : _MM_ROUND_NEAREST);
#else
    fesetround(downward ? FE_DOWNWARD : FE_TONEAREST);
#endif
}

NFP_INLINE bits all_bits(lane_bits value)
{
    return (bits){0} + value;
}

NFP_INLINE vector all(lane value)
{
    lane_bits code;
    memcpy(&code, &value, sizeof code);
    return (vector)all_bits(code);
}

NFP_INLINE vector power_of_two(int exponent)
{
    return (vector)all_bits((lane_bits)(exponent + BIAS) << FRACTION_BITS);
}

NFP_INLINE vector load(const float *from)
{
#if LANE_BITS == 64 && VECTOR_BYTES == 64 /* GCC would convert in halves. */
    return _mm512_cvtps_pd(_mm256_loadu_ps(from));
#elif LANE_BITS == 64 && VECTOR_BYTES == 32
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
#else
    floats narrow;
    memcpy(&narrow, from, sizeof narrow);
    return __builtin_convertvector(narrow, vector);
#endif
}

NFP_INLINE void store(float *to, vector value)
{
    const floats narrow = __builtin_convertvector(value, floats);
    memcpy(to, &narrow, sizeof narrow);
}

NFP_INLINE bits sign_of(vector value)
{
    return (bits)value & SIGN_BIT;
}

NFP_INLINE vector magnitude_of(vector value)
{
    return (vector)((bits)value & ~SIGN_BIT);
}

/* The largest power of two that is at most the magnitude. */
NFP_INLINE vector binade_of(vector value)
{
    return (vector)((bits)value & EXPONENT_FIELD);
}

NFP_INLINE vector flip(vector value, bits signs)
{
    return (vector)((bits)value ^ signs);
}

NFP_INLINE vector flip_twice(vector value, bits first, bits second)
{
#if VECTOR_BYTES == 64
    enum { XOR_OF_ALL = 0x96 };
    return (vector)_mm512_ternarylogic_epi32((__m512i)value, (__m512i)first, (__m512i)second,
                                             XOR_OF_ALL);
#else
    return flip(value, first ^ second);
#endif
}

/* `value` where a comparison holds, and +0 elsewhere. */
#define WHERE(comparison, value) ((vector)((bits)(comparison) & (bits)(value)))

NFP_INLINE vector larger(vector a, vector b)
{
#ifdef X86
    return FLOATS(max)(a, b);
#else
    return (vector)((bits)WHERE(a > b, a) | (bits)WHERE(~(a > b), b));
#endif
}

NFP_INLINE vector smaller(vector a, vector b)
{
#ifdef X86
    return FLOATS(min)(a, b);
#else
    return -larger(-a, -b);
#endif
}

NFP_INLINE quarters larger_quarters(quarters a, quarters b)
{
#ifdef X86
    return (quarters)QUARTERS(max)((x86_integers)a, (x86_integers)b);
#else
    return b ^ ((a ^ b) & (quarters)(a > b));
#endif
}

/* a * b + c, fused or not: for when the product is exact, or its rounding does not matter. */
NFP_INLINE vector multiply_add(vector a, vector b, vector c)
{
#ifdef X86
    return FLOATS(fmadd)(a, b, c);
#else
    return a * b + c;
#endif
}

/* B's row for a vector of the block's columns. Vectors past the last repeat it. */
NFP_INLINE uint64_t b_row_at(const nfp_block *block, size_t column)
{
    return block->b_row + nfp_min(column, block->columns - LANES);
}

/* Turns -0 into +0, and does nothing else. It needs rounding to nearest. */
SEPARATE void make_zeros_positive(const nfp_block *block, float *sums)
{
    for (size_t i = 0; i < block->rows * block->stride; i += LANES)
        store(sums + i, load(sums + i) + all(0));
}

#endif
