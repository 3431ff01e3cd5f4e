#include "print/number.h"

#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 767 }; /* in the exact value of any double */

static size_t write_digits(char *text, double value, int digits)
{
    return (size_t)snprintf(text, NFP_EXACT_TEXT_SIZE, "%.*g", digits, value);
}

static size_t write_shortest(char *text, double value, bool narrow)
{
    if (fabs(value) < 0x1p53 && value == trunc(value))
        return write_digits(text, value, DBL_DECIMAL_DIG);

    const bool is_float = narrow && (float)value == value;
    if (is_float) {
        const size_t length = write_digits(text, value, FLT_DECIMAL_DIG);
        if (strtod(text, NULL) == value)
            return length;
    }
    /* %g drops trailing zeros, so starting at the digits that any value keeps misses none. */
    for (int digits = is_float ? FLT_DIG : DBL_DIG;; digits++) {
        const size_t length = write_digits(text, value, digits);
        if ((is_float ? strtof(text, NULL) : strtod(text, NULL)) == value)
            return length;
    }
}

size_t nfp_number_text(char text[NFP_EXACT_TEXT_SIZE], double value, bool narrow, uint64_t digits)
{
    /* printf and strtod follow the locale and, on x86, the x87 unit's rounding mode. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    const locale_t callers_locale = uselocale(plain);
    fenv_t callers_modes;
    fegetenv(&callers_modes);
    fesetenv(FE_DFL_ENV);

    size_t length;
    if (isnan(value))
        length = (size_t)sprintf(text, "nan");
    else if (digits == 0)
        length = write_shortest(text, value, narrow);
    else
        length = write_digits(text, value, digits < MOST_DIGITS ? (int)digits : MOST_DIGITS);

    fesetenv(&callers_modes);
    uselocale(callers_locale);
    freelocale(plain);
    return length;
}
