/* Running GPU-style kernels on the CPU. Link with -lnarrowfp-simt.
 *
 *     NFP_KERNEL(scale, (float *, values), (float, factor))
 *     {
 *         values[blockIdx.x * blockDim.x + threadIdx.x] *= factor;
 *     }
 *
 *     launch_scale(&(nfp_launch){.grid.x = 4, .group.x = 256}, values, 2.0f, &error);
 *
 * A launch is a grid of workgroups, a workgroup is up to 1,024 lanes, and each run of 64 (or 32)
 * lanes is a wave. A workgroup stays on one thread, where its lanes take turns: each runs until it
 * returns or waits for others. Lanes are never in lockstep.
 *
 * A launch is over when its call returns, so work is always done in the order of any stream. */
#ifndef NARROWFP_SIMT_H
#define NARROWFP_SIMT_H

#include <narrowfp/base.h>

enum {
    NFP_MAX_GROUP_LANES = 1024,
    NFP_MAX_WAVE_LANES = 64,
    NFP_MAX_SHARED_BYTES = 256 * 1024, /**< Of dynamic shared memory. */
};

typedef struct nfp_dim3 {
    uint32_t x, y, z;
} nfp_dim3;

/* ---- Where a lane is. These have HIP's names and meaning, and only the runtime writes them. */

#ifdef __cplusplus
#define NFP_LANE_STATE NFP_API __thread __attribute__((tls_model("initial-exec")))
#else
#define NFP_LANE_STATE extern NFP_API __thread __attribute__((tls_model("initial-exec")))
#endif

NFP_LANE_STATE nfp_dim3 nfp_thread_idx, blockIdx, blockDim, gridDim;
NFP_LANE_STATE int warpSize;

/* The name is left free for the debugger, where it follows the selected lane. */
#define threadIdx nfp_thread_idx

/** The lane's number in its workgroup, x fastest, and in its wave. */
NFP_API unsigned nfp_lane_in_group(void);
NFP_API unsigned nfp_lane_in_wave(void);

/** Declares memory that a workgroup's lanes share, with unspecified contents at first:
 * `NFP_SHARED float tile[16][16];` */
#define NFP_SHARED static __thread

/** The workgroup's `shared_bytes` of dynamic shared memory, aligned to 256 bytes. */
NFP_API void *nfp_dynamic_shared(void) __attribute__((pure));

/* ---- Waiting for other lanes. Outside a kernel, the caller counts as the only lane. */

/** A place in a kernel's source. Make one with NFP_HERE or NFP_SITE. */
typedef struct nfp_site {
    const char *file;
    uint32_t line;
    uint32_t is_unoptimized; /**< So the calls that led here can be read from the stack. */
} nfp_site;

#ifdef __OPTIMIZE__
#define NFP_UNOPTIMIZED 0
#else
#define NFP_UNOPTIMIZED 1
#endif
#ifdef __cplusplus
#define NFP_SITE(file, line) (nfp_site{(file), static_cast<uint32_t>(line), NFP_UNOPTIMIZED})
#else
#define NFP_SITE(file, line) ((nfp_site){(file), (line), NFP_UNOPTIMIZED})
#endif
#define NFP_HERE NFP_SITE(__FILE__, __LINE__)

/** How a workgroup voted at a barrier. "And" is `yes == lanes`, and "or" is `yes > 0`. */
typedef struct nfp_tally {
    uint32_t yes, lanes;
} nfp_tally;

/** Waits for every lane of the workgroup that has not returned. If they wait at different sites,
 * the launch fails. */
NFP_API nfp_tally nfp_barrier_at(bool vote, nfp_site site);

#define nfp_barrier() ((void)nfp_barrier_at(false, NFP_HERE))
#define nfp_barrier_vote(vote) nfp_barrier_at(vote, NFP_HERE)

/** A wave operation's `mask` names the lanes that take part, one bit each, as in HIP's `_sync`
 * functions. It must name the caller; lanes that have returned or do not exist are left out.
 *
 * NFP_ACTIVE_LANES stands for the lanes that a GPU would bring to this site together. The runtime
 * waits until the whole wave has stopped, then serves the site that comes first in the source. It
 * cannot see a loop go round: if only some lanes reach an operation in a loop, end the loop's body
 * with nfp_wave_rejoin(). A compiler wrapper may add that, with the site of the closing brace. */
#define NFP_ACTIVE_LANES UINT64_C(0)
#define NFP_ALL_LANES UINT64_MAX

/** Reads operands from, and writes results to, `slots[n]` for each bit n of `lanes`. */
typedef void nfp_wave_combine(void *const slots[NFP_MAX_WAVE_LANES], uint64_t lanes);

/** The operation that all others are made of. Each lane brings a `slot`; when all have come,
 * `combine` (which may be NULL, and may not wait) runs once. Returns the lanes that took part.
 * Lanes meet only if their `combine` and `mask` are the same. */
NFP_API uint64_t nfp_wave_exchange(nfp_wave_combine *combine, void *slot, uint64_t mask,
                                   nfp_site site);

/** The `value` of lane `source` modulo the wave size; 0 if that lane takes no part, as on AMD. */
NFP_API uint64_t nfp_wave_shuffle_at(uint64_t value, unsigned source, uint64_t mask, nfp_site site);
NFP_API double nfp_wave_shuffle_real_at(double value, unsigned source, uint64_t mask,
                                        nfp_site site);

/** The lanes whose `vote` is true. "Any" is a result other than 0; "all" is 0 for `!vote`. */
NFP_API uint64_t nfp_wave_ballot_at(bool vote, uint64_t mask, nfp_site site);

/** The lanes whose `value` is the caller's. */
NFP_API uint64_t nfp_wave_match_at(uint64_t value, uint64_t mask, nfp_site site);

#define nfp_wave_ballot(vote, mask) nfp_wave_ballot_at(vote, mask, NFP_HERE)
#define nfp_wave_match(value, mask) nfp_wave_match_at(value, mask, NFP_HERE)
#define nfp_wave_sync(mask) ((void)nfp_wave_exchange(NULL, NULL, mask, NFP_HERE))
#define nfp_wave_rejoin() nfp_wave_sync(NFP_ACTIVE_LANES)

/** Shuffles an integer, a float or a double, in C. */
#define nfp_wave_shuffle(value, source, mask)                                                      \
    ((__typeof__(value))_Generic((value),                                                          \
        float: nfp_wave_shuffle_real_at,                                                           \
        double: nfp_wave_shuffle_real_at,                                                          \
        default: nfp_wave_shuffle_at)(value, source, mask, NFP_HERE))

/** Lets the workgroup's other lanes run. A loop that polls for their writes must call it. */
NFP_API void nfp_lane_yield(void);

/* ---- Mistakes */

typedef enum nfp_fault {
    NFP_FAULT_NONE,
    NFP_FAULT_ASSERT,
    NFP_FAULT_TRAP,     /**< Asked for by the kernel; or an illegal instruction or division. */
    NFP_FAULT_ADDRESS,  /**< An access to memory that is not there. */
    NFP_FAULT_STACK,    /**< A lane's stack overflowed. */
    NFP_FAULT_DEADLOCK, /**< Lanes wait for each other at different places, or a mask is wrong. */
} nfp_fault;

/** Ends the launch with `what` in its message. Outside a kernel, prints it and aborts. */
NFP_API void nfp_lane_fail(nfp_fault fault, const char *what, nfp_site site)
    __attribute__((noreturn));

#define nfp_lane_assert(condition)                                                                 \
    ((condition) ? (void)0                                                                         \
                 : nfp_lane_fail(NFP_FAULT_ASSERT, "assertion `" #condition "' failed", NFP_HERE))

/** Whether the caller is a lane. */
NFP_API bool nfp_in_kernel(void);

/* ---- Launching */

/** Zero is the default for every member but `grid.x` and `group.x`; a y or z of 0 means 1. */
typedef struct nfp_launch {
    nfp_dim3 grid;       /**< In workgroups. */
    nfp_dim3 group;      /**< In lanes. */
    size_t shared_bytes; /**< Of dynamic shared memory. */
    size_t stack_bytes;  /**< For each lane. By default NARROWFP_STACK_KIB, else 256 KiB. */
    uint32_t wave_size;  /**< 32 or 64. By default NARROWFP_WAVE_SIZE, else 64. */
    uint32_t threads;    /**< At most; by default one a processor. NARROWFP_THREADS caps it. */
    nfp_fault *fault;    /**< If not NULL, receives the kind of mistake that ended the launch. */
    uint64_t reserved[8];
} nfp_launch;

/** The wave size of a launch that asks for `requested`, which may be 0. */
NFP_API nfp_status nfp_wave_size(uint32_t *size, uint32_t requested, nfp_error *error);

/** A function whose body is NFP_RUN_LANES(kernel(...)), so that the kernel can be inlined. It may
 * be abandoned at the end of a launch, and must own nothing. */
typedef void nfp_lane_loop(const void *arguments);

/** Runs the kernel called `name` to its end. A launch that cannot be made is NFP_ERR_ARGUMENT.
 *
 * A kernel's mistake, a crash included, stops the launch and is NFP_ERR_KERNEL; the message gives
 * the workgroup, lane and source line. To that end, crash signals are handled during the call. */
NFP_API nfp_status nfp_launch_kernel(const nfp_launch *launch, const char *name,
                                     nfp_lane_loop *loop, const void *arguments, nfp_error *error);

/* For NFP_RUN_LANES alone. The loop counts threadIdx.x up to nfp_row_end by itself; the runtime
 * takes over by setting that to 0. */
NFP_LANE_STATE uint32_t nfp_row_end;
NFP_API bool nfp_next_row(void);

#define NFP_RUN_LANES(...)                                                                         \
    do {                                                                                           \
        for (uint32_t nfp_x = nfp_thread_idx.x;; nfp_thread_idx.x = nfp_x) {                       \
            __VA_ARGS__;                                                                           \
            if (++nfp_x >= nfp_row_end)                                                            \
                break;                                                                             \
        }                                                                                          \
    } while (nfp_next_row())

/** Begins the definition of a kernel with 1 to 12 parameters, each written `(type, name)`. Also
 * defines `static nfp_status launch_NAME(const nfp_launch *, PARAMETERS..., nfp_error *)`. */
#define NFP_KERNEL(name, ...)                                                                      \
    static inline void name(NFP_EACH(NFP_PARAMETER, NFP_COMMA, __VA_ARGS__));                      \
    struct nfp_arguments_of_##name {                                                               \
        NFP_EACH(NFP_MEMBER, NFP_NOTHING, __VA_ARGS__)                                             \
    };                                                                                             \
    static void nfp_lanes_of_##name(const void *nfp_packed)                                        \
    {                                                                                              \
        const struct nfp_arguments_of_##name nfp_arguments =                                       \
            *(const struct nfp_arguments_of_##name *)nfp_packed;                                   \
        NFP_RUN_LANES(name(NFP_EACH(NFP_UNPACK, NFP_COMMA, __VA_ARGS__)));                         \
    }                                                                                              \
    static inline nfp_status launch_##name(const nfp_launch *nfp_shape,                            \
                                           NFP_EACH(NFP_PARAMETER, NFP_COMMA, __VA_ARGS__),        \
                                           nfp_error *nfp_why)                                     \
    {                                                                                              \
        const struct nfp_arguments_of_##name nfp_arguments = {                                     \
            NFP_EACH(NFP_PACK, NFP_COMMA, __VA_ARGS__)};                                           \
        return nfp_launch_kernel(nfp_shape, #name, nfp_lanes_of_##name, &nfp_arguments, nfp_why);  \
    }                                                                                              \
    static inline void name(NFP_EACH(NFP_PARAMETER, NFP_COMMA, __VA_ARGS__))

/* For NFP_KERNEL alone: NFP_EACH applies `f` to each pair, with `s()` between them. */
#define NFP_PARAMETER(type, name) type name
#define NFP_MEMBER(type, name) type name;
#define NFP_PACK(type, name) name
#define NFP_UNPACK(type, name) nfp_arguments.name
#define NFP_COMMA() ,
#define NFP_NOTHING()
#define NFP_EACH(f, s, ...)                                                                        \
    NFP_EACH_OF(__VA_ARGS__, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(f, s, __VA_ARGS__)
#define NFP_EACH_OF(a, b, c, d, e, f, g, h, i, j, k, l, count, ...) NFP_EACH_##count
#define NFP_EACH_1(f, s, pair) f pair
#define NFP_EACH_2(f, s, pair, ...) f pair s() NFP_EACH_1(f, s, __VA_ARGS__)
#define NFP_EACH_3(f, s, pair, ...) f pair s() NFP_EACH_2(f, s, __VA_ARGS__)
#define NFP_EACH_4(f, s, pair, ...) f pair s() NFP_EACH_3(f, s, __VA_ARGS__)
#define NFP_EACH_5(f, s, pair, ...) f pair s() NFP_EACH_4(f, s, __VA_ARGS__)
#define NFP_EACH_6(f, s, pair, ...) f pair s() NFP_EACH_5(f, s, __VA_ARGS__)
#define NFP_EACH_7(f, s, pair, ...) f pair s() NFP_EACH_6(f, s, __VA_ARGS__)
#define NFP_EACH_8(f, s, pair, ...) f pair s() NFP_EACH_7(f, s, __VA_ARGS__)
#define NFP_EACH_9(f, s, pair, ...) f pair s() NFP_EACH_8(f, s, __VA_ARGS__)
#define NFP_EACH_10(f, s, pair, ...) f pair s() NFP_EACH_9(f, s, __VA_ARGS__)
#define NFP_EACH_11(f, s, pair, ...) f pair s() NFP_EACH_10(f, s, __VA_ARGS__)
#define NFP_EACH_12(f, s, pair, ...) f pair s() NFP_EACH_11(f, s, __VA_ARGS__)

/* ---- Device memory. Kernels may use any memory; this kind is aligned and tracked as a GPU's is.
 */

/** Returns `size` bytes aligned to 256, whose ends AddressSanitizer guards exactly, or NULL. */
NFP_API void *nfp_device_allocate(size_t size);

/** Returns false, and does nothing, unless `memory` is NULL or a live allocation's start. */
NFP_API bool nfp_device_free(void *memory);

/** Finds the live allocation that holds `address`. `start` and `size` may be NULL. */
NFP_API bool nfp_device_find(void **start, size_t *size, const void *address);

#endif
