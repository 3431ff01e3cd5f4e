/* printf and strtod follow the locale and, on x86, the x87 unit's rounding mode. */
#ifndef NFP_FORMAT_TEXT_MODE_H
#define NFP_FORMAT_TEXT_MODE_H

#include <fenv.h>
#include <locale.h>

enum { NFP_MOST_DIGITS = 767 }; /* In the exact value of any double; %g drops zeros after them. */

/* The calling thread's locale and float modes, put aside while the C library works for us. */
typedef struct nfp_text_mode {
    locale_t locale;
    fenv_t floats;
} nfp_text_mode;

static inline nfp_text_mode nfp_text_mode_enter(void)
{
    nfp_text_mode callers = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", NULL))};
    fegetenv(&callers.floats);
    fesetenv(FE_DFL_ENV);
    return callers;
}

static inline void nfp_text_mode_leave(const nfp_text_mode *callers)
{
    fesetenv(&callers->floats);
    freelocale(uselocale(callers->locale));
}

#endif
