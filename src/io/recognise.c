#include "io/recognise.h"

#include "base/sizes.h"
#include "io/region.h"

#include <fnmatch.h>
#include <string.h>

#define FAULTY(finding, ...)                                                                       \
    ((finding)->verdict = NFP_FAULTY,                                                              \
     (void)nfp_fail(&(finding)->fault, NFP_ERR_CORRUPT, __VA_ARGS__))

static nfp_array *find_part(const nfp_clues *clues, const nfp_array *codes, size_t length,
                            const char *suffix)
{
    nfp_array *part = suffix ? nfp_list_find(clues->arrays, codes->name, length, suffix) : NULL;
    return part == codes ? NULL : part;
}

/* ---- What config.json says ---- */

static bool is_configured(const nfp_convention *convention, const nfp_clues *clues)
{
    return strcmp(nfp_json_text(clues->quantization, "quant_method"), convention->method) == 0;
}

/* Quark's two FP6 formats have the same shapes. */
static nfp_format configured_format(const nfp_array *codes, const nfp_clues *clues)
{
    const json_t *scheme = json_object_get(clues->quantization, "global_quant_config");
    const char *dot = strrchr(codes->name, '.'), *pattern;
    char module[256];
    snprintf(module, sizeof module, "%.*s", dot ? (int)(dot - codes->name) : 0, codes->name);
    json_t *special;
    json_object_foreach(json_object_get(clues->quantization, "layer_quant_config"), pattern,
                        special)
    {
        if (fnmatch(pattern, module, 0) == 0) {
            scheme = special;
            break;
        }
    }
    const char *type = nfp_json_text(json_object_get(scheme, "weight"), "dtype");
    return strcmp(type, "fp6_e2m3") == 0   ? NFP_MXFP6_E2M3
           : strcmp(type, "fp6_e3m2") == 0 ? NFP_MXFP6_E3M2
           : strcmp(type, "fp4") == 0      ? NFP_MXFP4
                                           : NFP_NO_FORMAT;
}

static bool is_other_tile(const json_t *size)
{
    const nfp_format_info *ours = nfp_format_describe(NFP_FP8_BLOCK);
    return json_is_array(size) &&
           (json_integer_value(json_array_get(size, 0)) != ours->block_rows ||
            json_integer_value(json_array_get(size, 1)) != ours->block_columns);
}

/* Tiles of another size can give scales of the very shape that ours would. */
static bool configures_other_tiles(const nfp_clues *clues)
{
    const char *name;
    json_t *group;
    json_object_foreach(json_object_get(clues->quantization, "config_groups"), name, group)
    {
        if (is_other_tile(json_object_get(json_object_get(group, "weights"), "block_structure")))
            return true;
    }
    return is_other_tile(json_object_get(clues->quantization, "weight_block_size"));
}

/* ---- Whether arrays fit a tensor ---- */

static bool holds_scales_of(const nfp_array *scales, const nfp_format_info *format)
{
    const nfp_format stored = scales->format;
    if (format->scale == NFP_F32)
        return stored == NFP_F32 || stored == NFP_BF16 || stored == NFP_F16 || stored == NFP_E8M0;
    return stored == format->scale || stored == NFP_U8;
}

static bool has_shape(const nfp_array *array, const nfp_shape *shape)
{
    return array->rank == shape->rank &&
           memcmp(array->shape, shape->extents, shape->rank * sizeof *shape->extents) == 0;
}

static uint64_t elements_in(const uint64_t *shape, uint32_t rank)
{
    uint64_t count = 0;
    nfp_count_elements(&count, shape, rank);
    return count;
}

static bool scales_fit(const nfp_array *scales, const nfp_tensor *tensor)
{
    nfp_shape shape = nfp_scales_shape(nfp_our_convention(), tensor);
    const uint64_t count = elements_in(shape.extents, shape.rank);
    if (count != elements_in(scales->shape, scales->rank))
        return false;
    if (count == 1 || nfp_is_tiled(tensor) || has_shape(scales, &shape))
        return true;
    const uint64_t rows = shape.extents[0], columns = shape.extents[1];
    if (shape.rank == 2 && has_shape(scales, &(nfp_shape){4, {rows, 1, columns, 1}}))
        return true; /* ModelOpt's tiles. */
    return shape.rank > 1 && shape.extents[--shape.rank] == 1 && has_shape(scales, &shape);
}

static bool codes_fit(const nfp_array *codes, const nfp_finding *finding)
{
    const nfp_tensor *tensor = &finding->tensor;
    const nfp_format element = nfp_format_describe(tensor->format)->element;
    const nfp_shape shape = nfp_codes_shape(finding->convention, tensor);
    const nfp_format stand_in = element == NFP_TF32               ? NFP_F32
                                : nfp_element_bytes(element) == 2 ? NFP_U16
                                                                  : NFP_U8;
    return (codes->format == element || codes->format == stand_in) && has_shape(codes, &shape) &&
           elements_in(codes->shape, codes->rank) * nfp_element_bytes(codes->format) ==
               nfp_size_of(tensor).data_bytes;
}

static void find_missing(nfp_finding *finding, const nfp_array *codes, const char *suffix)
{
    FAULTY(finding, "its scale '%.*s%s' is missing", (int)nfp_min(finding->name_length, 200),
           codes->name, suffix);
}

static void find_misshapen(nfp_finding *finding, const nfp_array *codes)
{
    const nfp_tensor *tensor = &finding->tensor;
    const nfp_array *scales = finding->scales;
    const nfp_shape expected = nfp_scales_shape(finding->convention, tensor);
    FAULTY(finding, "its scale '%.200s' is misshapen: it is %s %s, but %s %s takes %s %s%s",
           scales->name, scales->type, nfp_show_shape(scales->shape, scales->rank).text,
           nfp_format_name(tensor->format), nfp_show_shape(tensor->shape, tensor->rank).text,
           nfp_format_name(nfp_format_describe(tensor->format)->scale),
           nfp_show_shape(expected.extents, expected.rank).text,
           nfp_element_bytes(scales->format ? scales->format : NFP_F32) == 1 &&
                   !nfp_is_tiled(tensor) && !codes->record
               ? "; if the scales are swizzled, give --scale-layout"
               : "");
}

void nfp_confirm(nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues)
{
    const nfp_tensor *tensor = &finding->tensor;
    const nfp_convention *convention = finding->convention;
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    const char *suffix = nfp_codes_suffix(convention, tensor->format);
    finding->verdict = NFP_RECOGNISED;
    finding->name_length =
        strlen(codes->name) - (nfp_ends_with(codes->name, suffix) ? strlen(suffix) : 0);
    if (format->kind == NFP_KIND_BLOCK)
        finding->scales = find_part(clues, codes, finding->name_length, convention->scale_suffix);
    if (tensor->format == NFP_NVFP4)
        finding->global = find_part(clues, codes, finding->name_length, convention->global_suffix);
    const bool has_divisor = tensor->global_divides && !convention->global_divides;
    if (has_divisor) {
        finding->reciprocal = finding->global;
        finding->global = find_part(clues, codes, finding->name_length, NFP_DIVISOR_SUFFIX);
    }

    if (!codes_fit(codes, finding))
        FAULTY(finding, "it is stored as %s %s, which cannot hold the %s %s that its record names",
               codes->type, nfp_show_shape(codes->shape, codes->rank).text, format->name,
               nfp_show_shape(tensor->shape, tensor->rank).text);
    else if (format->kind != NFP_KIND_BLOCK)
        return;
    else if (!finding->scales)
        find_missing(finding, codes, convention->scale_suffix);
    else if (!holds_scales_of(finding->scales, format) || !scales_fit(finding->scales, tensor))
        find_misshapen(finding, codes);
    else if (tensor->format == NFP_NVFP4 && !finding->global)
        find_missing(finding, codes, has_divisor ? NFP_DIVISOR_SUFFIX : convention->global_suffix);
}

/* ---- Finding the format ---- */

/* Describes the tensor that `codes` would hold in `format`, if their types allow it. */
static bool suppose(nfp_tensor *tensor, const nfp_format_info *format, const nfp_array *codes,
                    const nfp_finding *finding, const nfp_clues *clues)
{
    const bool is_named = clues->options->format == format->format;
    const bool is_packed = format->bits < 8 && codes->format == NFP_U8;
    const bool groups = finding->convention->groups_codes;
    if (format->kind != NFP_KIND_BLOCK ||
        !nfp_convention_holds(finding->convention, format->format) ||
        !holds_scales_of(finding->scales, format) || codes->rank < 1U + groups ||
        strcmp(codes->name + finding->name_length,
               nfp_codes_suffix(finding->convention, format->format)) != 0)
        return false;
    /* Bytes could be anything, so they pass for 8-bit codes only on the caller's word. */
    if (!is_packed && (codes->format != format->element || format->element == NFP_I8) &&
        !(is_named && (codes->format == NFP_U8 || codes->format == format->element)))
        return false;
    if (format->format == NFP_NVFP4
            ? !finding->global && finding->scales->format == NFP_U8 && !is_named
            : finding->global != NULL)
        return false;

    *tensor = (nfp_tensor){.format = format->format, .rank = codes->rank - groups};
    memcpy(tensor->shape, codes->shape, tensor->rank * sizeof *codes->shape);
    uint64_t *columns = &tensor->shape[tensor->rank - 1];
    if (groups && nfp_mul_overflows(columns, *columns, codes->shape[tensor->rank]))
        return false;
    if (is_packed && nfp_mul_overflows(columns, *columns, 8))
        return false;
    *columns /= is_packed ? (uint64_t)format->bits : 1;
    tensor->unpacked = format->bits < 8 && !is_packed;
    tensor->global_divides = finding->global && finding->convention->global_divides;
    if (format->scale != NFP_F32)
        tensor->scale_layout = clues->options->scale_layout;
    return nfp_tensor_measure(&(nfp_tensor_size){0}, tensor, NULL) == NFP_OK;
}

/* How well a supposed tensor suits the arrays. */
typedef enum fitness { WRONG_TYPES, WRONG_SHAPES, SHORT_LAST_BLOCK, WHOLE_BLOCKS } fitness;

static fitness judge(const nfp_tensor *tensor, const nfp_array *codes, const nfp_finding *finding)
{
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    const nfp_shape shape = nfp_codes_shape(finding->convention, tensor);
    if (!has_shape(codes, &shape) || !scales_fit(finding->scales, tensor))
        return WRONG_SHAPES;
    const bool is_short =
        format->bits < 8 && nfp_axes_of(tensor).columns % (uint64_t)format->block_columns != 0;
    return is_short ? SHORT_LAST_BLOCK : WHOLE_BLOCKS;
}

/* FP8 in tiles of another size, or with a scale for each expert, is sound but not ours. */
static bool is_other_fp8(const nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues,
                         fitness best)
{
    const nfp_array *scales = finding->scales;
    if (nfp_format_describe(finding->tensor.format)->scale != NFP_F32)
        return false;
    if (best != WRONG_SHAPES)
        return nfp_block_of(&finding->tensor).rows > 1 && configures_other_tiles(clues);
    return configures_other_tiles(clues) ||
           (codes->rank > 2 &&
            elements_in(scales->shape, scales->rank) == nfp_axes_of(&finding->tensor).matrices);
}

static void find_format(nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues)
{
    const nfp_format configured = configured_format(codes, clues);
    const nfp_format wanted = configured ? configured : clues->options->format;
    fitness best = WRONG_TYPES;
    nfp_format rival = NFP_NO_FORMAT;
    for (nfp_format format = nfp_format_next(0); format; format = nfp_format_next(format)) {
        nfp_tensor tensor;
        if (!suppose(&tensor, nfp_format_describe(format), codes, finding, clues))
            continue;
        const fitness fit = judge(&tensor, codes, finding);
        const bool is_settled = format == wanted && (configured || fit > WRONG_SHAPES);
        if (fit > best || is_settled) {
            finding->tensor = tensor;
            best = fit;
            rival = NFP_NO_FORMAT;
            if (is_settled)
                break;
        } else if (fit == best && nfp_format_describe(format)->scale != NFP_F32) {
            rival = format; /* FP8 formats whose scales have one shape also have one meaning. */
        }
    }

    finding->verdict = NFP_RECOGNISED;
    if (best == WRONG_TYPES || is_other_fp8(finding, codes, clues, best))
        finding->verdict = NFP_SCALED_OTHERWISE;
    else if (best == WRONG_SHAPES)
        find_misshapen(finding, codes);
    else if (rival)
        FAULTY(finding,
               "its shapes fit both %s and %s, and no config.json tells which; give --format",
               nfp_format_name(finding->tensor.format), nfp_format_name(rival));
    else if (finding->tensor.format == NFP_NVFP4 && !finding->global && wanted != NFP_NVFP4)
        find_missing(finding, codes, finding->convention->global_suffix);
}

/* ---- Finding the convention ---- */

static bool could_be_codes(const nfp_array *array)
{
    return array->format && array->format != NFP_BOOL && array->format != NFP_E8M0 &&
           (nfp_element_bytes(array->format) == 1 || array->format == NFP_I32);
}

/* Only these say of themselves that they need scales: "w_blocks", but not "w". */
static bool needs_scales(const nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues)
{
    const nfp_convention *convention = finding->convention;
    if (codes->rank < 2 || codes->format == NFP_I32 || codes->format == NFP_I8)
        return false;
    if (finding->global)
        return true;
    if (codes->name[finding->name_length] == '\0')
        return is_configured(convention, clues) && nfp_ends_with(codes->name, "weight");
    if (convention->groups_codes)
        return codes->rank > 2 && codes->shape[codes->rank - 1] == 16;
    return nfp_ends_with(codes->name, "weight_packed");
}

static void try_convention(nfp_finding *finding, const nfp_convention *convention,
                           const nfp_array *codes, const nfp_clues *clues)
{
    const bool is_packed = nfp_ends_with(codes->name, convention->packed_suffix);
    const size_t length = strlen(codes->name) - (is_packed ? strlen(convention->packed_suffix) : 0);
    *finding = (nfp_finding){
        .convention = convention,
        .name_length = length,
        .scales = find_part(clues, codes, length, convention->scale_suffix),
        .global = find_part(clues, codes, length, convention->global_suffix),
    };
    if (finding->scales)
        find_format(finding, codes, clues);
    else if (needs_scales(finding, codes, clues))
        find_missing(finding, codes, convention->scale_suffix);
}

/* An array by which GPTQ, AWQ, bitsandbytes, ComfyUI and others scale these codes. */
static nfp_array *find_foreign_scale(const nfp_array *codes, const nfp_finding *finding,
                                     const nfp_clues *clues)
{
    static const char *const after_name[] = {".absmax", ".scale", "_scale_inv", "_global_scale"};
    static const char *const after_module[] = {".scale", ".scales", ".scale_weight", ".SCB",
                                               ".pre_quant_scale"};
    const char *dot = strrchr(codes->name, '.');
    const bool is_weight = dot && strstr(dot, "weight");
    for (size_t i = 0; i < NFP_COUNT_OF(after_name) + NFP_COUNT_OF(after_module); i++) {
        nfp_array *found = NULL;
        if (i < NFP_COUNT_OF(after_name))
            found = find_part(clues, codes, strlen(codes->name), after_name[i]);
        else if (is_weight)
            found = find_part(clues, codes, (size_t)(dot - codes->name),
                              after_module[i - NFP_COUNT_OF(after_name)]);
        if (found && found != finding->scales && found != finding->global)
            return found;
    }
    return NULL;
}

/* Of two findings with one verdict, believe the one that the configuration or more arrays back. */
static int credit(const nfp_finding *finding, const nfp_clues *clues)
{
    return 8 * (int)finding->verdict + 4 * (finding->scales != NULL) +
           2 * (finding->global != NULL) + is_configured(finding->convention, clues);
}

void nfp_recognise(nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues)
{
    *finding = (nfp_finding){.convention = nfp_our_convention()};
    if (!could_be_codes(codes))
        return;
    const nfp_convention *convention;
    for (size_t i = 0; (convention = nfp_convention_at(i)); i++) {
        nfp_finding other;
        try_convention(&other, convention, codes, clues);
        if (other.verdict != NFP_UNSCALED && credit(&other, clues) > credit(finding, clues))
            *finding = other;
    }
    nfp_array *foreign = find_foreign_scale(codes, finding, clues);
    if (foreign && (finding->verdict != NFP_FAULTY || !finding->scales)) {
        finding->verdict = NFP_SCALED_OTHERWISE;
        finding->scales = foreign;
    }
}

static bool names_scale_without_codes(const nfp_array *array, const nfp_convention *convention,
                                      const char *suffix, const nfp_clues *clues)
{
    if (!suffix || !nfp_ends_with(array->name, suffix))
        return false;
    const size_t length = strlen(array->name) - strlen(suffix), weight = strlen("weight");
    const bool is_telling =
        convention->groups_codes
            ? array->format == NFP_U8 && array->rank > 1
            : length >= weight && strncmp(array->name + length - weight, "weight", weight) == 0;
    return is_telling && !find_part(clues, array, length, "") &&
           !find_part(clues, array, length, "_packed");
}

bool nfp_is_orphaned_scale(const nfp_array *array, const nfp_clues *clues)
{
    const nfp_convention *convention;
    for (size_t i = 0; (convention = nfp_convention_at(i)); i++)
        if (names_scale_without_codes(array, convention, convention->scale_suffix, clues) ||
            names_scale_without_codes(array, convention, convention->global_suffix, clues))
            return true;
    return false;
}
