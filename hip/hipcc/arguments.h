/* Sorting hipcc's arguments by the step of the build that needs them. */
#ifndef NFP_HIPCC_ARGUMENTS_H
#define NFP_HIPCC_ARGUMENTS_H

#include "list.h"

typedef struct source_language {
    const char *name;         /* For the compiler's -x. */
    const char *preprocessed; /* The same, for the preprocessor's output. */
    bool is_hip;
} source_language;

typedef struct source_file {
    const char *path;
    const source_language *language;
    size_t position; /* In `inputs`, where each file follows a -x of its own. */
} source_file;

/* What an option says about the build. */
enum {
    STOPS_BEFORE_LINKING = 1 << 0,
    STOPS_AFTER_PREPROCESSING = 1 << 1,
    WRITES_DEPENDENCIES = 1 << 2,
    NAMES_DEPENDENCY_FILE = 1 << 3,
    NAMES_DEPENDENCY_TARGET = 1 << 4,
    SETS_DEBUG_INFO = 1 << 5,
    ASKS_FOR_HELP = 1 << 6,
    ASKS_FOR_VERSION = 1 << 7,
    MAKES_ARCHIVE = 1 << 8,
    LINKS_DEVICE_CODE = 1 << 9,
};

typedef struct build_request {
    word_list common;       /* For every step. */
    word_list preprocessor; /* For preprocessing alone. */
    word_list inputs;       /* Files and linker options, in their order. */
    source_file *sources;
    size_t source_count;
    bool has_files;
    const char *output;
    const char *optimization; /* The last -O option. */
    unsigned traits;
} build_request;

/* `arguments` ends with NULL. */
build_request parse_arguments(char **arguments);

#endif
