/* What the processor can do, and how much of it the environment lets us use. */
#ifndef NFP_BASE_CPU_H
#define NFP_BASE_CPU_H

#include <narrowfp/base.h>

/* Slowest first. */
typedef enum nfp_isa {
    NFP_ISA_PORTABLE,
    NFP_ISA_NEON,
    NFP_ISA_AVX2,   /* with FMA, F16C and BMI2 */
    NFP_ISA_AVX512, /* F, BW, DQ and VL */
    NFP_ISA_COUNT,
} nfp_isa;

const char *nfp_isa_name(nfp_isa isa);
bool nfp_isa_is_supported(nfp_isa isa);

/* The best instruction set that the processor has and NARROWFP_ISA allows. A name that is not an
 * instruction set is an error, and gives the portable one. */
nfp_status nfp_isa_choose(nfp_isa *isa, nfp_error *error);

/* Whether one thread writes to memory faster past the caches than through them. */
bool nfp_cpu_streams_well(void);

/* Whether the processor fetches cached lines ahead of a run of stores, with no hint. */
bool nfp_cpu_fetches_for_stores(void);

/* Whether a loop that reads memory once, in order, is faster with no hint of what comes next. */
bool nfp_cpu_reads_ahead_well(void);

/* `requested` if it is not 0, else one for each usable processor; at most NARROWFP_THREADS. */
nfp_status nfp_threads_choose(unsigned *threads, unsigned requested, nfp_error *error);

#endif
