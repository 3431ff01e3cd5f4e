#include <narrowfp/flags.h>
#include <narrowfp/scalar.h>

#include "base/error.h"
#include "base/sizes.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Values ---- */

static nfp_status parse_bool(void *value, const char *text, nfp_error *error)
{
    static const char *const spellings[] = {"false", "true", "f", "t", "0", "1"};
    for (size_t i = 0; i < NFP_COUNT_OF(spellings); i++) {
        if (strcasecmp(text, spellings[i]) == 0) {
            *(bool *)value = i % 2;
            return NFP_OK;
        }
    }
    return nfp_fail(error, NFP_ERR_ARGUMENT, "'%s' is neither true nor false", text);
}

static nfp_status parse_from(int *value, const char *text, int least, nfp_error *error)
{
    char *end;
    const long long number = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (end == text || *end != '\0' || number < least || number > INT_MAX)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "'%s' is not a whole number from %d to %d", text,
                        least, INT_MAX);
    *value = (int)number;
    return NFP_OK;
}

static nfp_status parse_int(void *value, const char *text, nfp_error *error)
{
    return parse_from(value, text, INT_MIN, error);
}

static nfp_status parse_count(void *value, const char *text, nfp_error *error)
{
    return parse_from(value, text, 0, error);
}

static nfp_status parse_number(void *value, const char *text, nfp_error *error)
{
    uint64_t code;
    NFP_TRY(nfp_encode_text(&code, NFP_F64, text, NULL, error));
    memcpy(value, &code, sizeof(double));
    return NFP_OK;
}

static nfp_status parse_text(void *value, const char *text, nfp_error *error)
{
    (void)error;
    *(const char **)value = text;
    return NFP_OK;
}

static nfp_status parse_format(void *value, const char *text, nfp_error *error)
{
    return nfp_format_parse(value, text, error);
}

static const struct {
    nfp_status (*parse)(void *value, const char *text, nfp_error *error);
    size_t size;
    int argument;
    const char *placeholder;
} types[] = {
    [NFP_FLAG_HELP] = {parse_bool, sizeof(bool), no_argument, ""},
    [NFP_FLAG_BOOL] = {parse_bool, sizeof(bool), optional_argument, "[=BOOL]"},
    [NFP_FLAG_INT] = {parse_int, sizeof(int), required_argument, " N"},
    [NFP_FLAG_COUNT] = {parse_count, sizeof(int), required_argument, " N"},
    [NFP_FLAG_NUMBER] = {parse_number, sizeof(double), required_argument, " X"},
    [NFP_FLAG_TEXT] = {parse_text, sizeof(char *), required_argument, " TEXT"},
    [NFP_FLAG_FILE] = {parse_text, sizeof(char *), required_argument, " FILE"},
    [NFP_FLAG_FORMAT] = {parse_format, sizeof(nfp_format), required_argument, " FORMAT"},
};

static nfp_status set(const nfp_flag *flag, const char *text, nfp_error *error)
{
    return nfp_locate(error, types[flag->type].parse(flag->value, text, error), "--%s", flag->name);
}

/* ---- Parsing ---- */

enum { MAX_FLAGS = 256, FIRST_LONG_KEY = 256 };

/* The table as getopt_long takes it. */
typedef struct grammar {
    struct option options[MAX_FLAGS + 1];
    char letters[2 * MAX_FLAGS + 3];
} grammar;

static nfp_status check_flag(const nfp_flag *flags, size_t index, nfp_error *error)
{
    const nfp_flag *flag = &flags[index];
    if (index == MAX_FLAGS)
        return nfp_fail(error, NFP_ERR_RANGE, "a table may have %d flags at most", MAX_FLAGS);
    if ((size_t)flag->type >= NFP_COUNT_OF(types) || !flag->value)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "--%s needs a type and a value", flag->name);
    for (const nfp_flag *earlier = flags; earlier < flag; earlier++)
        if (!strcmp(earlier->name, flag->name) || (flag->letter && earlier->letter == flag->letter))
            return nfp_fail(error, NFP_ERR_ARGUMENT, "--%s has the name or letter of --%s",
                            flag->name, earlier->name);
    return NFP_OK;
}

/* Builds the grammar, and gives each flag its default. */
static nfp_status prepare(grammar *rules, const nfp_flag *flags, nfp_error *error)
{
    char *letter = stpcpy(rules->letters, "+:"); /* Leave argv in order, and print nothing. */
    for (size_t i = 0; flags[i].name; i++) {
        const nfp_flag *flag = &flags[i];
        NFP_TRY(check_flag(flags, i, error));
        const int argument = types[flag->type].argument;
        rules->options[i] = (struct option){flag->name, argument, NULL, FIRST_LONG_KEY + (int)i};
        if (flag->letter)
            letter += sprintf(letter, argument == required_argument ? "%c:" : "%c", flag->letter);

        memset(flag->value, 0, types[flag->type].size);
        if (flag->fallback)
            NFP_TRY(set(flag, flag->fallback, error));
    }
    return NFP_OK;
}

static const nfp_flag *find(const nfp_flag *flags, int key)
{
    if (key >= FIRST_LONG_KEY)
        return &flags[key - FIRST_LONG_KEY];
    while (flags->letter != key)
        flags++;
    return flags;
}

nfp_status nfp_flags_parse(const nfp_flag *flags, int argc, char *const argv[], nfp_error *error)
{
    grammar rules = {0};
    NFP_TRY(prepare(&rules, flags, error));

    optind = 0;
    for (int at = 1, key; (key = getopt_long(argc, argv, rules.letters, rules.options, NULL)) != -1;
         at = optind) {
        if (key == ':')
            return nfp_fail(error, NFP_ERR_ARGUMENT, "%s needs a value", argv[at]);
        if (key == '?')
            return nfp_fail(error, NFP_ERR_ARGUMENT, "unknown option '%s'", argv[at]);
        const nfp_flag *flag = find(flags, key);
        NFP_TRY(set(flag, optarg ? optarg : "true", error));
        if (flag->type == NFP_FLAG_HELP)
            return NFP_OK;
    }
    if (optind < argc) {
        bool truth;
        const bool is_bool = parse_bool(&truth, argv[optind], NULL) == NFP_OK;
        return nfp_fail(error, NFP_ERR_ARGUMENT, "unexpected argument '%s'%s", argv[optind],
                        is_bool ? "; true and false follow '=', as in --verify=false" : "");
    }

    for (const nfp_flag *flag = flags; flag->name; flag++)
        if (flag->type == NFP_FLAG_FILE && *(const char **)flag->value)
            NFP_TRY(nfp_check_file(flag->name, *(const char **)flag->value, error));
    return NFP_OK;
}

nfp_status nfp_check_file(const char *name, const char *path, nfp_error *error)
{
    if (!path)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "Missing required argument: %s", name);
    if (access(path, R_OK) != 0)
        return errno == ENOENT
                   ? nfp_fail(error, NFP_ERR_SYSTEM, "File does not exist: %s (--%s)", path, name)
                   : nfp_fail_errno(error, "Cannot read %s (--%s)", path, name);
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "Not a file but a folder: %s (--%s)", path, name);
    return NFP_OK;
}

/* ---- Help ---- */

static size_t spelled_length(const nfp_flag *flag)
{
    return strlen(flag->name) + strlen(types[flag->type].placeholder);
}

void nfp_flags_help(FILE *file, const char *program, const nfp_flag *flags)
{
    size_t width = 0;
    for (const nfp_flag *flag = flags; flag->name; flag++)
        width = nfp_max(width, spelled_length(flag));

    fprintf(file, "Usage: %s [OPTION...]\n\n", program);
    for (const nfp_flag *flag = flags; flag->name; flag++) {
        const char short_form[] = {'-', flag->letter, ',', '\0'};
        fprintf(file, "  %3s --%s%s%*s  %s", flag->letter ? short_form : "", flag->name,
                types[flag->type].placeholder, (int)(width - spelled_length(flag)), "",
                flag->help ? flag->help : "");
        if (flag->fallback)
            fprintf(file, " (default: %s)", flag->fallback);
        fputc('\n', file);
    }
}
