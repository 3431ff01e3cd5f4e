#include "print/number.h"

#include "base/sizes.h"
#include "format/text_mode.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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
    const nfp_text_mode callers = nfp_text_mode_enter();
    size_t length;
    if (isnan(value))
        length = (size_t)sprintf(text, "nan");
    else if (digits == 0)
        length = write_shortest(text, value, narrow);
    else
        length = write_digits(text, value, (int)nfp_min(digits, NFP_MOST_DIGITS));
    nfp_text_mode_leave(&callers);
    return length;
}
