#include "simt/source.h"

#include "base/sizes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PLACES = 3, MAX_PATH = 1024 };

typedef struct place {
    char module[MAX_PATH];
    char offset[24];
} place;

static bool find_module(place *found, const void *address)
{
    Dl_info info;
    struct link_map *module;
    if (!dladdr1(address, &info, (void **)&module, RTLD_DL_LINKMAP))
        return false;
    if (*module->l_name)
        snprintf(found->module, sizeof found->module, "%s", module->l_name);
    else if (readlink("/proc/self/exe", found->module, sizeof found->module - 1) < 0)
        return false;
    snprintf(found->offset, sizeof found->offset, "%#zx", (size_t)address - module->l_addr);
    return true;
}

/* Gives two lines, FUNCTION and FILE:LINE, for the address and each function it was inlined in. */
static void run_addr2line(char *output, size_t size, place *at)
{
    *output = '\0';
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *command[] = {"addr2line", "-fi", "--exe", at->module, at->offset, NULL};
    pid_t child;
    const bool is_started = posix_spawnp(&child, *command, &actions, NULL, command, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    size_t length = 0;
    for (ssize_t got; (got = read(ends[0], output + length, size - 1 - length)) > 0;)
        length += (size_t)got;
    output[length] = '\0';
    close(ends[0]);
    if (is_started)
        waitpid(child, NULL, 0);
}

static bool contains_any(const char *text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, parts[i]))
            return true;
    return false;
}

static bool is_users_module(const char *path)
{
    static const char *const others[] = {"/libnarrowfp", "/libc.so", "/libm.so", "san.so"};
    return !contains_any(path, others, NFP_COUNT_OF(others));
}

static bool is_users_line(const char *line)
{
    static const char *const others[] = {"??:",
                                         ":?",
                                         "/usr/include/",
                                         "/include/c++/",
                                         "<kernel launch>",
                                         "include/hip/",
                                         "include/narrowfp/"};
    return !contains_any(line, others, NFP_COUNT_OF(others));
}

/* Appends the user's lines in `output`, and returns how many places the text now has. */
static unsigned append_lines(char *text, size_t size, unsigned places, char *output)
{
    char *rest;
    for (const char *function = strtok_r(output, "\n", &rest); function;
         function = strtok_r(NULL, "\n", &rest)) {
        char *line = strtok_r(NULL, "\n", &rest);
        /* addr2line names the lane loop for all that Clang has inlined into it. */
        if (!line || (places > 0 && strstr(function, "nfp_lanes_of_")))
            continue;
        char *note = strstr(line, " (discriminator");
        if (note)
            *note = '\0';
        if (places < MAX_PLACES && is_users_line(line)) {
            const size_t used = strlen(text);
            snprintf(text + used, size - used, "%s %s", places++ ? ", called from" : "at", line);
        }
    }
    return places;
}

void nfp_describe_trace(char *text, size_t size, void *const *trace, size_t length)
{
    *text = '\0';
    place first = {0};
    unsigned places = 0;
    for (size_t i = 0; i < length && places < MAX_PLACES; i++) {
        place at = {0};
        if (!find_module(&at, trace[i]) || !is_users_module(at.module))
            continue;
        if (!*first.offset)
            first = at;
        char output[16 * MAX_PATH];
        run_addr2line(output, sizeof output, &at);
        places = append_lines(text, size, places, output);
    }
    if (places == 0 && *first.offset)
        snprintf(text, size, "at %s+%s (for the source line, build with -g and install binutils)",
                 first.module, first.offset);
}
