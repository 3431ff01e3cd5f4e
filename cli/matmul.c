#include "inputs.h"
#include "output.h"

#include <narrowfp/matmul.h>
#include <narrowfp/scalar.h>

#include <string.h>
#include <sys/stat.h>

enum { A, B, ACC, A_SCALE, B_SCALE, INPUTS };

typedef struct request {
    const char *paths[INPUTS];
    nfp_open_options untyped; /* Describes A and B. */
    const char *unit;
    const char *product_path;
    const char *bound_path;
    const char *order;
    nfp_format result;
    nfp_matmul_options options;
} request;

static bool same_file(const char *first, const char *second)
{
    struct stat one;
    struct stat other;
    return stat(first, &one) == 0 && stat(second, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static cli_exit hold_one_scale(nfp_tensor *tensor, uint32_t code)
{
    *tensor = (nfp_tensor){.format = NFP_F32};
    nfp_error error;
    if (nfp_tensor_allocate(tensor, &error) != NFP_OK)
        return cli_fail_with(&error);
    memcpy(tensor->data, &code, sizeof code);
    return CLI_FINE;
}

static cli_exit read_input(nfp_tensor *tensor, const request *job, int input)
{
    uint64_t code;
    if (input >= A_SCALE &&
        nfp_encode_text(&code, NFP_F32, job->paths[input], NULL, NULL) == NFP_OK)
        return hold_one_scale(tensor, (uint32_t)code);

    const nfp_entry *entry = cli_open_tensor(job->paths[input], input <= B ? &job->untyped : NULL);
    if (same_file(entry->path, job->bound_path ? job->bound_path : job->product_path))
        return cli_fail("%s is an input; write to another file", entry->path);
    nfp_error error;
    return nfp_entry_read(tensor, entry, &error) == NFP_OK ? CLI_FINE : cli_fail_with(&error);
}

static void show_progress(void *label, uint64_t done, uint64_t total)
{
    cli_progress(label, done, total);
}

static cli_exit write_result(const request *job, const nfp_tensor *inputs)
{
    const bool bound = job->bound_path != NULL;
    nfp_matmul_options options = job->options;
    options.acc = job->paths[ACC] ? &inputs[ACC] : NULL;
    options.a_scale = job->paths[A_SCALE] ? &inputs[A_SCALE] : NULL;
    options.b_scale = job->paths[B_SCALE] ? &inputs[B_SCALE] : NULL;
    options.progress = show_progress;
    options.progress_context = bound ? "bounding" : "multiplying";
    const bool ascending = job->order && strcmp(job->order, "ascending") == 0;
    const nfp_order order = ascending ? NFP_ORDER_ASCENDING : NFP_ORDER_ANY;

    nfp_tensor d = {.format = bound ? NFP_F32 : job->result};
    const char *name = "d";
    nfp_error error;
    const bool failed =
        nfp_matmul_shape(&d, &inputs[A], &inputs[B], &error) || nfp_tensor_allocate(&d, &error) ||
        (bound ? nfp_matmul_bound(&d, &inputs[A], &inputs[B], order, job->result, &options, &error)
               : nfp_matmul(&d, &inputs[A], &inputs[B], &options, &error)) ||
        nfp_save(bound ? job->bound_path : job->product_path, &name, &d, 1, &error);
    nfp_tensor_free(&d);
    return failed ? cli_fail_with(&error) : CLI_FINE;
}

static cli_exit check_usage(request *job)
{
    nfp_error error;
    if (!job->unit)
        return cli_fail("name a unit with --unit; 'narrowfp units' lists them");
    if (nfp_unit_parse(&job->options.unit, job->unit, &error) != NFP_OK)
        return cli_fail("--unit: %s", error.message);
    if (!job->product_path && !job->bound_path)
        return cli_fail("name a file for the product with -o, or for its bound with --bound");
    if (job->product_path && job->bound_path)
        return cli_fail("a bound lies around the exact product, not this one; write that with "
                        "--unit exact and -o, and the bound with --bound alone");
    if (job->order && !job->bound_path)
        return cli_fail("--order applies to --bound alone");
    if (job->order && strcmp(job->order, "any") != 0 && strcmp(job->order, "ascending") != 0)
        return cli_fail("--order: unknown order '%s'; expected any or ascending", job->order);
    return CLI_FINE;
}

static cli_exit run(int argc, char **argv)
{
    request job = {.result = NFP_F32};
    nfp_matmul_options *how = &job.options;
    const cli_option options[] = {
        {"output", "OUT", cli_parse_text, &job.product_path, "write the product here", 'o'},
        CLI_OPTION("unit", "UNIT", text, &job.unit,
                   "exact, f32-fma, volta, ampere, ada, hopper-wgmma, hopper-mma, blackwell, "
                   "cdna2 or cdna3"),
        CLI_OPTION("acc", "C", text, &job.paths[ACC], "a tensor to add to the product"),
        CLI_OPTION("accumulator", "FORMAT", format, &how->accumulator,
                   "what the unit sums in: f32 (default) or f16"),
        CLI_OPTION("promote-every", "N", count, &how->promote_every,
                   "move the accumulator into an f32 total after every N elements of K"),
        CLI_OPTION("split-k", "N", count, &how->split_k, "sum K in N equal parts, then add them"),
        CLI_OPTION("split-every", "N", count, &how->split_every, "or in parts of N elements"),
        CLI_OPTION("a-scale", "S", text, &job.paths[A_SCALE],
                   "f32 scales for A: a number, or a tensor with one value, one for each row, or "
                   "one for each 128 of K"),
        CLI_OPTION("b-scale", "S", text, &job.paths[B_SCALE], "the same for B"),
        CLI_OPTION("to", "FORMAT", format, &job.result, "the result's format; f32 by default"),
        CLI_OPTION("bound", "FILE", text, &job.bound_path,
                   "in place of -o: write how far this unit can be from the exact product"),
        CLI_OPTION("order", "ORDER", text, &job.order,
                   "the orders of summation that the bound covers: any (default) or ascending"),
        CLI_ROUNDING_OPTIONS(&how->rounding),
        CLI_SCALING_OPTIONS(&how->rounding),
        CLI_INPUT_OPTIONS(&job.untyped),
        CLI_THREADS_OPTION(&how->rounding),
        CLI_END_OF_OPTIONS};
    cli_parse_arguments(&cli_matmul_command, options, argc, argv);
    job.paths[A] = argv[0];
    job.paths[B] = argv[1];

    nfp_tensor inputs[INPUTS] = {0};
    cli_exit status = check_usage(&job);
    for (int i = 0; i < INPUTS && status == CLI_FINE; i++)
        if (job.paths[i])
            status = read_input(&inputs[i], &job, i);
    if (status == CLI_FINE)
        status = write_result(&job, inputs);
    for (int i = 0; i < INPUTS; i++)
        nfp_tensor_free(&inputs[i]);
    return status;
}

const cli_command cli_matmul_command = {
    .name = "matmul",
    .operands = "A B -o OUT --unit UNIT",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Multiply matrices with a GPU's exact bits",
    .description =
        "Computes A times the transpose of B as that matrix unit does, and saves it as 'd'.\n"
        "A is [M, K] and B is [N, K]. If a kernel's order of summation is unknown, compare its\n"
        "result with that of --unit exact, within the file that --bound writes.\n",
    .examples = "  narrowfp matmul in.safetensors:a in.safetensors:b -o d.npy --unit hopper-wgmma\n"
                "  narrowfp matmul a.npy b.npy --format e4m3 -o d.npy --unit ada --to f16\n"
                "  narrowfp matmul a.npy b.npy -o exact.npy --unit exact\n"
                "  narrowfp matmul a.npy b.npy --bound bound.npy --unit ampere\n"
                "  narrowfp compare gpu.npy exact.npy --bound bound.npy\n",
    .run = run,
};
