#include "arguments.h"
#include "output.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <string.h>

#define ADDRESS_OF_COMMAND(name) &cli_##name##_command,
static const cli_command *const commands[] = {CLI_COMMANDS(ADDRESS_OF_COMMAND) NULL};

static void print_help(FILE *file)
{
    fputs("Usage: narrowfp COMMAND [OPTION...] [OPERAND...]\n\n"
          "See, convert and check the narrow floats of GPU kernels, bit for bit.\n\n"
          "Commands:\n",
          file);
    for (const cli_command *const *command = commands; *command; command++)
        fprintf(file, "  %-11s%s\n", (*command)->name, (*command)->summary);
    fputs("\nA tensor is FILE or FILE:NAME; a checkpoint is a file or a folder.\n"
          "Exit status is 0 for fine, 1 for differences or faults found, 2 for bad usage or "
          "input.\n\n"
          "Examples:\n"
          "  narrowfp encode e4m3 0.3\n"
          "  narrowfp convert model.safetensors fp4.safetensors --to mxfp4\n"
          "  narrowfp compare fp4.safetensors model.safetensors\n"
          "  narrowfp compare --help\n",
          file);
}

static cli_exit run_command(int argc, char **argv)
{
    for (const cli_command *const *command = commands; *command; command++)
        if (strcmp(argv[0], (*command)->name) == 0)
            return (*command)->run(argc, argv);
    return cli_fail("there is no command '%s'; 'narrowfp --help' lists them", argv[0]);
}

static cli_exit run(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return CLI_BAD_INPUT;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("narrowfp %s (%s)\n", nfp_version(), nfp_instruction_set());
        return CLI_FINE;
    }
    if (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0 &&
        strcmp(argv[1], "help") != 0)
        return run_command(argc - 1, argv + 1);
    if (argc > 2)
        return run_command(2, (char *[]){argv[2], "--help", NULL});
    print_help(stdout);
    return CLI_FINE;
}

int main(int argc, char **argv)
{
    /* Names in files are UTF-8 whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A file past the size limit is then a failed write, which is reported and cleaned up. */
    signal(SIGXFSZ, SIG_IGN);

    const cli_exit status = run(argc, argv);
    cli_progress_end();
    if (fflush(stdout) != 0 || ferror(stdout))
        return cli_fail("cannot write to standard output: %s", strerror(errno));
    return status;
}
