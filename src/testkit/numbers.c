/* bf16 arithmetic, and the closeness of two floats. */
#include <narrowfp/scalar.h>
#include <narrowfp/testkit.h>

#include "base/float_mode.h"

#include <math.h>

typedef nfp_status operation(uint64_t *result, nfp_format format, uint64_t a, uint64_t b,
                             const nfp_options *options, nfp_error *error);

static nfp_bf16 apply(operation *calculate, nfp_bf16 a, nfp_bf16 b)
{
    uint64_t code = 0;
    calculate(&code, NFP_BF16, a.bits, b.bits, NULL, NULL); /* bf16 has a code for every result */
    return nfp_bf16_from_bits((uint16_t)code);
}

nfp_bf16 nfp_bf16_add(nfp_bf16 a, nfp_bf16 b)
{
    return apply(nfp_add, a, b);
}

nfp_bf16 nfp_bf16_subtract(nfp_bf16 a, nfp_bf16 b)
{
    return apply(nfp_subtract, a, b);
}

nfp_bf16 nfp_bf16_multiply(nfp_bf16 a, nfp_bf16 b)
{
    return apply(nfp_multiply, a, b);
}

nfp_bf16 nfp_bf16_divide(nfp_bf16 a, nfp_bf16 b)
{
    return apply(nfp_divide, a, b);
}

/* A double's tanh is off by far less than any result's distance from a tie of bf16, so rounding it
 * gives the correct value. The tests check every input. */
nfp_bf16 nfp_bf16_tanh(nfp_bf16 x)
{
    const nfp_float_mode callers = nfp_float_mode_enter();
    const volatile double result = tanh(nfp_decode(NFP_BF16, x.bits));
    nfp_float_mode_leave(callers);
    return nfp_bf16_from_double(result);
}

bool nfp_nearly_equal_within(float a, float b, float epsilon, float absolute)
{
    /* Volatile keeps the arithmetic between the two changes of mode. */
    const volatile float x = a, y = b;
    const nfp_float_mode callers = nfp_float_mode_enter();
    const float distance = fabsf(x - y);
    const float size = fminf(fabsf(x) + fabsf(y), FLT_MAX);
    const volatile bool close = x == y || distance < absolute || distance < epsilon * size;
    nfp_float_mode_leave(callers);
    return close;
}
