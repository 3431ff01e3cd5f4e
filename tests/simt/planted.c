/* A reduction, correct or with the mistake that its argument names. It needs nothing but the
 * runtime, so it can be built with any sanitizer and for any processor. */
#include <narrowfp/simt.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GROUPS = 6, LANES = 128 };

static const char *planted = "";
static char *volatile nowhere = (char *)16;

static bool is_planted(const char *mistake)
{
    return strcmp(planted, mistake) == 0;
}

static bool is_culprit(const char *mistake)
{
    return is_planted(mistake) && blockIdx.x == GROUPS - 1 && threadIdx.x == 70;
}

/* clang-format off */
static int recurse(const volatile int *outer) { volatile int pad[64] = {*outer}; return pad[0] ? recurse(pad) + pad[1] : 0; } /* stack */
/* clang-format on */

static void misbehave(const double *values, double *staged)
{
    if (is_culprit("global"))
        *staged = values[GROUPS * LANES]; /* global */
    if (is_culprit("shared"))
        staged[LANES] = 0; /* shared */
    if (is_culprit("far-past-shared"))
        memset(staged + LANES, 0x55, 60000);
    if (is_culprit("crash"))
        *nowhere = 0; /* crash */
    if (is_culprit("libc"))
        printf("%.3s", nowhere); /* libc */
    if (is_culprit("stack"))
        recurse(&(int){1});
    if (is_culprit("barriers"))
        nfp_barrier(); /* barriers */
}

static void add_all(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes)
{
    double sum = 0;
    for (unsigned lane = 0; lane < 64 && lanes >> lane; lane++)
        sum += *(double *)slots[lane];
    *(double *)slots[0] = sum;
}

NFP_KERNEL(reduce, (double *, sums), (const double *, values))
{
    NFP_SHARED double wave_sums[LANES / 32];
    double *staged = nfp_dynamic_shared();
    const double own = values[blockIdx.x * LANES + threadIdx.x];
    staged[threadIdx.x] = own; /* racing write */
    misbehave(values, staged);
    if (!is_planted("race"))
        nfp_barrier();
    double sum = staged[LANES - 1 - threadIdx.x]; /* race */
    sum += nfp_wave_shuffle(own, nfp_lane_in_wave() ^ 1, NFP_ACTIVE_LANES);
    nfp_wave_exchange(add_all, &sum, NFP_ALL_LANES, NFP_HERE);
    if (nfp_lane_in_wave() == 0)
        wave_sums[threadIdx.x / (unsigned)warpSize] = sum;
    if (!is_planted("static-race"))
        nfp_barrier();
    if (threadIdx.x == 0)
        for (int wave = 0; wave < LANES / warpSize; wave++)
            sums[blockIdx.x] += wave_sums[wave]; /* static-race */
}

int main(int count, char **arguments)
{
    if (count > 1)
        planted = arguments[1];
    double *values = nfp_device_allocate(sizeof(double[GROUPS * LANES]));
    double sums[GROUPS] = {0};
    for (int i = 0; i < GROUPS * LANES; i++)
        values[i] = i;
    nfp_launch launch = {
        .grid = {GROUPS}, .group = {LANES}, .shared_bytes = sizeof(double[LANES]), .threads = 2};
    nfp_error error;
    nfp_status status = NFP_OK;
    for (launch.wave_size = 64; launch.wave_size >= 32 && status == NFP_OK; launch.wave_size /= 2)
        status = launch_reduce(&launch, sums, values, &error);
    nfp_device_free(values);
    if (status != NFP_OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    for (int group = 0; group < GROUPS; group++)
        printf("%g\n", sums[group]);
    return EXIT_SUCCESS;
}
