#include "matmul/units.h"

#include "base/error.h"
#include "base/listing.h"
#include "base/sizes.h"
#include "format/format.h"

#include <strings.h>

static const char *const unit_names[] = {
    [NFP_UNIT_EXACT] = "exact",
    [NFP_UNIT_F32_FMA] = "f32-fma",
    [NFP_UNIT_VOLTA] = "volta",
    [NFP_UNIT_AMPERE] = "ampere",
    [NFP_UNIT_ADA] = "ada",
    [NFP_UNIT_HOPPER_WGMMA] = "hopper-wgmma",
    [NFP_UNIT_HOPPER_MMA] = "hopper-mma",
    [NFP_UNIT_BLACKWELL] = "blackwell",
    [NFP_UNIT_CDNA2] = "cdna2",
    [NFP_UNIT_CDNA3] = "cdna3",
};

#define ONLY(format) NFP_FORMAT_BIT(NFP_##format)
#define TF32 (ONLY(TF32) | ONLY(F32))
#define FP8 (ONLY(E4M3) | ONLY(E5M2))
#define FP8_FNUZ (ONLY(E4M3FNUZ) | ONLY(E5M2FNUZ))
#define F8F6F4 (FP8 | ONLY(E2M3) | ONLY(E3M2) | ONLY(E2M1))
#define MX (ONLY(MXFP8) | ONLY(MXFP8_E5M2) | ONLY(MXFP6_E2M3) | ONLY(MXFP6_E3M2) | ONLY(MXFP4))
#define OR_FORMAT(id, number, ...) | NFP_FORMAT_BIT(number)
#define ANY (0 NFP_FLOAT_FORMATS(OR_FORMAT) NFP_BLOCK_FORMATS(OR_FORMAT))

#define BY_DEFINITION NFP_EVIDENCE_DEFINITION, ""
#define RAN_ON(gpu) NFP_EVIDENCE_HARDWARE, gpu
#define MMA_SIM NFP_EVIDENCE_MODEL, "MMA-Sim 2.1.1"

/* clang-format off */
#define ROW(unit, name, inputs, accumulator, scheme, length, kept, lowest, result, evidence) \
    {{NFP_UNIT_##unit, name, inputs, NFP_##accumulator, length, evidence},                   \
     {NFP_SCHEME_##scheme, length, kept, lowest, result, NFP_##accumulator}}

/* The numbers are those of nfp_arithmetic: length, kept bits, lowest lead and result bits. */
static const nfp_unit_row rows[] = {
    ROW(EXACT,        "sum",      ANY,              F32, EXACT,           0,  0,    0, 23, BY_DEFINITION),
    ROW(F32_FMA,      "fma",      ANY & ~ONLY(F64), F32, FMA,             1, 23,    0, 23, BY_DEFINITION),

    ROW(VOLTA,        "mma.sync", ONLY(F16),        F32, ALIGNED,         4, 23, -131, 23, RAN_ON("V100")),
    ROW(VOLTA,        "mma.sync", ONLY(F16),        F16, ALIGNED,         4, 23,  -19, 10, MMA_SIM),

    ROW(AMPERE,       "mma.sync", ONLY(F16),        F32, ALIGNED,         8, 24, -132, 23, RAN_ON("A100")),
    ROW(AMPERE,       "mma.sync", ONLY(F16),        F16, ALIGNED,         8, 24,  -20, 10, MMA_SIM),
    ROW(AMPERE,       "mma.sync", ONLY(BF16),       F32, ALIGNED,         8, 24, -132, 23, RAN_ON("A100")),
    ROW(AMPERE,       "mma.sync", TF32,             F32, ALIGNED,         4, 24, -132, 23, RAN_ON("A100")),

    ROW(ADA,          "mma.sync", ONLY(F16),        F32, ALIGNED,         8, 24, -132, 23, RAN_ON("Ada")),
    ROW(ADA,          "mma.sync", ONLY(F16),        F16, ALIGNED,         8, 24,  -20, 10, MMA_SIM),
    ROW(ADA,          "mma.sync", ONLY(BF16),       F32, ALIGNED,         8, 24, -132, 23, RAN_ON("Ada")),
    ROW(ADA,          "mma.sync", TF32,             F32, ALIGNED,         4, 24, -132, 23, RAN_ON("Ada")),
    ROW(ADA,          "mma.sync", FP8,              F32, ALIGNED,        16, 13, -132, 13, RAN_ON("Ada")),
    ROW(ADA,          "mma.sync", FP8,              F16, ALIGNED,        16, 13,  -20, 10, MMA_SIM),

    ROW(HOPPER_WGMMA, "wgmma",    ONLY(F16),        F32, ALIGNED,        16, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_WGMMA, "wgmma",    ONLY(F16),        F16, ALIGNED,        16, 25,  -21, 10, RAN_ON("H100")),
    ROW(HOPPER_WGMMA, "wgmma",    ONLY(BF16),       F32, ALIGNED,        16, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_WGMMA, "wgmma",    TF32,             F32, ALIGNED,         8, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_WGMMA, "wgmma",    FP8,              F32, ALIGNED,        32, 13, -133, 13, RAN_ON("H100")),
    ROW(HOPPER_WGMMA, "wgmma",    FP8,              F16, ALIGNED,        32, 13,  -21, 10, RAN_ON("H100")),

    ROW(HOPPER_MMA,   "mma.sync", ONLY(F16),        F32, ALIGNED,        16, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_MMA,   "mma.sync", ONLY(F16),        F16, ALIGNED,        16, 25,  -21, 10, RAN_ON("H100")),
    ROW(HOPPER_MMA,   "mma.sync", ONLY(BF16),       F32, ALIGNED,        16, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_MMA,   "mma.sync", TF32,             F32, ALIGNED,         8, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_MMA,   "mma.sync", FP8,              F32, ALIGNED_HALVES, 32, 25, -133, 23, RAN_ON("H100")),
    ROW(HOPPER_MMA,   "mma.sync", FP8,              F16, ALIGNED_HALVES, 32, 25,  -21, 10, RAN_ON("H100")),

    ROW(BLACKWELL,    "f16",      ONLY(F16),        F32, ALIGNED,        16, 25, -133, 23, RAN_ON("B200, through wmma")),
    ROW(BLACKWELL,    "f16",      ONLY(F16),        F16, ALIGNED,        16, 25,  -21, 10, MMA_SIM),
    ROW(BLACKWELL,    "f16",      ONLY(BF16),       F32, ALIGNED,        16, 25, -133, 23, RAN_ON("B200, through wmma")),
    ROW(BLACKWELL,    "tf32",     TF32,             F32, ALIGNED,         8, 25, -133, 23, RAN_ON("B200, through wmma at K = 4")),
    ROW(BLACKWELL,    "f8f6f4",   F8F6F4,           F32, ALIGNED,        32, 25, -133, 23, MMA_SIM),
    ROW(BLACKWELL,    "f8f6f4",   F8F6F4,           F16, ALIGNED,        32, 25,  -21, 10, MMA_SIM),
    ROW(BLACKWELL,    "mxf4",     ONLY(MXFP4),      F32, ALIGNED_GROUPS, 64, 35, -139, 23, MMA_SIM),
    ROW(BLACKWELL,    "mxf4nvf4", ONLY(NVFP4),      F32, ALIGNED_GROUPS, 64, 35, -139, 23, MMA_SIM),
    ROW(BLACKWELL,    "mxf8f6f4", MX,               F32, ALIGNED,        32, 25, -133, 23, MMA_SIM),

    ROW(CDNA2,        "mfma",     ONLY(F16),        F32, PAIRWISE,       16, 23,    0, 23, MMA_SIM),
    ROW(CDNA2,        "mfma 1k",  ONLY(BF16),       F32, PAIRWISE,       16, 23,    0, 23, MMA_SIM),
    ROW(CDNA2,        "mfma",     ONLY(F32),        F32, FMA,             1, 23,    0, 23, MMA_SIM),

    ROW(CDNA3,        "mfma",     ONLY(F16),        F32, FLOORED,         8, 24,    0, 23, MMA_SIM),
    ROW(CDNA3,        "mfma",     ONLY(BF16),       F32, FLOORED,         8, 24,    0, 23, MMA_SIM),
    ROW(CDNA3,        "mfma",     ONLY(F32),        F32, FMA,             1, 23,    0, 23, MMA_SIM),
    ROW(CDNA3,        "mfma xf32", ONLY(TF32),      F32, FLOORED,         4, 24,    0, 23, MMA_SIM),
    ROW(CDNA3,        "mfma",     FP8_FNUZ,         F32, FLOORED_HALVES, 16, 24,    0, 23, MMA_SIM),
};
/* clang-format on */

const char *nfp_unit_name(nfp_unit unit)
{
    return (size_t)unit < NFP_COUNT_OF(unit_names) ? unit_names[unit] : NULL;
}

nfp_status nfp_unit_parse(nfp_unit *unit, const char *name, nfp_error *error)
{
    nfp_listing names = {""};
    for (size_t i = 0; i < NFP_COUNT_OF(unit_names); i++) {
        if (strcasecmp(name, unit_names[i]) == 0) {
            *unit = (nfp_unit)i;
            return NFP_OK;
        }
        nfp_append(&names, ", ", unit_names[i]);
    }
    return nfp_fail(error, NFP_ERR_ARGUMENT, "unknown unit '%.100s'; expected one of %s", name,
                    names.text);
}

const nfp_instruction *nfp_instruction_at(size_t index)
{
    return index < NFP_COUNT_OF(rows) ? &rows[index].instruction : NULL;
}

static bool takes(const nfp_instruction *instruction, nfp_format format)
{
    const nfp_format_info *info = nfp_format_describe(format);
    return instruction->inputs >> (info->scale == NFP_F32 ? info->element : format) & 1;
}

/* Such as "f16; bf16; e4m3 or e5m2". */
static nfp_listing inputs_of(nfp_unit unit, nfp_format accumulator)
{
    nfp_listing names = {""};
    for (size_t i = 0; i < NFP_COUNT_OF(rows); i++) {
        const nfp_instruction *instruction = &rows[i].instruction;
        if (instruction->unit != unit || instruction->accumulator != accumulator)
            continue;
        const char *separator = "; ";
        for (nfp_format f = nfp_format_next(NFP_NO_FORMAT); f; f = nfp_format_next(f))
            if (instruction->inputs >> f & 1) {
                nfp_append(&names, separator, nfp_format_name(f));
                separator = " or ";
            }
    }
    return names;
}

nfp_status nfp_unit_find(const nfp_unit_row **row, nfp_unit unit, nfp_format a, nfp_format b,
                         nfp_format accumulator, nfp_error *error)
{
    if (!nfp_unit_name(unit))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "there is no unit number %d", (int)unit);
    for (size_t i = 0; i < NFP_COUNT_OF(rows); i++) {
        const nfp_instruction *instruction = &rows[i].instruction;
        if (instruction->unit == unit && instruction->accumulator == accumulator &&
            takes(instruction, a) && takes(instruction, b)) {
            *row = &rows[i];
            return NFP_OK;
        }
    }
    const nfp_format integer = nfp_format_describe(a)->kind == NFP_KIND_INTEGER ? a : b;
    if (nfp_format_describe(integer)->kind == NFP_KIND_INTEGER)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "%s is %s, and no unit multiplies integers; if these are codes, name their "
                        "format",
                        integer == a ? "A" : "B", nfp_format_name(integer));
    const nfp_listing names = inputs_of(unit, accumulator);
    if (!names.text[0])
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%s has no %s accumulator", unit_names[unit],
                        nfp_format_name(accumulator));
    return nfp_fail(error, NFP_ERR_ARGUMENT,
                    "%s cannot multiply %s by %s into %s; A and B must both be: %s",
                    unit_names[unit], nfp_format_name(a), nfp_format_name(b),
                    nfp_format_name(accumulator), names.text);
}
