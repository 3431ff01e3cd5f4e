#include "twins.h"

#include <math.h>

/* The linker sends every call of nfp_compare here, which shows when the GPU gives up. */
static unsigned comparisons_on_host;
__typeof__(nfp_compare) __real_nfp_compare, __wrap_nfp_compare;

nfp_status __wrap_nfp_compare(nfp_comparison **result, const nfp_tensor *actual,
                              const nfp_tensor *expected, const nfp_compare_options *options,
                              nfp_error *error)
{
    comparisons_on_host++;
    return __real_nfp_compare(result, actual, expected, options, error);
}

/* It may leave to the host 64-bit integers, and a choice among rules that give the same values. */
static bool is_for_the_gpu(const nfp_comparison *host, const nfp_compare_options *options)
{
    const nfp_format formats[] = {host->actual.format, host->expected.format};
    for (size_t i = 0; i < NFP_COUNT_OF(formats); i++)
        if (formats[i] == NFP_I64 || formats[i] == NFP_U64)
            return false;
    return !host->details && host->elements > 0 && host->scale_rule == options->rounding.scale_rule;
}

static nfp_compare_options any_tolerance(void)
{
    nfp_compare_options options = {.bits = one_in(6), .thorough = one_in(30)};
    if (one_in(4))
        options.ulps = (uint64_t)ONE_OF(1, 1, 2, 16, 1 << 30);
    if (one_in(4))
        options.rtol = ldexp(1, ONE_OF(-24, -10, -7, -3, -1, 0, 1));
    if (one_in(4))
        options.atol = ldexp(1, ONE_OF(-140, -20, -7, 0, 10, 200));
    return options;
}

/* Flips a few bits, most often the last one of a code. */
static void disturb(twins *pair)
{
    nfp_tensor_size size;
    (void)nfp_tensor_measure(&size, &pair->host, NULL);
    const uint64_t width = nfp_divide_up((uint64_t)nfp_format_describe(pair->host.format)->bits, 8);
    for (uint64_t flips = (uint64_t)ONE_OF(0, 0, 1, 1, 5); flips > 0 && size.data_bytes > 0;
         flips--) {
        uint8_t *code = (uint8_t *)pair->host.data +
                        (one_in(4) ? size.data_bytes - 1 : below(size.data_bytes)) / width * width;
        if (one_in(6))
            code[width - 1] ^= 0x80;
        else
            code[0] ^= (uint8_t)ONE_OF(1, 1, 1, 2, 3);
    }
    if (size.scale_bytes > 0 && one_in(8))
        ((uint8_t *)pair->host.scales)[below(size.scale_bytes)] ^= 1;
    send_twin(pair);
}

static void add_leading_one(nfp_tensor *tensor)
{
    memmove(tensor->shape + 1, tensor->shape, tensor->rank++ * sizeof *tensor->shape);
    tensor->shape[0] = 1;
}

static bool is_near(double a, double b, double allowance)
{
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= allowance;
}

static void expect_same_comparison(const nfp_comparison *host, const nfp_comparison *gpu)
{
    expect(host->match == gpu->match && host->mismatches == gpu->mismatches &&
               host->elements == gpu->elements && host->same_shape == gpu->same_shape &&
               !host->details == !gpu->details,
           "the verdicts differ");
    expect(host->scale_rule == gpu->scale_rule, "the scale rules differ");
    expect(host->zeros_would_pass == gpu->zeros_would_pass, "they differ on zeros");
    expect(is_near(host->largest_error, gpu->largest_error, 1e-6 * host->largest_error) &&
               is_near(host->bias, gpu->bias, 1e-5 * host->largest_error) &&
               is_near(host->sqnr, gpu->sqnr, 1e-3),
           "the figures differ");
}

bool compare_case(void)
{
    const nfp_tensor shape = {.rank = 2,
                              .shape = {below(34), one_in(2) ? below(140) : 32 * below(5)}};
    const nfp_format format =
        one_in(2) ? any_format() : (nfp_format)ONE_OF(NFP_F32, NFP_BF16, NFP_F16);
    const nfp_format wanted = one_in(2) ? format : one_in(2) ? NFP_F32 : any_format();
    twins expected = twins_of_values(described(wanted, &shape), any_flavour());
    twins actual =
        make_twins(format == wanted && !one_in(4) ? expected.host : described(format, &shape));

    nfp_compare_options options = any_tolerance();
    nfp_options rounding = {.rounding = one_in(8) ? NFP_ROUND_ZERO : NFP_ROUND_DEFAULT};
    if (nfp_format_describe(format)->scale == NFP_E8M0 && format != wanted)
        rounding.scale_rule = (nfp_scale_rule)below(NFP_SCALE_CEIL + 1);
    (void)nfp_convert(&actual.host, &expected.host, &rounding, NULL);
    disturb(&actual);
    if (one_in(2))
        options.rounding = rounding;
    if (one_in(8)) {
        add_leading_one(&expected.host);
        add_leading_one(&expected.gpu);
    }

    nfp_compare_options gpu_options = options;
    twins bound;
    if (one_in(8)) {
        bound = make_twins(described(NFP_E8M0, &shape));
        memset(bound.host.data, ONE_OF(100, 122, 127, 140), shape.shape[0] * shape.shape[1]);
        send_twin(&bound);
        options.bound = &bound.host;
        gpu_options.bound = &bound.gpu;
    }
    note_tensor("actual", &actual.gpu);
    note_tensor("expected", &expected.gpu);
    note_options(&options.rounding);

    nfp_comparison *on_host = NULL, *on_gpu = NULL;
    nfp_error host_error = {0}, gpu_error = {0};
    comparisons_on_host = 0;
    const bool accepted = expect_same_outcome(
        nfp_compare(&on_host, &actual.host, &expected.host, &options, &host_error), &host_error,
        nfp_cuda_compare(&on_gpu, &actual.gpu, &expected.gpu, &gpu_options, NULL, &gpu_error),
        &gpu_error);
    if (accepted)
        expect_same_comparison(on_host, on_gpu);
    if (accepted && is_for_the_gpu(on_host, &options))
        expect(comparisons_on_host == 1, "the GPU did not settle a match");
    nfp_comparison_free(on_host);
    nfp_comparison_free(on_gpu);
    return accepted;
}
