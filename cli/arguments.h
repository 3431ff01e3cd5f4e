/* Reading a command's arguments. A command lists its options, each with the variable that it sets;
 * the same list gives the help. */
#ifndef NFP_CLI_ARGUMENTS_H
#define NFP_CLI_ARGUMENTS_H

#include "command.h"

#include <narrowfp/io.h>

/* Sets `*target` from an option's text, or says in `error` what was expected and returns false. */
typedef bool cli_parser(void *target, const char *text, nfp_error *error);

typedef struct cli_option {
    const char *name;
    const char *value; /* Its name in the help; NULL for an option that takes none. */
    cli_parser *parse;
    void *target;
    const char *help;
    char letter; /* A short form, or 0. */
} cli_option;

/* The texts of an option that may be repeated, and a NULL after them. It owns nothing. */
enum { CLI_MAX_REPEATS = 255 };
typedef struct cli_texts {
    size_t count;
    const char *items[CLI_MAX_REPEATS + 1];
} cli_texts;

/* Sizes or indexes, such as "128,64" or "128x64". */
typedef struct cli_axes {
    bool given;
    uint32_t rank;
    uint64_t items[NFP_MAX_RANK];
} cli_axes;

cli_parser cli_parse_flag;         /* bool */
cli_parser cli_parse_text;         /* const char * */
cli_parser cli_parse_texts;        /* cli_texts */
cli_parser cli_parse_count;        /* uint64_t */
cli_parser cli_parse_threads;      /* uint32_t */
cli_parser cli_parse_amount;       /* double, finite and not negative */
cli_parser cli_parse_axes;         /* cli_axes */
cli_parser cli_parse_shape;        /* nfp_open_options */
cli_parser cli_parse_format;       /* nfp_format */
cli_parser cli_parse_rounding;     /* nfp_rounding */
cli_parser cli_parse_overflow;     /* nfp_overflow */
cli_parser cli_parse_scale_rule;   /* nfp_scale_rule */
cli_parser cli_parse_producer;     /* nfp_producer */
cli_parser cli_parse_scale_layout; /* nfp_scale_layout */
cli_parser cli_parse_global_scale; /* float */

/* clang-format off */
#define CLI_OPTION(name, value, kind, target, help) {name, value, cli_parse_##kind, target, help, 0}
#define CLI_FLAG(name, target, help) CLI_OPTION(name, NULL, flag, target, help)
#define CLI_END_OF_OPTIONS {0}
/* clang-format on */

#define CLI_JSON_OPTION(json) CLI_FLAG("json", json, "print JSON")

/* These set members of an nfp_options. */
#define CLI_ROUNDING_OPTIONS(options)                                                              \
    CLI_OPTION("rounding", "MODE", rounding, &(options)->rounding,                                 \
               "nearest-even (default), nearest-away, nearest-zero, zero, up, down or "            \
               "stochastic"),                                                                      \
        CLI_OPTION("seed", "N", count, &(options)->seed, "the seed of stochastic rounding"),       \
        CLI_OPTION("overflow", "MODE", overflow, &(options)->overflow,                             \
                   "saturate (default up to 8 bits) or special (Inf, else NaN)"),                  \
        CLI_OPTION("like", "PRODUCER", producer, &(options)->like,                                 \
                   "do as that library does, such as torchao, ggml, modelopt or ml_dtypes")
#define CLI_SCALING_OPTIONS(options)                                                               \
    CLI_OPTION("scale-rule", "RULE", scale_rule, &(options)->scale_rule,                           \
               "how MX scales are chosen: floor (the OCP rule), even, rceil or ceil"),             \
        CLI_OPTION("global-scale", "S", global_scale, &(options)->global_scale,                    \
                   "the tensor-wide scale of nvfp4 or fp8_tensor; measured by default")
#define CLI_THREADS_OPTION(options)                                                                \
    CLI_OPTION("threads", "N", threads, &(options)->threads, "use at most this many threads")

/* These set members of an nfp_open_options. */
#define CLI_INPUT_OPTIONS(input)                                                                   \
    CLI_OPTION("format", "FORMAT", format, &(input)->format,                                       \
               "the format of input that does not name its own"),                                  \
        CLI_OPTION("shape", "R,C", shape, input, "the shape of such input"),                       \
        CLI_OPTION("scale-layout", "LAYOUT", scale_layout, &(input)->scale_layout,                 \
                   "the order of the input's scales: row-major (default), nvidia or amd")

/* Sets the options' targets, moves the operands to the front of `argv` and returns their number.
 * A negative number is an operand. Ends the program after --help, or on bad usage. */
int cli_parse_arguments(const cli_command *command, const cli_option *options, int argc,
                        char **argv);

#endif
