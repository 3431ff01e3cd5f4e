/* The special functions of HIP's device library that the C library lacks. They work in long double,
 * so that the result is good to the last place of a double. */
#include <hip/detail/hooks.h>

#include <math.h>

/* Each reduction is exact, so that whole and half turns give exact zeros. */
long double nfp_hip_sinpi(long double x)
{
    const long double turn = remainderl(x, 2), size = fabsl(turn);
    if (size == 0 || size == 1)
        return copysignl(0, x);
    return copysignl(sinl(M_PIl * (size > 0.5L ? 1 - size : size)), turn);
}

long double nfp_hip_cospi(long double x)
{
    return sinl(M_PIl * (0.5L - fabsl(remainderl(x, 2))));
}

/* exp(x^2) erfc(x) */
long double nfp_hip_erfcx(long double x)
{
    if (!(x > 8)) {
        const long double square = x * x;
        return isinf(x) ? INFINITY : expl(square) * (1 + fmal(x, x, -square)) * erfcl(x);
    }
    /* Laplace's continued fraction, 1 / (x + (1/2) / (x + (2/2) / (x + ...))). */
    long double denominator = x;
    for (int k = 24; k > 0; k--)
        denominator = x + k / 2.0L / denominator;
    return M_2_SQRTPIl / 2 / denominator;
}

enum { NEWTON_STEPS = 8 };

/* For |y| <= 1/2. */
static long double invert_erf(long double y)
{
    long double x = y / M_2_SQRTPIl;
    for (int step = 0; step < NEWTON_STEPS && y != 0; step++)
        x -= (erfl(x) - y) * expl(x * x) / M_2_SQRTPIl;
    return x;
}

/* For y <= 1/2. Newton's method on log erfc, which is concave, closes in from above. */
static long double invert_erfc(long double y)
{
    if (y == 0)
        return INFINITY;
    long double x = sqrtl(-logl(y));
    for (int step = 0; step < NEWTON_STEPS; step++)
        x += logl(erfcl(x) / y) * nfp_hip_erfcx(x) / M_2_SQRTPIl;
    return x;
}

long double nfp_hip_erfinv(long double y)
{
    return fabsl(y) <= 0.5L ? invert_erf(y) : copysignl(invert_erfc(1 - fabsl(y)), y);
}

long double nfp_hip_erfcinv(long double y)
{
    return y <= 0.5L ? invert_erfc(y) : nfp_hip_erfinv(1 - y);
}
