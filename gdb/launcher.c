/* narrowfp-gdb: becomes GDB, ROCgdb or cuda-gdb, with the extension loaded. */
#include <errno.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, MOST_ADDED_ARGUMENTS = 4 };

static const char help[] =
    "Usage: narrowfp-gdb [--dialect DIALECT] [--debugger PROGRAM] ARGS...\n"
    "\n"
    "Runs GDB with narrowfp's extension, which shows narrow floats as numbers and knows a\n"
    "kernel's lanes. ARGS are GDB's own. Inside it, `help narrowfp` lists the commands.\n"
    "\n"
    "  --dialect DIALECT   default: show the values that the program computes with\n"
    "                      rocgdb:  ROCgdb's output exactly, even where it differs from them\n"
    "  --debugger PROGRAM  the debugger to run, such as rocgdb or cuda-gdb (default: gdb)\n"
    "\n"
    "Examples:\n"
    "  narrowfp-gdb --args ./gemm 128 128\n"
    "  narrowfp-gdb ./gemm core\n"
    "  narrowfp-gdb --debugger cuda-gdb ./gemm\n";

typedef struct launch {
    char *debugger;
    char *dialect;
    int passed_count; /* GDB's own arguments, which are moved up to follow argv[0]. */
} launch;

/* Takes "--name VALUE" or "--name=VALUE" at argv[*at]. */
static bool take_option(char **value, const char *name, char **argv, int *at)
{
    const size_t length = strlen(name);
    char *argument = argv[*at];
    if (strncmp(argument, name, length) != 0 || (argument[length] && argument[length] != '='))
        return false;
    *value = argument[length] ? argument + length + 1 : argv[++*at];
    if (!*value || !**value) {
        fprintf(stderr, "narrowfp-gdb: %s needs a value; see narrowfp-gdb --help\n", name);
        exit(EXIT_USAGE);
    }
    return true;
}

static bool starts_program_arguments(const char *argument)
{
    return !strcmp(argument, "--args") || !strcmp(argument, "-args") || !strcmp(argument, "--");
}

static launch parse(int argc, char **argv)
{
    launch request = {.debugger = "gdb"};
    bool ours = true;
    for (int at = 1; at < argc; at++) {
        ours = ours && !starts_program_arguments(argv[at]);
        if (ours && (!strcmp(argv[at], "--help") || !strcmp(argv[at], "-h"))) {
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        }
        if (!ours || !(take_option(&request.dialect, "--dialect", argv, &at) ||
                       take_option(&request.debugger, "--debugger", argv, &at)))
            argv[++request.passed_count] = argv[at];
    }
    return request;
}

static char *dialect_command(const char *dialect)
{
    if (!strcmp(dialect, "default"))
        return "set narrowfp dialect default";
    if (!strcmp(dialect, "rocgdb"))
        return "set narrowfp dialect rocgdb";
    fprintf(stderr, "narrowfp-gdb: unknown dialect \"%s\"; expected default or rocgdb\n", dialect);
    exit(EXIT_USAGE);
}

/* This program is PREFIX/bin/narrowfp-gdb, whether built or installed. */
static char *find_extension(void)
{
    static char path[2 * PATH_MAX];
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        perror("narrowfp-gdb: /proc/self/exe");
        exit(EXIT_USAGE);
    }
    *strrchr(self, '/') = '\0';
    snprintf(path, sizeof path, "%s/../share/narrowfp/gdb/load.py", self);
    if (access(path, R_OK) != 0) {
        fprintf(stderr, "narrowfp-gdb: %s: %s; keep bin, lib and share together\n", path,
                strerror(errno));
        exit(EXIT_USAGE);
    }
    return path;
}

int main(int argc, char **argv)
{
    const launch request = parse(argc, argv);
    char *command[argc + MOST_ADDED_ARGUMENTS + 1];
    char **end = command;

    /* -ix and -iex run before the program or a core file is read, and before the user's -ex. */
    *end++ = request.debugger;
    *end++ = "-ix";
    *end++ = find_extension();
    if (request.dialect) {
        *end++ = "-iex";
        *end++ = dialect_command(request.dialect);
    }
    for (int i = 1; i <= request.passed_count; i++)
        *end++ = argv[i];
    *end = NULL;

    execvp(command[0], command);
    fprintf(stderr, "narrowfp-gdb: cannot run %s: %s; install it, or name one with --debugger\n",
            command[0], strerror(errno));
    return EXIT_USAGE;
}
