#include "inputs.h"
#include "output.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct candidate {
    nfp_producer like;
    nfp_scale_rule scale_rule;
    bool applies; /* The producer can make every tensor's format. */
    uint64_t differing;
} candidate;

typedef struct inquiry {
    const nfp_entry_pair *pairs;
    size_t pair_count;
    uint64_t bytes;
    nfp_options options;
    cli_reading reading;
    candidate *candidates;
    size_t count;
} inquiry;

static const char *name_of(nfp_producer producer)
{
    return nfp_choice_name(NFP_CHOICE_PRODUCER, (int)producer);
}

static const char *rule_name(nfp_scale_rule rule)
{
    return rule ? nfp_choice_name(NFP_CHOICE_SCALE_RULE, (int)rule) : NULL;
}

/* Keeps the pairs whose first side may be rounded from the second. */
static size_t keep_quantized(nfp_entry_pair *pairs, size_t count)
{
    size_t kept = 0;
    for (const nfp_entry_pair *pair = pairs; pair < pairs + count; pair++) {
        if (!pair->actual || !pair->expected)
            continue;
        const nfp_format_info *format = nfp_format_describe(pair->actual->tensor.format);
        const nfp_format_info *source = nfp_format_describe(pair->expected->tensor.format);
        if (pair->actual->fault || (format && format->kind != NFP_KIND_INTEGER &&
                                    format != source && !(source && source->bits < format->bits)))
            pairs[kept++] = *pair;
    }
    return kept;
}

static nfp_status try_candidate(inquiry *asked, nfp_producer like, nfp_scale_rule rule,
                                nfp_error *error)
{
    candidate tried = {like, rule, true, 0};
    nfp_options options = asked->options;
    options.like = like;
    options.scale_rule = rule;
    for (size_t i = 0; i < asked->pair_count && tried.applies; i++) {
        const nfp_entry_pair *pair = &asked->pairs[i];
        nfp_operand quantized, source;
        if (cli_reading_operand(&quantized, &asked->reading, pair->actual, error) != NFP_OK ||
            nfp_entry_operand(&source, pair->expected, error) != NFP_OK)
            return error->status;
        uint64_t differing = 0;
        const nfp_status status =
            nfp_compare_bytes(&differing, &quantized, &source, &options, error);
        /* The default has every format, so what it refuses is wrong with the files. */
        if (status != NFP_OK && status != NFP_ERR_RANGE &&
            (status != NFP_ERR_ARGUMENT || (!like && !rule)))
            return status;
        tried.applies = status == NFP_OK;
        tried.differing += differing;
    }
    if (tried.applies) {
        asked->candidates =
            cli_need(reallocarray(asked->candidates, asked->count + 1, sizeof tried));
        asked->candidates[asked->count++] = tried;
    }
    return NFP_OK;
}

static size_t count_matches(const inquiry *asked)
{
    size_t matches = 0;
    for (size_t i = 0; i < asked->count; i++)
        matches += asked->candidates[i].differing == 0;
    return matches;
}

/* Tries each preset as it comes, and if none fits, with each scale rule. */
static nfp_status try_all(inquiry *asked, nfp_error *error)
{
    bool has_rules = true;
    for (size_t i = 0; i < asked->pair_count; i++) {
        const nfp_format_info *format = nfp_format_describe(asked->pairs[i].actual->tensor.format);
        has_rules &= format && format->scale == NFP_E8M0;
        asked->bytes += asked->pairs[i].actual->stored_bytes;
    }
    for (nfp_producer like = NFP_LIKE_DEFAULT; name_of(like); like++)
        asked->reading.total += asked->bytes;
    for (nfp_producer like = NFP_LIKE_DEFAULT; name_of(like); like++)
        if (try_candidate(asked, like, NFP_SCALE_DEFAULT, error) != NFP_OK)
            return error->status;

    const size_t presets = has_rules && count_matches(asked) == 0 ? asked->count : 0;
    asked->reading.total += presets * NFP_SCALE_CEIL * asked->bytes;
    for (size_t i = 0; i < presets; i++) {
        for (nfp_scale_rule rule = NFP_SCALE_FLOOR; rule_name(rule); rule++) {
            const size_t count = asked->count;
            if (try_candidate(asked, asked->candidates[i].like, rule, error) != NFP_OK)
                return error->status;
            if (asked->count > count && asked->candidates[count].differing > 0)
                asked->count = count; /* Near misses are listed only for the presets themselves. */
        }
    }
    return NFP_OK;
}

static int closest_first(const void *first, const void *second)
{
    const candidate *a = first, *b = second;
    if (a->differing != b->differing)
        return a->differing < b->differing ? -1 : 1;
    return a->like != b->like ? (int)a->like - (int)b->like
                              : (int)a->scale_rule - (int)b->scale_rule;
}

static void print_json(const inquiry *asked)
{
    json_t *lists[] = {cli_need(json_array()), cli_need(json_array())};
    for (const candidate *each = asked->candidates; each < asked->candidates + asked->count; each++)
        json_array_append_new(lists[each->differing > 0],
                              json_pack("{s:s, s:s?, s:s?, s:I}", "like", name_of(each->like),
                                        "scale_rule", rule_name(each->scale_rule), "version",
                                        nfp_producer_version(each->like), "differing_bytes",
                                        (json_int_t)each->differing));
    cli_json_finish(json_pack("{s:o, s:b, s:o, s:I, s:I}", "matches", lists[0], "ambiguous",
                              count_matches(asked) > 1, "others", lists[1], "tensors",
                              (json_int_t)asked->pair_count, "bytes", (json_int_t)asked->bytes));
}

static void print_text(const inquiry *asked)
{
    cli_table table = {.alignment = "llr"};
    cli_table_add_titles(&table, "--like|follows|differing bytes");
    for (const candidate *each = asked->candidates; each < asked->candidates + asked->count;
         each++) {
        cli_table_add(&table, "%s%s%s", name_of(each->like),
                      each->scale_rule ? " --scale-rule " : "",
                      each->scale_rule ? rule_name(each->scale_rule) : "");
        cli_table_add(&table, "%s", each->like ? nfp_producer_version(each->like) : "narrowfp");
        cli_table_add(&table, "%" PRIu64, each->differing);
    }
    cli_table_finish(&table);

    const size_t matches = count_matches(asked);
    putchar('\n');
    if (matches == 0)
        printf("No preset gives");
    else if (matches == 1)
        printf("Only %s gives", name_of(asked->candidates->like));
    else
        printf("The first %zu all give", matches);
    printf(" these %" PRIu64 " bytes", asked->bytes);
    puts(matches == 0   ? "; 'narrowfp compare' may say why."
         : matches == 1 ? "."
                        : ": the data cannot tell them apart.");
}

static cli_exit run(int argc, char **argv)
{
    inquiry asked = {0};
    nfp_open_options input = {0};
    cli_selection selection = {0};
    bool as_json = false;
    const cli_option options[] = {
        CLI_OPTION("global-scale", "S", global_scale, &asked.options.global_scale,
                   "the tensor-wide scale, if it was not measured from SOURCE alone"),
        CLI_SELECTION_OPTIONS(&selection),
        CLI_INPUT_OPTIONS(&input),
        CLI_THREADS_OPTION(&asked.options),
        CLI_JSON_OPTION(&as_json),
        CLI_END_OF_OPTIONS,
    };
    cli_parse_arguments(&cli_identify_command, options, argc, argv);
    nfp_entry_pair *pairs;
    asked.pair_count = cli_open_pairs(&pairs, argv, &input, &selection);
    asked.pair_count = keep_quantized(pairs, asked.pair_count);
    asked.pairs = pairs;

    nfp_error error;
    cli_exit status;
    if (asked.pair_count == 0) {
        status = cli_fail(
            "no tensor of %s is a narrower version of one in %s; the quantised file comes first",
            argv[0], argv[1]);
    } else if (try_all(&asked, &error) != NFP_OK) {
        status = cli_fail("identifying '%s': %s", asked.reading.entry->name, error.message);
    } else {
        if (asked.count > 1)
            qsort(asked.candidates, asked.count, sizeof *asked.candidates, closest_first);
        (as_json ? print_json : print_text)(&asked);
        status = count_matches(&asked) ? CLI_FINE : CLI_FOUND_FAULTS;
    }
    free(asked.candidates);
    free(pairs);
    return status;
}

const cli_command cli_identify_command = {
    .name = "identify",
    .operands = "QUANTISED SOURCE",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Say which library quantised a tensor",
    .description =
        "Quantises SOURCE as each library does, and lists those that give exactly the bytes\n"
        "of QUANTISED, then the others by how close they come. In a checkpoint, one library\n"
        "must fit every quantised tensor. Exits with 1 if none does.\n",
    .examples = "  narrowfp identify fp4.safetensors model.safetensors\n"
                "  narrowfp identify quantised/ original/ --only '*.layers.0.*' --json\n",
    .run = run,
};
