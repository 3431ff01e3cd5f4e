#include "process.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *scratch_root;
static volatile sig_atomic_t interruption;

static void note_interruption(int signal_number)
{
    interruption = signal_number;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

static void clean_up(void)
{
    nftw(scratch_root, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    if (interruption) {
        signal(interruption, SIG_DFL);
        raise(interruption);
    }
}

/* Without SA_RESTART, so that a signal ends the wait for the compiler. */
static void catch_unless_ignored(int signal_number)
{
    struct sigaction before;
    sigaction(signal_number, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(signal_number, &(struct sigaction){.sa_handler = note_interruption}, NULL);
}

static char *make_folder(const char *parent)
{
    char *path = text_of("%s/narrowfp-hipcc-XXXXXX", parent);
    if (!mkdtemp(path))
        give_up("cannot make a folder in %s: %s; set TMPDIR", parent, strerror(errno));
    return path;
}

const char *scratch_folder(void)
{
    if (!scratch_root) {
        catch_unless_ignored(SIGINT);
        catch_unless_ignored(SIGTERM);
        catch_unless_ignored(SIGHUP);
        const char *parent = getenv("TMPDIR");
        scratch_root = make_folder(parent && *parent ? parent : P_tmpdir);
        atexit(clean_up);
    }
    return make_folder(scratch_root);
}

static void show(const word_list *command)
{
    for (size_t i = 0; i < command->count; i++)
        fprintf(stderr, "%s%c", command->words[i], i + 1 < command->count ? ' ' : '\n');
}

void run(word_list command)
{
    if (getenv("HIPCC_VERBOSE"))
        show(&command);
    add_word(&command, NULL);
    pid_t child;
    const char *program = command.words[0];
    const int error = posix_spawnp(&child, program, NULL, NULL, (char **)command.words, environ);
    if (error)
        give_up("cannot run %s: %s; NARROWFP_CXX names the C++ compiler", program, strerror(error));

    int status;
    do {
        if (interruption)
            kill(child, interruption);
    } while (waitpid(child, &status, 0) < 0 && errno == EINTR);
    if (interruption)
        exit(EXIT_FAILURE);
    if (WIFSIGNALED(status))
        give_up("%s: %s", program, strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        exit(WEXITSTATUS(status));
}
