/* Code that uses the processor's float arithmetic runs between these two calls, so that the
 * caller's rounding, flush-to-zero and trap modes change no result. New threads inherit the mode.
 */
#ifndef NFP_BASE_FLOAT_MODE_H
#define NFP_BASE_FLOAT_MODE_H

#ifdef __x86_64__
/* fesetenv would also reload the x87 unit, which takes as long as converting a thousand values. */
#include <xmmintrin.h>

typedef unsigned nfp_float_mode;

static inline nfp_float_mode nfp_float_mode_enter(void)
{
    const nfp_float_mode callers = _mm_getcsr();
    _mm_setcsr(_MM_MASK_MASK);
    return callers;
}

static inline void nfp_float_mode_leave(nfp_float_mode callers)
{
    _mm_setcsr(callers);
}

#else
#include <fenv.h>

typedef fenv_t nfp_float_mode;

static inline nfp_float_mode nfp_float_mode_enter(void)
{
    nfp_float_mode callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void nfp_float_mode_leave(nfp_float_mode callers)
{
    fesetenv(&callers);
}
#endif

#endif
