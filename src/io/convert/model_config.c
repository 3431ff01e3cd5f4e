/* What config.json says of a converted model, in the words of each convention's loaders. */
#include "io/convert/conversion.h"

#include "base/sizes.h"
#include "io/record.h"

#include <string.h>

static bool is_quantized(const nfp_step *step)
{
    return step->action != NFP_COPY && nfp_has_blocks(step->to.format);
}

/* The modules whose weight is a matrix in `format`, or with NFP_NO_FORMAT in no block format. */
static json_t *modules_in(const nfp_conversion *conversion, nfp_format format)
{
    /* A head that is tied to the embeddings has no weight in the file. */
    const bool lacks_head = !format && !nfp_file_find(conversion->input, "lm_head.weight");
    json_t *modules = lacks_head ? json_pack("[s]", "lm_head") : json_array();
    for (size_t i = 0; i < conversion->steps.count; i++) {
        const nfp_step *step = conversion->steps.items[i];
        const char *name = step->entry->name;
        if (step->to.rank < 2 || !nfp_ends_with(name, ".weight") ||
            format != (is_quantized(step) ? step->to.format : NFP_NO_FORMAT))
            continue;
        if (json_array_append_new(modules, json_stringn(name, strlen(name) - strlen(".weight")))) {
            json_decref(modules);
            return NULL;
        }
    }
    return modules;
}

static json_t *tile_of(const nfp_format_info *format)
{
    return json_pack("[i, i]", format->block_rows, format->block_columns);
}

/* ---- compressed-tensors ---- */

static const char *packing_of(const nfp_format_info *format)
{
    return format->format == NFP_NVFP4        ? "nvfp4-pack-quantized"
           : format->format == NFP_MXFP4      ? "mxfp4-pack-quantized"
           : format->format == NFP_MXFP6_E2M3 ? "mxfp6-pack-quantized"
           : format->format == NFP_MXFP8      ? "mxfp8-quantized"
                                              : "float-quantized";
}

static json_t *compressed_group(const nfp_format_info *format, json_t *targets)
{
    const bool has_groups = format->scale != NFP_F32, has_tiles = format->block_rows > 1;
    const char *strategy = format->format == NFP_NVFP4 ? "tensor_group"
                           : has_groups                ? "group"
                           : has_tiles                 ? "block"
                           : format->block_rows        ? "channel"
                                                       : "tensor";
    const char *scale_type = format->scale == NFP_E8M0 ? "torch.uint8" : "torch.float8_e4m3fn";
    json_t *weights = json_pack(
        "{s:i, s:s, s:b, s:b, s:s, s:o*, s:o*, s:s*}", "num_bits", format->bits, "type", "float",
        "symmetric", true, "dynamic", false, "strategy", strategy, "group_size",
        has_groups ? json_integer(format->block_columns) : NULL, "block_structure",
        has_tiles ? tile_of(format) : NULL, "scale_dtype", has_groups ? scale_type : NULL);
    return json_pack("{s:o, s:s, s:o}", "targets", targets, "format", packing_of(format), "weights",
                     weights);
}

static bool uses(const nfp_conversion *conversion, nfp_format format)
{
    for (size_t i = 0; i < conversion->steps.count; i++) {
        const nfp_step *step = conversion->steps.items[i];
        if (is_quantized(step) && step->to.format == format)
            return true;
    }
    return false;
}

/* ---- Each convention's section. `format` is NULL if the model has several. ---- */

typedef json_t *describer(const nfp_conversion *conversion, const nfp_format_info *format);

static json_t *describe_compressed(const nfp_conversion *conversion, const nfp_format_info *format)
{
    json_t *groups = json_object();
    for (const nfp_format *held = conversion->convention->formats; *held; held++) {
        if (!uses(conversion, *held))
            continue;
        char name[32];
        snprintf(name, sizeof name, "group_%zu", json_object_size(groups));
        json_t *targets = format ? json_pack("[s]", "Linear") : modules_in(conversion, *held);
        if (json_object_set_new(groups, name,
                                compressed_group(nfp_format_describe(*held), targets))) {
            json_decref(groups);
            return NULL;
        }
    }
    return json_pack("{s:s, s:s, s:o, s:o}", "format",
                     format ? packing_of(format) : "mixed-precision", "quantization_status",
                     "compressed", "config_groups", groups, "ignore",
                     modules_in(conversion, NFP_NO_FORMAT));
}

static json_t *describe_modelopt(const nfp_conversion *conversion, const nfp_format_info *format)
{
    const bool is_fp4 = format->format == NFP_NVFP4;
    return json_pack("{s:s, s:n, s:o*, s:o}", "quant_algo", is_fp4 ? "NVFP4" : "FP8",
                     "kv_cache_quant_algo", "group_size",
                     is_fp4 ? json_integer(format->block_columns) : NULL, "exclude_modules",
                     modules_in(conversion, NFP_NO_FORMAT));
}

static json_t *describe_quark(const nfp_conversion *conversion, const nfp_format_info *format)
{
    char type[16] = "fp4";
    if (format->bits > 4)
        snprintf(type, sizeof type, "fp%d_%s", format->bits, nfp_format_name(format->element));
    json_t *weight =
        format->scale == NFP_E8M0
            ? json_pack("{s:s, s:s, s:i, s:i, s:s, s:b}", "dtype", type, "qscheme", "per_group",
                        "ch_axis", -1, "group_size", format->block_columns, "scale_format", "e8m0",
                        "is_dynamic", false)
            : json_pack("{s:s, s:s, s:o, s:b}", "dtype", type, "qscheme",
                        format->block_rows ? "per_channel" : "per_tensor", "ch_axis",
                        format->block_rows ? json_integer(0) : json_null(), "is_dynamic", false);
    return json_pack("{s:{s:o, s:n, s:n, s:n}, s:{}, s:{}, s:o, s:{s:s, s:s, s:[]}}",
                     "global_quant_config", "weight", weight, "input_tensors", "output_tensors",
                     "bias", "layer_quant_config", "layer_type_quant_config", "exclude",
                     modules_in(conversion, NFP_NO_FORMAT), "export", "pack_method", "reorder",
                     "weight_format", "real_quantized", "kv_cache_group");
}

static json_t *describe_deepseek(const nfp_conversion *conversion, const nfp_format_info *format)
{
    return json_pack("{s:s, s:s, s:o, s:o}", "fmt", "e4m3", "activation_scheme", "dynamic",
                     "weight_block_size", tile_of(format), "modules_to_not_convert",
                     modules_in(conversion, NFP_NO_FORMAT));
}

static json_t *describe_gpt_oss(const nfp_conversion *conversion, const nfp_format_info *format)
{
    (void)format;
    return json_pack("{s:o}", "modules_to_not_convert", modules_in(conversion, NFP_NO_FORMAT));
}

static json_t *describe_ours(const nfp_conversion *conversion, const nfp_format_info *format)
{
    return json_pack("{s:s, s:s*, s:o}", "layout", NFP_LAYOUT_VERSION, "format",
                     format ? format->name : NULL, "ignore", modules_in(conversion, NFP_NO_FORMAT));
}

static const struct {
    const char *method;
    describer *describe;
    bool mixes_formats;
} describers[] = {
    {"compressed-tensors", describe_compressed, true},
    {"modelopt", describe_modelopt, false},
    {"quark", describe_quark, false},
    {"fp8", describe_deepseek, false},
    {"mxfp4", describe_gpt_oss, false},
    {"narrowfp", describe_ours, true},
};

/* ---- The whole file ---- */

/* Leaves `*section` as it is if nothing is quantised. */
static nfp_status describe(json_t **section, const nfp_conversion *conversion, nfp_error *error)
{
    const nfp_format_info *format = NULL;
    size_t formats = 0;
    for (nfp_format each = nfp_format_next(0); each; each = nfp_format_next(each)) {
        if (nfp_has_blocks(each) && uses(conversion, each))
            format = formats++ ? NULL : nfp_format_describe(each);
    }
    const nfp_convention *convention = conversion->convention;
    for (size_t i = 0; formats > 0 && i < NFP_COUNT_OF(describers); i++) {
        if (strcmp(describers[i].method, convention->method) != 0)
            continue;
        if (!format && !describers[i].mixes_formats)
            return nfp_fail(error, NFP_ERR_UNSUPPORTED,
                            "the model would mix block formats, which only the compressed-tensors "
                            "and narrowfp conventions can describe");
        *section = describers[i].describe(conversion, format);
        if (json_object_set_new(*section, "quant_method", json_string(convention->method)) != 0)
            return nfp_fail_memory(error);
    }
    return NFP_OK;
}

static bool set_type(json_t *config, nfp_format to)
{
    const char *type = to == NFP_BF16  ? "bfloat16"
                       : to == NFP_F16 ? "float16"
                       : to == NFP_F32 ? "float32"
                       : to == NFP_F64 ? "float64"
                                       : NULL;
    static const char *const keys[] = {"dtype", "torch_dtype"};
    for (size_t i = 0; type && i < NFP_COUNT_OF(keys); i++)
        if (json_object_get(config, keys[i]) &&
            json_object_set_new(config, keys[i], json_string(type)) != 0)
            return false;
    return true;
}

static bool rewrite(nfp_conversion *conversion, json_t *section, nfp_format to)
{
    if (strcmp(nfp_json_text(section, "quant_method"), "modelopt") == 0) {
        conversion->modelopt_config =
            json_pack("{s:{s:s}, s:O}", "producer", "name", "narrowfp", "quantization", section);
        if (!conversion->modelopt_config)
            return false;
    }
    if (!conversion->input->config)
        return true;
    json_t *config = conversion->config = json_deep_copy(conversion->input->config);
    json_t *text_config = json_object_get(config, "text_config");
    json_object_del(config, "quantization_config");
    json_object_del(text_config, "quantization_config");
    return config && set_type(config, to) && set_type(text_config, to) &&
           (!section || json_object_set(config, "quantization_config", section) == 0);
}

nfp_status nfp_plan_config(nfp_conversion *conversion, nfp_format to, nfp_error *error)
{
    json_t *section = NULL;
    nfp_status status = describe(&section, conversion, error);
    if (status == NFP_OK && !rewrite(conversion, section, to))
        status = nfp_fail_memory(error);
    json_decref(section);
    return status;
}
