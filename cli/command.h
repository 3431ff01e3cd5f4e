/* The commands of the narrowfp program. Each has a file of its own and a row in the list here. */
#ifndef NFP_CLI_COMMAND_H
#define NFP_CLI_COMMAND_H

typedef enum cli_exit {
    CLI_FINE,
    CLI_FOUND_FAULTS, /* Or differences. */
    CLI_BAD_INPUT,    /* Or bad usage, or output that cannot be written. */
} cli_exit;

typedef struct cli_command {
    const char *name;
    const char *operands; /* As the usage line shows them. */
    int least_operands;
    int most_operands;
    const char *summary;     /* One line, for the list of commands. */
    const char *description; /* Whole lines. */
    const char *examples;    /* Whole lines. */

    /* `argv[0]` is the command's name. */
    cli_exit (*run)(int argc, char **argv);
} cli_command;

/* clang-format off */
/* In the order that the help lists them. */
#define CLI_COMMANDS(X) \
    X(formats)          \
    X(producers)        \
    X(encode)           \
    X(decode)           \
    X(fma)              \
    X(inspect)          \
    X(show)             \
    X(convert)          \
    X(compare)          \
    X(identify)         \
    X(matmul)           \
    X(units)
/* clang-format on */

#define CLI_DECLARE_COMMAND(name) extern const cli_command cli_##name##_command;
CLI_COMMANDS(CLI_DECLARE_COMMAND)
#undef CLI_DECLARE_COMMAND

#endif
