/* Wave operations. Each expected value is what lanes in lockstep would get. */
#include "support.h"

#include <narrowfp/simt.h>

enum { LANES = 64, ROUNDS = 4 };

#define ACTIVE() nfp_wave_ballot(true, NFP_ACTIVE_LANES)

static const nfp_launch one_wave = {.grid = {1}, .group = {LANES}, .wave_size = LANES};

static bool is_in(uint64_t lanes, unsigned lane)
{
    return lanes >> lane & 1;
}

static bool has_me(uint64_t lanes)
{
    return is_in(lanes, threadIdx.x);
}

static void assert_seen(const uint64_t *seen, uint64_t by, uint64_t expected)
{
    for (unsigned lane = 0; lane < LANES; lane++)
        if (is_in(by, lane))
            assert_int_equal(seen[lane], expected);
}

NFP_KERNEL(sum_each_wave, (float *, sums))
{
    float sum = (float)threadIdx.x;
    for (unsigned step = 1; step < (unsigned)warpSize; step *= 2)
        sum += nfp_wave_shuffle(sum, nfp_lane_in_wave() ^ step, NFP_ALL_LANES);
    sums[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

TEST(shuffles_stay_in_their_wave)
{
    enum { GROUP = 192, GROUPS = 5 };
    for (uint32_t size = 32; size <= 64; size *= 2) {
        float sums[GROUPS * GROUP];
        const nfp_launch launch = {.grid = {GROUPS}, .group = {GROUP}, .wave_size = size};
        assert_ok(launch_sum_each_wave(&launch, sums, &error));
        for (uint32_t i = 0; i < GROUPS * GROUP; i++)
            assert_int_equal(sums[i], i % GROUP / size * size * size + size * (size - 1) / 2);
    }
}

NFP_KERNEL(shuffle_from_next, (int64_t *, got), (uint64_t, staying), (uint64_t, mask))
{
    if (has_me(staying))
        got[threadIdx.x] = nfp_wave_shuffle(-1 - (int64_t)threadIdx.x, threadIdx.x + 1, mask);
}

TEST(a_lane_that_has_returned_gives_zero)
{
    for (int round = 0; round < 50; round++) {
        const uint64_t staying = random_bits(), mask = round % 2 ? NFP_ALL_LANES : NFP_ACTIVE_LANES;
        int64_t got[LANES];
        assert_ok(launch_shuffle_from_next(&one_wave, got, staying, mask, &error));
        for (int lane = 0, next = 1; lane < LANES; lane++, next = (lane + 1) % LANES)
            if (is_in(staying, lane))
                assert_int_equal(got[lane], is_in(staying, next) ? -1 - next : 0);
    }
}

NFP_KERNEL(ballot_all, (uint64_t *, seen))
{
    seen[threadIdx.x] = nfp_wave_ballot(true, NFP_ALL_LANES);
}

TEST(the_last_wave_may_be_short)
{
    uint64_t seen[69];
    const nfp_launch launch = {.grid = {1}, .group = {69}, .wave_size = 32};
    assert_ok(launch_ballot_all(&launch, seen, &error));
    for (int lane = 0; lane < 69; lane++)
        assert_int_equal(seen[lane], lane < 64 ? 0xFFFFFFFF : 0x1F);
}

NFP_KERNEL(branch, (uint64_t *, seen), (uint64_t, outer), (uint64_t, inner))
{
    uint64_t *mine = seen + threadIdx.x;
    if (has_me(outer)) {
        if (has_me(inner))
            mine[0] = ACTIVE();
        mine[LANES] = ACTIVE();
    } else {
        mine[LANES] = ACTIVE();
    }
    mine[2 * LANES] = ACTIVE();
}

TEST(branches_part_and_join)
{
    for (int round = 0; round < 50; round++) {
        const uint64_t outer = random_bits(), inner = random_bits();
        uint64_t seen[3][LANES];
        assert_ok(launch_branch(&one_wave, (uint64_t *)seen, outer, inner, &error));
        assert_seen(seen[0], outer & inner, outer & inner);
        assert_seen(seen[1], outer, outer);
        assert_seen(seen[1], ~outer, ~outer);
        assert_seen(seen[2], NFP_ALL_LANES, NFP_ALL_LANES);
    }
}

NFP_KERNEL(leave_loop, (uint64_t *, seen), (const uint64_t *, staying))
{
    for (int round = 0; round < ROUNDS && has_me(staying[round]); round++)
        seen[round * LANES + threadIdx.x] = ACTIVE();
    seen[ROUNDS * LANES + threadIdx.x] = ACTIVE();
}

NFP_KERNEL(branch_in_loop, (uint64_t *, seen), (const uint64_t *, taking))
{
    for (int round = 0; round < ROUNDS; round++) {
        if (has_me(taking[round]))
            seen[round * LANES + threadIdx.x] = ACTIVE();
        nfp_wave_rejoin();
    }
}

TEST(loops_part_and_join)
{
    for (int repeat = 0; repeat < 50; repeat++) {
        uint64_t lanes[ROUNDS], seen[ROUNDS + 1][LANES], staying = NFP_ALL_LANES;
        random_fill(lanes, sizeof lanes);
        assert_ok(launch_leave_loop(&one_wave, (uint64_t *)seen, lanes, &error));
        for (int round = 0; round < ROUNDS; round++) {
            staying &= lanes[round];
            assert_seen(seen[round], staying, staying);
        }
        assert_seen(seen[ROUNDS], NFP_ALL_LANES, NFP_ALL_LANES);

        assert_ok(launch_branch_in_loop(&one_wave, (uint64_t *)seen, lanes, &error));
        for (int round = 0; round < ROUNDS; round++)
            assert_seen(seen[round], lanes[round], lanes[round]);
    }
}

static uint64_t active_in_helper(void)
{
    return ACTIVE();
}

NFP_KERNEL(call_helper, (uint64_t *, seen), (uint64_t, taking))
{
    uint64_t *mine = seen + threadIdx.x;
    if (has_me(taking)) {
        mine[0] = active_in_helper();
        mine[LANES] = ACTIVE();
    }
    mine[2 * LANES] = active_in_helper();
}

TEST(two_calls_of_one_function_are_two_places)
{
    if (!NFP_UNOPTIMIZED)
        skip();
    const uint64_t taking = random_bits();
    uint64_t seen[3][LANES];
    assert_ok(launch_call_helper(&one_wave, (uint64_t *)seen, taking, &error));
    assert_seen(seen[0], taking, taking);
    assert_seen(seen[1], taking, taking);
    assert_seen(seen[2], NFP_ALL_LANES, NFP_ALL_LANES);
}

/* Tiles of 8 lanes go round different numbers of times, and meet at one site with their own masks.
 */
NFP_KERNEL(tiles, (uint64_t *, seen))
{
    const unsigned tile = threadIdx.x / 8;
    for (unsigned round = 0; round <= tile; round++)
        seen[threadIdx.x] += nfp_wave_ballot(threadIdx.x % 2, UINT64_C(0xFF) << tile * 8);
    nfp_wave_sync(NFP_ALL_LANES);
}

TEST(masks_keep_tiles_apart)
{
    uint64_t seen[LANES] = {0};
    assert_ok(launch_tiles(&one_wave, seen, &error));
    for (unsigned lane = 0; lane < LANES; lane++)
        assert_int_equal(seen[lane], (UINT64_C(0xAA) << lane / 8 * 8) * (lane / 8 + 1));
}

NFP_KERNEL(match, (uint64_t *, seen), (const uint8_t *, keys))
{
    seen[threadIdx.x] = nfp_wave_match(keys[threadIdx.x] % 5, NFP_ACTIVE_LANES);
}

TEST(match_finds_equal_values)
{
    uint8_t keys[LANES];
    uint64_t seen[LANES];
    random_fill(keys, sizeof keys);
    assert_ok(launch_match(&one_wave, seen, keys, &error));
    for (unsigned a = 0; a < LANES; a++)
        for (unsigned b = 0; b < LANES; b++)
            assert_int_equal(is_in(seen[a], b), keys[a] % 5 == keys[b] % 5);
}

/* As a matrix instruction does, this needs every lane's operand at once. */
static void prefix_sums(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes)
{
    for (unsigned lane = 0, sum = 0; lane < LANES; lane++)
        if (is_in(lanes, lane))
            *(unsigned *)slots[lane] = sum += *(unsigned *)slots[lane];
}

NFP_KERNEL(scan, (uint64_t *, sums))
{
    unsigned value = threadIdx.x;
    nfp_lane_assert(nfp_wave_exchange(prefix_sums, &value, NFP_ALL_LANES, NFP_HERE) == UINT64_MAX);
    sums[threadIdx.x] = value;
}

TEST(an_exchange_combines_once)
{
    uint64_t sums[LANES];
    assert_ok(launch_scan(&one_wave, sums, &error));
    for (unsigned lane = 0; lane < LANES; lane++)
        assert_int_equal(sums[lane], lane * (lane + 1) / 2);
}

NFP_KERNEL(branch_before_barrier, (uint64_t *, seen), (uint64_t, taking))
{
    if (has_me(taking))
        seen[threadIdx.x] = ACTIVE();
    nfp_barrier();
}

TEST(lanes_at_a_barrier_are_not_active)
{
    const uint64_t taking = random_bits();
    uint64_t seen[LANES];
    assert_ok(launch_branch_before_barrier(&one_wave, seen, taking, &error));
    assert_seen(seen, taking, taking);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shuffles_stay_in_their_wave),
        cmocka_unit_test(a_lane_that_has_returned_gives_zero),
        cmocka_unit_test(the_last_wave_may_be_short),
        cmocka_unit_test(branches_part_and_join),
        cmocka_unit_test(loops_part_and_join),
        cmocka_unit_test(two_calls_of_one_function_are_two_places),
        cmocka_unit_test(masks_keep_tiles_apart),
        cmocka_unit_test(match_finds_equal_values),
        cmocka_unit_test(an_exchange_combines_once),
        cmocka_unit_test(lanes_at_a_barrier_are_not_active),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
