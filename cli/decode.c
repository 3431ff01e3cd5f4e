#include "arguments.h"
#include "codes.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Returns false after a message. A leading zero does not make a code octal. */
static bool parse_code(uint64_t *code, nfp_format format, const char *text)
{
    const int base = strncasecmp(text, "0x", 2) == 0   ? 16
                     : strncasecmp(text, "0b", 2) == 0 ? 2
                                                       : 10;
    const char *digits = base == 10 ? text : text + 2;
    char *end;
    errno = 0;
    *code = strtoull(digits, &end, base);
    if (!isxdigit((unsigned char)*digits) || *end) {
        cli_fail("'%s' is not a code; write one as 0x7E, 0b1111110 or 126", text);
        return false;
    }
    const int bits = nfp_format_describe(format)->bits;
    if (strlen(text) == (size_t)bits && strspn(text, "01") == (size_t)bits) {
        cli_fail("%s looks like the %d bits of %s; write 0b%s", text, bits, nfp_format_name(format),
                 text);
        return false;
    }
    if (errno != 0 || *code > UINT64_MAX >> (64 - bits)) {
        cli_fail("%s is too large for the %d bits of %s", text, bits, nfp_format_name(format));
        return false;
    }
    return true;
}

static cli_exit run(int argc, char **argv)
{
    cli_codes list = {0};
    const cli_option options[] = {CLI_JSON_OPTION(&list.as_json), CLI_END_OF_OPTIONS};
    const int count = cli_parse_arguments(&cli_decode_command, options, argc, argv);
    if (!cli_codes_choose(&list, argv[0]))
        return CLI_BAD_INPUT;

    for (int i = 1; i < count; i++) {
        uint64_t code;
        if (!parse_code(&code, list.format, argv[i]))
            exit(CLI_BAD_INPUT);
        cli_codes_add(&list, NULL, code);
    }
    cli_codes_finish(&list, NULL);
    return CLI_FINE;
}

const cli_command cli_decode_command = {
    .name = "decode",
    .operands = "FORMAT CODE...",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .summary = "Give the values of codes",
    .description =
        "Prints the fields and exact value of each CODE, which is decimal, or hexadecimal\n"
        "after 0x, or binary after 0b.\n",
    .examples = "  narrowfp decode e4m3 0x38 0x7E 0x7F\n"
                "  narrowfp decode e8m0 127\n"
                "  narrowfp decode e2m1 0b1101\n",
    .run = run,
};
