#include "arguments.h"
#include "codes.h"

#include <narrowfp/scalar.h>

#include <limits.h>
#include <stdlib.h>

static cli_exit run(int argc, char **argv)
{
    nfp_options rounding = {0};
    cli_codes list = {0};
    const cli_option options[] = {CLI_ROUNDING_OPTIONS(&rounding), CLI_JSON_OPTION(&list.as_json),
                                  CLI_END_OF_OPTIONS};
    const int count = cli_parse_arguments(&cli_encode_command, options, argc, argv);
    if (!cli_codes_choose(&list, argv[0]))
        return CLI_BAD_INPUT;

    for (int i = 1; i < count; i++, rounding.first_index++) {
        uint64_t code;
        nfp_error error;
        if (nfp_encode_text(&code, list.format, argv[i], &rounding, &error) != NFP_OK)
            exit(cli_fail_with(&error));
        cli_codes_add(&list, argv[i], code);
    }
    cli_codes_finish(&list, NULL);
    return CLI_FINE;
}

const cli_command cli_encode_command = {
    .name = "encode",
    .operands = "FORMAT VALUE...",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .summary = "Round numbers to a format",
    .description =
        "Rounds each VALUE to FORMAT once, and prints its code and exact value. A VALUE is\n"
        "decimal or hexadecimal, of any length, or inf or nan.\n",
    .examples = "  narrowfp encode e4m3 0.3 -17 1000\n"
                "  narrowfp encode e2m1 2.5 --rounding nearest-away\n"
                "  narrowfp encode e4m3 465 --like ml_dtypes\n",
    .run = run,
};
