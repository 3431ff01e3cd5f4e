#include "inputs.h"
#include "output.h"

#include <narrowfp/summary.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SHOWN_BINADES = 12, MOST_FAULTS = 3 };

typedef struct findings {
    const nfp_entry *entry;
    bool was_read;
    nfp_summary summary;
    size_t fault_count;
    struct {
        const char *id;
        char text[sizeof(cli_text) + 100];
    } faults[MOST_FAULTS];
} findings;

#define ADD_FAULT(found, name, ...)                                                                \
    do {                                                                                           \
        (found)->faults[(found)->fault_count].id = (name);                                         \
        snprintf((found)->faults[(found)->fault_count++].text, sizeof(found)->faults->text,        \
                 __VA_ARGS__);                                                                     \
    } while (0)

static nfp_status examine(findings *found, cli_reading *reading, const nfp_options *options,
                          nfp_error *error)
{
    const nfp_entry *entry = found->entry;
    const nfp_summary *summary = &found->summary;
    nfp_operand operand;
    uint64_t dirty;
    if (cli_reading_operand(&operand, reading, entry, error) != NFP_OK ||
        nfp_summarize(&found->summary, &operand, options, error) != NFP_OK ||
        nfp_entry_dirty_padding(&dirty, entry, error) != NFP_OK)
        return error->status;
    found->was_read = true;

    char where[sizeof(cli_text) + 32] = "";
    if (summary->nans + summary->nan_scaled > 0)
        snprintf(where, sizeof where, "; the first NaN is at %s",
                 cli_index_text(&entry->tensor, summary->first_nan).text);
    if (summary->nans)
        ADD_FAULT(found, "nan-element", "NaN in %" PRIu64 " element%s%s", summary->nans,
                  cli_plural(summary->nans), where);
    if (summary->nan_scaled)
        ADD_FAULT(found, "nan-scale", "NaN scales over %" PRIu64 " element%s%s",
                  summary->nan_scaled, cli_plural(summary->nan_scaled), summary->nans ? "" : where);
    if (dirty)
        ADD_FAULT(found, "dirty-padding", "padding is not zero in %" PRIu64 " byte%s", dirty,
                  cli_plural(dirty));
    return NFP_OK;
}

/* ---- Text ---- */

/* Keeps 0% for none and 100% for all. */
static void add_share(cli_table *table, uint64_t part, uint64_t whole)
{
    const double percent = 100 * (double)part / fmax((double)whole, 1);
    if (part == 0 || part == whole)
        cli_table_add(table, "%.0f%%", percent);
    else
        cli_table_add(table, percent < 0.1 ? "<%.1f%%" : "%.1f%%", fmin(fmax(percent, 0.1), 99.9));
}

/* The highest binades that hold anything. The first also counts all below it. */
typedef struct histogram {
    int first_exponent;
    uint64_t counts[SHOWN_BINADES];
    uint64_t tallest;
} histogram;

static histogram histogram_of(const nfp_summary *summary)
{
    int top = NFP_BINADES - 1;
    while (top >= SHOWN_BINADES && summary->binades[top] == 0)
        top--;
    const int first = top + 1 - SHOWN_BINADES;
    histogram result = {.first_exponent = first - NFP_BINADE_OF_ONE};
    for (int binade = 0; binade <= top; binade++) {
        uint64_t *count = &result.counts[binade > first ? binade - first : 0];
        *count += summary->binades[binade];
        result.tallest = *count > result.tallest ? *count : result.tallest;
    }
    return result;
}

/* From 0, for nothing at all, to `most`. */
static int bar_length(const histogram *bars, int bar, int most)
{
    return (int)ceil(most * (double)bars->counts[bar] / (double)bars->tallest);
}

static void add_histogram(cli_table *table, const nfp_summary *summary)
{
    static const char *const blocks[] = {"·", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const histogram bars = histogram_of(summary);
    char text[SHOWN_BINADES * sizeof "█"] = "";
    char *end = text;
    for (int bar = 0; bar < SHOWN_BINADES && bars.tallest; bar++)
        end = stpcpy(end, blocks[bar_length(&bars, bar, 8)]);
    cli_table_add(table, "%s", text);
}

static void add_row(cli_table *table, const findings *found)
{
    const nfp_entry *entry = found->entry;
    const nfp_summary *summary = &found->summary;
    cli_table_add(table, "%s", entry->name);
    cli_table_add(table, "%s", entry->type);
    cli_table_add(table, "%s", cli_axes_text(entry->tensor.shape, entry->tensor.rank).text);
    if (!found->was_read) {
        for (size_t column = 3; column < strlen(table->alignment); column++)
            cli_table_add(table, "-");
        return;
    }
    const bool has_range = !isnan(summary->least);
    cli_table_add(table, has_range ? "%.4g" : "-", summary->least);
    cli_table_add(table, has_range ? "%.4g" : "-", summary->greatest);
    add_share(table, summary->zeros, summary->elements);
    add_share(table, summary->subnormals, summary->elements);
    add_share(table, summary->saturated, summary->elements);
    add_histogram(table, summary);
}

static void add_remarks(cli_table *remarks, const findings *found)
{
    for (size_t i = 0; i < found->fault_count; i++) {
        cli_table_add(remarks, "FAULT");
        cli_table_add(remarks, "%s: %s", found->entry->name, found->faults[i].text);
    }
    if (found->summary.infinities) {
        cli_table_add(remarks, "note");
        cli_table_add(remarks, "%s: infinity in %" PRIu64 " element%s", found->entry->name,
                      found->summary.infinities, cli_plural(found->summary.infinities));
    }
}

static void print_large_histogram(const nfp_summary *summary)
{
    static const char longest[] = "########################################";
    const histogram bars = histogram_of(summary);
    if (bars.tallest == 0)
        return;
    cli_table table = {.alignment = "lrl"};
    cli_table_add_titles(&table, "magnitude|elements||");
    int bar = 0;
    while (bars.counts[bar] == 0)
        bar++;
    for (; bar < SHOWN_BINADES; bar++) {
        cli_table_add(&table, bar ? "from 2^%d" : "under 2^%d", bars.first_exponent + bar + !bar);
        cli_table_add(&table, "%" PRIu64, bars.counts[bar]);
        cli_table_add(&table, "%.*s", bar_length(&bars, bar, sizeof longest - 1), longest);
    }
    putchar('\n');
    cli_table_finish(&table);
}

/* ---- JSON ---- */

static void add_figures(json_t *object, const nfp_summary *summary)
{
    json_t *binades = cli_need(json_array());
    for (int binade = 0; binade < NFP_BINADES; binade++)
        if (summary->binades[binade])
            json_array_append_new(binades,
                                  json_pack("{s:i, s:I}", "exponent", binade - NFP_BINADE_OF_ONE,
                                            "count", (json_int_t)summary->binades[binade]));
    json_object_update_new(
        object,
        cli_need(json_pack(
            "{s:I, s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:o}", "elements",
            (json_int_t)summary->elements, "least", cli_json_number(summary->least), "greatest",
            cli_json_number(summary->greatest), "zeros", (json_int_t)summary->zeros, "subnormals",
            (json_int_t)summary->subnormals, "saturated", (json_int_t)summary->saturated, "nans",
            (json_int_t)summary->nans, "nan_scaled", (json_int_t)summary->nan_scaled, "infinities",
            (json_int_t)summary->infinities, "histogram", binades)));
}

/* As text, which takes a tenth of the memory. */
static void write_json(FILE *file, const findings *found)
{
    const nfp_entry *entry = found->entry;
    json_t *faults = cli_need(json_array());
    for (size_t i = 0; i < found->fault_count; i++)
        json_array_append_new(faults, json_pack("{s:s, s:o}", "id", found->faults[i].id, "message",
                                                cli_json_text(found->faults[i].text)));
    json_t *object = cli_need(json_pack(
        "{s:o, s:o, s:o, s:o, s:I, s:o}", "name", cli_json_text(entry->name), "format",
        cli_json_text(entry->type), "shape", cli_json_axes(entry->tensor.shape, entry->tensor.rank),
        "convention", cli_json_text(entry->convention), "bytes", (json_int_t)entry->stored_bytes,
        "faults", faults));
    if (found->was_read)
        add_figures(object, &found->summary);
    json_dumpf(object, file, JSON_ENSURE_ASCII);
    json_decref(object);
}

/* ---- The command ---- */

typedef struct report {
    bool as_json, headers_only;
    size_t count, faulty;
    uint64_t bytes;
    const char *convention;
    cli_table table, remarks;
    FILE *json;
    char *json_text;
    size_t json_size;
} report;

static void add_findings(report *all, const findings *found)
{
    if (all->as_json) {
        fputs(all->count ? ", " : "", all->json);
        write_json(all->json, found);
    } else {
        add_row(&all->table, found);
        add_remarks(&all->remarks, found);
    }
    all->count++;
    all->faulty += found->fault_count > 0;
    all->bytes += found->entry->stored_bytes;
    if (found->entry->convention)
        all->convention = found->entry->convention;
}

static void finish_text(report *all, const nfp_file *file, const findings *last)
{
    cli_table_finish(&all->table);
    if (all->count == 1 && last->was_read)
        print_large_histogram(&last->summary);
    printf("\n%zu tensor%s, %s, %s", all->count, cli_plural(all->count),
           cli_bytes_text(all->bytes).text, nfp_file_container(file));
    if (all->convention)
        printf(", %s convention", all->convention);
    if (all->faulty)
        printf("; faults in %zu\n", all->faulty);
    else
        puts(all->headers_only ? "" : "; no faults");
    cli_table_finish(&all->remarks);
}

static void finish_json(report *all, const nfp_file *file)
{
    cli_progress_end();
    printf("{\"sound\": %s, \"container\": \"%s\", \"tensors\": [%s]}\n",
           all->faulty ? "false" : "true", nfp_file_container(file),
           (char *)cli_need(fclose(all->json) == 0 ? all->json_text : NULL));
    free(all->json_text);
}

static cli_exit run(int argc, char **argv)
{
    static report all; /* Static, so that ending early leaks nothing. */
    nfp_open_options input = {0};
    nfp_options threads = {0};
    cli_selection selection = {0};
    const cli_option options[] = {
        CLI_FLAG("list", &all.headers_only, "list the tensors without reading their data"),
        CLI_SELECTION_OPTIONS(&selection),
        CLI_INPUT_OPTIONS(&input),
        CLI_THREADS_OPTION(&threads),
        CLI_JSON_OPTION(&all.as_json),
        CLI_END_OF_OPTIONS,
    };
    cli_parse_arguments(&cli_inspect_command, options, argc, argv);
    const nfp_file *file = cli_open(argv[0], &input);
    cli_check_selection(&selection, file, NULL);

    cli_reading reading = {0};
    const nfp_entry *entry;
    size_t selected = 0;
    for (size_t i = 0; (entry = nfp_file_entry(file, i)); i++) {
        selected += cli_is_selected(&selection, entry->name);
        reading.total += cli_is_selected(&selection, entry->name) ? entry->stored_bytes : 0;
    }
    if (selected == 0 && nfp_file_count(file) > 0)
        return cli_fail("--only and --skip leave no tensor of %s", argv[0]);

    all.table.alignment = all.headers_only ? "lll" : "lllrrrrrl";
    all.remarks.alignment = "ll";
    if (all.as_json)
        all.json = cli_need(open_memstream(&all.json_text, &all.json_size));
    else
        cli_table_add_titles(&all.table, all.headers_only
                                             ? "tensor|format|shape"
                                             : "tensor|format|shape|least|greatest|zeros|"
                                               "subnormal|saturated|magnitudes");
    findings found = {0};
    for (size_t i = 0; (entry = nfp_file_entry(file, i)); i++) {
        if (!cli_is_selected(&selection, entry->name))
            continue;
        nfp_error error;
        found = (findings){.entry = entry};
        if (entry->fault)
            ADD_FAULT(&found, "unreadable", "%s", entry->fault);
        else if (entry->tensor.format && !all.headers_only &&
                 examine(&found, &reading, &threads, &error) != NFP_OK)
            return cli_fail_with(&error);
        add_findings(&all, &found);
    }
    if (all.as_json)
        finish_json(&all, file);
    else
        finish_text(&all, file, &found);
    return all.faulty ? CLI_FOUND_FAULTS : CLI_FINE;
}

const cli_command cli_inspect_command = {
    .name = "inspect",
    .operands = "PATH",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Say what a file holds, and what is wrong with it",
    .description =
        "Lists each tensor's format, shape and range, its shares of zero, subnormal and\n"
        "saturated codes, and a histogram of its twelve highest powers of two. Exits with 1\n"
        "on a fault: a NaN element or scale, dirty padding, a missing or misshapen scale.\n",
    .examples = "  narrowfp inspect model/\n"
                "  narrowfp inspect model.safetensors --only '*.mlp.*' --json\n"
                "  narrowfp inspect dump.bin --format e4m3 --shape 64,128\n",
    .run = run,
};
