/* Deciding what becomes of each tensor. */
#include "io/convert/conversion.h"

#include "base/sizes.h"

#include <fnmatch.h>
#include <string.h>

/* What the user is told about a tensor. */
typedef enum remark {
    NO_REMARK,
    NOT_CHOSEN, /* By the user, who need not be told. */
    NOT_FLOAT,
    TOO_FEW_DIMENSIONS,
    SENSITIVE,
    NOT_LINEAR,
    SHORT_BLOCK,
    REQUANTIZED,
    INVERTED,
    ACTIVATION_SCALE,
    REMARK_COUNT
} remark;

static const char *const remark_texts[REMARK_COUNT] = {
    [NOT_FLOAT] = "left unchanged (integer or complex)",
    [TOO_FEW_DIMENSIONS] = "left unchanged (fewer than two dimensions)",
    [SENSITIVE] = "left unchanged (embedding, norm, router or output head; --only overrides)",
    [NOT_LINEAR] = "left unchanged (not a linear layer's weight)",
    [SHORT_BLOCK] = "left unchanged (the convention needs rows of whole blocks)",
    [REQUANTIZED] = "decoded and quantised again",
    [INVERTED] = "repacked with the global scale inverted, which rounds it in f32",
    [ACTIVATION_SCALE] = "activation scale copied, but the output describes only its weights",
};

static const char *const sensitive_names[] = {
    "*embed*",       "*wte.*",      "*wpe.*",   "shared.weight",   "*norm*",
    "*.ln_*",        "*router*",    "*.gate.*", "*_expert_gate.*", "*lm_head*",
    "output.weight", "head.weight", NULL,
};
static const char *const activation_scales[] = {"*.input_scale", "*.input_global_scale", NULL};

static bool matches(const char *const *patterns, const char *name)
{
    for (; patterns && *patterns; patterns++)
        if (strcmp(*patterns, name) == 0 || fnmatch(*patterns, name, 0) == 0)
            return true;
    return false;
}

/* A pattern that matches nothing is a slip that would convert the wrong tensors. */
static nfp_status check_patterns(nfp_conversion *conversion, const char *const *patterns,
                                 bool must_match, nfp_error *error)
{
    for (; patterns && *patterns; patterns++) {
        const nfp_entry *entry;
        for (size_t i = 0; (entry = nfp_file_entry(conversion->input, i)); i++)
            if (matches((const char *[]){*patterns, NULL}, entry->name))
                break;
        if (entry)
            continue;
        char *text = nfp_arena_print(&conversion->arena, "no tensor matches '%.200s'", *patterns);
        if (text && must_match)
            return nfp_fail(error, NFP_ERR_ARGUMENT, "%s; `narrowfp inspect` lists them", text);
        NFP_TRY(nfp_list_add(&conversion->notes, text, error));
    }
    return NFP_OK;
}

/* ---- The convention ---- */

/* Loaders know no narrowfp, so a model keeps its convention or gets the commonest that will do. */
static const nfp_convention *convention_for_model(const nfp_file *model, nfp_format to)
{
    if (strcmp(nfp_json_text(model->config, "model_type"), "gpt2") == 0)
        return nfp_our_convention(); /* Its layers are transposed, and no loader quantises them. */
    const nfp_entry *entry;
    for (size_t i = 0; model->quantization && (entry = nfp_file_entry(model, i)); i++) {
        const nfp_convention *own = nfp_binding_of(entry)->convention;
        if (own && (!to || !nfp_has_blocks(to) || nfp_convention_holds(own, to)))
            return own;
    }
    static const char *const commonest[] = {"compressed-tensors", "quark"};
    for (size_t i = 0; i < NFP_COUNT_OF(commonest); i++) {
        const nfp_convention *convention;
        if (nfp_convention_find(&convention, commonest[i], NULL) == NFP_OK &&
            nfp_convention_holds(convention, to))
            return convention;
    }
    return nfp_our_convention();
}

static nfp_status check_held(const nfp_convention *convention, const nfp_tensor *tensor,
                             nfp_error *error)
{
    if (convention == nfp_our_convention() || !tensor->format || !nfp_has_blocks(tensor->format))
        return NFP_OK;
    if (nfp_is_tiled(tensor) || tensor->column_blocks)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the %s convention has row-major scales for blocks along rows",
                        convention->name);
    if (nfp_convention_holds(convention, tensor->format))
        return NFP_OK;
    char names[NFP_COUNT_OF(convention->formats) * 20] = "", *end = names;
    for (const nfp_format *held = convention->formats; *held; held++)
        end += sprintf(end, " %.18s", nfp_format_name(*held));
    return nfp_fail(error, NFP_ERR_ARGUMENT, "the %s convention has no %s; convert --to one of%s",
                    convention->name, nfp_format_name(tensor->format), names);
}

static nfp_status choose_convention(nfp_conversion *conversion,
                                    const nfp_conversion_options *wanted, nfp_error *error)
{
    conversion->convention = nfp_our_convention();
    if (wanted->convention) {
        NFP_TRY(nfp_convention_find(&conversion->convention, wanted->convention, error));
    } else if (conversion->is_folder && conversion->input->config && !wanted->scale_layout) {
        conversion->convention = convention_for_model(conversion->input, wanted->to);
        if (wanted->to && nfp_has_blocks(wanted->to))
            NFP_TRY(nfp_list_add(&conversion->notes,
                                 nfp_arena_print(&conversion->arena,
                                                 "writing the %s convention; --convention chooses",
                                                 conversion->convention->name),
                                 error));
    }
    if (conversion->convention != nfp_our_convention() && conversion->container != &nfp_safetensors)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the %s convention is for safetensors, not %s",
                        conversion->convention->name, conversion->container->name);
    return check_held(conversion->convention, &(nfp_tensor){.format = wanted->to}, error);
}

/* ---- One tensor ---- */

/* Only our record can tell a short last block from its padding. */
static bool has_short_block(const nfp_convention *convention, nfp_format format,
                            const nfp_tensor *shaped)
{
    const nfp_format_info *info = nfp_format_describe(format);
    return convention != nfp_our_convention() && info->kind == NFP_KIND_BLOCK &&
           info->scale != NFP_F32 &&
           nfp_axes_of(shaped).columns % (uint64_t)info->block_columns != 0;
}

static remark reason_to_leave(const nfp_conversion *conversion,
                              const nfp_conversion_options *wanted, const nfp_entry *entry)
{
    const nfp_tensor *from = &entry->tensor;
    const bool has_only = wanted->only && *wanted->only;
    if (!wanted->to || matches(wanted->skip, entry->name) ||
        (has_only && !matches(wanted->only, entry->name)))
        return NOT_CHOSEN;
    const nfp_format_info *to = nfp_format_describe(wanted->to);
    const bool quantizes = to->kind == NFP_KIND_BLOCK;
    if (!from->format || (nfp_format_describe(from->format)->kind == NFP_KIND_INTEGER &&
                          (quantizes || nfp_file_count(conversion->input) > 1)))
        return NOT_FLOAT;
    if (quantizes && from->rank < 2)
        return TOO_FEW_DIMENSIONS;
    if (conversion->is_folder && to->bits < 16 && !has_only &&
        matches(sensitive_names, entry->name))
        return SENSITIVE;

    const nfp_convention *convention = conversion->convention;
    const bool is_linear = convention->groups_codes
                               ? !nfp_ends_with(entry->name, "bias") && from->rank == 3
                               : nfp_ends_with(entry->name, ".weight") && from->rank == 2;
    if (quantizes && conversion->is_folder && convention != nfp_our_convention() && !is_linear)
        return NOT_LINEAR;
    return has_short_block(convention, wanted->to, from) ? SHORT_BLOCK : NO_REMARK;
}

/* Whether nfp_convert carries a block format's codes and scales over. */
static bool keeps_blocks(nfp_format to_format, nfp_format from_format, const nfp_options *options)
{
    const nfp_format_info *to = nfp_format_describe(to_format);
    const nfp_format_info *from = nfp_format_describe(from_format);
    const bool is_twin = from->element == NFP_E4M3 && to->element == NFP_E4M3FNUZ &&
                         to->scale == from->scale && to->block_rows == from->block_rows;
    return from->kind == NFP_KIND_BLOCK && (to == from || is_twin) && !options->rounding &&
           !options->scale_rule && !options->like && options->global_scale == 0;
}

/* Converting nothing checks the options, and tells whether the global scale will divide. */
static nfp_status try_options(nfp_tensor *to, const nfp_options *options, nfp_error *error)
{
    float scale;
    const nfp_tensor nothing = {.format = NFP_F32, .rank = 1};
    nfp_tensor result = {.format = to->format, .rank = 1, .scales = &scale};
    NFP_TRY(nfp_convert(&result, &nothing, options, error));
    to->global_divides = result.global_divides;
    return NFP_OK;
}

static nfp_status plan_step(nfp_step *step, remark *said, const nfp_conversion *conversion,
                            const nfp_conversion_options *wanted, nfp_error *error)
{
    const nfp_entry *entry = step->entry;
    const nfp_binding *stored = nfp_binding_of(entry);
    const nfp_tensor *from = &entry->tensor;
    *said = reason_to_leave(conversion, wanted, entry);
    const bool converts = *said == NO_REMARK;
    if (matches(activation_scales, entry->name))
        *said = ACTIVATION_SCALE;
    step->to = *from;
    if (!converts && !entry->fault && !stored->scales &&
        conversion->container == &nfp_safetensors &&
        conversion->input->container == &nfp_safetensors &&
        (from->format == stored->codes->format || stored->codes->record))
        return NFP_OK;

    NFP_TRY(nfp_entry_check(entry, error));
    step->action = NFP_REPACK;
    step->to.format = converts ? wanted->to : from->format;
    if (converts && !keeps_blocks(wanted->to, from->format, &conversion->options)) {
        step->action = NFP_ROUND;
        step->to.column_blocks = false;
        NFP_TRY(try_options(&step->to, &conversion->options, error));
        if (stored->scales && nfp_has_blocks(wanted->to))
            *said = REQUANTIZED;
    }
    const nfp_convention *convention = conversion->convention;
    const nfp_format_info *format = nfp_format_describe(step->to.format);
    step->to.scale_layout = converts || (format->kind == NFP_KIND_BLOCK && format->scale != NFP_F32)
                                ? wanted->scale_layout
                                : NFP_SCALES_ROW_MAJOR;
    if (step->action == NFP_REPACK && from->format == NFP_NVFP4 &&
        convention != nfp_our_convention() && from->global_divides != convention->global_divides)
        *said = INVERTED;

    nfp_status status = check_held(convention, &step->to, error);
    if (status == NFP_OK && has_short_block(convention, step->to.format, from))
        status = nfp_fail(error, NFP_ERR_ARGUMENT, "the %s convention needs rows of whole blocks",
                          convention->name);
    return nfp_locate_entry(error, status, entry);
}

static nfp_status check_wanted(nfp_conversion *conversion, const nfp_conversion_options *wanted,
                               nfp_error *error)
{
    if (wanted->to)
        NFP_TRY(try_options(&(nfp_tensor){.format = wanted->to}, &conversion->options, error));
    if (!nfp_choice_name(NFP_CHOICE_SCALE_LAYOUT, (int)wanted->scale_layout))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "%d is no nfp_scale_layout",
                        (int)wanted->scale_layout);
    NFP_TRY(check_patterns(conversion, wanted->only, true, error));
    return check_patterns(conversion, wanted->skip, false, error);
}

nfp_status nfp_plan_steps(nfp_conversion *conversion, const nfp_conversion_options *wanted,
                          nfp_error *error)
{
    NFP_TRY(check_wanted(conversion, wanted, error));
    NFP_TRY(choose_convention(conversion, wanted, error));
    size_t counts[REMARK_COUNT] = {0};
    const char *examples[REMARK_COUNT];
    const nfp_entry *entry;
    for (size_t i = 0; (entry = nfp_file_entry(conversion->input, i)); i++) {
        nfp_step *step = nfp_arena_allocate(&conversion->arena, sizeof *step);
        NFP_TRY(nfp_list_add(&conversion->steps, step, error));
        step->entry = entry;
        remark said;
        NFP_TRY(plan_step(step, &said, conversion, wanted, error));
        if (counts[said]++ == 0)
            examples[said] = entry->name;
    }
    /* A convention whose global scale divides gets the arithmetic of the library that made it so.
     */
    if (wanted->to == NFP_NVFP4 && conversion->convention->global_divides &&
        !conversion->options.like)
        conversion->options.like = NFP_LIKE_COMPRESSED_TENSORS;

    for (int said = NOT_FLOAT; said < REMARK_COUNT; said++) {
        if (counts[said] == 0)
            continue;
        char *note = nfp_arena_print(
            &conversion->arena, counts[said] > 1 ? "%s: '%.200s' and %zu more" : "%s: '%.200s'",
            remark_texts[said], examples[said], counts[said] - 1);
        NFP_TRY(nfp_list_add(&conversion->notes, note, error));
    }
    return NFP_OK;
}
