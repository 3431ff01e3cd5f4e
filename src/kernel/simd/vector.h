/* The vectors that the kernels' shared body is written in.
 *
 * An instruction set defines LANES and the type `lane_mask`, includes this, defines the functions
 * that are declared here, and includes recode.h and quantize.h. Everything else is the compiler's
 * own vector arithmetic. */
#ifndef NFP_KERNEL_SIMD_VECTOR_H
#define NFP_KERNEL_SIMD_VECTOR_H

#include "block/packing.h"
#include "kernel/kernel.h"

typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef int32_t signed_words __attribute__((vector_size(4 * LANES)));
typedef float floats __attribute__((vector_size(4 * LANES)));
typedef uint16_t halves __attribute__((vector_size(4 * LANES)));
typedef int16_t signed_halves __attribute__((vector_size(4 * LANES)));
typedef uint8_t bytes __attribute__((vector_size(4 * LANES)));
typedef int8_t signed_bytes __attribute__((vector_size(4 * LANES)));

/* A step of a kernel is four vectors of f32 bits, whose narrow codes fill one vector of bytes. */
enum { STEP = 4 * LANES };
typedef struct quad {
    words part[4];
} quad;

/* Unrolled, an array of vectors stays in registers. Under a sanitizer that only slows the build. */
#ifdef __SANITIZE_ADDRESS__
#define UNROLLED_FOR for
#elif defined(__clang__)
/* Given a count, clang unrolls a body before its constants are known, which takes it minutes. */
#define UNROLLED_FOR _Pragma("clang loop unroll(full)") for
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define UNROLLED_FOR _Pragma("GCC unroll 16") for
#endif
#define FOR_EACH_PART(k) UNROLLED_FOR (int k = 0; k < 4; k++) /* NOLINT(*-macro-parentheses) */

#define RARELY(condition) __builtin_expect(condition, false)

#define F32_SIGN 0x80000000U
#define F32_INFINITY 0x7F800000U /* Also the exponent field's mask. */
#define F32_NAN 0x7FC00000U
#define F32_SMALLEST_NORMAL 0x00800000U
enum { F32_FRACTION_BITS = 23, F32_BIAS = 127 };

NFP_INLINE words all(uint32_t word)
{
    return (words){0} + word;
}

NFP_INLINE words load_words(const void *from)
{
    words loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

NFP_INLINE void store_words(void *to, words stored)
{
    memcpy(to, &stored, sizeof stored);
}

/* ---- Lane by lane. Comparisons are of signed integers unless they say otherwise. ---- */

NFP_INLINE lane_mask above(words a, words b);
NFP_INLINE lane_mask above_unsigned(words a, words b);
NFP_INLINE words choose(lane_mask condition, words if_true, words if_false);
NFP_INLINE words add_one_if(lane_mask condition, words a);
NFP_INLINE words smaller(words a, words b);
NFP_INLINE words larger(words a, words b);
NFP_INLINE bytes smaller_bytes(bytes a, bytes b); /* Unsigned. */

/* A count outside 0 to 31 gives 0. */
NFP_INLINE words shift_left(words a, words count);
NFP_INLINE words shift_right(words a, words count);

/* Of f32 values that are not NaN: min(|a|, limit), and a * b + c rounded once. */
NFP_INLINE words clamp_magnitude(words a, words limit);
NFP_INLINE words multiply_add(words a, words b, words c);

#ifdef HAS_LARGER_MAGNITUDE
/* Of such values too: max(|a|, b), with the sign of a. */
NFP_INLINE words larger_magnitude(words a, words b);
#endif

/* ---- Across lanes ---- */

NFP_INLINE bool any(lane_mask condition);
NFP_INLINE bool any_nan(quad values);
NFP_INLINE bool any_byte_above(bytes a, bytes b);

/* Halves the partial maxima of each of two vectors, and gives first those of `a`, then those of
 * `b`. Levels 0 and 1 do so within each four lanes; later ones move whole fours. */
NFP_INLINE words fold_pair(words a, words b, int level);

/* ---- Widening ---- */

/* One word in every lane. `all` would take it through a general register. */
NFP_INLINE words load_repeated(const void *from);

NFP_INLINE words load_widened_i8(const uint8_t *from);
NFP_INLINE words load_bf16(const uint8_t *from);
NFP_INLINE words load_f16(const uint8_t *from);
NFP_INLINE words load_e5m2(const uint8_t *from); /* As the top byte of an f16. */

/* A step of packed codes, each in the low bits of a byte, under other bits that mean nothing. */
NFP_INLINE bytes load_4_bit_codes(const uint8_t *from);
NFP_INLINE bytes load_6_bit_codes(const uint8_t *from);

/* The first or second half of the lanes: signed bytes as 16 bits, and f16 values as f32. */
NFP_INLINE halves widen_i8(bytes narrow, int side);
NFP_INLINE words widen_f16(halves narrow, int side);

/* For each of LANES packed 4-bit codes, one of 16 f32 values, the last 8 of which are the first 8
 * negated. `table` comes from nibble_table. */
NFP_INLINE quad nibble_table(const uint32_t values[16]);
NFP_INLINE words look_up_nibbles(const uint8_t *from, const quad *table);

#ifdef HAS_TABLES_OF_64
/* For a step of packed 6-bit codes, one of the 64 bf16 values in the table's first two parts. */
NFP_INLINE quad look_up_6_bit_codes(const uint8_t *from, const quad *table);
#endif

/* ---- Narrowing ---- */

/* From words below 2^16, from any words' top halves, and from f32 values by rounding to nearest
 * even. */
NFP_INLINE words pack_halves(words a, words b);
NFP_INLINE words pack_high_halves(words a, words b);
NFP_INLINE words pack_f16(words a, words b);

/* Each word's low byte; and a byte whose top bit is the word's. Both leave the bytes in an order of
 * their own, which in_order undoes. */
NFP_INLINE bytes low_bytes(quad codes);
NFP_INLINE bytes sign_bytes(quad values);
NFP_INLINE bytes in_order(bytes mixed);

/* As low_bytes of sum + (sum >> (23 - fraction_bits)), for sums whose bits 15 to 22 are clear. */
NFP_INLINE bytes add_exponent_fields(quad sums, int fraction_bits);

/* If `streaming`, they may store as stream_words does. */
NFP_INLINE void store_4_bit_codes(uint8_t *to, bytes codes, bool streaming);
NFP_INLINE void store_6_bit_codes(uint8_t *to, bytes codes, bool streaming);

/* Stores to a multiple of 16, past the caches; and makes such stores visible. */
NFP_INLINE void stream_words(uint8_t *to, words stored);
NFP_INLINE void finish_streaming(void);

#endif
