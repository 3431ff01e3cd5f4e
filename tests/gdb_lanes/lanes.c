/* The program that the lane tests debug. Its argument picks what it launches. */
#include <narrowfp/simt.h>

#include <stdio.h>
#include <string.h>

static int twice(int number)
{
    nfp_barrier(); /* helper barrier */
    return 2 * number;
}

NFP_KERNEL(staged, (int *, out))
{
    const int flat = (int)nfp_lane_in_group(); /* first line */
    int mine = 1000 * (int)blockIdx.x + flat;
    if (flat == 1)
        return;
    mine += 100000;                                          /* before the barrier */
    nfp_barrier();                                           /* the barrier */
    mine = twice(mine);                                      /* after the barrier */
    out[blockIdx.x * blockDim.x * blockDim.y + flat] = mine; /* the store */
} /* the end */

NFP_KERNEL(plain, (int *, out), (int *, forbidden))
{
    const int flat = (int)nfp_lane_in_group();
    if (flat == 5 && blockIdx.x == 1)
        *forbidden = 1; /* plain crash */
    out[flat] = flat;   /* plain store */
}

NFP_KERNEL(crashing, (int *, forbidden))
{
    const int mine = 7 * (int)threadIdx.x;
    nfp_barrier(); /* crashing barrier */
    if (threadIdx.x == 3)
        *forbidden = mine; /* the crash */
}

NFP_KERNEL(stuck, (unsigned, odd_one))
{
    if (threadIdx.x == odd_one) {
        nfp_barrier(); /* one barrier */
        return;
    }
    if (threadIdx.x < blockDim.x - 1)
        nfp_barrier(); /* another barrier */
}

static int out[1024];

static nfp_status launch_named(const char *name, nfp_error *error)
{
    static int spare;
    const nfp_launch small = {.grid = {2}, .group = {8}, .threads = 1};
    if (strcmp(name, "million") == 0)
        return launch_plain(&(nfp_launch){.grid = {16, 16, 16}, .group = {16, 8, 2}}, out, &spare,
                            error);
    if (strcmp(name, "plain") == 0)
        return launch_plain(&small, out, NULL, error);
    if (strcmp(name, "crashing") == 0)
        return launch_crashing(&small, NULL, error);
    if (strcmp(name, "stuck") == 0)
        return launch_stuck(&small, 2, error);
    const nfp_launch pair = {.grid = {1}, .group = {3}};
    if (strcmp(name, "pair") == 0)
        return launch_staged(&pair, out, error); /* the pair's launch */
    return launch_staged(&(nfp_launch){.grid = {3}, .group = {23, 3}}, out, error);
}

int main(int count, char **arguments)
{
    nfp_error error;
    const nfp_status status = launch_named(count > 1 ? arguments[1] : "", &error);
    if (status != NFP_OK) /* after the launch */
        fprintf(stderr, "%s\n", error.message);
    return status != NFP_OK;
}
