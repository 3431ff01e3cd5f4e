#include "verdicts.h"

#include "inputs.h"
#include "output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct cli_verdict {
    nfp_entry_pair pair;
    const char *problem;
    bool match, same_shape, zeros_would_pass;
    uint64_t elements, mismatches;
    double largest_error, sqnr;
    nfp_scale_rule scale_rule;
    const char *causes[NFP_MAX_CAUSES];
    char *json;
} verdict;

static double share_wrong(const verdict *item)
{
    return item->same_shape ? (double)item->mismatches / fmax((double)item->elements, 1) : 1;
}

/* Failures by their share of mismatches, and then everything by its noise. */
static int worst_first(const void *first, const void *second)
{
    const verdict *a = first, *b = second;
    const double keys[][2] = {
        {!a->match, !b->match},
        {share_wrong(a), share_wrong(b)},
        {isnan(a->sqnr) ? INFINITY : -a->sqnr, isnan(b->sqnr) ? INFINITY : -b->sqnr},
    };
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return strcmp(cli_pair_name(&a->pair), cli_pair_name(&b->pair));
}

static void append(cli_verdicts *list, const verdict *item)
{
    if ((list->count & (list->count - 1)) == 0) /* It is full at each power of two. */
        list->items = cli_need(reallocarray(list->items, 2 * list->count + 1, sizeof *item));
    list->items[list->count++] = *item;
    list->failures += !item->match;
}

void cli_verdicts_add(cli_verdicts *list, const nfp_entry_pair *pair, nfp_comparison *comparison)
{
    verdict item = {.pair = *pair,
                    .match = comparison->match,
                    .same_shape = comparison->same_shape,
                    .zeros_would_pass = comparison->zeros_would_pass,
                    .elements = comparison->elements,
                    .mismatches = comparison->mismatches,
                    .largest_error = comparison->largest_error,
                    .sqnr = comparison->sqnr,
                    .scale_rule = comparison->scale_rule};
    for (uint32_t i = 0; comparison->details && i < comparison->details->cause_count; i++)
        item.causes[i] = comparison->details->causes[i].id;
    if (list->as_json) {
        nfp_comparison_report(&item.json, comparison, NFP_REPORT_JSON, NULL);
        cli_need(item.json);
    }
    if (!list->worst || worst_first(&item, &list->items[list->worst_item]) < 0) {
        nfp_comparison_free(list->worst);
        list->worst = comparison;
        list->worst_name = pair->actual->name;
        list->worst_item = list->count;
    } else {
        nfp_comparison_free(comparison);
    }
    append(list, &item);
}

void cli_verdicts_add_problem(cli_verdicts *list, const nfp_entry_pair *pair, const char *problem)
{
    nfp_tensor_size size = {0};
    nfp_tensor_measure(&size, &(pair->actual ? pair->actual : pair->expected)->tensor, NULL);
    append(list, &(verdict){.pair = *pair,
                            .problem = problem,
                            .elements = size.elements,
                            .mismatches = size.elements,
                            .sqnr = NAN});
}

static void print_json(const cli_verdicts *list)
{
    printf("{\"match\": %s, \"tensors\": [", list->failures ? "false" : "true");
    for (const verdict *item = list->items; item < list->items + list->count; item++) {
        json_t *name = cli_json_text(cli_pair_name(&item->pair));
        printf("%s{\"name\": ", item > list->items ? ", " : "");
        json_dumpf(name, stdout, JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
        json_decref(name);
        if (item->problem)
            printf(", \"match\": false, \"elements\": %" PRIu64 ", \"mismatches\": %" PRIu64
                   ", \"causes\": [], \"problem\": \"%s\"}",
                   item->elements, item->mismatches, item->problem);
        else
            printf(", %s", item->json + 1); /* The library's object, less its opening brace. */
    }
    puts("]}");
}

static void add_remark(cli_table *table, const verdict *item)
{
    if (item->problem)
        cli_table_add(table, "%s", item->problem);
    else if (item->causes[0])
        cli_table_add(table, "%s%s%s", item->causes[0], item->causes[1] ? ", " : "",
                      item->causes[1] ? item->causes[1] : "");
    else if (!item->same_shape)
        cli_table_add(
            table, "EXPECTED is %s",
            cli_axes_text(item->pair.expected->tensor.shape, item->pair.expected->tensor.rank)
                .text);
    else if (!item->match)
        cli_table_add(table, "no known cause");
    else if (item->zeros_would_pass)
        cli_table_add(table, "match, but all zeros would pass");
    else if (item->scale_rule)
        cli_table_add(table, "match, scale rule %s",
                      nfp_choice_name(NFP_CHOICE_SCALE_RULE, (int)item->scale_rule));
    else
        cli_table_add(table, "match");
}

static void print_table(const cli_verdicts *list)
{
    cli_table table = {.alignment = "lllrrrl"};
    cli_table_add_titles(&table, "tensor|format|shape|mismatches|largest error|SQNR dB|verdict");
    size_t loose = 0;
    for (const verdict *item = list->items; item < list->items + list->count; item++) {
        const nfp_entry *entry = item->pair.actual ? item->pair.actual : item->pair.expected;
        cli_table_add(&table, "%s", entry->name);
        cli_table_add(&table, "%s", entry->type);
        cli_table_add(&table, "%s", cli_axes_text(entry->tensor.shape, entry->tensor.rank).text);
        if (item->same_shape) {
            cli_table_add(&table, "%" PRIu64, item->mismatches);
            cli_table_add(&table, "%.3g", item->largest_error);
            cli_table_add(&table, "%.2f", item->sqnr);
        } else {
            cli_table_add_titles(&table, "all|-|-");
        }
        add_remark(&table, item);
        loose += item->zeros_would_pass;
    }
    cli_table_finish(&table);
    if (list->failures)
        printf("\nMISMATCH  in %zu of %zu tensors\n", list->failures, list->count);
    else
        printf("\nmatch     all %zu tensors\n", list->count);
    if (loose)
        printf("warning   the tolerance is so loose that all zeros would pass in %zu\n", loose);
}

void cli_verdicts_finish(cli_verdicts *list)
{
    cli_progress_end();
    qsort(list->items, list->count, sizeof *list->items, worst_first);
    if (list->as_json) {
        print_json(list);
    } else if (list->count == 1 && list->worst) {
        nfp_comparison_print(stdout, list->worst);
    } else {
        print_table(list);
        if (list->worst && !list->worst->match) {
            putchar('\n');
            cli_print_line("The worst is %s:", list->worst_name);
            nfp_comparison_print(stdout, list->worst);
        }
    }
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].json);
    free(list->items);
    nfp_comparison_free(list->worst);
}
