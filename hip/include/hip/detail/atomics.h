/* Atomic operations and fences. Each atomic returns the value that was there before.
 *
 * They acquire and release, which is more than a GPU promises. ThreadSanitizer sees no fences, and
 * would otherwise report a correct hand-over of data between workgroups as a race. */
#ifndef NARROWFP_HIP_ATOMICS_H
#define NARROWFP_HIP_ATOMICS_H

#include <hip/detail/arithmetic.h>
#include <hip/detail/hooks.h>

namespace narrowfp::hip {

template <class T>
T load_atomically(const T *address)
{
    T value;
    __atomic_load(address, &value, __ATOMIC_ACQUIRE);
    return value;
}

template <class T, class Change>
T update_atomically(T *address, Change change)
{
    given<T> old = load_atomically(address), changed;
    do
        changed = change(old);
    while (!__atomic_compare_exchange(address, &old, &changed, true, __ATOMIC_ACQ_REL,
                                      __ATOMIC_RELAXED));
    return old;
}

/* An atomic that changes nothing is how kernels poll, and the lane they wait for needs a turn. */
template <class T>
T polled(T old, bool unchanged)
{
    if (unchanged)
        nfp_hip_poll();
    return old;
}

template <class T>
bool exchange_if_equal(T *address, given<T> *expected, given<T> value)
{
    const bool swapped = __atomic_compare_exchange(address, expected, &value, false,
                                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return polled(swapped, !swapped || *expected == value);
}

} // namespace narrowfp::hip

/* HIP's scopes make no difference here. */
#define NFP_HIP_ATOMIC(name, of_old_and_value, is_polling)                                         \
    template <class T, narrowfp::hip::if_arithmetic<T> = 0>                                        \
    T name(T *address, narrowfp::hip::given<T> value)                                              \
    {                                                                                              \
        using namespace narrowfp::hip;                                                             \
        const T before = update_atomically(                                                        \
            address, [value](given<T> old) -> given<T> { return (void)old, of_old_and_value; });   \
        return polled(before, is_polling);                                                         \
    }                                                                                              \
    template <class T, narrowfp::hip::if_arithmetic<T> = 0>                                        \
    T name##_system(T *address, narrowfp::hip::given<T> value)                                     \
    {                                                                                              \
        return name(address, value);                                                               \
    }                                                                                              \
    template <class T, narrowfp::hip::if_arithmetic<T> = 0>                                        \
    T name##_block(T *address, narrowfp::hip::given<T> value)                                      \
    {                                                                                              \
        return name(address, value);                                                               \
    }
NFP_HIP_ATOMIC(atomicAdd, wrapping_sum(old, value), value == 0)
NFP_HIP_ATOMIC(atomicSub, wrapping_difference(old, value), value == 0)
NFP_HIP_ATOMIC(atomicMin, least(old, value), false)
NFP_HIP_ATOMIC(atomicMax, greatest(old, value), false)
NFP_HIP_ATOMIC(atomicAnd, (old & value), false)
NFP_HIP_ATOMIC(atomicOr, (old | value), value == 0)
NFP_HIP_ATOMIC(atomicXor, (old ^ value), value == 0)
NFP_HIP_ATOMIC(atomicExch, value, before == value)
NFP_HIP_ATOMIC(atomicInc, (old >= value ? 0 : old + 1), false)
NFP_HIP_ATOMIC(atomicDec, (old == 0 || old > value ? value : old - 1), false)
#undef NFP_HIP_ATOMIC

#define safeAtomicAdd atomicAdd
#define safeAtomicMin atomicMin
#define safeAtomicMax atomicMax
#define unsafeAtomicAdd atomicAdd
#define unsafeAtomicMin atomicMin
#define unsafeAtomicMax atomicMax
#define atomicAddNoRet atomicAdd
#define atomicCAS_system atomicCAS
#define atomicCAS_block atomicCAS

template <class T, narrowfp::hip::if_arithmetic<T> = 0>
T atomicCAS(T *address, narrowfp::hip::given<T> expected, narrowfp::hip::given<T> value)
{
    narrowfp::hip::exchange_if_equal(address, &expected, value);
    return expected;
}

#ifndef __HIP_MEMORY_SCOPE_SINGLETHREAD
#define __HIP_MEMORY_SCOPE_SINGLETHREAD 1
#define __HIP_MEMORY_SCOPE_WAVEFRONT 2
#define __HIP_MEMORY_SCOPE_WORKGROUP 3
#define __HIP_MEMORY_SCOPE_AGENT 4
#define __HIP_MEMORY_SCOPE_SYSTEM 5
#endif

#define __hip_atomic_load(address, order, scope)                                                   \
    (nfp_hip_poll(), narrowfp::hip::load_atomically(address))
#define __hip_atomic_store(address, value, order, scope) ((void)atomicExch(address, value))
#define __hip_atomic_exchange(address, value, order, scope) atomicExch(address, value)
#define __hip_atomic_fetch_add(address, value, order, scope) atomicAdd(address, value)
#define __hip_atomic_fetch_min(address, value, order, scope) atomicMin(address, value)
#define __hip_atomic_fetch_max(address, value, order, scope) atomicMax(address, value)
#define __hip_atomic_fetch_and(address, value, order, scope) atomicAnd(address, value)
#define __hip_atomic_fetch_or(address, value, order, scope) atomicOr(address, value)
#define __hip_atomic_fetch_xor(address, value, order, scope) atomicXor(address, value)
#define __hip_atomic_compare_exchange_strong(address, expected, value, success, failure, scope)    \
    narrowfp::hip::exchange_if_equal(address, expected, value)
#define __hip_atomic_compare_exchange_weak __hip_atomic_compare_exchange_strong

inline void __threadfence()
{
    __sync_synchronize();
    nfp_hip_poll();
}

inline void __threadfence_system()
{
    __threadfence();
}

/* A workgroup's lanes share one processor. */
inline void __threadfence_block()
{
    nfp_hip_poll();
}

template <class T>
T __ldg(const T *address)
{
    return *address;
}

#ifndef __clang__
#define __builtin_nontemporal_load(address) __ldg(address)
#define __builtin_nontemporal_store(value, address) ((void)(*(address) = (value)))
#endif

#endif
