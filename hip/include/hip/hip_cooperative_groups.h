/* Cooperative groups: thread blocks, tiles of a wave, and the lanes that happen to be together. */
#ifndef NARROWFP_HIP_COOPERATIVE_GROUPS_H
#define NARROWFP_HIP_COOPERATIVE_GROUPS_H

#include <hip/hip_runtime.h>

namespace cooperative_groups {

/* Any group. The kinds below add no data, so each can be passed as this by value. */
class thread_group {
public:
    unsigned thread_rank() const { return rank; }
    unsigned num_threads() const { return count; }
    unsigned size() const { return count; }
    bool is_valid() const { return true; }

    void sync(NFP_HIP_CALLER) const
    {
        if (lanes)
            __syncwarp(lanes, site);
        else if (count == block_size())
            __syncthreads(site);
        else
            nfp_lane_fail(NFP_FAULT_TRAP, "a grid of several workgroups cannot synchronise", site);
    }

protected:
    thread_group(unsigned own_rank, unsigned total) : rank(own_rank), count(total) {}
    static unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }

    unsigned rank, count;
    unsigned long long lanes = 0; /* Of a group within one wave. */
    unsigned sibling_rank = 0, sibling_count = 1;

    friend class coalesced_group;
};

class thread_block : public thread_group {
public:
    struct arrival_token {};

    thread_block() : thread_group(nfp_lane_in_group(), block_size()) {}
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 group_dim() { return blockDim; }
    static dim3 dim_threads() { return blockDim; }

    /* All the waiting is done in the second half, which is one of the orders allowed. */
    arrival_token barrier_arrive() const { return {}; }
    void barrier_wait(arrival_token &&, NFP_HIP_CALLER) const { sync(site); }
};

class grid_group : public thread_group {
public:
    grid_group()
        : thread_group(block_rank() * block_size() + nfp_lane_in_group(),
                       num_blocks() * block_size())
    {
    }
    static unsigned num_blocks() { return gridDim.x * gridDim.y * gridDim.z; }
    static unsigned block_rank()
    {
        return (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    }
    static dim3 group_dim() { return gridDim; }
};

/* Some lanes of one wave. Shuffles and ballots count by rank in the group. */
class coalesced_group : public thread_group {
public:
    explicit coalesced_group(unsigned long long members)
        : thread_group(__popcll(members & __lanemask_lt()), __popcll(members))
    {
        lanes = members;
    }

    /* The caller's tile, when `parent` is cut into runs of `tile_size` ranks. */
    coalesced_group(const thread_group &parent, unsigned tile_size, nfp_site site)
        : coalesced_group(tile_of(parent, tile_size, site))
    {
        sibling_rank = parent.rank / tile_size;
        sibling_count = (parent.count + tile_size - 1) / tile_size;
    }

    unsigned meta_group_rank() const { return sibling_rank; }
    unsigned meta_group_size() const { return sibling_count; }

    template <class T>
    T shfl(T value, int source, NFP_HIP_CALLER) const
    {
        return from_rank(value, unsigned(source) % count, site);
    }
    template <class T>
    T shfl_up(T value, unsigned delta, NFP_HIP_CALLER) const
    {
        return from_rank(value, delta <= rank ? rank - delta : rank, site);
    }
    template <class T>
    T shfl_down(T value, unsigned delta, NFP_HIP_CALLER) const
    {
        return from_rank(value, delta < count - rank ? rank + delta : rank, site);
    }
    template <class T>
    T shfl_xor(T value, unsigned flip, NFP_HIP_CALLER) const
    {
        return from_rank(value, (rank ^ flip) < count ? rank ^ flip : rank, site);
    }

    int any(int vote, NFP_HIP_CALLER) const { return __any_sync(lanes, vote, site); }
    int all(int vote, NFP_HIP_CALLER) const { return __all_sync(lanes, vote, site); }
    unsigned long long ballot(int vote, NFP_HIP_CALLER) const
    {
        return ranks_of(__ballot_sync(lanes, vote, site));
    }
    template <class T>
    unsigned long long match_any(T value, NFP_HIP_CALLER) const
    {
        return ranks_of(__match_any_sync(lanes, value, site));
    }
    template <class T>
    unsigned long long match_all(T value, int &all_same, NFP_HIP_CALLER) const
    {
        return ranks_of(__match_all_sync(lanes, value, &all_same, site));
    }

    template <class Label>
    friend coalesced_group narrowed(const coalesced_group &parent, Label label, nfp_site site)
    {
        return coalesced_group(__match_any_sync(parent.lanes, label, site));
    }

private:
    static unsigned long long without_lowest(unsigned long long mask, unsigned bits)
    {
        for (; bits > 0; bits--)
            mask &= mask - 1;
        return mask;
    }

    static unsigned long long tile_of(const thread_group &parent, unsigned tile_size, nfp_site site)
    {
        if (__popc(tile_size) != 1 || tile_size > unsigned(warpSize))
            nfp_lane_fail(NFP_FAULT_TRAP, "a tile's size must be a power of two, at most warpSize",
                          site);
        unsigned long long members = parent.lanes;
        if (!members) { /* The caller's wave, which may be a workgroup's short last one. */
            const unsigned rest = block_size() - (nfp_lane_in_group() - __lane_id());
            members = ~0ULL >> (64 - min(rest, unsigned(warpSize)));
        }
        members = without_lowest(members, __popcll(members & __lanemask_lt()) & -tile_size);
        return members ^ without_lowest(members, tile_size);
    }

    template <class T>
    T from_rank(T value, unsigned source, nfp_site site) const
    {
        const unsigned lane = __builtin_ctzll(without_lowest(lanes, source));
        return narrowfp::hip::read_lane(value, lane, lanes, site);
    }

    unsigned long long ranks_of(unsigned long long chosen) const
    {
        unsigned long long ranks = 0;
        for (; chosen; chosen &= chosen - 1)
            ranks |= 1ULL << __popcll(lanes & ((chosen & -chosen) - 1));
        return ranks;
    }
};

template <unsigned Size, class Parent = void>
class thread_block_tile : public coalesced_group {
public:
    thread_block_tile(const thread_group &parent, nfp_site site)
        : coalesced_group(parent, Size, site)
    {
    }
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other> &other) : coalesced_group(other)
    {
    }
    static constexpr unsigned num_threads() { return Size; }
    static constexpr unsigned size() { return Size; }
};

/* ---- Making groups */

inline thread_block this_thread_block()
{
    return {};
}

inline grid_group this_grid()
{
    return {};
}

inline coalesced_group coalesced_threads(NFP_HIP_CALLER)
{
    return coalesced_group(__activemask(site));
}

template <unsigned Size, class Parent>
thread_block_tile<Size, Parent> tiled_partition(const Parent &parent, NFP_HIP_CALLER)
{
    return {parent, site};
}

inline coalesced_group tiled_partition(const thread_group &parent, unsigned size, NFP_HIP_CALLER)
{
    return {parent, size, site};
}

template <class Label>
coalesced_group labeled_partition(const coalesced_group &parent, Label label, NFP_HIP_CALLER)
{
    return narrowed(parent, label, site);
}

inline coalesced_group binary_partition(const coalesced_group &parent, bool side, NFP_HIP_CALLER)
{
    return narrowed(parent, side, site);
}

inline void sync(const thread_group &group, NFP_HIP_CALLER)
{
    group.sync(site);
}

inline unsigned thread_rank(const thread_group &group)
{
    return group.thread_rank();
}

inline unsigned group_size(const thread_group &group)
{
    return group.size();
}

} // namespace cooperative_groups

#include <hip/detail/collectives.h>

#endif
