#include "codes.h"

#include <narrowfp/scalar.h>

static const char *const class_names[] = {
    [NFP_CLASS_ZERO] = "zero",     [NFP_CLASS_SUBNORMAL] = "subnormal",
    [NFP_CLASS_NORMAL] = "normal", [NFP_CLASS_INFINITE] = "infinite",
    [NFP_CLASS_NAN] = "nan",
};

bool cli_codes_choose(cli_codes *list, const char *name)
{
    nfp_error error;
    if (nfp_format_parse(&list->format, name, &error) != NFP_OK) {
        cli_fail_with(&error);
        return false;
    }
    const nfp_format_info *format = nfp_format_describe(list->format);
    if (format->kind == NFP_KIND_BLOCK)
        cli_fail("%s is a block format, for tensors; its elements are %s and its scales %s",
                 format->name, nfp_format_name(format->element), nfp_format_name(format->scale));
    else if (format->kind == NFP_KIND_INTEGER)
        cli_fail("%s is not a float format; 'narrowfp formats' lists those", format->name);
    return format->kind == NFP_KIND_FLOAT;
}

/* The sign, exponent and fraction in binary, with spaces between them. */
static cli_text fields_text(const nfp_format_info *format, uint64_t code)
{
    const int fraction_bits =
        format->kind == NFP_KIND_FLOAT ? format->fraction_bits : format->bits - format->is_signed;
    const int widths[] = {format->is_signed, format->exponent_bits, fraction_bits};
    cli_text result = {""};
    char *end = result.text;
    int bit = format->bits;
    for (int field = 0; field < 3; field++) {
        if (widths[field] > 0 && end > result.text)
            *end++ = ' ';
        for (int i = 0; i < widths[field]; i++)
            *end++ = code >> --bit & 1 ? '1' : '0';
    }
    return result;
}

void cli_codes_add(cli_codes *list, const char *input, uint64_t code)
{
    char exact[NFP_EXACT_TEXT_SIZE];
    nfp_exact_text(exact, sizeof exact, list->format, code);
    const cli_text hex = cli_code_text(list->format, code);
    const cli_text fields = fields_text(nfp_format_describe(list->format), code);
    const char *class_name = class_names[nfp_classify(list->format, code)];

    if (list->as_json) {
        list->rows = list->rows ? list->rows : cli_need(json_array());
        json_array_append_new(
            list->rows,
            cli_need(json_pack("{s:o*, s:s, s:s, s:s, s:o, s:s}", "input",
                               input ? cli_json_text(input) : NULL, "code", hex.text, "fields",
                               fields.text, "class", class_name, "value",
                               cli_json_number(nfp_decode(list->format, code)), "exact", exact)));
        return;
    }
    if (list->table.count == 0) {
        list->table.alignment = input ? "lllll" : "llll";
        cli_table_add_titles(&list->table,
                             input ? "input|code|fields|class|value" : "code|fields|class|value");
    }
    if (input)
        cli_table_add(&list->table, "%s", input);
    const char *const cells[] = {hex.text, fields.text, class_name, exact};
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++)
        cli_table_add(&list->table, "%s", cells[i]);
}

void cli_codes_finish(cli_codes *list, json_t *object)
{
    if (!list->as_json) {
        cli_table_finish(&list->table);
        json_decref(object);
        return;
    }
    object =
        object ? object : cli_need(json_pack("{s:s}", "format", nfp_format_name(list->format)));
    json_object_set_new(object, "codes", list->rows);
    cli_json_finish(object);
}
