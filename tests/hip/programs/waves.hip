// Barriers, shuffles, votes and cooperative groups. The expected values follow HIP's manual, with
// diverged lanes as a GPU runs them: each branch alone, and together again after it.
#include "check.h"

#include <hip/hip_cooperative_groups.h>

namespace cg = cooperative_groups;
using mask = unsigned long long;

#define LANE int(threadIdx.x % warpSize)

template <class Test>
__device__ mask lanes_where(Test test)
{
    mask lanes = 0;
    for (int lane = 0; lane < warpSize; lane++)
        lanes |= mask(bool(test(lane))) << lane;
    return lanes;
}
#define WHERE(condition) lanes_where([=]([[maybe_unused]] int l) { return condition; })

__global__ void barriers()
{
    if (threadIdx.x >= 100)
        return;
    CHECK(__syncthreads_count(threadIdx.x % 3 == 0) == 34);
    CHECK(__syncthreads_and(threadIdx.x < 100) == 1);
    CHECK(__syncthreads_and(threadIdx.x < 99) == 0);
    CHECK(__syncthreads_or(threadIdx.x == 99) == 1);
    CHECK(__syncthreads_or(threadIdx.x == 100) == 0);
}

__global__ void shuffles()
{
    const int lane = LANE;
    CHECK(int(__lane_id()) == lane);
    CHECK(int(__builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0))) == lane);
    CHECK(__lanemask_lt() == WHERE(l < lane) && __lanemask_gt() == WHERE(l > lane));
    for (int width = 1; width <= warpSize; width *= 4) {
        const int first = lane / width * width, end = first + width;
        for (int n : {0, 1, 3, 16, 31}) {
            CHECK(__shfl(lane, n, width) == first + n % width);
            CHECK(__shfl_up(lane, n, width) == (lane - n >= first ? lane - n : lane));
            CHECK(__shfl_down(lane, n, width) == (lane + n < end ? lane + n : lane));
            CHECK(__shfl_xor(lane, n, width) == ((lane ^ n) < end ? lane ^ n : lane));
        }
    }
    CHECK(__shfl_xor(lane + 0.1, 1) == (lane ^ 1) + 0.1);
    CHECK(__shfl(make_int3(lane, 1, -lane), 2) == make_int3(2, 1, -2));
    CHECK(__shfl_sync(~0ULL, mask(lane) << 40, -1) == mask(warpSize - 1) << 40);
    CHECK(__builtin_amdgcn_ds_bpermute(4 * (lane ^ 5), lane) == (lane ^ 5));
}

__global__ void votes()
{
    const int lane = LANE;
    int same;
    if (lane == 5)
        return;
    CHECK(__ballot(lane % 2) == WHERE(l % 2 && l != 5));
    CHECK(__all(lane != 5) && !__all(lane != 6) && __any(lane == 6) && !__any(lane == 5));
    CHECK(__match_any(lane / 4) == WHERE(l / 4 == lane / 4 && l != 5));
    CHECK(__match_all(1.5, &same) == WHERE(l != 5) && same);
    CHECK(__match_all(lane, &same) == 0 && !same);
    if (lane >= 8 && lane < 12) {
        CHECK(__builtin_amdgcn_readfirstlane(lane) == 8);
        CHECK(__reduce_add_sync(0xF00, lane) == 38 && __reduce_xor_sync(0xF00, 1 << lane) == 0xF00);
        CHECK(__reduce_min_sync(0xF00, -lane) == -11 && __reduce_max_sync(0xF00, lane) == 11);
        CHECK(__reduce_and_sync(0xF00, lane) == 8 && __reduce_or_sync(0xF00, lane) == 11);
        CHECK(__ballot_sync(0xF00, lane & 1) == 0xA00 && __all_sync(0xF00, lane > 7));
    }
}

__device__ mask active()
{
    return __activemask();
}
__device__ mask declared_first();

template <class T>
struct wrapper {
    __device__ T get() const { return active(); }
};

__global__ void branches()
{
    const int lane = LANE;
    const auto lambda = [] { return __ballot(1); };
    if (lane % 3 == 0)
        CHECK(__activemask() == WHERE(l % 3 == 0));
    CHECK(active() == WHERE(true)); // Its operation stands earlier in the file than that one.
    if (lane < 7)
        CHECK(active() == WHERE(l < 7));
    else
        CHECK(active() == WHERE(l >= 7));
    CHECK((lane & 1 ? __activemask() : __activemask()) == WHERE((l & 1) == (lane & 1)));
    if (lane > 20)
        CHECK(declared_first() == WHERE(l > 20));
    CHECK(lambda() == WHERE(true));
    if (lane == 2)
        CHECK(lambda() == 4);
    CHECK(wrapper<mask>().get() == WHERE(true));
    CHECK(__shfl(lane < 4 ? int(__activemask()) : 0, 0) == 15);
}

__device__ mask declared_first()
{
    const mask entered = active();
    if (LANE & 1)
        CHECK(active() == (entered & WHERE(l & 1)));
    return active();
}

__global__ void loops()
{
    const int lane = LANE;
    int turn;
    for (turn = 0; turn < 4; turn++)
        if (lane % 4 == turn)
            CHECK(__activemask() == WHERE(l % 4 == turn));
    while (turn-- > 0) {
        if (lane % 4 != turn)
            continue;
        CHECK(active() == WHERE(l % 4 == turn));
    }
    do
        if (lane % 3 == ++turn)
            CHECK(__activemask() == WHERE(l % 3 == turn));
    while (turn < 2);
    for (int chosen : {1, 0})
        if (lane % 2 == chosen)
            CHECK(__activemask() == WHERE(l % 2 == chosen));
    for (int row = 0; row < 2; row++)
        for (int column = 0; column < lane % 3;)
            if (column++ == row)
                CHECK(__activemask() == WHERE(l % 3 > row));
    for (turn = 0;; turn++) {
        if (turn == lane % 5)
            break;
        CHECK(__activemask() == WHERE(l % 5 > turn));
    }
    CHECK(active() == WHERE(true));
}

__device__ int sum_through(cg::thread_group group, int *scratch)
{
    scratch[group.thread_rank()] = threadIdx.x;
    cg::sync(group);
    int sum = 0;
    for (unsigned i = 0; i < group.size(); i++)
        sum += scratch[i];
    group.sync();
    return sum;
}

__global__ void groups(const int *source)
{
    __shared__ int scratch[80];
    const cg::thread_block block = cg::this_thread_block();
    const int self = threadIdx.x, rank = self % 16, first = self - rank;
    CHECK(sum_through(block, scratch) == 79 * 80 / 2);
    CHECK(cg::this_grid().thread_rank() == blockIdx.x * 80 + self && cg::this_grid().size() == 160);

    const cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
    CHECK(int(tile.thread_rank()) == rank && int(tile.meta_group_rank()) == self / 16);
    CHECK(tile.meta_group_size() == 5);
    CHECK(sum_through(tile, scratch + first) == 16 * first + 120);
    CHECK(tile.shfl(self, 3) == first + 3 && tile.shfl_xor(self, 9) == (self ^ 9));
    CHECK(tile.shfl_down(self, 4) == self + 4 * (rank < 12));
    CHECK(tile.ballot(rank < 3) == 7 && tile.any(rank == 0) && !tile.all(rank == 0));
    CHECK(cg::inclusive_scan(tile, rank) == rank * (rank + 1) / 2);
    CHECK(cg::exclusive_scan(tile, 2) == 2 * rank);
    CHECK(cg::reduce(tile, self, cg::greater<int>()) == first + 15);
    CHECK(cg::reduce(cg::tiled_partition(tile, 4), self, cg::less<int>()) == self / 4 * 4);
    CHECK(cg::binary_partition(tile, rank < 5).size() == (rank < 5 ? 5 : 11));
    if (self < 32 && self % 3 == 0) {
        const cg::coalesced_group some = cg::coalesced_threads();
        CHECK(some.size() == 11 && int(some.thread_rank()) == self / 3);
        CHECK(some.shfl(self, 4) == 12 && some.match_any(self < 9) == (self < 9 ? 7 : 0x7F8));
    }

    block.sync();
    cg::memcpy_async(block, scratch, source, 3 * sizeof(int));
    block.barrier_wait(block.barrier_arrive());
    CHECK(scratch[0] == 11 && scratch[2] == 33 && scratch[3] == 3);
}

// The first lane polls for the last, which has not started yet.
__global__ void polling(int *flag)
{
    if (threadIdx.x == 0)
        while (atomicAdd(flag, 0) == 0) {
        }
    if (threadIdx.x == blockDim.x - 1)
        CHECK(atomicExch(flag, 1) == 0);
}

__device__ void give_up()
{
    if (active())
        __trap();
}

// It leaves half its lanes inside a call, which later kernels must not inherit.
__global__ void cut_short()
{
    if (LANE & 1)
        give_up();
}

// With an argument, a failed launch comes first.
int main(int count, char **)
{
    const int source[] = {11, 22, 33};
    int flag = 0;
    if (count > 1) {
        cut_short<<<8, 128>>>();
        CHECK(hipGetLastError() == hipErrorLaunchFailure && hipDeviceReset() == hipSuccess);
    }
    barriers<<<2, 128>>>();
    shuffles<<<2, 128>>>();
    votes<<<2, 128>>>();
    branches<<<2, 128>>>();
    loops<<<2, 128>>>();
    groups<<<2, 80>>>(source);
    polling<<<1, 128>>>(&flag);
    return verdict();
}
