#include "arguments.h"
#include "codes.h"

#include <narrowfp/exact.h>
#include <narrowfp/scalar.h>

#include <math.h>

static const char *const kind_names[] = {
    [NFP_KIND_FLOAT] = "float", [NFP_KIND_INTEGER] = "integer", [NFP_KIND_BLOCK] = "block"};

static const char *const specials_names[] = {
    [NFP_SPECIALS_IEEE] = "inf, nan",   [NFP_SPECIALS_FN] = "nan",
    [NFP_SPECIALS_FNUZ] = "nan; no -0", [NFP_SPECIALS_FNU] = "nan; no sign or 0",
    [NFP_SPECIALS_NONE] = "none",
};

static const char *const limit_names[] = {
    [NFP_LIMIT_LARGEST] = "largest",
    [NFP_LIMIT_SMALLEST_NORMAL] = "smallest_normal",
    [NFP_LIMIT_SMALLEST] = "smallest",
    [NFP_LIMIT_EPSILON] = "epsilon",
};

static json_t *describe(const nfp_format_info *format)
{
    json_t *object = cli_need(json_pack("{s:s, s:s, s:i}", "format", format->name, "kind",
                                        kind_names[format->kind], "bits", format->bits));
    if (format->kind == NFP_KIND_BLOCK)
        json_object_update_new(object, json_pack("{s:s, s:s, s:[i, i]}", "element",
                                                 nfp_format_name(format->element), "scale",
                                                 nfp_format_name(format->scale), "block",
                                                 format->block_rows, format->block_columns));
    if (format->kind != NFP_KIND_FLOAT)
        return object;
    json_object_update_new(object,
                           json_pack("{s:i, s:i, s:i, s:s}", "exponent_bits", format->exponent_bits,
                                     "fraction_bits", format->fraction_bits, "bias", format->bias,
                                     "specials", specials_names[format->specials]));
    for (nfp_limit limit = NFP_LIMIT_LARGEST; limit <= NFP_LIMIT_EPSILON; limit++)
        json_object_set_new(object, limit_names[limit],
                            cli_json_number(nfp_format_limit(format->format, limit)));
    return object;
}

static void add_float_row(cli_table *table, const nfp_format_info *format)
{
    cli_table_add(table, "%s", format->name);
    const int fields[] = {format->bits, format->exponent_bits, format->fraction_bits, format->bias};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        cli_table_add(table, "%d", fields[i]);
    cli_table_add(table, "%g", nfp_format_limit(format->format, NFP_LIMIT_LARGEST));
    for (nfp_limit limit = NFP_LIMIT_SMALLEST_NORMAL; limit <= NFP_LIMIT_SMALLEST; limit++)
        cli_table_add(table, "2^%d", ilogb(nfp_format_limit(format->format, limit)));
    cli_table_add(table, "%s", specials_names[format->specials]);
}

static void add_block_row(cli_table *table, const nfp_format_info *format)
{
    cli_table_add(table, "%s", format->name);
    cli_table_add(table, "%s%s", nfp_format_name(format->element),
                  format->format == NFP_MXINT8 ? " x 2^-6" : "");
    cli_table_add(table, "%s%s", nfp_format_name(format->scale),
                  format->format == NFP_NVFP4 ? " x one f32" : "");
    if (format->block_columns == 0)
        cli_table_add(table, "%s", format->block_rows == 0 ? "the tensor" : "a row");
    else
        cli_table_add(table, "%d x %d", format->block_rows, format->block_columns);
}

/* Prints a table of the formats of one kind, or of `only` that one. */
static void print_table(nfp_kind kind, nfp_format only)
{
    const bool blocks = kind == NFP_KIND_BLOCK;
    cli_table table = {.alignment = blocks ? "llll" : "lrrrrrrrl"};
    cli_table_add_titles(&table, blocks ? "block format|elements|scale|shared by"
                                        : "format|bits|exponent|fraction|bias|largest|least "
                                          "normal|least|specials");
    for (nfp_format each = NFP_NO_FORMAT; (each = nfp_format_next(each));) {
        const nfp_format_info *format = nfp_format_describe(each);
        if (format->kind == kind && (!only || each == only))
            (blocks ? add_block_row : add_float_row)(&table, format);
    }
    cli_table_finish(&table);
}

static void list_formats(bool as_json)
{
    if (!as_json) {
        print_table(NFP_KIND_FLOAT, NFP_NO_FORMAT);
        putchar('\n');
        print_table(NFP_KIND_BLOCK, NFP_NO_FORMAT);
        return;
    }
    json_t *list = cli_need(json_array());
    for (nfp_format each = NFP_NO_FORMAT; (each = nfp_format_next(each));)
        json_array_append_new(list, describe(nfp_format_describe(each)));
    cli_json_finish(json_pack("{s:o}", "formats", list));
}

/* For a format with too many codes to list. */
static void add_landmarks(cli_codes *list)
{
    const nfp_layout layout = nfp_layout_of(list->format);
    const uint64_t normal = UINT64_C(1) << layout.fraction_bits;
    const uint64_t one = normal * (uint64_t)layout.bias;
    const uint64_t largest = nfp_layout_largest_magnitude(layout);
    const uint64_t magnitudes[] = {0, 1, normal - 1, normal, one, one + 1, largest, largest + 1};
    for (size_t i = 0; i < sizeof magnitudes / sizeof *magnitudes; i++)
        cli_codes_add(list, NULL, nfp_code_from_magnitude(layout, false, magnitudes[i]));
    cli_codes_add(list, NULL, nfp_nan_code(layout, false));
}

static void list_codes(const nfp_format_info *format, bool as_json)
{
    const nfp_format_info *element = nfp_format_describe(format->element);
    if (!as_json) {
        print_table(format->kind, format->format);
        putchar('\n');
    }
    cli_codes list = {.format = element->format, .as_json = as_json};
    if (element->bits > 16)
        add_landmarks(&list);
    else
        for (uint64_t code = 0; code >> element->bits == 0; code++)
            cli_codes_add(&list, NULL, code);
    cli_codes_finish(&list, describe(format));
}

static cli_exit run(int argc, char **argv)
{
    bool as_json = false;
    const cli_option options[] = {CLI_JSON_OPTION(&as_json), CLI_END_OF_OPTIONS};
    if (cli_parse_arguments(&cli_formats_command, options, argc, argv) == 0) {
        list_formats(as_json);
        return CLI_FINE;
    }
    nfp_format format;
    nfp_error error;
    if (nfp_format_parse(&format, argv[0], &error) != NFP_OK)
        return cli_fail_with(&error);
    if (nfp_format_describe(format)->kind == NFP_KIND_INTEGER)
        return cli_fail("%s holds plain integers; expected a float or block format", argv[0]);
    list_codes(nfp_format_describe(format), as_json);
    return CLI_FINE;
}

const cli_command cli_formats_command = {
    .name = "formats",
    .operands = "[FORMAT]",
    .most_operands = 1,
    .summary = "List the formats, or every code of one",
    .description =
        "Lists the formats. Given one, lists every code of it with its exact value; past 16\n"
        "bits, only the landmarks. PyTorch's, ml_dtypes' and safetensors' names work too.\n",
    .examples = "  narrowfp formats\n"
                "  narrowfp formats e2m1\n"
                "  narrowfp formats float8_e4m3fn --json\n",
    .run = run,
};
