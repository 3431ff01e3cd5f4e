#include "io/convention.h"

#include "base/sizes.h"
#include "io/region.h"

#include <string.h>
#include <strings.h>

static const nfp_convention conventions[] = {
    {"modelopt", "modelopt", "", "_scale", "_scale_2", .formats = {NFP_NVFP4, NFP_FP8_TENSOR}},
    {"compressed-tensors", "compressed-tensors", "_packed", "_scale", "_global_scale",
     .global_divides = true, .tensor_scale_1d = true,
     .formats = {NFP_NVFP4, NFP_MXFP4, NFP_MXFP6_E2M3, NFP_MXFP8, NFP_FP8_TENSOR, NFP_FP8_ROW,
                 NFP_FP8_BLOCK}},
    {"quark", "quark", "", "_scale", .row_scales_1d = true,
     .formats = {NFP_MXFP4, NFP_MXFP6_E2M3, NFP_MXFP6_E3M2, NFP_MXFP8, NFP_MXFP8_E5M2,
                 NFP_FP8_TENSOR, NFP_FP8_ROW}},
    /* Despite their name, these scales multiply. */
    {"deepseek", "fp8", "", "_scale_inv", .formats = {NFP_FP8_BLOCK}},
    {"gpt-oss", "mxfp4", "_blocks", "_scales", .groups_codes = true, .formats = {NFP_MXFP4}},
    {"gpt-oss-original", "mxfp4", ".blocks", ".scales", .groups_codes = true,
     .formats = {NFP_MXFP4}},
    {"narrowfp", "narrowfp", "", "_scale", .global_suffix = "_scale_2"},
};

const nfp_convention *nfp_convention_at(size_t index)
{
    return index < NFP_COUNT_OF(conventions) ? &conventions[index] : NULL;
}

const nfp_convention *nfp_our_convention(void)
{
    return &conventions[NFP_COUNT_OF(conventions) - 1];
}

nfp_status nfp_convention_find(const nfp_convention **convention, const char *name,
                               nfp_error *error)
{
    char names[NFP_COUNT_OF(conventions) * 24], *end = names;
    for (size_t i = 0; i < NFP_COUNT_OF(conventions); i++) {
        if (strcasecmp(name, conventions[i].name) == 0) {
            *convention = &conventions[i];
            return NFP_OK;
        }
        end += sprintf(end, " %.22s", conventions[i].name);
    }
    return nfp_fail(error, NFP_ERR_ARGUMENT, "unknown convention '%.64s'; expected one of%s", name,
                    names);
}

bool nfp_convention_holds(const nfp_convention *convention, nfp_format format)
{
    for (const nfp_format *held = convention->formats; *held; held++)
        if (*held == format)
            return true;
    return !convention->formats[0];
}

const char *nfp_codes_suffix(const nfp_convention *convention, nfp_format format)
{
    const nfp_format_info *info = nfp_format_describe(format);
    return info->kind == NFP_KIND_BLOCK && info->bits < 8 ? convention->packed_suffix : "";
}

static nfp_shape shape_of(const nfp_tensor *tensor)
{
    nfp_shape shape = {.rank = tensor->rank};
    memcpy(shape.extents, tensor->shape, tensor->rank * sizeof *tensor->shape);
    return shape;
}

nfp_shape nfp_codes_shape(const nfp_convention *convention, const nfp_tensor *tensor)
{
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    nfp_shape shape = shape_of(tensor);
    if (format->bits >= 8 || tensor->unpacked || shape.rank == 0)
        return shape;
    shape.extents[shape.rank - 1] = nfp_size_of(tensor).row_bytes;
    if (convention->groups_codes && format->kind == NFP_KIND_BLOCK) {
        const uint64_t block_bytes = (uint64_t)(format->block_columns * format->bits / 8);
        shape.extents[shape.rank - 1] /= block_bytes;
        shape.extents[shape.rank++] = block_bytes;
    }
    return shape;
}

nfp_shape nfp_scales_shape(const nfp_convention *convention, const nfp_tensor *tensor)
{
    const nfp_axes block = nfp_block_of(tensor), grid = nfp_stored_scales_of(tensor);
    if (block.matrices == 0)
        return (nfp_shape){convention->tensor_scale_1d, {1}};
    nfp_shape shape = shape_of(tensor);
    if (nfp_is_tiled(tensor))
        shape.rank = (uint32_t)nfp_max(shape.rank, 2);
    if (shape.rank > 1)
        shape.extents[shape.rank - 2] = grid.rows;
    if (shape.rank > 0)
        shape.extents[shape.rank - 1] = grid.columns;
    if (shape.rank > 1 && block.columns == 0 && grid.columns == 1 && convention->row_scales_1d)
        shape.rank--;
    return shape;
}
