#include "inputs.h"
#include "output.h"
#include "plot.h"
#include "verdicts.h"

#include <stdlib.h>

typedef struct request {
    nfp_compare_options options;
    const char *bound_path;
    const nfp_file *bounds;
    bool is_one_pair;
    cli_reading reading;
} request;

/* The inputs of a product, as the user names them. */
typedef struct product {
    const char *a, *b;
    const char *others[3]; /* C, and the scales of A and B. */
    nfp_tensor loaded[3];
    nfp_factors factors;
} product;

/* Returns false after a message. */
static bool open_product(product *given, const nfp_open_options *input)
{
    if (!given->a || !given->b) {
        cli_fail("the inputs of a product need both --a and --b");
        return false;
    }
    nfp_factors *factors = &given->factors;
    const nfp_tensor **places[] = {&factors->options.acc, &factors->options.a_scale,
                                   &factors->options.b_scale};
    nfp_error error;
    bool opened =
        nfp_entry_operand(&factors->a, cli_open_tensor(given->a, input), &error) == NFP_OK &&
        nfp_entry_operand(&factors->b, cli_open_tensor(given->b, input), &error) == NFP_OK;
    for (size_t i = 0; i < sizeof places / sizeof *places && opened; i++) {
        if (!given->others[i])
            continue;
        *places[i] = &given->loaded[i];
        opened = nfp_entry_read(&given->loaded[i], cli_open_tensor(given->others[i], NULL),
                                &error) == NFP_OK;
    }
    if (!opened)
        cli_fail_with(&error);
    return opened;
}

static nfp_status find_bound(nfp_operand *bound, const request *asked, const char *name,
                             nfp_error *error)
{
    const nfp_entry *entry = asked->is_one_pair && nfp_file_count(asked->bounds) == 1
                                 ? nfp_file_entry(asked->bounds, 0)
                                 : nfp_file_find(asked->bounds, name);
    if (entry)
        return nfp_entry_operand(bound, entry, error);
    snprintf(error->message, sizeof error->message, "%s has no bound of that name",
             asked->bound_path);
    return NFP_ERR_ARGUMENT;
}

/* Returns NULL after a message. */
static nfp_comparison *compare_pair(request *asked, const nfp_entry_pair *pair)
{
    nfp_operand actual, expected, bound;
    nfp_comparison *comparison = NULL;
    nfp_error error;
    if (cli_reading_operand(&actual, &asked->reading, pair->actual, &error) != NFP_OK ||
        nfp_entry_operand(&expected, pair->expected, &error) != NFP_OK)
        cli_fail_with(&error);
    else if ((asked->bounds && find_bound(&bound, asked, pair->actual->name, &error) != NFP_OK) ||
             nfp_compare_operands(&comparison, &actual, &expected, asked->bounds ? &bound : NULL,
                                  &asked->options, &error) != NFP_OK)
        cli_fail("comparing '%s': %s", pair->actual->name, error.message);
    return comparison;
}

/* Returns false if some pair could not be compared. */
static bool compare_pairs(cli_verdicts *verdicts, request *asked, const nfp_entry_pair *pairs,
                          size_t count)
{
    asked->is_one_pair = count == 1;
    for (size_t i = 0; i < count; i++)
        asked->reading.total += pairs[i].actual ? pairs[i].actual->stored_bytes : 0;
    bool compared_all = true;
    for (const nfp_entry_pair *pair = pairs; pair < pairs + count; pair++) {
        if (!pair->actual || !pair->expected) {
            cli_verdicts_add_problem(verdicts, pair,
                                     pair->actual ? "only in ACTUAL" : "only in EXPECTED");
            continue;
        }
        nfp_comparison *comparison = compare_pair(asked, pair);
        if (comparison)
            cli_verdicts_add(verdicts, pair, comparison);
        else if (count > 1)
            cli_verdicts_add_problem(verdicts, pair, "cannot be compared");
        compared_all &= comparison != NULL;
    }
    return compared_all;
}

static cli_exit run(int argc, char **argv)
{
    static product given; /* Static, so that what it loads lasts until the program ends. */
    request asked = {0};
    const char *plot = NULL;
    nfp_open_options input = {0};
    cli_selection selection = {0};
    cli_verdicts verdicts = {0};
    const cli_option options[] = {
        CLI_OPTION("ulps", "N", count, &asked.options.ulps, "allow N steps of ACTUAL's format"),
        CLI_OPTION("rtol", "R", amount, &asked.options.rtol, "allow an error of R * |expected|"),
        CLI_OPTION("atol", "A", amount, &asked.options.atol, "allow an error of A besides"),
        CLI_OPTION("bound", "FILE", text, &asked.bound_path,
                   "allow each element the error in FILE, as 'narrowfp matmul' writes it"),
        CLI_FLAG("bits", &asked.options.bits, "tell -0 from 0, and one NaN from another"),
        CLI_FLAG("thorough", &asked.options.thorough,
                 "count errors in ULPs even if the tensors match"),
        CLI_OPTION("plot", "FILE.png", text, &plot, "draw the worst tensor's mismatches"),
        CLI_OPTION("a", "A", text, &given.a,
                   "with --b: ACTUAL is A times the transpose of B, so look for the matrix unit "
                   "that gives its bits"),
        CLI_OPTION("b", "B", text, &given.b, "the other factor"),
        CLI_OPTION("acc", "C", text, &given.others[0], "what was added to their product"),
        CLI_OPTION("a-scale", "S", text, &given.others[1], "A's f32 scales, as for matmul"),
        CLI_OPTION("b-scale", "S", text, &given.others[2], "and B's"),
        CLI_ROUNDING_OPTIONS(&asked.options.rounding),
        CLI_SCALING_OPTIONS(&asked.options.rounding),
        CLI_SELECTION_OPTIONS(&selection),
        CLI_INPUT_OPTIONS(&input),
        CLI_THREADS_OPTION(&asked.options.rounding),
        CLI_JSON_OPTION(&verdicts.as_json),
        CLI_END_OF_OPTIONS,
    };
    cli_parse_arguments(&cli_compare_command, options, argc, argv);
    if (plot && !cli_can_plot(plot))
        return CLI_BAD_INPUT;
    asked.options.thorough |= plot != NULL;
    if (given.a || given.b || given.others[0] || given.others[1] || given.others[2]) {
        if (!open_product(&given, &input))
            return CLI_BAD_INPUT;
        asked.options.factors = &given.factors;
    }
    asked.bounds = asked.bound_path ? cli_open(asked.bound_path, NULL) : NULL;

    nfp_entry_pair *pairs;
    const size_t count = cli_open_pairs(&pairs, argv, &input, &selection);
    bool did_all = compare_pairs(&verdicts, &asked, pairs, count);
    free(pairs);
    if (plot && verdicts.worst)
        did_all &= cli_plot(plot, verdicts.worst_name, verdicts.worst);
    else if (plot)
        cli_note("%s is not drawn, since nothing was compared", plot);
    if (verdicts.count > 0)
        cli_verdicts_finish(&verdicts);
    return !did_all ? CLI_BAD_INPUT : verdicts.failures ? CLI_FOUND_FAULTS : CLI_FINE;
}

const cli_command cli_compare_command = {
    .name = "compare",
    .operands = "ACTUAL EXPECTED",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Say whether tensors agree, and if not, why",
    .description =
        "Compares two tensors or checkpoints, and names the fault that reproduces their\n"
        "mismatches. There is no tolerance unless you give one: ACTUAL must equal EXPECTED\n"
        "converted to ACTUAL's format. Without --scale-rule or --like, any one rule that\n"
        "fits a whole tensor passes.\n",
    .examples = "  narrowfp compare fp4.safetensors model.safetensors\n"
                "  narrowfp compare out.npy reference.npy --ulps 2 --plot errors.png\n"
                "  narrowfp compare gpu.npy exact.npy --a in.safetensors:a --b in.safetensors:b\n"
                "  narrowfp compare dump.bin model.safetensors:w --format e4m3 --shape 64,128\n",
    .run = run,
};
