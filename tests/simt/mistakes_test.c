/* Planted mistakes must be reported with their workgroup, lane and line, and leave no harm. */
#include "support.h"

#include <narrowfp/simt.h>

#include <signal.h>
#include <stdio.h>

typedef enum mistake {
    NONE,
    TWO_BARRIERS,
    MASK_AND_BARRIER,
    MASK_WITHOUT_SELF,
    ASSERTION,
    BAD_ADDRESS,
    NO_SHARED_MEMORY,
    TRAP,
    RECURSION,
} mistake;

static _Atomic int planted_line;

static void plant(int line)
{
    planted_line = line;
}

#define PLANTED(...) (plant(__LINE__), __VA_ARGS__)

/* clang-format off */
static int recurse(const volatile int *outer) { volatile int pad[64] = {*outer}; return pad[0] ? PLANTED(recurse(pad)) + pad[1] : 0; }
/* clang-format on */

/* Every workgroup from (2,1,0) on goes wrong, in thread [5,2,0]: lane 5 of wave 1. */
NFP_KERNEL(faulty, (mistake, planted), (bool, waits_first), (volatile int *, forbidden))
{
    if (waits_first)
        nfp_barrier();
    const bool is_culprit = blockIdx.y * gridDim.x + blockIdx.x >= 6 && nfp_lane_in_group() == 69;
    switch (is_culprit ? planted : NONE) {
    case TWO_BARRIERS:
        PLANTED(nfp_barrier());
        break;
    case MASK_AND_BARRIER:
        PLANTED(nfp_wave_sync(NFP_ALL_LANES));
        break;
    case MASK_WITHOUT_SELF:
        PLANTED(nfp_wave_sync(3));
        break;
    case ASSERTION:
        PLANTED(nfp_lane_assert(threadIdx.x != 5));
        break;
    case BAD_ADDRESS:
        PLANTED(*forbidden = 1);
        break;
    case NO_SHARED_MEMORY:
        PLANTED(((volatile int *)nfp_dynamic_shared())[threadIdx.x] = 1);
        break;
    case TRAP:
        PLANTED(__builtin_trap());
    case RECURSION:
        recurse(&(int){1});
        break;
    case NONE:
        if (planted == TWO_BARRIERS || planted == MASK_AND_BARRIER)
            nfp_barrier();
    }
}

static void assert_mentions(const nfp_error *error, const char *text)
{
    if (!strstr(error->message, text))
        fail_msg("expected \"%s\" in \"%s\"", text, error->message);
}

static void check(mistake planted, nfp_fault expected, const char *what)
{
    int *guarded = guarded_allocate(sizeof *guarded);
    for (int waits_first = 0; waits_first < 2; waits_first++) {
        nfp_fault fault;
        const nfp_launch launch = {
            .grid = {4, 5}, .group = {32, 4}, .wave_size = 64, .threads = 3, .fault = &fault};
        nfp_error why;
        assert_int_equal(launch_faulty(&launch, planted, waits_first, guarded + 1, &why),
                         NFP_ERR_KERNEL);
        assert_int_equal(fault, expected);
        char place[64];
        snprintf(place, sizeof place, "mistakes_test.c:%d", planted_line);
        assert_mentions(&why, "kernel faulty, workgroup (2,1,0)");
        assert_mentions(&why, "lane 5 of wave 1, thread [5,2,0]");
        assert_mentions(&why, what);
        assert_mentions(&why, place);

        assert_ok(launch_faulty(&launch, NONE, true, NULL, &error));
        assert_int_equal(fault, NFP_FAULT_NONE);
    }
    guarded_free(guarded, sizeof *guarded);
}

TEST(different_barriers)
{
    check(TWO_BARRIERS, NFP_FAULT_DEADLOCK, "at different barriers");
    check(TWO_BARRIERS, NFP_FAULT_DEADLOCK, "thread [0,0,0] and 126 more: barrier at");
}

TEST(wrong_masks)
{
    check(MASK_AND_BARRIER, NFP_FAULT_DEADLOCK, "wave operation with mask 0xffffffffffffffff");
    check(MASK_WITHOUT_SELF, NFP_FAULT_DEADLOCK, "the mask 0x3 leaves out its own lane");
}

TEST(assertion)
{
    check(ASSERTION, NFP_FAULT_ASSERT, "assertion `threadIdx.x != 5' failed");
}

TEST(crashes)
{
    check(BAD_ADDRESS, NFP_FAULT_ADDRESS, "illegal memory access (address 0x");
    check(NO_SHARED_MEMORY, NFP_FAULT_ADDRESS, "the launch asked for none");
    check(TRAP, NFP_FAULT_TRAP, "trap");
}

TEST(stack_overflow)
{
    check(RECURSION, NFP_FAULT_STACK, "stack overflow (a lane has 256 KiB");
}

NFP_KERNEL(big_array, (char *, out))
{
    volatile char array[600 * 1024];
    array[threadIdx.x] = 1;
    *out = array[threadIdx.x];
}

TEST(a_larger_stack_can_be_asked_for)
{
    char out = 0;
    nfp_launch launch = {.grid = {1}, .group = {2}};
    assert_refused(launch_big_array(&launch, &out, &error), NFP_ERR_KERNEL, "stack overflow");
    launch.stack_bytes = 700 * 1024;
    assert_ok(launch_big_array(&launch, &out, &error));
    assert_int_equal(out, 1);
}

TEST(the_programs_own_handler_is_put_back)
{
    struct sigaction before, after;
    sigaction(SIGSEGV, NULL, &before);
    check(TRAP, NFP_FAULT_TRAP, "trap");
    sigaction(SIGSEGV, NULL, &after);
    assert_true(before.sa_handler == after.sa_handler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(different_barriers),
        cmocka_unit_test(wrong_masks),
        cmocka_unit_test(assertion),
        cmocka_unit_test(crashes),
        cmocka_unit_test(stack_overflow),
        cmocka_unit_test(a_larger_stack_can_be_asked_for),
        cmocka_unit_test(the_programs_own_handler_is_put_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
