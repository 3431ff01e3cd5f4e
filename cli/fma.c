#include "arguments.h"
#include "codes.h"

#include <narrowfp/scalar.h>

static cli_exit run(int argc, char **argv)
{
    nfp_options rounding = {0};
    cli_codes list = {0};
    const cli_option options[] = {CLI_ROUNDING_OPTIONS(&rounding), CLI_JSON_OPTION(&list.as_json),
                                  CLI_END_OF_OPTIONS};
    cli_parse_arguments(&cli_fma_command, options, argc, argv);
    if (!cli_codes_choose(&list, argv[0]))
        return CLI_BAD_INPUT;

    /* The operands are what a compiler would make of the literals, whatever the result's mode. */
    const nfp_options literal = {.overflow = rounding.overflow, .like = rounding.like};
    uint64_t codes[4];
    nfp_error error;
    for (int i = 0; i < 3; i++)
        if (nfp_encode_text(&codes[i], list.format, argv[i + 1], &literal, &error) != NFP_OK)
            return cli_fail_with(&error);
    if (nfp_multiply_add(&codes[3], list.format, codes[0], codes[1], codes[2], &rounding, &error) !=
        NFP_OK)
        return cli_fail_with(&error);

    for (int i = 0; i < 4; i++)
        cli_codes_add(&list, i < 3 ? argv[i + 1] : "a*b+c", codes[i]);
    cli_codes_finish(&list, NULL);
    return CLI_FINE;
}

const cli_command cli_fma_command = {
    .name = "fma",
    .operands = "FORMAT A B C",
    .least_operands = 4,
    .most_operands = 4,
    .summary = "Work out A * B + C, rounded once",
    .description =
        "Rounds A, B and C to the nearest values of FORMAT, and prints them and A * B + C.\n"
        "The result is rounded once; --rounding applies to it alone.\n",
    .examples = "  narrowfp fma bf16 1.0078125 1.0078125 -1.015625\n"
                "  narrowfp fma e4m3 1.125 1.125 0 --rounding up\n",
    .run = run,
};
