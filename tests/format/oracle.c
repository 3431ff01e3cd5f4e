#include "oracle.h"

#include <float.h>
#include <math.h>

const spec specs[SPEC_COUNT] = {
    {NFP_F64, 64, 53, -1022, DBL_MAX, true, true, true},
    {NFP_F32, 32, 24, -126, FLT_MAX, true, true, true},
    {NFP_TF32, 32, 11, -126, 0x1.FFCp127, true, true, true},
    {NFP_BF16, 16, 8, -126, 0x1.FEp127, true, true, true},
    {NFP_F16, 16, 11, -14, 65504, true, true, true},
    {NFP_E4M3, 8, 4, -6, 448, false, true, true},
    {NFP_E5M2, 8, 3, -14, 57344, true, true, true},
    {NFP_E4M3FNUZ, 8, 4, -7, 240, false, true, false},
    {NFP_E5M2FNUZ, 8, 3, -15, 57344, false, true, false},
    {NFP_E4M3B11FNUZ, 8, 4, -10, 30, false, true, false},
    {NFP_E4M3IEEE, 8, 4, -6, 240, true, true, true},
    {NFP_E3M4, 8, 5, -2, 15.5, true, true, true},
    {NFP_E2M3, 6, 4, 0, 7.5, false, false, true},
    {NFP_E3M2, 6, 3, -2, 28, false, false, true},
    {NFP_E2M1, 4, 2, 0, 6, false, false, true},
    {NFP_E8M0, 8, 1, -127, 0x1p127, false, true, false},
};

const spec *spec_of(nfp_format format)
{
    const spec *each = specs;
    while (each->format != format)
        each++;
    return each;
}

uint64_t spec_code(const spec *format, uint64_t steps)
{
    return format->format == NFP_TF32 ? steps << 13 : steps;
}

double spec_value(const spec *format, uint64_t code)
{
    if (format->format == NFP_E8M0)
        return code == 255 ? NAN : ldexp(1, (int)code - 127);

    const uint64_t sign = UINT64_C(1) << (format->bits - 1);
    const uint64_t steps = (code & (sign - 1)) / spec_code(format, 1);
    const uint64_t binade = UINT64_C(1) << (format->precision - 1);
    const int field = (int)(steps / binade);
    /* Signed, since under downward rounding clang turns an unsigned 0 into -0. */
    const int64_t significand = (int64_t)(steps % binade + (field ? binade : 0));
    double value = ldexp((double)significand,
                         format->min_exponent + (field ? field - 1 : 0) - format->precision + 1);
    if (value > format->largest)
        value = format->has_infinity && steps % binade == 0 ? INFINITY : NAN;
    if (code == sign && !format->has_minus_zero)
        return NAN;
    return code & sign ? -value : value;
}

static void round_to_integer(mpfr_t value, nfp_rounding rounding)
{
    static const mpfr_rnd_t modes[] = {[NFP_ROUND_NEAREST_EVEN] = MPFR_RNDN,
                                       [NFP_ROUND_ZERO] = MPFR_RNDZ,
                                       [NFP_ROUND_UP] = MPFR_RNDU,
                                       [NFP_ROUND_DOWN] = MPFR_RNDD};
    /* MPFR has no ties toward zero. A step at the far end of the precision breaks only ties. */
    if (rounding == NFP_ROUND_NEAREST_ZERO)
        (mpfr_signbit(value) ? mpfr_nextabove : mpfr_nextbelow)(value);
    if (rounding == NFP_ROUND_NEAREST_ZERO || rounding == NFP_ROUND_NEAREST_AWAY)
        mpfr_round(value, value);
    else
        mpfr_rint(value, value, modes[rounding]);
}

void oracle_round(mpfr_t rounded, const spec *format, const mpfr_t exact, nfp_rounding rounding)
{
    assert_true(mpfr_get_prec(rounded) > mpfr_get_prec(exact));
    mpfr_set(rounded, exact, MPFR_RNDN);
    if (!mpfr_regular_p(exact))
        return;
    if (format->format == NFP_E8M0 && mpfr_signbit(exact)) {
        mpfr_set_nan(rounded);
        return;
    }
    const long exponent = mpfr_get_exp(exact) - 1;
    const long step =
        (exponent > format->min_exponent ? exponent : format->min_exponent) - format->precision + 1;
    mpfr_div_2si(rounded, rounded, step, MPFR_RNDN);
    round_to_integer(rounded, rounding);
    mpfr_mul_2si(rounded, rounded, step, MPFR_RNDN);
}

double oracle_settle(const spec *format, const mpfr_t rounded, nfp_rounding rounding,
                     nfp_overflow overflow)
{
    const double value = mpfr_get_d(rounded, MPFR_RNDN);
    if (format->format == NFP_E8M0 && value <= 0)
        return value == 0 ? 0x1p-127 : NAN;
    if (value == 0 && !format->has_minus_zero)
        return 0;
    if (!(fabs(value) > format->largest))
        return value;

    const bool inward =
        rounding == NFP_ROUND_ZERO || rounding == (value < 0 ? NFP_ROUND_UP : NFP_ROUND_DOWN);
    if (overflow == NFP_OVERFLOW_SATURATE || (inward && !mpfr_inf_p(rounded)))
        return copysign(format->largest, value);
    return format->has_infinity ? copysign(INFINITY, value) : NAN;
}

nfp_overflow last_overflow(const spec *format)
{
    return format->has_nan ? NFP_OVERFLOW_SPECIAL : NFP_OVERFLOW_SATURATE;
}

bool same_value(double a, double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}
