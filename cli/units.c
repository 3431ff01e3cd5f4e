#include "arguments.h"
#include "output.h"

#include <narrowfp/matmul.h>

#include <string.h>

static const char *const evidence_names[] = {
    [NFP_EVIDENCE_DEFINITION] = "definition",
    [NFP_EVIDENCE_HARDWARE] = "hardware",
    [NFP_EVIDENCE_MODEL] = "model",
};

static nfp_format next_input(const nfp_instruction *instruction, nfp_format format)
{
    do
        format = nfp_format_next(format);
    while (format && !(instruction->inputs >> format & 1));
    return format;
}

static json_t *describe(const nfp_instruction *instruction)
{
    json_t *inputs = cli_need(json_array());
    for (nfp_format each = NFP_NO_FORMAT; (each = next_input(instruction, each));)
        json_array_append_new(inputs, json_string(nfp_format_name(each)));
    return json_pack("{s:s, s:s, s:o, s:s, s:i, s:s, s:s}", "unit",
                     nfp_unit_name(instruction->unit), "instruction", instruction->name, "inputs",
                     inputs, "accumulator", nfp_format_name(instruction->accumulator), "step",
                     (int)instruction->step, "evidence", evidence_names[instruction->evidence],
                     "source", instruction->source);
}

static cli_text inputs_text(const nfp_instruction *instruction)
{
    if (instruction->evidence == NFP_EVIDENCE_DEFINITION)
        return instruction->inputs >> NFP_F64 & 1 ? (cli_text){"any"} : (cli_text){"any but f64"};
    cli_text names = {""};
    for (nfp_format each = NFP_NO_FORMAT; (each = next_input(instruction, each));) {
        const size_t used = strlen(names.text);
        (void)snprintf(names.text + used, sizeof names.text - used, "%s%s", used ? " " : "",
                       nfp_format_name(each));
    }
    return names;
}

static void add_row(cli_table *table, const nfp_instruction *instruction)
{
    cli_table_add(table, "%s", nfp_unit_name(instruction->unit));
    cli_table_add(table, "%s", instruction->name);
    cli_table_add(table, "%s", nfp_format_name(instruction->accumulator));
    if (instruction->step)
        cli_table_add(table, "%u", instruction->step);
    else
        cli_table_add(table, "K");
    cli_table_add(table, "%s%s%s", evidence_names[instruction->evidence],
                  instruction->source[0] ? ": " : "", instruction->source);
    cli_table_add(table, "%s", inputs_text(instruction).text);
}

static cli_exit run(int argc, char **argv)
{
    bool as_json = false;
    const cli_option options[] = {CLI_JSON_OPTION(&as_json), CLI_END_OF_OPTIONS};
    const bool all = cli_parse_arguments(&cli_units_command, options, argc, argv) == 0;
    nfp_unit only = NFP_UNIT_EXACT;
    nfp_error error;
    if (!all && nfp_unit_parse(&only, argv[0], &error) != NFP_OK)
        return cli_fail_with(&error);

    json_t *list = as_json ? cli_need(json_array()) : NULL;
    cli_table table = {.alignment = "lllrll"};
    if (!as_json)
        cli_table_add_titles(&table, "unit|instruction|sum|step|rests on|inputs");
    const nfp_instruction *instruction;
    for (size_t i = 0; (instruction = nfp_instruction_at(i)); i++) {
        if (!all && instruction->unit != only)
            continue;
        if (as_json)
            json_array_append_new(list, describe(instruction));
        else
            add_row(&table, instruction);
    }
    if (as_json)
        cli_json_finish(json_pack("{s:o}", "units", list));
    else
        cli_table_finish(&table);
    return CLI_FINE;
}

const cli_command cli_units_command = {
    .name = "units",
    .operands = "[UNIT]",
    .most_operands = 1,
    .summary = "List the matrix units that matmul knows",
    .description =
        "Lists what each matrix unit takes, the format it sums in, and how many products it adds\n"
        "at a step. A row rests on hardware if it reproduces results captured from that GPU, and\n"
        "on a model if only a published model confirms it. A and B may be any mix of a row's\n"
        "inputs; fp8_tensor, fp8_row and fp8_block count as their elements.\n",
    .examples = "  narrowfp units\n"
                "  narrowfp units hopper-wgmma --json\n",
    .run = run,
};
