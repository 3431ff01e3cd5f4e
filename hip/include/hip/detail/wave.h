/* Barriers, and the operations that the lanes of a wave do together.
 *
 * Each takes its caller's file and line as a hidden last argument. The runtime tells diverged lanes
 * apart by it, and names it when they wait for each other in vain. */
#ifndef NARROWFP_HIP_WAVE_H
#define NARROWFP_HIP_WAVE_H

#include <hip/detail/arithmetic.h>
#include <hip/detail/place.h>

/* ---- Workgroups */

inline void __syncthreads(NFP_HIP_CALLER)
{
    nfp_barrier_at(false, site);
}

inline int __syncthreads_count(int predicate, NFP_HIP_CALLER)
{
    return int(nfp_barrier_at(predicate, site).yes);
}

inline int __syncthreads_and(int predicate, NFP_HIP_CALLER)
{
    return __syncthreads_count(!predicate, site) == 0;
}

inline int __syncthreads_or(int predicate, NFP_HIP_CALLER)
{
    return __syncthreads_count(predicate, site) != 0;
}

[[noreturn]] inline void __trap(NFP_HIP_CALLER)
{
    nfp_lane_fail(NFP_FAULT_TRAP, "the kernel trapped", site);
}

/* The device's clocks run at 1 GHz. */
inline long long clock64()
{
    return nfp_hip_clock();
}

inline long long wall_clock64()
{
    return nfp_hip_clock();
}

/* ---- Lanes */

inline unsigned __lane_id()
{
    return nfp_lane_in_wave();
}

inline unsigned long long __lanemask_eq()
{
    return 1ULL << __lane_id();
}

inline unsigned long long __lanemask_lt()
{
    return __lanemask_eq() - 1;
}

inline unsigned long long __lanemask_gt()
{
    return (~0ULL >> (64 - warpSize)) & ~(__lanemask_lt() | __lanemask_eq());
}

inline unsigned long long __activemask(NFP_HIP_CALLER)
{
    return nfp_wave_ballot_at(true, NFP_ACTIVE_LANES, nfp_hip_placed_site(site));
}

inline void __syncwarp(unsigned long long mask = NFP_ACTIVE_LANES, NFP_HIP_CALLER)
{
    nfp_wave_exchange(nullptr, nullptr, mask, narrowfp::hip::placed(site, mask));
}

/* ---- Votes */

inline unsigned long long __ballot_sync(unsigned long long mask, int predicate, NFP_HIP_CALLER)
{
    return nfp_wave_ballot_at(predicate, mask, narrowfp::hip::placed(site, mask));
}

inline int __any_sync(unsigned long long mask, int predicate, NFP_HIP_CALLER)
{
    return __ballot_sync(mask, predicate, site) != 0;
}

inline int __all_sync(unsigned long long mask, int predicate, NFP_HIP_CALLER)
{
    return __ballot_sync(mask, !predicate, site) == 0;
}

inline unsigned long long __ballot(int predicate, NFP_HIP_CALLER)
{
    return __ballot_sync(NFP_ACTIVE_LANES, predicate, site);
}

inline unsigned long long __ballot64(int predicate, NFP_HIP_CALLER)
{
    return __ballot(predicate, site);
}

inline int __any(int predicate, NFP_HIP_CALLER)
{
    return __any_sync(NFP_ACTIVE_LANES, predicate, site);
}

inline int __all(int predicate, NFP_HIP_CALLER)
{
    return __all_sync(NFP_ACTIVE_LANES, predicate, site);
}

template <class T>
unsigned long long __match_any_sync(unsigned long long mask, T value, NFP_HIP_CALLER)
{
    static_assert(sizeof value <= sizeof(uint64_t), "lanes match values of up to 8 bytes");
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return nfp_wave_match_at(bits, mask, narrowfp::hip::placed(site, mask));
}

template <class T>
unsigned long long __match_all_sync(unsigned long long mask, T value, int *all_same, NFP_HIP_CALLER)
{
    const unsigned long long same = __match_any_sync(mask, value, site);
    *all_same = same == __ballot_sync(mask, true, site);
    return *all_same ? same : 0;
}

template <class T>
unsigned long long __match_any(T value, NFP_HIP_CALLER)
{
    return __match_any_sync(NFP_ACTIVE_LANES, value, site);
}

template <class T>
unsigned long long __match_all(T value, int *all_same, NFP_HIP_CALLER)
{
    return __match_all_sync(NFP_ACTIVE_LANES, value, all_same, site);
}

/* ---- Shuffles. `width` cuts the wave into sections; a lane that would read outside its own keeps
 * its value. */

namespace narrowfp::hip {

template <class T>
T read_lane(T value, unsigned source, unsigned long long mask, nfp_site site)
{
    uint64_t words[(sizeof value + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (uint64_t &word : words)
        word = nfp_wave_shuffle_at(word, source, mask, placed(site, mask));
    __builtin_memcpy(static_cast<void *>(&value), words, sizeof value);
    return value;
}

/* Gives every lane the fold of all their values, in order of lane. */
template <class T, class Fold>
void fold_lanes(void *const slots[], uint64_t lanes)
{
    T total = *static_cast<T *>(slots[__builtin_ctzll(lanes)]);
    for (uint64_t rest = lanes & (lanes - 1); rest; rest &= rest - 1)
        total = Fold::apply(total, *static_cast<T *>(slots[__builtin_ctzll(rest)]));
    for (; lanes; lanes &= lanes - 1)
        *static_cast<T *>(slots[__builtin_ctzll(lanes)]) = total;
}

} // namespace narrowfp::hip

template <class T>
T __shfl_sync(unsigned long long mask, T value, int source, int width = warpSize, NFP_HIP_CALLER)
{
    const unsigned section = __lane_id() & -width;
    return narrowfp::hip::read_lane(value, section + (source & (width - 1)), mask, site);
}

template <class T>
T __shfl_up_sync(unsigned long long mask, T value, unsigned delta, int width = warpSize,
                 NFP_HIP_CALLER)
{
    const unsigned self = __lane_id(), below = self & (width - 1);
    return narrowfp::hip::read_lane(value, delta <= below ? self - delta : self, mask, site);
}

template <class T>
T __shfl_down_sync(unsigned long long mask, T value, unsigned delta, int width = warpSize,
                   NFP_HIP_CALLER)
{
    const unsigned self = __lane_id(), above = ~self & (width - 1);
    return narrowfp::hip::read_lane(value, delta <= above ? self + delta : self, mask, site);
}

/* Unlike the others, this one may read from an earlier section. */
template <class T>
T __shfl_xor_sync(unsigned long long mask, T value, int flip, int width = warpSize, NFP_HIP_CALLER)
{
    const unsigned self = __lane_id(), source = self ^ flip, last = self | (width - 1);
    return narrowfp::hip::read_lane(value, source <= last ? source : self, mask, site);
}

#define NFP_HIP_SHUFFLE_AMONG_ACTIVE(name, operand_type)                                           \
    template <class T>                                                                             \
    T name(T value, operand_type operand, int width = warpSize, NFP_HIP_CALLER)                    \
    {                                                                                              \
        return name##_sync(NFP_ACTIVE_LANES, value, operand, width, site);                         \
    }
NFP_HIP_SHUFFLE_AMONG_ACTIVE(__shfl, int)
NFP_HIP_SHUFFLE_AMONG_ACTIVE(__shfl_up, unsigned)
NFP_HIP_SHUFFLE_AMONG_ACTIVE(__shfl_down, unsigned)
NFP_HIP_SHUFFLE_AMONG_ACTIVE(__shfl_xor, int)
#undef NFP_HIP_SHUFFLE_AMONG_ACTIVE

/* ---- Reductions */

#define NFP_HIP_WAVE_REDUCTION(name, of_a_and_b)                                                   \
    template <class T>                                                                             \
    T name(unsigned long long mask, T value, NFP_HIP_CALLER)                                       \
    {                                                                                              \
        struct fold {                                                                              \
            static T apply(T a, T b)                                                               \
            {                                                                                      \
                return of_a_and_b;                                                                 \
            }                                                                                      \
        };                                                                                         \
        nfp_wave_exchange(narrowfp::hip::fold_lanes<T, fold>, &value, mask, site);                 \
        return value;                                                                              \
    }
NFP_HIP_WAVE_REDUCTION(__reduce_add_sync, narrowfp::hip::wrapping_sum(a, b))
NFP_HIP_WAVE_REDUCTION(__reduce_min_sync, narrowfp::hip::least(a, b))
NFP_HIP_WAVE_REDUCTION(__reduce_max_sync, narrowfp::hip::greatest(a, b))
NFP_HIP_WAVE_REDUCTION(__reduce_and_sync, (a & b))
NFP_HIP_WAVE_REDUCTION(__reduce_or_sync, (a | b))
NFP_HIP_WAVE_REDUCTION(__reduce_xor_sync, (a ^ b))
#undef NFP_HIP_WAVE_REDUCTION

/* ---- The compiler built-ins that hand-tuned kernels most often call */

inline void __builtin_amdgcn_s_barrier(NFP_HIP_CALLER)
{
    __syncthreads(site);
}

inline void __builtin_amdgcn_wave_barrier(NFP_HIP_CALLER)
{
    __syncwarp(NFP_ACTIVE_LANES, site);
}

inline int __builtin_amdgcn_ds_bpermute(int byte_address, int value, NFP_HIP_CALLER)
{
    return __shfl(value, byte_address >> 2, warpSize, site);
}

inline int __builtin_amdgcn_readlane(int value, int source, NFP_HIP_CALLER)
{
    return __shfl(value, source, warpSize, site);
}

inline int __builtin_amdgcn_readfirstlane(int value, NFP_HIP_CALLER)
{
    return __shfl(value, __builtin_ctzll(__activemask(site)), warpSize, site);
}

/* The bits of `half` below this lane's, in the low or the high half of a wave of 64. */
inline unsigned __builtin_amdgcn_mbcnt_lo(unsigned half, unsigned sum)
{
    return sum + __builtin_popcount(half & unsigned(__lanemask_lt()));
}

inline unsigned __builtin_amdgcn_mbcnt_hi(unsigned half, unsigned sum)
{
    return sum + __builtin_popcount(half & unsigned(__lanemask_lt() >> 32));
}

inline void __builtin_amdgcn_s_sleep(int)
{
    nfp_lane_yield();
}

inline void __builtin_amdgcn_s_setprio(short) {}
inline void __builtin_amdgcn_s_waitcnt(int) {}
inline void __builtin_amdgcn_sched_barrier(int) {}

#endif
