#include "inputs.h"

#include "output.h"

#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct open_file {
    nfp_file *file;
    struct open_file *earlier;
} open_file;

static open_file *open_files;

static void close_files(void)
{
    while (open_files) {
        open_file *last = open_files;
        open_files = last->earlier;
        nfp_file_close(last->file);
        free(last);
    }
}

const nfp_file *cli_open(const char *path, const nfp_open_options *options)
{
    nfp_file *file;
    nfp_error error;
    if (nfp_file_open(&file, path, options, &error) != NFP_OK)
        exit(cli_fail_with(&error));
    if (!open_files)
        atexit(close_files);
    open_file *opened = cli_need(malloc(sizeof *opened));
    *opened = (open_file){file, open_files};
    open_files = opened;
    return file;
}

const nfp_entry *cli_open_tensor(const char *path, const nfp_open_options *options)
{
    const nfp_file *file = cli_open(path, options);
    if (nfp_file_count(file) == 0)
        exit(cli_fail("%s holds no tensor", path));
    if (nfp_file_count(file) > 1)
        exit(cli_fail("%s holds %zu tensors; name one, as in %s:%s", path, nfp_file_count(file),
                      path, nfp_file_entry(file, 0)->name));
    return nfp_file_entry(file, 0);
}

static bool matches(const char *glob, const char *name)
{
    return strcmp(glob, name) == 0 || fnmatch(glob, name, 0) == 0;
}

static bool matches_any(const cli_texts *globs, const char *name)
{
    for (size_t i = 0; i < globs->count; i++)
        if (matches(globs->items[i], name))
            return true;
    return false;
}

bool cli_is_selected(const cli_selection *selection, const char *name)
{
    return (selection->only.count == 0 || matches_any(&selection->only, name)) &&
           !matches_any(&selection->skip, name);
}

static bool has_match(const nfp_file *file, const char *glob)
{
    for (size_t i = 0; file && i < nfp_file_count(file); i++)
        if (matches(glob, nfp_file_entry(file, i)->name))
            return true;
    return false;
}

void cli_check_selection(const cli_selection *selection, const nfp_file *file,
                         const nfp_file *other)
{
    for (const char *const *glob = selection->only.items; *glob; glob++)
        if (!has_match(file, *glob) && !has_match(other, *glob))
            exit(cli_fail("no tensor matches '%s'; `narrowfp inspect` lists them", *glob));
}

size_t cli_open_pairs(nfp_entry_pair **pairs, char *const paths[2], const nfp_open_options *options,
                      const cli_selection *selection)
{
    const nfp_file *actual = cli_open(paths[0], options), *expected = cli_open(paths[1], options);
    cli_check_selection(selection, actual, expected);
    size_t count, kept = 0;
    nfp_error error;
    if (nfp_pair_entries(pairs, &count, actual, expected, &error) != NFP_OK)
        exit(cli_fail_with(&error));

    /* A path that opened, yet does not exist, ends in a tensor's name. */
    const bool names_actual = access(paths[0], F_OK) != 0;
    const bool names_expected = access(paths[1], F_OK) != 0;
    for (size_t i = 0; i < count; i++) {
        const nfp_entry_pair pair = (*pairs)[i];
        if (cli_is_selected(selection, cli_pair_name(&pair)) && (pair.actual || !names_actual) &&
            (pair.expected || !names_expected))
            (*pairs)[kept++] = pair;
    }
    if (kept == 0) {
        free(*pairs);
        exit(cli_fail(count ? "--only and --skip leave no tensor of %s and %s"
                            : "neither %s nor %s holds a tensor",
                      paths[0], paths[1]));
    }
    return kept;
}

static nfp_status read_and_show(void *context, const nfp_tensor *piece, const nfp_window *window,
                                nfp_error *error)
{
    static pthread_mutex_t showing = PTHREAD_MUTEX_INITIALIZER;
    const cli_reading *reading = context;
    if (pthread_mutex_trylock(&showing) == 0) {
        cli_progress(reading->entry->name, reading->done, reading->total);
        pthread_mutex_unlock(&showing);
    }
    return reading->plain.read(reading->plain.context, piece, window, error);
}

nfp_status cli_reading_operand(nfp_operand *operand, cli_reading *reading, const nfp_entry *entry,
                               nfp_error *error)
{
    reading->done += reading->entry ? reading->entry->stored_bytes : 0;
    reading->entry = entry;
    *operand = (nfp_operand){&entry->tensor, read_and_show, reading};
    return nfp_entry_operand(&reading->plain, entry, error);
}
