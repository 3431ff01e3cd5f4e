/* Work that a cooperative group does together: scans, reductions and copies. */
#ifndef NARROWFP_HIP_COLLECTIVES_H
#define NARROWFP_HIP_COLLECTIVES_H

#include <hip/hip_cooperative_groups.h>

namespace cooperative_groups {

#define NFP_HIP_OPERATOR(name, of_a_and_b)                                                         \
    template <class T>                                                                             \
    struct name {                                                                                  \
        T operator()(T a, T b) const                                                               \
        {                                                                                          \
            return of_a_and_b;                                                                     \
        }                                                                                          \
    };
NFP_HIP_OPERATOR(plus, narrowfp::hip::wrapping_sum(a, b))
NFP_HIP_OPERATOR(less, narrowfp::hip::least(a, b))
NFP_HIP_OPERATOR(greater, narrowfp::hip::greatest(a, b))
NFP_HIP_OPERATOR(bit_and, (a & b))
NFP_HIP_OPERATOR(bit_or, (a | b))
NFP_HIP_OPERATOR(bit_xor, (a ^ b))
#undef NFP_HIP_OPERATOR

template <class T, class Operator = plus<T>>
T inclusive_scan(const coalesced_group &group, T value, Operator combine = {}, NFP_HIP_CALLER)
{
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        const T earlier = group.shfl_up(value, distance, site);
        if (group.thread_rank() >= distance)
            value = combine(earlier, value);
    }
    return value;
}

/* The first lane gets T(), whatever the operator. */
template <class T, class Operator = plus<T>>
T exclusive_scan(const coalesced_group &group, T value, Operator combine = {}, NFP_HIP_CALLER)
{
    const T earlier = group.shfl_up(inclusive_scan(group, value, combine, site), 1, site);
    return group.thread_rank() == 0 ? T() : earlier;
}

template <class T, class Operator>
T reduce(const coalesced_group &group, T value, Operator combine, NFP_HIP_CALLER)
{
    return group.shfl(inclusive_scan(group, value, combine, site), group.size() - 1, site);
}

/* Each lane copies its share. The copy is whole after the group's next barrier. */
inline void memcpy_async(const thread_group &group, void *to, const void *from, size_t bytes)
{
    const size_t share = (bytes + group.size() - 1) / group.size();
    const size_t start = min(bytes, share * group.thread_rank());
    memcpy(static_cast<char *>(to) + start, static_cast<const char *>(from) + start,
           min(share, bytes - start));
}

template <class T>
void memcpy_async(const thread_group &group, T *to, size_t room, const T *from, size_t count)
{
    memcpy_async(group, to, from, min(room, count) * sizeof(T));
}

} // namespace cooperative_groups

#endif
