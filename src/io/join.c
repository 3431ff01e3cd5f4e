#include "io/join.h"

#include "base/sizes.h"
#include "io/recognise.h"
#include "io/record.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static nfp_tensor as_stored(const nfp_array *array)
{
    nfp_tensor tensor = {.format = array->format, .rank = array->rank};
    memcpy(tensor.shape, array->shape, array->rank * sizeof *array->shape);
    tensor.unpacked = array->format && nfp_format_describe(array->format)->bits < 8;
    return tensor;
}

nfp_status nfp_describe_untyped(nfp_tensor *tensor, uint64_t bytes, const nfp_open_options *options,
                                nfp_error *error)
{
    const nfp_format_info *format = nfp_format_describe(options->format);
    *tensor = (nfp_tensor){.format = options->format, .rank = options->rank};
    memcpy(tensor->shape, options->shape, options->rank * sizeof *options->shape);
    if (format->kind == NFP_KIND_BLOCK)
        tensor->scale_layout = options->scale_layout;
    if (options->rank == 0)
        tensor->shape[tensor->rank++] = bytes * 8 / (uint64_t)format->bits;

    nfp_tensor_size size;
    NFP_TRY(nfp_tensor_measure(&size, tensor, error));
    const uint64_t packed = size.data_bytes + size.scale_bytes;
    tensor->unpacked =
        format->bits < 8 && bytes != packed && bytes == size.elements + size.scale_bytes;
    if (bytes != packed && !tensor->unpacked)
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "it has %" PRIu64 " bytes, but %s %s takes %" PRIu64, bytes, format->name,
                        nfp_show_shape(tensor->shape, tensor->rank).text, packed);
    return NFP_OK;
}

/* Integers are how narrow floats are dumped, so the caller may say what they are. PyTorch users
 * write view(torch.int16), but an i32 is more likely a number. */
static bool is_reinterpreted(const nfp_array *array, const nfp_open_options *options)
{
    const nfp_format stored = array->format, wanted = options->format;
    const bool may_be_codes = stored == NFP_U8 || stored == NFP_I8 || stored == NFP_U16 ||
                              stored == NFP_I16 || stored == NFP_U32;
    return wanted && may_be_codes && nfp_format_describe(wanted)->kind == NFP_KIND_FLOAT &&
           nfp_element_bytes(stored) == nfp_element_bytes(wanted);
}

static nfp_status reinterpret(nfp_tensor *tensor, const nfp_array *array,
                              const nfp_open_options *options, nfp_error *error)
{
    if (options->rank > 0)
        return nfp_describe_untyped(tensor, array->bytes, options, error);
    tensor->format = options->format;
    tensor->unpacked = nfp_format_describe(options->format)->bits < 8;
    return NFP_OK;
}

static nfp_status read_global_scale(nfp_finding *finding, nfp_error *error)
{
    const nfp_array *global = finding->global;
    uint64_t count = 0;
    nfp_count_elements(&count, global->shape, global->rank);
    if (count > 1 && count == nfp_axes_of(&finding->tensor).matrices) {
        finding->verdict = NFP_SCALED_OTHERWISE; /* One for each expert. */
        finding->scales = finding->global;
        return NFP_OK;
    }
    float *scale = &finding->tensor.global_scale;
    if (count == 1 && global->format == NFP_F32)
        NFP_TRY(nfp_array_read(scale, global, nfp_run(0, sizeof *scale), error));
    if (fpclassify(*scale) == FP_NORMAL || fpclassify(*scale) == FP_SUBNORMAL)
        return NFP_OK;
    finding->verdict = NFP_FAULTY;
    if (count == 1 && global->format == NFP_F32)
        nfp_fail(&finding->fault, NFP_ERR_CORRUPT, "its global scale '%.200s' is %s", global->name,
                 isnan(*scale)   ? "NaN"
                 : isinf(*scale) ? "infinite"
                                 : "0");
    else
        nfp_fail(&finding->fault, NFP_ERR_CORRUPT,
                 "its global scale '%.200s' is misshapen: it is %s %s, not one f32", global->name,
                 global->type, nfp_show_shape(global->shape, global->rank).text);
    return NFP_OK;
}

/* The latest record that was read. A model's tensors have few shapes, and so few records. */
typedef struct known_record {
    const char *text;
    nfp_tensor tensor;
    const nfp_convention *convention;
} known_record;

static bool read_record(nfp_finding *finding, known_record *known, const char *text)
{
    if (!known->text || strcmp(known->text, text) != 0) {
        if (nfp_record_read(&finding->tensor, &finding->convention, text, &finding->fault))
            return false;
        *known = (known_record){text, finding->tensor, finding->convention};
    }
    finding->tensor = known->tensor;
    finding->convention = known->convention;
    return true;
}

static void examine(nfp_finding *finding, known_record *known, const nfp_array *codes,
                    const nfp_clues *clues)
{
    if (!codes->tensor && !codes->record) {
        nfp_recognise(finding, codes, clues);
        return;
    }
    *finding = (nfp_finding){.verdict = NFP_RECOGNISED,
                             .convention = nfp_our_convention(),
                             .name_length = strlen(codes->name),
                             .scales = codes->scales,
                             .global = codes->global};
    if (codes->tensor) {
        finding->tensor = *codes->tensor;
    } else if (read_record(finding, known, codes->record)) {
        nfp_confirm(finding, codes, clues);
    } else {
        finding->verdict = NFP_FAULTY;
        finding->tensor.format = NFP_NO_FORMAT;
    }
}

static nfp_status add_binding(nfp_list *bindings, nfp_arena *arena, nfp_array *codes,
                              const nfp_finding *finding, nfp_error *error)
{
    nfp_binding *binding = nfp_arena_allocate(arena, sizeof *binding);
    NFP_TRY(nfp_list_add(bindings, binding, error));
    nfp_entry *entry = &binding->entry;
    const bool is_opaque = finding->verdict == NFP_SCALED_OTHERWISE;
    *binding = (nfp_binding){
        .entry = {.name = codes->name, .tensor = finding->tensor, .path = codes->source->path},
        .codes = codes,
        .scales = finding->scales,
        .global = finding->global,
        .convention = finding->scales && !is_opaque ? finding->convention : NULL,
    };
    if (is_opaque || !entry->tensor.format) {
        entry->tensor = as_stored(codes);
        entry->tensor.format = is_opaque ? NFP_NO_FORMAT : codes->format;
    }
    entry->type = entry->tensor.format ? nfp_format_name(entry->tensor.format) : codes->type;
    entry->convention = binding->convention ? binding->convention->name : NULL;
    if (entry->convention && codes->joined_by)
        entry->convention = codes->joined_by;
    if (is_opaque)
        entry->type =
            nfp_arena_print(arena, "%s scaled by '%s'", codes->type, finding->scales->name);
    else if (codes->name[finding->name_length] != '\0')
        entry->name = nfp_arena_print(arena, "%.*s", (int)finding->name_length, codes->name);
    if (finding->verdict == NFP_FAULTY)
        entry->fault = nfp_arena_text(arena, finding->fault.message);
    if (!entry->name || !entry->type || (finding->verdict == NFP_FAULTY && !entry->fault))
        return nfp_fail_memory(error);

    nfp_array *const parts[] = {codes, binding->scales, binding->global, finding->reciprocal};
    for (size_t i = 0; i < NFP_COUNT_OF(parts); i++) {
        if (parts[i] && !parts[i]->is_joined) {
            parts[i]->is_joined = true;
            entry->stored_bytes += parts[i]->bytes;
        }
    }
    return NFP_OK;
}

/* Makes entries of the arrays that have a record or scales. Their names sort before their scales',
 * but for "w_packed" and "w_global_scale", and a global scale is never taken for codes. */
static nfp_status join_scaled(nfp_list *bindings, nfp_store *store, const nfp_clues *clues,
                              nfp_error *error)
{
    known_record known = {0};
    for (size_t i = 0; i < store->arrays.count; i++) {
        nfp_array *codes = store->arrays.items[i];
        if (codes->is_joined)
            continue;
        nfp_finding finding;
        examine(&finding, &known, codes, clues);
        if (finding.verdict == NFP_RECOGNISED && finding.global)
            NFP_TRY(read_global_scale(&finding, error));
        if (finding.verdict != NFP_UNSCALED)
            NFP_TRY(add_binding(bindings, &store->arena, codes, &finding, error));
    }
    return NFP_OK;
}

/* A weight among scaled weights of its type has lost its scale. */
static const nfp_binding *scaled_weight_in(const nfp_list *bindings)
{
    for (size_t i = 0; i < bindings->count; i++) {
        const nfp_binding *binding = bindings->items[i];
        if (binding->convention && nfp_ends_with(binding->codes->name, ".weight"))
            return binding;
    }
    return NULL;
}

static nfp_status add_unscaled(nfp_list *bindings, nfp_store *store, const nfp_clues *clues,
                               nfp_error *error)
{
    const nfp_binding *scaled = scaled_weight_in(bindings);
    for (size_t i = 0; i < store->arrays.count; i++) {
        nfp_array *array = store->arrays.items[i];
        if (array->is_joined)
            continue;
        nfp_finding finding = {.tensor = as_stored(array), .name_length = strlen(array->name)};
        const bool reinterprets = is_reinterpreted(array, clues->options);
        nfp_status fault = NFP_OK;
        if (reinterprets)
            fault = reinterpret(&finding.tensor, array, clues->options, &finding.fault);
        else if (nfp_is_orphaned_scale(array, clues))
            fault = nfp_fail(&finding.fault, NFP_ERR_CORRUPT,
                             "it is named as a scale, but the tensor that it scales is missing");
        else if (scaled && array->format == scaled->codes->format && array->rank > 1 &&
                 nfp_ends_with(array->name, ".weight"))
            fault = nfp_fail(&finding.fault, NFP_ERR_CORRUPT, "its scale '%.200s%s' is missing",
                             array->name, scaled->convention->scale_suffix);
        if (fault != NFP_OK) {
            finding.verdict = NFP_FAULTY;
            finding.tensor = as_stored(array);
        }
        NFP_TRY(add_binding(bindings, &store->arena, array, &finding, error));
        nfp_binding *added = bindings->items[bindings->count - 1];
        added->may_be_packed = reinterprets && finding.tensor.unpacked && !clues->options->rank;
    }
    return NFP_OK;
}

nfp_status nfp_join(nfp_list *bindings, nfp_store *store, const json_t *quantization,
                    const nfp_open_options *options, nfp_error *error)
{
    const nfp_clues clues = {&store->arrays, quantization, options};
    const char *twice = nfp_list_sort(&store->arrays);
    for (size_t i = 0; i < store->arrays.count; i++) {
        const nfp_tensor tensor = as_stored(store->arrays.items[i]);
        const nfp_status status =
            tensor.format ? nfp_tensor_measure(&(nfp_tensor_size){0}, &tensor, error) : NFP_OK;
        NFP_TRY(nfp_locate(error, status, "tensor '%.200s'",
                           ((const nfp_array *)store->arrays.items[i])->name));
    }
    if (!twice) {
        NFP_TRY(join_scaled(bindings, store, &clues, error));
        NFP_TRY(add_unscaled(bindings, store, &clues, error));
        twice = nfp_list_sort(bindings);
    }
    return twice ? nfp_fail(error, NFP_ERR_CORRUPT, "two tensors are named '%.200s'", twice)
                 : NFP_OK;
}
