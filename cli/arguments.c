#include "arguments.h"

#include "output.h"

#include <assert.h>
#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_OPTIONS = 40,
    OPERAND = 1,        /* What getopt_long returns for one. */
    FIRST_OPTION = 256, /* And for the first long option. */
    HELP_COLUMN = 25,
    HELP_WIDTH = 80,
};

/* ---- Help ---- */

/* Prints `text` from HELP_COLUMN on, folded at spaces. */
static void print_folded(int column, const char *text)
{
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column + 1 + length > HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_help(const cli_command *command, const cli_option *options)
{
    printf("Usage: narrowfp %s [OPTION...] %s\n\n%s\nOptions:\n", command->name, command->operands,
           command->description);
    for (const cli_option *option = options; option->name; option++) {
        int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
        column += printf("--%s %s", option->name, option->value ? option->value : "");
        print_folded(column, option->help);
    }
    print_folded(printf("  -h, --help"), "print this help");
    printf("\nExamples:\n%s", command->examples);
}

/* ---- Parsing ---- */

/* The options as getopt_long takes them. */
typedef struct option_tables {
    struct option names[MAX_OPTIONS + 2];
    char letters[2 * MAX_OPTIONS + 4];
} option_tables;

static void fill_tables(option_tables *tables, const cli_option *options)
{
    /* '-' returns operands in order, and ':' tells a missing value from an unknown option. */
    *tables = (option_tables){.names = {{"help", no_argument, NULL, 'h'}}, .letters = "-:h"};
    char *letter = strchr(tables->letters, '\0');
    for (int i = 0; options[i].name; i++) {
        assert(i < MAX_OPTIONS);
        const cli_option *option = &options[i];
        tables->names[i + 1] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            option->letter ? option->letter : FIRST_OPTION + i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
}

static bool is_negative_number(const char *text)
{
    return text[0] == '-' &&
           (isdigit((unsigned char)text[1]) || text[1] == '.' ||
            strncasecmp(text + 1, "inf", 3) == 0 || strncasecmp(text + 1, "nan", 3) == 0);
}

/* Acts on what getopt_long `found` in `argument`. Returns false after a message. */
static bool set_option(const cli_command *command, const cli_option *options, int found,
                       const char *argument)
{
    for (int i = 0; options[i].name; i++) {
        if (found != options[i].letter && found != FIRST_OPTION + i)
            continue;
        nfp_error error;
        if (options[i].parse(options[i].target, optarg, &error))
            return true;
        cli_fail("--%s: %s", options[i].name, error.message);
        return false;
    }
    cli_fail("%s %s; see 'narrowfp %s --help'", argument,
             found == ':' ? "needs a value" : "is not an option here", command->name);
    return false;
}

int cli_parse_arguments(const cli_command *command, const cli_option *options, int argc,
                        char **argv)
{
    option_tables tables;
    fill_tables(&tables, options);

    int count = 0;
    while (optind < argc) {
        char *argument = argv[optind];
        if (is_negative_number(argument)) {
            argv[count++] = argv[optind++];
            continue;
        }
        const int found = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (found == -1)
            break;
        if (found == 'h') {
            print_help(command, options);
            exit(CLI_FINE);
        }
        if (found == OPERAND)
            argv[count++] = argument;
        else if (!set_option(command, options, found, argument))
            exit(CLI_BAD_INPUT);
    }
    while (optind < argc) /* After "--". */
        argv[count++] = argv[optind++];

    if (count < command->least_operands || count > command->most_operands)
        exit(cli_fail("too %s operands; usage: narrowfp %s [OPTION...] %s",
                      count < command->least_operands ? "few" : "many", command->name,
                      command->operands));
    return count;
}
