/* Launches, barriers, shared memory and device memory. */
#include "support.h"

#include <narrowfp/simt.h>

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static uint32_t volume(nfp_dim3 size)
{
    return size.x * size.y * size.z;
}

static uint32_t flatten(nfp_dim3 position, nfp_dim3 size)
{
    return (position.z * size.y + position.y) * size.x + position.x;
}

static uint32_t global_index(void)
{
    return flatten(blockIdx, gridDim) * volume(blockDim) + flatten(threadIdx, blockDim);
}

static uint32_t up_to(uint32_t limit)
{
    return 1 + (uint32_t)random_below(limit);
}

static nfp_launch random_launch(void)
{
    return (nfp_launch){.grid = {up_to(5), up_to(4), up_to(3)},
                        .group = {up_to(20), up_to(7), up_to(4)},
                        .wave_size = 32 * up_to(2),
                        .threads = up_to(4)};
}

/* Lanes before `first_waiter` return at once, so the plain loop is left part of the way through. */
NFP_KERNEL(visit, (uint32_t *, visits), (uint32_t, first_waiter))
{
    const uint32_t index = global_index();
    if (nfp_lane_in_group() >= first_waiter && blockIdx.x % 2 == 0)
        nfp_barrier();
    nfp_lane_assert(index == global_index());
    nfp_lane_assert(nfp_lane_in_wave() == flatten(threadIdx, blockDim) % (unsigned)warpSize);
    visits[index]++;
}

TEST(every_lane_runs_once)
{
    for (int round = 0; round < 200; round++) {
        const nfp_launch launch = random_launch();
        const uint32_t count = volume(launch.grid) * volume(launch.group);
        uint32_t *visits = guarded_allocate(count * sizeof *visits);
        memset(visits, 0, count * sizeof *visits);
        assert_ok(launch_visit(&launch, visits, up_to(2 * volume(launch.group)) - 1, &error));
        for (uint32_t i = 0; i < count; i++)
            assert_int_equal(visits[i], 1);
        guarded_free(visits, count * sizeof *visits);
    }
}

NFP_KERNEL(rotate, (uint32_t *, values), (uint32_t, steps))
{
    NFP_SHARED uint32_t fixed[NFP_MAX_GROUP_LANES];
    uint32_t *dynamic = nfp_dynamic_shared();
    const uint32_t lane = nfp_lane_in_group(), next = (lane + 1) % volume(blockDim);
    fixed[lane] = global_index();
    for (uint32_t step = 0; step < steps; step++) {
        nfp_barrier();
        dynamic[lane] = fixed[next];
        nfp_barrier();
        fixed[lane] = dynamic[lane];
    }
    values[global_index()] = fixed[lane];
}

static void check_rotation(nfp_launch launch, uint32_t steps)
{
    const uint32_t lanes = volume(launch.group), count = volume(launch.grid) * lanes;
    launch.shared_bytes = lanes * sizeof(uint32_t);
    uint32_t *values = calloc(count, sizeof *values);
    assert_ok(launch_rotate(&launch, values, steps, &error));
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(values[i], i / lanes * lanes + (i + steps) % lanes);
    free(values);
}

TEST(barriers_order_shared_memory)
{
    for (int round = 0; round < 40; round++)
        check_rotation(random_launch(), up_to(5));
    check_rotation((nfp_launch){.grid = {3, 1, 1}, .group = {1024, 1, 1}}, 3);
    check_rotation((nfp_launch){.grid = {3, 1, 1}, .group = {1, 1, 1}}, 3);
}

static void *rotate_often(void *unused)
{
    for (uint32_t steps = 0; steps < 20; steps++)
        check_rotation((nfp_launch){.grid = {4, 1, 1}, .group = {70, 1, 1}}, steps);
    return unused;
}

TEST(host_threads_launch_at_once)
{
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, rotate_often, NULL), 0);
    rotate_often(NULL);
    pthread_join(other, NULL);
}

NFP_KERNEL(vote, (nfp_tally *, tallies))
{
    tallies[threadIdx.x] = nfp_barrier_vote(threadIdx.x % 3 == 0);
    if (threadIdx.x >= 10)
        return;
    tallies[100 + threadIdx.x] = nfp_barrier_vote(threadIdx.x != 4);
}

TEST(barriers_count_votes_of_live_lanes)
{
    nfp_tally tallies[110];
    assert_ok(launch_vote(&(nfp_launch){.grid = {1}, .group = {100}}, tallies, &error));
    for (int i = 0; i < 110; i++) {
        assert_int_equal(tallies[i].yes, i < 100 ? 34 : 9);
        assert_int_equal(tallies[i].lanes, i < 100 ? 100 : 10);
    }
}

NFP_KERNEL(count_down, (uint32_t *, turn))
{
    while (*turn != threadIdx.x + 1)
        nfp_lane_yield();
    --*turn;
}

TEST(a_lane_can_poll_for_a_later_one)
{
    uint32_t turn = 130;
    assert_ok(launch_count_down(&(nfp_launch){.grid = {1}, .group = {130}}, &turn, &error));
    assert_int_equal(turn, 0);
}

/* Ends only if all the workgroups are running at once. */
NFP_KERNEL(meet, (atomic_uint *, arrived))
{
    ++*arrived;
    while (*arrived < gridDim.x)
        nfp_lane_yield();
}

static bool three_workgroups_meet(void)
{
    unsetenv("NARROWFP_THREADS");
    atomic_uint arrived = 0;
    const nfp_launch launch = {.grid = {3}, .group = {1}, .threads = 3};
    return launch_meet(&launch, &arrived, NULL) == NFP_OK && arrived == 3;
}

TEST(workgroups_share_the_threads)
{
    assert_true(three_workgroups_meet());
}

TEST(a_forked_child_gets_threads_of_its_own)
{
    assert_true(three_workgroups_meet());
    const pid_t child = fork();
    if (child == 0) {
        alarm(30);
        _exit(!three_workgroups_meet());
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

NFP_KERNEL(wait_once, (int, unused))
{
    (void)unused;
    nfp_barrier();
}

static long peak_kib_after(uint32_t groups)
{
    const nfp_launch launch = {.grid = {groups}, .group = {8}, .threads = 1};
    assert_ok(launch_wait_once(&launch, 0, &error));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

TEST(memory_does_not_grow_with_the_grid)
{
    const long small = peak_kib_after(100);
    assert_in_range(peak_kib_after(200000) - small, 0, 512);
}

NFP_KERNEL(add_tiny, (volatile float *, value))
{
    *value += 0x1p-30F;
}

TEST(the_callers_rounding_mode_stays_outside)
{
    float value = 1;
    fesetround(FE_UPWARD);
    assert_ok(launch_add_tiny(&(nfp_launch){.grid = {1}, .group = {1}}, &value, &error));
    assert_int_equal(fegetround(), FE_UPWARD);
    fesetround(FE_TONEAREST);
    assert_true(value == 1);
}

NFP_KERNEL(read_wave_size, (int *, size))
{
    *size = warpSize;
}

TEST(the_wave_size_comes_from_the_launch_then_the_environment)
{
    int size;
    nfp_launch launch = {.grid = {1}, .group = {1}};
    unsetenv("NARROWFP_WAVE_SIZE");
    assert_ok(launch_read_wave_size(&launch, &size, &error));
    assert_int_equal(size, 64);
    setenv("NARROWFP_WAVE_SIZE", "32", 1);
    assert_ok(launch_read_wave_size(&launch, &size, &error));
    assert_int_equal(size, 32);
    setenv("NARROWFP_WAVE_SIZE", "wide", 1);
    assert_refused(launch_read_wave_size(&launch, &size, &error), NFP_ERR_ARGUMENT,
                   "NARROWFP_WAVE_SIZE is 'wide'");
    launch.wave_size = 64;
    assert_ok(launch_read_wave_size(&launch, &size, &error));
    assert_int_equal(size, 64);
    unsetenv("NARROWFP_WAVE_SIZE");
}

TEST(impossible_launches_are_refused)
{
    static const struct {
        nfp_launch launch;
        const char *reason;
    } cases[] = {
        {{.grid = {1}}, "kernel wait_once: the workgroup is [0,1,1]"},
        {{.grid = {1}, .group = {32, 33}}, "expected 1 to 1024 lanes"},
        {{.grid = {1}, .group = {1U << 31, 1U << 31, 4}}, "expected 1 to 1024 lanes"},
        {{.group = {1}}, "the grid is [0,1,1]"},
        {{.grid = {~0U, ~0U, ~0U}, .group = {1}}, "2^63"},
        {{.grid = {1}, .group = {1}, .shared_bytes = 1 << 20}, "over the limit of 262144"},
        {{.grid = {1}, .group = {1}, .wave_size = 16}, "expected 32 or 64"},
        {{.grid = {1}, .group = {1}, .stack_bytes = 100}, "a lane's stack is 1 KiB"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_refused(launch_wait_once(&cases[i].launch, 0, &error), NFP_ERR_ARGUMENT,
                       cases[i].reason);
}

NFP_KERNEL(launch_another, (nfp_status *, status))
{
    *status = launch_wait_once(&(nfp_launch){.grid = {1}, .group = {1}}, 0, NULL);
}

TEST(a_kernel_cannot_launch)
{
    nfp_status status;
    assert_ok(launch_launch_another(&(nfp_launch){.grid = {1}, .group = {1}}, &status, &error));
    assert_int_equal(status, NFP_ERR_UNSUPPORTED);
}

TEST(the_host_is_a_lane_alone)
{
    assert_false(nfp_in_kernel());
    assert_int_equal(nfp_barrier_vote(true).lanes, 1);
    assert_int_equal(nfp_wave_ballot(true, NFP_ALL_LANES), 1);
    assert_int_equal(nfp_wave_shuffle(7, 0, NFP_ALL_LANES), 7);
}

TEST(device_memory_is_aligned_and_tracked)
{
    char *memory = nfp_device_allocate(1000), *empty = nfp_device_allocate(0);
    assert_int_equal((uintptr_t)memory % 256, 0);
    void *start;
    size_t size;
    assert_true(nfp_device_find(&start, &size, memory + 999));
    assert_ptr_equal(start, memory);
    assert_int_equal(size, 1000);
    assert_false(nfp_device_find(NULL, NULL, memory + 1000));
    assert_false(nfp_device_free(memory + 1));
    assert_false(nfp_device_free(&size));
    assert_true(nfp_device_free(memory));
    assert_false(nfp_device_free(memory));
    assert_true(nfp_device_free(empty));
    assert_true(nfp_device_free(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_does_not_grow_with_the_grid), /* first, since it reads a peak */
        cmocka_unit_test(every_lane_runs_once),
        cmocka_unit_test(barriers_order_shared_memory),
        cmocka_unit_test(host_threads_launch_at_once),
        cmocka_unit_test(barriers_count_votes_of_live_lanes),
        cmocka_unit_test(a_lane_can_poll_for_a_later_one),
        cmocka_unit_test(workgroups_share_the_threads),
        cmocka_unit_test(a_forked_child_gets_threads_of_its_own),
        cmocka_unit_test(the_callers_rounding_mode_stays_outside),
        cmocka_unit_test(the_wave_size_comes_from_the_launch_then_the_environment),
        cmocka_unit_test(impossible_launches_are_refused),
        cmocka_unit_test(a_kernel_cannot_launch),
        cmocka_unit_test(the_host_is_a_lane_alone),
        cmocka_unit_test(device_memory_is_aligned_and_tracked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
