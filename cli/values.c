/* The kinds of value that options take. */
#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool refuse(nfp_error *error, const char *text, const char *expected)
{
    snprintf(error->message, sizeof error->message, "'%.200s' is not %s", text, expected);
    return false;
}

/* Reads a whole number at `*text` and moves past it. */
static bool take_count(uint64_t *count, const char **text)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *count = strtoull(*text, &end, 10);
    *text = end;
    return errno == 0;
}

bool cli_parse_flag(void *target, const char *text, nfp_error *error)
{
    (void)text;
    (void)error;
    *(bool *)target = true;
    return true;
}

bool cli_parse_text(void *target, const char *text, nfp_error *error)
{
    (void)error;
    *(const char **)target = text;
    return true;
}

bool cli_parse_texts(void *target, const char *text, nfp_error *error)
{
    cli_texts *texts = target;
    if (texts->count == CLI_MAX_REPEATS)
        return refuse(error, text, "within the limit of 255 repeats");
    texts->items[texts->count++] = text;
    return true;
}

bool cli_parse_count(void *target, const char *text, nfp_error *error)
{
    const char *rest = text;
    return (take_count(target, &rest) && !*rest) ||
           refuse(error, text, "a whole number from 0 to 2^64 - 1");
}

bool cli_parse_threads(void *target, const char *text, nfp_error *error)
{
    uint64_t count;
    if (!cli_parse_count(&count, text, error) || count < 1 || count > UINT32_MAX)
        return refuse(error, text, "a number of threads, from 1 up");
    *(uint32_t *)target = (uint32_t)count;
    return true;
}

bool cli_parse_amount(void *target, const char *text, nfp_error *error)
{
    char *end;
    const double amount = strtod(text, &end);
    if (end == text || *end || !isfinite(amount) || amount < 0)
        return refuse(error, text, "a finite number from 0 up, such as 1e-3");
    *(double *)target = amount;
    return true;
}

bool cli_parse_global_scale(void *target, const char *text, nfp_error *error)
{
    char *end;
    const float scale = strtof(text, &end);
    if (*end || !isfinite(scale) || scale <= 0)
        return refuse(error, text, "a finite f32 above 0");
    *(float *)target = scale;
    return true;
}

bool cli_parse_axes(void *target, const char *text, nfp_error *error)
{
    cli_axes *axes = target;
    *axes = (cli_axes){.given = true};
    /* Shapes are pasted from NumPy and PyTorch too: "(3,)", "[128, 64]". */
    const char *rest = text + strspn(text, "([ ");
    while (rest[strspn(rest, ")] ")]) {
        if (axes->rank == NFP_MAX_RANK)
            return refuse(error, text, "within the limit of 32 dimensions");
        if (!take_count(&axes->items[axes->rank++], &rest))
            return refuse(error, text, "a list of whole numbers, such as 128,64");
        rest += strspn(rest, " ");
        rest += *rest == ',' || *rest == 'x';
        rest += strspn(rest, " ");
    }
    return true;
}

bool cli_parse_shape(void *target, const char *text, nfp_error *error)
{
    cli_axes axes;
    if (!cli_parse_axes(&axes, text, error))
        return false;
    nfp_open_options *input = target;
    input->rank = axes.rank;
    memcpy(input->shape, axes.items, sizeof input->shape);
    return true;
}

bool cli_parse_format(void *target, const char *text, nfp_error *error)
{
    return nfp_format_parse(target, text, error) == NFP_OK;
}

#define DEFINE_CHOICE_PARSER(kind, choice)                                                         \
    bool cli_parse_##kind(void *target, const char *text, nfp_error *error)                        \
    {                                                                                              \
        int value;                                                                                 \
        if (nfp_choice_parse(&value, choice, text, error) != NFP_OK)                               \
            return false;                                                                          \
        *(nfp_##kind *)target = (nfp_##kind)value;                                                 \
        return true;                                                                               \
    }
DEFINE_CHOICE_PARSER(rounding, NFP_CHOICE_ROUNDING)
DEFINE_CHOICE_PARSER(overflow, NFP_CHOICE_OVERFLOW)
DEFINE_CHOICE_PARSER(scale_rule, NFP_CHOICE_SCALE_RULE)
DEFINE_CHOICE_PARSER(producer, NFP_CHOICE_PRODUCER)
DEFINE_CHOICE_PARSER(scale_layout, NFP_CHOICE_SCALE_LAYOUT)
