#include "arguments.h"
#include "output.h"

static const char *name_of(nfp_producer producer)
{
    return nfp_choice_name(NFP_CHOICE_PRODUCER, (int)producer);
}

static void print_json(void)
{
    json_t *list = cli_need(json_array());
    for (nfp_producer each = 1; name_of(each); each++)
        json_array_append_new(list, json_pack("{s:s, s:s}", "like", name_of(each), "version",
                                              nfp_producer_version(each)));
    cli_json_finish(json_pack("{s:o}", "producers", list));
}

static void print_table(void)
{
    cli_table table = {.alignment = "ll"};
    cli_table_add_titles(&table, "--like|follows");
    for (nfp_producer each = 1; name_of(each); each++) {
        cli_table_add(&table, "%s", name_of(each));
        cli_table_add(&table, "%s", nfp_producer_version(each));
    }
    cli_table_finish(&table);
}

static cli_exit run(int argc, char **argv)
{
    bool as_json = false;
    const cli_option options[] = {CLI_JSON_OPTION(&as_json), CLI_END_OF_OPTIONS};
    cli_parse_arguments(&cli_producers_command, options, argc, argv);
    (as_json ? print_json : print_table)();
    return CLI_FINE;
}

const cli_command cli_producers_command = {
    .name = "producers",
    .operands = "",
    .summary = "List the libraries that --like knows",
    .description = "Lists each preset of --like, and the release whose bytes it gives.\n",
    .examples = "  narrowfp producers\n"
                "  narrowfp producers --json\n",
    .run = run,
};
