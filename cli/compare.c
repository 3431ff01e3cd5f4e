#include "inputs.h"
#include "output.h"
#include "verdicts.h"

#include <stdlib.h>

typedef struct request {
    nfp_compare_options options;
    const char *bound_path;
    const nfp_file *bounds;
    bool is_one_pair;
    cli_reading reading;
} request;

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
    request asked = {0};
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
        CLI_ROUNDING_OPTIONS(&asked.options.rounding),
        CLI_SCALING_OPTIONS(&asked.options.rounding),
        CLI_SELECTION_OPTIONS(&selection),
        CLI_INPUT_OPTIONS(&input),
        CLI_THREADS_OPTION(&asked.options.rounding),
        CLI_JSON_OPTION(&verdicts.as_json),
        CLI_END_OF_OPTIONS,
    };
    cli_parse_arguments(&cli_compare_command, options, argc, argv);
    asked.bounds = asked.bound_path ? cli_open(asked.bound_path, NULL) : NULL;

    nfp_entry_pair *pairs;
    const size_t count = cli_open_pairs(&pairs, argv, &input, &selection);
    const bool compared_all = compare_pairs(&verdicts, &asked, pairs, count);
    free(pairs);
    if (verdicts.count > 0)
        cli_verdicts_finish(&verdicts);
    return !compared_all ? CLI_BAD_INPUT : verdicts.failures ? CLI_FOUND_FAULTS : CLI_FINE;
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
                "  narrowfp compare out.npy reference.npy --ulps 2\n"
                "  narrowfp compare dump.bin model.safetensors:w --format e4m3 --shape 64,128\n",
    .run = run,
};
