/* The report for people. It is ASCII, since it ends up in test logs. */
#include "compare/report.h"

#include "base/sizes.h"
#include "compare/hints.h"
#include "print/number.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { INDENT = 10, LINE_WIDTH = 100 };

/* Writes a label, and then `text` folded at spaces. */
static void write_folded(FILE *file, const char *label, const char *text)
{
    int column = fprintf(file, "%-*s", INDENT - 1, label);
    while (*text) {
        const int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH)
            column = fprintf(file, "\n%*s", INDENT - 1, "") - 1;
        column += fprintf(file, " %.*s", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', file);
}

/* Never rounds up to 100, which would say "all". */
static double percent(uint64_t part, uint64_t whole)
{
    return part == whole ? 100 : fmin(100 * (double)part / (double)whole, 99.9);
}

static void write_operands(FILE *file, const nfp_comparison *comparison)
{
    fprintf(file, "%s ", nfp_format_name(comparison->actual.format));
    nfp_write_shape(file, &comparison->actual);
    fprintf(file, " against %s", nfp_format_name(comparison->expected.format));
    if (!comparison->same_shape) {
        fputc(' ', file);
        nfp_write_shape(file, &comparison->expected);
    }
    if (comparison->scale_rule)
        fprintf(file, ", scale rule %s",
                nfp_choice_name(NFP_CHOICE_SCALE_RULE, (int)comparison->scale_rule));
}

static void write_verdict(FILE *file, const nfp_comparison *comparison)
{
    if (comparison->match)
        fprintf(file, "%-*s%" PRIu64 " element%s, ", INDENT, "match", comparison->elements,
                comparison->elements == 1 ? "" : "s");
    else if (comparison->same_shape)
        fprintf(file, "%-*s%" PRIu64 " of %" PRIu64 " elements (%.3g%%), ", INDENT, "MISMATCH",
                comparison->mismatches, comparison->elements,
                percent(comparison->mismatches, comparison->elements));
    else
        fprintf(file, "%-*sthe shapes differ, ", INDENT, "MISMATCH");
    write_operands(file, comparison);
    fputc('\n', file);
    if (comparison->zeros_would_pass)
        write_folded(file, "warning", "the tolerance is so loose that all zeros would pass");
}

static void write_causes(FILE *file, const nfp_comparison *comparison)
{
    const nfp_compare_details *details = comparison->details;
    if (details->cause_count == 0) {
        write_folded(file, "cause", "no known fault reproduces these mismatches");
        return;
    }
    for (uint32_t i = 0; i < details->cause_count; i++) {
        char line[sizeof details->causes[i].finding + 32];
        snprintf(line, sizeof line, "%s: %s", details->causes[i].id, details->causes[i].finding);
        write_folded(file, "cause", line);
        write_folded(file, "remedy", details->causes[i].remedy);
    }
    fprintf(file, "%-*s%.3g%%: %" PRIu64 " of the %" PRIu64 " mismatches%s%s\n", INDENT, "explains",
            percent(details->explained, details->examined), details->explained, details->examined,
            details->examined < comparison->mismatches ? " sampled" : "",
            details->cause_count > 1 ? ", by both causes together" : "");
}

static void write_errors(FILE *file, const nfp_comparison *comparison)
{
    const nfp_compare_details *details = comparison->details;
    fprintf(file, "%-*slargest %.6g", INDENT, "error", comparison->largest_error);
    if (details)
        fprintf(file, ", relative %.3g, in ULPs %" PRIu64, details->largest_relative_error,
                details->largest_ulps);
    fprintf(file, "; bias %+.3g; SQNR %.2f dB\n", comparison->bias, comparison->sqnr);
}

static void write_histogram(FILE *file, const nfp_comparison *comparison)
{
    enum { BAR = 40 };
    const char *label = "ULPs";
    for (int bin = 0; bin < NFP_ULP_BINS; bin++) {
        const uint64_t count = comparison->details->ulp_histogram[bin];
        if (count == 0)
            continue;
        fprintf(file, "%-*s%-9s %10" PRIu64 "  ", INDENT, label, nfp_ulp_bin_names[bin], count);
        for (double left = BAR * (double)count / (double)comparison->elements; left > 0; left--)
            fputc('#', file);
        fputc('\n', file);
        label = "";
    }
}

/* ---- Elements ---- */

static void write_value(FILE *file, double value, nfp_format format)
{
    char text[NFP_EXACT_TEXT_SIZE];
    nfp_number_text(text, value, format != NFP_F64, 0);
    fputs(text, file);
}

static void write_element(FILE *file, const nfp_element *element, nfp_format format)
{
    const nfp_format_info *info = nfp_format_describe(format);
    if (info->kind == NFP_KIND_INTEGER) { /* A double may not hold it. */
        char text[NFP_EXACT_TEXT_SIZE];
        nfp_exact_text(text, sizeof text, format, element->code);
        fputs(text, file);
        return;
    }
    write_value(file, element->value, format);
    fprintf(file, " (0x%0*" PRIX64, (info->bits + 3) / 4, element->code);
    if (info->kind == NFP_KIND_BLOCK)
        fprintf(file, ", scale 0x%02" PRIX64, element->scale_code);
    fputc(')', file);
}

static void write_difference(FILE *file, const char *label, const nfp_comparison *comparison,
                             const nfp_difference *element)
{
    const nfp_format actual = comparison->actual.format;
    const nfp_format expected = comparison->expected.format;
    const bool converted =
        actual != expected && nfp_format_describe(actual)->kind != NFP_KIND_INTEGER;
    fprintf(file, "%-*s", INDENT, label);
    nfp_write_index(file, &comparison->actual, element->index);
    fputs(" is ", file);
    write_element(file, &element->actual, actual);
    fputs(", not ", file);
    write_element(file, &element->reference, converted ? actual : expected);
    if (converted && element->expected != element->reference.value) {
        fputs(" from ", file);
        write_value(file, element->expected, expected);
    }
    fputc('\n', file);
}

/* ---- The map ---- */

static char map_mark(const nfp_error_map *map, nfp_window cells)
{
    const uint64_t bottom = nfp_min(cells.row + cells.rows, map->height);
    const uint64_t right = nfp_min(cells.column + cells.columns, map->width);
    uint64_t mismatches = 0, elements = 0;
    for (uint64_t row = cells.row; row < bottom; row++) {
        for (uint64_t column = cells.column; column < right; column++) {
            mismatches += map->mismatches[row * map->width + column];
            elements += map->elements[row * map->width + column];
        }
    }
    if (elements == 0)
        return ' ';
    const double share = (double)mismatches / (double)elements;
    return mismatches == 0 ? '.'
           : share < 0.02  ? ':'
           : share < 0.25  ? '+'
           : share < 0.75  ? 'x'
                           : '#';
}

static uint64_t cells_for_a_mark(uint64_t cells, uint64_t most_marks)
{
    uint64_t count = 1;
    while (nfp_divide_up(cells, count) > most_marks)
        count *= 2;
    return count;
}

static void write_map(FILE *file, const nfp_comparison *comparison)
{
    const nfp_error_map *map = &comparison->details->map;
    nfp_window cells = {.rows = cells_for_a_mark(map->height, 16),
                        .columns = cells_for_a_mark(map->width, 64)};
    fprintf(file,
            "%-*seach mark is %" PRIu64 " x %" PRIu64 " elements; wrong:  . none  : under 2%%  "
            "+ under 25%%  x under 75%%  # more\n",
            INDENT, "map", cells.rows * map->cell_rows, cells.columns * map->cell_columns);
    const nfp_tensor *tensor = &comparison->actual;
    const bool vector = tensor->shape[tensor->rank - 1] == comparison->elements;
    for (cells.row = 0; cells.row < map->height; cells.row += cells.rows) {
        fprintf(file, "%*" PRIu64 " ", INDENT - 1,
                cells.row * map->cell_rows * (vector ? map->columns : 1));
        for (cells.column = 0; cells.column < map->width; cells.column += cells.columns) {
            const char mark = map_mark(map, cells);
            if (mark != ' ')
                fputc(mark, file);
        }
        fputc('\n', file);
    }
}

void nfp_write_text_report(FILE *file, const nfp_comparison *comparison)
{
    enum { WORTH_A_MAP = 32 };
    const nfp_compare_details *details = comparison->details;
    write_verdict(file, comparison);
    if (!comparison->match)
        write_causes(file, comparison);
    const nfp_hint hint = nfp_hint_for(comparison);
    if (*hint.text)
        write_folded(file, "hint", hint.text);
    if (!comparison->same_shape || (comparison->match && comparison->largest_error == 0))
        return;
    write_errors(file, comparison);
    if (details)
        write_histogram(file, comparison);
    if (!details || comparison->match)
        return;

    write_difference(file, "first", comparison, &details->first);
    for (uint32_t i = 0; i < details->worst_count && comparison->mismatches > 1; i++)
        write_difference(file, i ? "" : "worst", comparison, &details->worst[i]);
    if (*details->pattern)
        write_folded(file, "only in", details->pattern);
    if (comparison->elements >= WORTH_A_MAP)
        write_map(file, comparison);
}
