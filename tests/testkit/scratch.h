/* A temporary file for tests of code that takes a path. */
#ifndef NFP_TEST_SCRATCH_H
#define NFP_TEST_SCRATCH_H

#include "support.h"

#include <stdio.h>
#include <unistd.h>

/* Returns the path of a file that holds just these bytes, good until the next call. */
static inline const char *scratch_bytes(const void *bytes, size_t size)
{
    static FILE *file;
    static char path[32];
    if (file)
        fclose(file);
    file = tmpfile();
    assert_int_equal(write(fileno(file), bytes, size), size);
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    return path;
}

static inline const char *scratch_text(const char *text)
{
    return scratch_bytes(text, strlen(text));
}

static inline void assert_file_holds(const char *path, const char *expected)
{
    char text[2048] = "";
    FILE *file = fopen(path, "r");
    assert_true(fread(text, 1, sizeof text - 1, file) < sizeof text - 1);
    fclose(file);
    assert_string_equal(text, expected);
}

#endif
