/* The producers' names, and their plain casts. */
#include "format/producer.h"

#include "base/error.h"
#include "base/listing.h"
#include "base/sizes.h"
#include "format/format.h"

/* ---- Casts ---- */

#define SATURATE NFP_OVERFLOW_SATURATE
#define SPECIAL NFP_OVERFLOW_SPECIAL

static const nfp_cast_habit no_casts[] = {{0}};

static const nfp_cast_habit torch_casts[] = {
    {NFP_BF16, SPECIAL, .nan_codes = {0xFFFF, 0xFFFF}},
    {NFP_F16, SPECIAL, .nan_codes = {0x7E00, 0xFE00}},
    {NFP_E4M3, SATURATE, .nan_codes = {0x7F, 0xFF}},
    {NFP_E5M2, SPECIAL, .nan_codes = {0x7F, 0xFF}},
    {NFP_E4M3FNUZ, SPECIAL, .nan_codes = {0x80, 0x80}},
    {NFP_E5M2FNUZ, SPECIAL, .nan_codes = {0x80, 0x80}},
    {NFP_E8M0, SPECIAL, .nan_codes = {0xFF, 0xFF}, .prepare = NFP_DROP_SIGN},
    {0},
};

/* A quiet NaN's bits are rounded like a number's, and come out as 1.5. */
static const nfp_cast_habit torchao_casts[] = {
    {NFP_E2M3, SATURATE, {0x0C, 0x2C}, .through_f32 = true},
    {NFP_E3M2, SATURATE, {0x0E, 0x2E}, .through_f32 = true},
    {NFP_E2M1, SATURATE, {0x03, 0x0B}, .through_f32 = true},
    {0},
};

static const nfp_cast_habit ggml_casts[] = {
    {NFP_BF16, SPECIAL, {0x7FC0, 0xFFC0}, .through_f32 = true},
    {NFP_F16, SPECIAL, {0x7E00, 0xFE00}, .through_f32 = true},
    {0},
};

static const nfp_cast_habit ml_dtypes_casts[] = {
    {NFP_BF16, SPECIAL, .nan_codes = {0x7FC0, 0xFFC0}},
    {NFP_F16, SPECIAL, .nan_codes = {0x7E00, 0xFE00}}, /* NumPy's own. */
    {NFP_E4M3, SPECIAL, .nan_codes = {0x7F, 0xFF}},
    {NFP_E5M2, SPECIAL, .nan_codes = {0x7E, 0xFE}},
    {NFP_E4M3FNUZ, SPECIAL, .nan_codes = {0x80, 0x80}},
    {NFP_E5M2FNUZ, SPECIAL, .nan_codes = {0x80, 0x80}},
    {NFP_E4M3B11FNUZ, SPECIAL, .nan_codes = {0x80, 0x80}},
    {NFP_E4M3IEEE, SPECIAL, .nan_codes = {0x7C, 0xFC}},
    {NFP_E3M4, SPECIAL, .nan_codes = {0x78, 0xF8}},
    {NFP_E2M3, SATURATE, .nan_codes = {0x20, 0x00}},
    {NFP_E3M2, SATURATE, .nan_codes = {0x20, 0x00}},
    {NFP_E2M1, SATURATE, .nan_codes = {0x08, 0x00}},
    {NFP_E8M0, SPECIAL, .nan_codes = {0xFF, 0xFF}, .prepare = NFP_ZERO_TO_NAN},
    {0},
};

/* The constructors of __nv_fp8_e4m3 and its kin. */
static const nfp_cast_habit cuda_casts[] = {
    {NFP_BF16, SPECIAL, .nan_codes = {0x7FFF, 0x7FFF}},
    {NFP_F16, SPECIAL, .nan_codes = {0x7FFF, 0x7FFF}},
    {NFP_E4M3, SATURATE, .nan_codes = {0x7F, 0x7F}},
    {NFP_E5M2, SATURATE, .nan_codes = {0x7F, 0x7F}},
    {NFP_E2M3, SATURATE, .nan_codes = {0x1F, 0x1F}},
    {NFP_E3M2, SATURATE, .nan_codes = {0x1F, 0x1F}},
    {NFP_E2M1, SATURATE, .nan_codes = {0x07, 0x07}},
    {NFP_E8M0, SATURATE, {0xFF, 0xFF}, .rounding = NFP_ROUND_UP, .prepare = NFP_DROP_SIGN},
    {0},
};

/* Every library has these from the processor. */
static const nfp_cast_habit machine_casts[] = {
    {NFP_F64, SPECIAL, .nan_codes = {0x7FF8000000000000, 0xFFF8000000000000}},
    {NFP_F32, SPECIAL, .nan_codes = {0x7FC00000, 0xFFC00000}},
    {0},
};

/* ---- The table ---- */

#define PRESET(id, name, version, own, inherited, recipes)                                         \
    [NFP_LIKE_##id] = {name, version, {own##_casts, inherited##_casts, machine_casts}},

static const struct {
    const char *name;
    const char *version;
    const nfp_cast_habit *casts[3];
} presets[] = {{"default", NULL, {no_casts, no_casts, no_casts}}, NFP_PRODUCERS(PRESET)};

const char *nfp_producer_name(nfp_producer producer)
{
    return (size_t)producer < NFP_COUNT_OF(presets) ? presets[producer].name : NULL;
}

const char *nfp_producer_version(nfp_producer producer)
{
    return (size_t)producer < NFP_COUNT_OF(presets) ? presets[producer].version : NULL;
}

const nfp_cast_habit *nfp_cast_habit_of(nfp_producer producer, nfp_format format)
{
    for (size_t list = 0; list < NFP_COUNT_OF(presets[0].casts); list++)
        for (const nfp_cast_habit *habit = presets[producer].casts[list]; habit->format; habit++)
            if (habit->format == format)
                return habit;
    return NULL;
}

nfp_status nfp_producer_lacks(nfp_producer producer, nfp_format format, uint64_t block_formats,
                              nfp_error *error)
{
    nfp_listing list = {""};
    for (nfp_format each = nfp_format_next(NFP_NO_FORMAT); each; each = nfp_format_next(each))
        if (block_formats ? (block_formats & NFP_FORMAT_BIT(each)) != 0
                          : nfp_cast_habit_of(producer, each) != NULL)
            nfp_append(&list, " ", nfp_format_name(each));
    return nfp_fail(error, NFP_ERR_ARGUMENT, "%s has no %s; it %s to %s", presets[producer].name,
                    nfp_format_name(format), block_formats ? "quantises" : "casts", list.text);
}
