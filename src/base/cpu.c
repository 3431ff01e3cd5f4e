#include "base/cpu.h"

#include "base/error.h"
#include "base/sizes.h"

#include <sched.h>
#include <stdlib.h>
#include <strings.h>

const char *nfp_isa_name(nfp_isa isa)
{
    static const char *const names[NFP_ISA_COUNT] = {"portable", "neon", "avx2", "avx512"};
    return names[isa];
}

bool nfp_isa_is_supported(nfp_isa isa)
{
    switch (isa) {
#if defined(__x86_64__)
    case NFP_ISA_AVX512:
        return nfp_isa_is_supported(NFP_ISA_AVX2) && __builtin_cpu_supports("avx512f") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl");
    case NFP_ISA_AVX2: /* Every processor with these has F16C, which clang cannot ask about. */
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi2");
#elif defined(__aarch64__)
    case NFP_ISA_NEON:
#endif
    case NFP_ISA_PORTABLE:
        return true;
    default:
        return false;
    }
}

nfp_status nfp_isa_choose(nfp_isa *isa, nfp_error *error)
{
    const char *limit = getenv("NARROWFP_ISA");
    int best = NFP_ISA_COUNT - 1;
    while (limit && *limit && best >= 0 && strcasecmp(limit, nfp_isa_name((nfp_isa)best)) != 0)
        best--;
    if (best < 0) {
        *isa = NFP_ISA_PORTABLE;
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "NARROWFP_ISA is '%s'; expected portable, neon, avx2 or avx512", limit);
    }
    while (!nfp_isa_is_supported((nfp_isa)best))
        best--;
    *isa = (nfp_isa)best;
    return NFP_OK;
}

bool nfp_cpu_streams_well(void)
{
#if defined(__x86_64__)
    /* On Skylake's server cores such a store holds one of few buffers until it reaches memory. */
    return !__builtin_cpu_is("skylake-avx512") && !__builtin_cpu_is("cascadelake") &&
           !__builtin_cpu_is("cooperlake");
#else
    return false;
#endif
}

bool nfp_cpu_fetches_for_stores(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amd");
#else
    return true;
#endif
}

bool nfp_cpu_reads_ahead_well(void)
{
#if defined(__x86_64__)
    return __builtin_cpu_is("amdfam19h"); /* Measured on Zen 4. */
#else
    return false;
#endif
}

static unsigned usable_processors(void)
{
    cpu_set_t usable;
    return sched_getaffinity(0, sizeof usable, &usable) == 0 ? (unsigned)CPU_COUNT(&usable) : 1;
}

nfp_status nfp_threads_choose(unsigned *threads, unsigned requested, nfp_error *error)
{
    const char *text = getenv("NARROWFP_THREADS");
    long limit = INT32_MAX;
    if (text && *text) {
        char *end;
        limit = strtol(text, &end, 10);
        if (*end || limit < 1)
            return nfp_fail(error, NFP_ERR_ARGUMENT,
                            "NARROWFP_THREADS is '%s'; expected a whole number from 1 up", text);
    }
    *threads = (unsigned)nfp_min(requested ? requested : usable_processors(), (uint64_t)limit);
    return NFP_OK;
}
