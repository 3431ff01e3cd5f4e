#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

void *cli_need(void *pointer)
{
    if (!pointer) {
        fputs("narrowfp: out of memory\n", stderr);
        exit(CLI_BAD_INPUT);
    }
    return pointer;
}

/* ---- Text ---- */

/* These count as printable, but reorder the text around them. */
static bool changes_direction(wchar_t letter)
{
    return (letter >= 0x202A && letter <= 0x202E) || (letter >= 0x2066 && letter <= 0x2069);
}

/* A new string, in which whatever is not printable UTF-8 has become \xNN. */
static char *escape(const char *text)
{
    char *escaped = cli_need(malloc(4 * strlen(text) + 1));
    char *end = escaped;
    while (*text) {
        wchar_t letter;
        const int length = mbtowc(&letter, text, MB_CUR_MAX);
        if (length > 0 && iswprint((wint_t)letter) && !changes_direction(letter)) {
            end = mempcpy(end, text, (size_t)length);
            text += length;
        } else {
            end += sprintf(end, "\\x%02x", (unsigned char)*text++);
        }
    }
    *end = '\0';
    return escaped;
}

__attribute__((format(printf, 1, 0))) static char *format_escaped(const char *format, va_list args)
{
    char *text;
    char *escaped = escape(cli_need(vasprintf(&text, format, args) < 0 ? NULL : text));
    free(text);
    return escaped;
}

__attribute__((format(printf, 2, 0))) static void print_line(FILE *file, const char *format,
                                                             va_list args)
{
    char *line = format_escaped(format, args);
    cli_progress_end();
    fprintf(file, "%s%s\n", file == stderr ? "narrowfp: " : "", line);
    free(line);
}

void cli_print_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line(stdout, format, args);
    va_end(args);
}

void cli_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line(stderr, format, args);
    va_end(args);
}

cli_exit cli_fail(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_line(stderr, format, args);
    va_end(args);
    return CLI_BAD_INPUT;
}

cli_exit cli_fail_with(const nfp_error *error)
{
    return cli_fail("%s", error->message);
}

cli_text cli_axes_text(const uint64_t *axes, uint32_t rank)
{
    cli_text result = {"["};
    char *end = result.text + 1;
    for (uint32_t axis = 0; axis < rank; axis++)
        end += sprintf(end, "%s%" PRIu64, axis ? ", " : "", axes[axis]);
    *end = ']';
    return result;
}

cli_text cli_index_text(const nfp_tensor *tensor, uint64_t index)
{
    uint64_t position[NFP_MAX_RANK];
    for (uint32_t axis = tensor->rank; axis-- > 0; index /= tensor->shape[axis])
        position[axis] = index % tensor->shape[axis];
    return cli_axes_text(position, tensor->rank);
}

cli_text cli_code_text(nfp_format format, uint64_t code)
{
    cli_text result;
    sprintf(result.text, "0x%0*" PRIX64, (nfp_format_describe(format)->bits + 3) / 4, code);
    return result;
}

cli_text cli_bytes_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = 0;
    for (uint64_t rest = bytes; rest >= 1024; rest /= 1024)
        unit++;
    cli_text result;
    sprintf(result.text, "%.*f %s", unit > 0, ldexp((double)bytes, -10 * unit), units[unit]);
    return result;
}

/* ---- Tables ---- */

void cli_table_add(cli_table *table, const char *format, ...)
{
    if (table->count == table->capacity) {
        table->capacity = 2 * table->capacity + 64;
        table->cells = cli_need(reallocarray(table->cells, table->capacity, sizeof(char *)));
    }
    va_list args;
    va_start(args, format);
    table->cells[table->count++] = format_escaped(format, args);
    va_end(args);
}

void cli_table_add_titles(cli_table *table, const char *titles)
{
    while (*titles) {
        const int length = (int)strcspn(titles, "|");
        cli_table_add(table, "%.*s", length, titles);
        titles += length + (titles[length] == '|');
    }
}

/* The columns that escaped text takes on a terminal. */
static int text_width(const char *text)
{
    int width = 0;
    wchar_t letter;
    for (int length; (length = mbtowc(&letter, text, MB_CUR_MAX)) > 0; text += length)
        width += wcwidth(letter);
    return width;
}

void cli_table_finish(cli_table *table)
{
    enum { GAP = 2, WIDEST = 100 }; /* One huge name does not pad every other row. */
    const size_t columns = strlen(table->alignment);
    int *widths = cli_need(calloc(columns, sizeof *widths));
    for (size_t i = 0; i < table->count; i++) {
        const int width = text_width(table->cells[i]);
        if (width > widths[i % columns] && width <= WIDEST)
            widths[i % columns] = width;
    }

    cli_progress_end();
    int spaces = 0; /* Held back until text follows, so that no line ends in any. */
    for (size_t i = 0; i < table->count; i++) {
        const size_t column = i % columns;
        const int width = text_width(table->cells[i]);
        const int spare = width < widths[column] ? widths[column] - width : 0;
        const bool right = table->alignment[column] == 'r';
        spaces += right ? spare : 0;
        if (*table->cells[i]) {
            printf("%*s%s", spaces, "", table->cells[i]);
            spaces = 0;
        }
        spaces += GAP + (right ? 0 : spare);
        if (column == columns - 1) {
            putchar('\n');
            spaces = 0;
        }
        free(table->cells[i]);
    }
    free(table->cells);
    free(widths);
}

/* ---- JSON ---- */

json_t *cli_json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (!value) { /* JSON cannot hold bytes that are not UTF-8. */
        char *escaped = escape(text);
        value = cli_need(json_string(escaped));
        free(escaped);
    }
    return value;
}

json_t *cli_json_number(double value)
{
    if (isfinite(value))
        return cli_need(json_real(value));
    return cli_json_text(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *cli_json_axes(const uint64_t *axes, uint32_t rank)
{
    json_t *list = cli_need(json_array());
    for (uint32_t axis = 0; axis < rank; axis++)
        json_array_append_new(list, cli_need(json_integer((json_int_t)axes[axis])));
    return list;
}

void cli_json_finish(json_t *value)
{
    cli_progress_end();
    json_dumpf(cli_need(value), stdout, JSON_ENSURE_ASCII);
    putchar('\n');
    json_decref(value);
}

/* ---- Progress ---- */

static bool progress_is_shown;

void cli_progress(const char *label, uint64_t done, uint64_t total)
{
    static double next_update;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now < next_update)
        return;
    const bool just_started = next_update == 0;
    next_update = now + 0.2;
    if (just_started || !isatty(STDERR_FILENO))
        return;

    char *escaped = escape(label);
    fprintf(stderr, "\r%3.0f%%  %.70s\033[K", total ? 100 * (double)done / (double)total : 0,
            escaped);
    free(escaped);
    progress_is_shown = true;
}

void cli_progress_end(void)
{
    if (progress_is_shown)
        fputs("\r\033[K", stderr);
    progress_is_shown = false;
}
