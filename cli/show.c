#include "inputs.h"
#include "output.h"

#include <narrowfp/print.h>
#include <narrowfp/scalar.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct viewer {
    const nfp_entry *entry;
    nfp_tensor loaded; /* Its data is NULL if elements are read from the file one by one. */
    bool of_scales;
    nfp_tensor shown; /* The tensor's description, or that of its scales. */
} viewer;

static uint64_t last_axis(const nfp_tensor *tensor, uint32_t from_end)
{
    return tensor->rank > from_end ? tensor->shape[tensor->rank - 1 - from_end] : 1;
}

static nfp_tensor scales_of(const nfp_tensor *tensor)
{
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    nfp_tensor_size size = {0};
    nfp_tensor_measure(&size, tensor, NULL);
    nfp_tensor scales = {.format = format->scale, .rank = format->block_rows ? tensor->rank : 0};
    memcpy(scales.shape, tensor->shape, sizeof scales.shape);
    if (scales.rank > 0)
        scales.shape[scales.rank - 1] = size.scale_columns;
    if (scales.rank > 1)
        scales.shape[scales.rank - 2] = size.scale_rows;
    return scales;
}

/* The index of the first element under the scale at `index`. */
static uint64_t first_under_scale(const viewer *view, uint64_t index)
{
    const nfp_tensor *tensor = &view->entry->tensor;
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    const uint64_t block[] = {(uint64_t)format->block_rows, (uint64_t)format->block_columns};
    const uint64_t across = last_axis(&view->shown, 0), down = last_axis(&view->shown, 1);
    const uint64_t row = index / across / down * last_axis(tensor, 1) +
                         index / across % down * block[tensor->column_blocks];
    return row * last_axis(tensor, 0) + index % across * block[!tensor->column_blocks];
}

static nfp_status read_element(void *context, nfp_element *element, uint64_t index,
                               nfp_error *error)
{
    const viewer *view = context;
    index = view->of_scales ? first_under_scale(view, index) : index;
    const nfp_status status = view->loaded.data
                                  ? nfp_tensor_element(element, &view->loaded, index, error)
                                  : nfp_entry_element(element, view->entry, index, error);
    if (status == NFP_OK && view->of_scales)
        *element = (nfp_element){.code = element->scale_code,
                                 .value = nfp_decode(view->shown.format, element->scale_code)};
    return status;
}

/* A failed write is reported when the program ends. */
static nfp_status write_text(void *context, const char *text, size_t length, nfp_error *error)
{
    (void)context;
    (void)error;
    fwrite(text, 1, length, stdout);
    return NFP_OK;
}

/* Every digit of it, which for a wide integer is more than its double has. */
static const char *exact_value(char text[NFP_EXACT_TEXT_SIZE], nfp_format format,
                               const nfp_element *element, double value)
{
    uint64_t code = element->code;
    if (nfp_format_describe(format)->kind != NFP_KIND_INTEGER) {
        format = NFP_F64;
        memcpy(&code, &value, sizeof code);
    }
    nfp_exact_text(text, NFP_EXACT_TEXT_SIZE, format, code);
    return text;
}

#define EXACT(format, element, value)                                                              \
    exact_value((char[NFP_EXACT_TEXT_SIZE]){0}, format, element, value)

/* ---- One element ---- */

static void explain_as_json(const nfp_entry *entry, const cli_axes *at, const nfp_element *element)
{
    const nfp_format_info *format = nfp_format_describe(entry->tensor.format);
    json_t *object = cli_need(json_pack(
        "{s:o, s:s, s:o, s:s, s:o, s:s}", "name", cli_json_text(entry->name), "format",
        format->name, "index", cli_json_axes(at->items, at->rank), "code",
        cli_code_text(format->element, element->code).text, "value",
        cli_json_number(element->value), "exact", EXACT(format->format, element, element->value)));
    if (format->kind == NFP_KIND_BLOCK)
        json_object_update_new(
            object, json_pack("{s:o, s:s, s:o}", "unscaled", cli_json_number(element->unscaled),
                              "scale_code", cli_code_text(format->scale, element->scale_code).text,
                              "scale", cli_json_number(element->scale)));
    cli_json_finish(object);
}

static void explain(const nfp_entry *entry, const cli_axes *at, const nfp_element *element)
{
    const nfp_tensor *tensor = &entry->tensor;
    const nfp_format_info *format = nfp_format_describe(tensor->format);
    const nfp_format id = format->format;
    cli_print_line("%s%s  %s", entry->name, cli_axes_text(at->items, at->rank).text, format->name);
    printf("code   %s (%s %s)\n", EXACT(id, element, element->unscaled),
           nfp_format_name(format->element), cli_code_text(format->element, element->code).text);
    if (format->kind != NFP_KIND_BLOCK) {
        printf("value  %s\n", EXACT(id, element, element->value));
        return;
    }
    printf("scale  %s (%s %s)", EXACT(id, element, nfp_decode(format->scale, element->scale_code)),
           nfp_format_name(format->scale), cli_code_text(format->scale, element->scale_code).text);
    if (id == NFP_NVFP4 && tensor->global_scale != 0)
        printf(" %c %.9g (global)", tensor->global_divides ? '/' : 'x', tensor->global_scale);
    if (format->scale == NFP_E8M0)
        printf("\nvalue  %s x %s = %s\n", EXACT(id, element, element->unscaled),
               EXACT(id, element, element->scale), EXACT(id, element, element->value));
    else /* Nine digits tell any two f32 apart. */
        printf("\nvalue  %.9g x %.9g = %.9g\n", element->unscaled, element->scale, element->value);
}

static cli_exit show_element(const nfp_entry *entry, const cli_axes *at, bool as_json)
{
    const nfp_tensor *tensor = &entry->tensor;
    bool inside = at->rank == tensor->rank;
    uint64_t index = 0;
    for (uint32_t axis = 0; axis < at->rank && inside; axis++) {
        inside = at->items[axis] < tensor->shape[axis];
        index = index * tensor->shape[axis] + at->items[axis];
    }
    if (!inside)
        return cli_fail("--at: %s is no element of '%s', whose shape is %s",
                        cli_axes_text(at->items, at->rank).text, entry->name,
                        cli_axes_text(tensor->shape, tensor->rank).text);
    nfp_element element;
    nfp_error error;
    if (nfp_entry_element(&element, entry, index, &error) != NFP_OK)
        return cli_fail_with(&error);
    (as_json ? explain_as_json : explain)(entry, at, &element);
    return CLI_FINE;
}

/* ---- All of them ---- */

static nfp_status print_json(viewer *view, bool codes, nfp_error *error)
{
    const nfp_tensor *shown = &view->shown;
    const nfp_format_info *format = nfp_format_describe(shown->format);
    json_t *head =
        cli_need(json_pack("{s:o, s:s, s:o}", "name", cli_json_text(view->entry->name), "format",
                           format->name, "shape", cli_json_axes(shown->shape, shown->rank)));
    putchar('{');
    json_dumpf(head, stdout, JSON_ENSURE_ASCII | JSON_EMBED);
    json_decref(head);
    printf(", \"%s\": [", codes ? "codes" : "values");
    nfp_tensor_size size = {0};
    nfp_tensor_measure(&size, shown, NULL);
    for (uint64_t index = 0; index < size.elements; index++) {
        nfp_element element;
        if (read_element(view, &element, index, error) != NFP_OK)
            return error->status;
        fputs(index ? ", " : "", stdout);
        if (codes) {
            printf("\"%s\"", cli_code_text(format->element, element.code).text);
        } else if (format->kind == NFP_KIND_INTEGER) {
            fputs(EXACT(format->format, &element, 0), stdout);
        } else {
            json_t *value = cli_json_number(element.value);
            json_dumpf(value, stdout, JSON_ENCODE_ANY);
            json_decref(value);
        }
    }
    puts("]}");
    return NFP_OK;
}

static cli_exit show_all(viewer *view, const nfp_print_options *print, bool as_json)
{
    enum { WORTH_LOADING = 64 << 20 };
    const nfp_entry *entry = view->entry;
    const nfp_tensor *tensor = &entry->tensor;
    if (view->of_scales && nfp_format_describe(tensor->format)->kind != NFP_KIND_BLOCK)
        return cli_fail("--scales: '%s' is %s, which has none", entry->name, entry->type);
    view->shown = view->of_scales ? scales_of(tensor) : *tensor;

    nfp_error error;
    if ((as_json || print->rows == NFP_PRINT_ALL) && entry->stored_bytes <= WORTH_LOADING &&
        nfp_entry_read(&view->loaded, entry, &error) != NFP_OK)
        return cli_fail_with(&error);
    if (!as_json)
        cli_print_line("%s  %s %s%s", entry->name, entry->type,
                       cli_axes_text(tensor->shape, tensor->rank).text,
                       view->of_scales ? ", scales" : "");
    const nfp_status status =
        as_json ? print_json(view, print->codes, &error)
                : nfp_print_through(write_text, read_element, view, &view->shown, print, &error);
    nfp_tensor_free(&view->loaded);
    return status == NFP_OK ? CLI_FINE : cli_fail_with(&error);
}

static cli_exit run(int argc, char **argv)
{
    viewer view = {0};
    nfp_open_options input = {0};
    nfp_print_options print = {.indexes = true};
    cli_axes at = {0};
    bool all = false, as_json = false;
    const cli_option options[] = {
        CLI_OPTION("at", "I,J", axes, &at, "explain one element as code x scale = value"),
        CLI_FLAG("codes", &print.codes, "show codes in hexadecimal, not values"),
        CLI_FLAG("scales", &view.of_scales, "show the blocks' scales, not the elements"),
        CLI_OPTION("rows", "N", count, &print.rows, "show at most N rows (default 10)"),
        CLI_OPTION("columns", "N", count, &print.columns, "show at most N columns (default 10)"),
        CLI_FLAG("all", &all, "leave nothing out"),
        CLI_OPTION("digits", "N", count, &print.digits, "round to N significant digits"),
        CLI_INPUT_OPTIONS(&input),
        CLI_FLAG("json", &as_json, "print JSON, with every element in row-major order"),
        CLI_END_OF_OPTIONS,
    };
    cli_parse_arguments(&cli_show_command, options, argc, argv);
    view.entry = cli_open_tensor(argv[0], &input);
    nfp_error error;
    if (nfp_entry_operand(&(nfp_operand){0}, view.entry, &error) != NFP_OK) /* Is it readable? */
        return cli_fail_with(&error);
    if (all)
        print.rows = print.columns = print.matrices = NFP_PRINT_ALL;
    print.line_width = print.columns ? 0 : 100;
    return at.given ? show_element(view.entry, &at, as_json) : show_all(&view, &print, as_json);
}

const cli_command cli_show_command = {
    .name = "show",
    .operands = "TENSOR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Print a tensor's values, or explain one",
    .description =
        "Prints the values of a tensor, with its scales applied. A large one is shown by\n"
        "its corners.\n",
    .examples = "  narrowfp show fp4.safetensors:w\n"
                "  narrowfp show fp4.safetensors:w --at 3,17\n"
                "  narrowfp show swizzled.safetensors:w --scales --scale-layout nvidia\n",
    .run = run,
};
