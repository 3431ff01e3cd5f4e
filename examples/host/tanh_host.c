/* A whole host program on the test kit: options, loading, random input, timed runs, a check, a
 * printout and a trace. With --xclbin its kernel runs through XRT, and otherwise on the CPU. */
#include "tanh_kernel.h"

#include <stdlib.h>
#include <time.h>

static nfp_host_options host;
static int rows, columns, seed;
static bool which;

static const nfp_flag flags[] = {
    NFP_HOST_FLAGS(host),
    {"rows", 0, NFP_FLAG_COUNT, &rows, "64", "Rows of the input"},
    {"columns", 0, NFP_FLAG_COUNT, &columns, "96", "Columns of the input"},
    {"seed", 0, NFP_FLAG_INT, &seed, "0", "Seed of the input"},
    {"which", 0, NFP_FLAG_BOOL, &which, NULL, "Print the kernel's full name, and stop"},
    NFP_FLAGS_END,
};

static nfp_error error;
static nfp_instructions instructions;
static tanh_job job;
static nfp_bf16 *input;

static void check(nfp_status status)
{
    if (status != NFP_OK) {
        fprintf(stderr, "tanh_host: %s\n", error.message);
        exit(2);
    }
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory) {
        perror("tanh_host");
        exit(2);
    }
    return memory;
}

/* ---- On the CPU runtime ---- */

static void set_up_cpu(void)
{
    job.input = input = allocate(job.count, sizeof *input);
    job.output = allocate(job.count, sizeof *input);
    job.trace = allocate(job.trace_size, 1);
}

static double time_on_cpu(void)
{
    struct timespec start, end;
    timespec_get(&start, TIME_UTC);
    check(run_tanh_on_cpu(&job, &error));
    timespec_get(&end, TIME_UTC);
    return difftime(end.tv_sec, start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
}

static double (*time_one_run)(void) = time_on_cpu;

/* ---- Through XRT ---- */

#if HAVE_XRT
static nfp_xrt_kernel *kernel;

static void close_kernel(void)
{
    nfp_xrt_close(kernel);
}

static void *buffer(int argument, size_t size, nfp_xrt_memory memory)
{
    void *data;
    check(nfp_xrt_set_buffer(&data, kernel, argument, size, memory, &error));
    return data;
}

static double time_on_device(void)
{
    double seconds;
    check(nfp_xrt_run(&seconds, kernel, 10000, &error));
    return seconds;
}

static void set_up_device(void)
{
    if (which) {
        char *name;
        check(nfp_xrt_find_kernel(&name, host.xclbin, host.kernel, NULL, &error));
        puts(name);
        free(name);
        exit(0);
    }
    FILE *log = host.verbosity >= 1 ? stdout : NULL;
    check(nfp_xrt_open(&kernel, 0, host.xclbin, host.kernel, log, &error));
    atexit(close_kernel);

    const uint32_t opcode = RUN_OPCODE, count = (uint32_t)instructions.count;
    check(nfp_xrt_set_scalar(kernel, OPCODE, &opcode, sizeof opcode, &error));
    check(nfp_xrt_set_scalar(kernel, INSTRUCTION_COUNT, &count, sizeof count, &error));
    const size_t size = count * sizeof *instructions.words;
    memcpy(buffer(INSTRUCTIONS, size, NFP_XRT_CACHEABLE), instructions.words, size);
    input = buffer(INPUT, job.count * sizeof *input, NFP_XRT_HOST_ONLY);
    job.output = buffer(OUTPUT, job.count * sizeof *input, NFP_XRT_HOST_ONLY);
    job.trace = buffer(TRACE, job.trace_size, NFP_XRT_HOST_ONLY);
    time_one_run = time_on_device;
}
#else
static void set_up_device(void)
{
    fputs("tanh_host: built without XRT, so --xclbin cannot be used\n", stderr);
    exit(2);
}
#endif

/* ---- The test ---- */

static void run(void)
{
    for (int i = 0; i < host.warmup; i++)
        time_one_run();
    double seconds = 0;
    for (int i = 0; i < host.iters; i++)
        seconds += time_one_run();
    printf("%d runs after %d to warm up: %.0f us in all\n", host.iters, host.warmup, 1e6 * seconds);
}

static bool verify(const nfp_tensor *output)
{
    nfp_tensor expected = *output;
    nfp_bf16 *reference = expected.data = allocate(job.count, sizeof *reference);
    for (size_t i = 0; i < job.count; i++)
        reference[i] = nfp_bf16_tanh(input[i]);

    nfp_comparison *result;
    check(nfp_compare(&result, output, &expected, &(nfp_compare_options){.ulps = 1}, &error));
    const bool match = result->match;
    if (!match)
        nfp_comparison_print(stdout, result);
    puts(match ? "PASS" : "FAIL");
    nfp_comparison_free(result);
    free(reference);
    return match;
}

int main(int argc, char **argv)
{
    check(nfp_flags_parse(flags, argc, argv, &error));
    if (host.help) {
        nfp_flags_help(stdout, argv[0], flags);
        return 0;
    }
    check(nfp_check_file("instr", host.instr, &error));
    check(nfp_instructions_load_text(&instructions, host.instr, &error));

    job.instructions = instructions.words;
    job.instruction_count = instructions.count;
    job.count = (size_t)rows * (size_t)columns;
    job.trace_size = (size_t)host.trace_sz;
    if (host.xclbin || which)
        set_up_device();
    else
        set_up_cpu();
    printf("%zu instructions\n", instructions.count);

    nfp_random random = {.seed = (uint64_t)seed};
    for (size_t i = 0; i < job.count; i++)
        input[i] = nfp_random_bf16(&random, nfp_bf16_from_float(8), nfp_bf16_from_float(-4));
    run();

    const nfp_tensor output = {
        .format = NFP_BF16, .rank = 2, .shape = {rows, columns}, .data = job.output};
    puts("output:");
    check(nfp_print(stdout, &output, &(nfp_print_options){.rows = 4, .columns = 4}, &error));
    if (job.trace_size > 0)
        check(nfp_trace_write(host.trace_file, job.trace, job.trace_size, &error));
    return !host.verify || verify(&output) ? 0 : 1;
}
