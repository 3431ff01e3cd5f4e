/* The number formats. Each is one row of a table here; enums, descriptions, rounding and SIMD
 * kernels all come from these rows. A format's number never changes. */
#ifndef NARROWFP_FORMAT_H
#define NARROWFP_FORMAT_H

#include <narrowfp/base.h>

/** Which codes of a float format are not ordinary numbers. */
typedef enum nfp_specials {
    NFP_SPECIALS_IEEE, /**< The top exponent holds the infinities and NaNs. */
    NFP_SPECIALS_FN,   /**< No infinity; all ones, with either sign, is NaN. */
    NFP_SPECIALS_FNUZ, /**< No infinity; the code of -0 is the only NaN. */
    NFP_SPECIALS_FNU,  /**< No infinity, sign or zero; all ones is NaN. */
    NFP_SPECIALS_NONE, /**< Every code is a number. */
} nfp_specials;

/* clang-format off */

/* id, number, name, bits in a code, exponent bits, fraction bits, bias, special codes.
 * A code is filled from the top: tf32 is an f32 whose low 13 bits are unused. */
#define NFP_WIDE_FLOAT_FORMATS(X)                            \
    X(F64,          1, f64,         64, 11, 52, 1023, IEEE)  \
    X(F32,          2, f32,         32,  8, 23,  127, IEEE)  \
    X(TF32,         3, tf32,        32,  8, 10,  127, IEEE)  \
    X(BF16,         4, bf16,        16,  8,  7,  127, IEEE)  \
    X(F16,          5, f16,         16,  5, 10,   15, IEEE)
#define NFP_NARROW_FLOAT_FORMATS(X)                          \
    X(E4M3,         6, e4m3,         8,  4,  3,    7, FN)    \
    X(E5M2,         7, e5m2,         8,  5,  2,   15, IEEE)  \
    X(E4M3FNUZ,     8, e4m3fnuz,     8,  4,  3,    8, FNUZ)  \
    X(E5M2FNUZ,     9, e5m2fnuz,     8,  5,  2,   16, FNUZ)  \
    X(E4M3B11FNUZ, 10, e4m3b11fnuz,  8,  4,  3,   11, FNUZ)  \
    X(E4M3IEEE,    11, e4m3ieee,     8,  4,  3,    7, IEEE)  \
    X(E3M4,        12, e3m4,         8,  3,  4,    3, IEEE)  \
    X(E2M3,        13, e2m3,         6,  2,  3,    1, NONE)  \
    X(E3M2,        14, e3m2,         6,  3,  2,    3, NONE)  \
    X(E2M1,        15, e2m1,         4,  2,  1,    1, NONE)  \
    X(E8M0,        16, e8m0,         8,  8,  0,  127, FNU)
#define NFP_FLOAT_FORMATS(X) NFP_WIDE_FLOAT_FORMATS(X) NFP_NARROW_FLOAT_FORMATS(X)

/* id, number, name, bits, signed. Files hold these beside floats. */
#define NFP_INTEGER_FORMATS(X)    \
    X(BOOL, 32, bool,  8, false)  \
    X(I8,   33, i8,    8, true)   \
    X(U8,   34, u8,    8, false)  \
    X(I16,  35, i16,  16, true)   \
    X(U16,  36, u16,  16, false)  \
    X(I32,  37, i32,  32, true)   \
    X(U32,  38, u32,  32, false)  \
    X(I64,  39, i64,  64, true)   \
    X(U64,  40, u64,  64, false)

/* id, number, name, element, bits in an element, scale, rows and columns that share a scale (0 for
 * all of them). */
#define NFP_BLOCK_FORMATS(X)                                              \
    X(MXFP8,           48, mxfp8,           E4M3,     8, E8M0,   1,  32)  \
    X(MXFP8_E5M2,      49, mxfp8_e5m2,      E5M2,     8, E8M0,   1,  32)  \
    X(MXFP6_E2M3,      50, mxfp6_e2m3,      E2M3,     6, E8M0,   1,  32)  \
    X(MXFP6_E3M2,      51, mxfp6_e3m2,      E3M2,     6, E8M0,   1,  32)  \
    X(MXFP4,           52, mxfp4,           E2M1,     4, E8M0,   1,  32)  \
    X(MXINT8,          53, mxint8,          I8,       8, E8M0,   1,  32)  \
    X(NVFP4,           54, nvfp4,           E2M1,     4, E4M3,   1,  16)  \
    X(FP8_TENSOR,      55, fp8_tensor,      E4M3,     8, F32,    0,   0)  \
    X(FP8_ROW,         56, fp8_row,         E4M3,     8, F32,    1,   0)  \
    X(FP8_BLOCK,       57, fp8_block,       E4M3,     8, F32,  128, 128)  \
    X(MXFP8_FNUZ,      58, mxfp8_fnuz,      E4M3FNUZ, 8, E8M0,   1,  32)  \
    X(FP8_TENSOR_FNUZ, 59, fp8_tensor_fnuz, E4M3FNUZ, 8, F32,    0,   0)  \
    X(FP8_ROW_FNUZ,    60, fp8_row_fnuz,    E4M3FNUZ, 8, F32,    1,   0)  \
    X(FP8_BLOCK_FNUZ,  61, fp8_block_fnuz,  E4M3FNUZ, 8, F32,  128, 128)

#define NFP_FORMAT_ENUMERATOR(id, number, ...) NFP_##id = (number),
typedef enum nfp_format {
    NFP_NO_FORMAT = 0,
    NFP_FLOAT_FORMATS(NFP_FORMAT_ENUMERATOR)
    NFP_INTEGER_FORMATS(NFP_FORMAT_ENUMERATOR)
    NFP_BLOCK_FORMATS(NFP_FORMAT_ENUMERATOR)
} nfp_format;
#undef NFP_FORMAT_ENUMERATOR

/* clang-format on */

typedef enum nfp_kind { NFP_KIND_FLOAT = 1, NFP_KIND_INTEGER, NFP_KIND_BLOCK } nfp_kind;

/** One row of the tables above. The library owns it, and may add members at its end. */
typedef struct nfp_format_info {
    const char *name;
    nfp_format format;
    nfp_kind kind;
    nfp_format element; /**< The format of one code: `format` itself, unless it has blocks. */
    int bits;           /**< In one element's code. */
    bool is_signed;

    /* Float formats only. */
    int exponent_bits;
    int fraction_bits;
    int bias;
    nfp_specials specials;

    /* Block formats only. */
    nfp_format scale;
    int block_rows; /**< This many rows and columns share a scale; 0 means all of them. */
    int block_columns;
} nfp_format_info;

/** Returns the description of `format`, or NULL if there is no such format. */
NFP_API const nfp_format_info *nfp_format_describe(nfp_format format);

/** Returns the format after `format`: the first after NFP_NO_FORMAT, and that after the last. */
NFP_API nfp_format nfp_format_next(nfp_format format);

/** Returns the name of `format`, or "unknown". */
NFP_API const char *nfp_format_name(nfp_format format);

/** Finds a format by our name for it or that of PyTorch, NumPy, ml_dtypes or safetensors, in any
 * letter case. Each keeps its own meaning: "float8_e4m3fn" is e4m3, "float8_e4m3" is e4m3ieee. */
NFP_API nfp_status nfp_format_parse(nfp_format *format, const char *name, nfp_error *error);

typedef enum nfp_limit {
    NFP_LIMIT_LARGEST,         /**< The largest finite value. */
    NFP_LIMIT_SMALLEST_NORMAL, /**< The least value with full precision. */
    NFP_LIMIT_SMALLEST,        /**< The least value above zero. */
    NFP_LIMIT_EPSILON,         /**< The step from 1 to the next value. */
} nfp_limit;

/** Returns a limit of a float format, or NaN for a format of another kind. */
NFP_API double nfp_format_limit(nfp_format format, nfp_limit limit);

#endif
