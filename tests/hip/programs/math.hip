// Device math against MPFR, and the integer intrinsics against their definitions, bit by bit.
#include "check.h"

#include <mpfr.h>

using namespace std; // Ordinary in kernels, and it must make nothing ambiguous.

uint64_t random_bits()
{
    static uint64_t state = 20240229;
    state = state * 6364136223846793005 + 1442695040888963407;
    return state ^ state >> 29;
}

double random_between(double low, double high)
{
    return low + (high - low) * ldexp(random_bits() >> 11, -53);
}

struct exact {
    mpfr_t value;
    exact(long double from = 0)
    {
        mpfr_init2(value, 256);
        mpfr_set_ld(value, from, MPFR_RNDN);
    }
    exact(const exact &) = delete;
    ~exact() { mpfr_clear(value); }
    operator mpfr_ptr() { return value; }
};

// At 256 bits, rounding twice changes none of these results.
#define ROUNDS(mode, mpfr_mode)                                                                    \
    void rounds_##mode(double a, double b, double c, long long n)                                  \
    {                                                                                              \
        const float x = a, y = b, z = c;                                                           \
        exact r;                                                                                   \
        const auto f = [&](int) { return mpfr_get_flt(r, mpfr_mode); };                            \
        const auto d = [&](int) { return mpfr_get_d(r, mpfr_mode); };                              \
        CHECK(__fadd_##mode(x, y) == f(mpfr_add(r, exact(x), exact(y), mpfr_mode)));               \
        CHECK(__dsub_##mode(a, b) == d(mpfr_sub(r, exact(a), exact(b), mpfr_mode)));               \
        CHECK(__fmul_##mode(x, y) == f(mpfr_mul(r, exact(x), exact(y), mpfr_mode)));               \
        CHECK(__ddiv_##mode(a, b) == d(mpfr_div(r, exact(a), exact(b), mpfr_mode)));               \
        CHECK(__frcp_##mode(x) == f(mpfr_div(r, exact(1), exact(x), mpfr_mode)));                  \
        CHECK(__dsqrt_##mode(abs(a)) == d(mpfr_sqrt(r, exact(abs(a)), mpfr_mode)));                \
        CHECK(__fmaf_##mode(x, y, z) == f(mpfr_fma(r, exact(x), exact(y), exact(z), mpfr_mode)));  \
        CHECK(__double2float_##mode(a) == mpfr_get_flt(exact(a), mpfr_mode));                      \
        CHECK(__ll2double_##mode(n) == mpfr_get_d(exact(n), mpfr_mode));                           \
        CHECK(__ull2float_##mode(n) == mpfr_get_flt(exact(uint64_t(n)), mpfr_mode));               \
        CHECK(__int2float_##mode(n) == mpfr_get_flt(exact(int(n)), mpfr_mode));                    \
        CHECK(__double2ll_##mode(a) == mpfr_get_si(exact(a), mpfr_mode));                          \
        CHECK(__float2ull_##mode(x) == mpfr_get_ui(exact(x), mpfr_mode));                          \
        CHECK(__float2int_##mode(x) ==                                                             \
              clamp<long>(mpfr_get_si(exact(x), mpfr_mode), INT_MIN, INT_MAX));                    \
    }
ROUNDS(rn, MPFR_RNDN)
ROUNDS(rz, MPFR_RNDZ)
ROUNDS(ru, MPFR_RNDU)
ROUNDS(rd, MPFR_RNDD)

void rounding()
{
    const auto any = [] { return ldexp(random_between(-1, 1), random_bits() % 80 - 10); };
    for (int i = 0; i < 500; i++)
        for (auto rounds : {rounds_rn, rounds_rz, rounds_ru, rounds_rd})
            rounds(i < 20 ? i - 9.5 : any(), any(), any(), random_bits());
    CHECK(__float2int_rn(NAN) == 0 && __float2uint_rz(INFINITY) == UINT_MAX);
}

using oracle = int(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

int erfcx_of(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode)
{
    exact growth;
    mpfr_sqr(growth, x, mode);
    mpfr_exp(growth, growth, mode);
    mpfr_erfc(result, x, mode);
    return mpfr_mul(result, result, growth, mode);
}

int normcdf_of(mpfr_ptr result, mpfr_srcptr x, mpfr_rnd_t mode)
{
    mpfr_rec_sqrt(result, exact(2), mode);
    mpfr_mul(result, result, x, mode);
    mpfr_neg(result, result, mode);
    mpfr_erfc(result, result, mode);
    return mpfr_div_ui(result, result, 2, mode);
}

// Whether the true value lies between the neighbours of `got`.
template <class Real>
bool is_within_an_ulp(Real got, oracle function, Real x)
{
    exact want;
    function(want, exact(x), MPFR_RNDN);
    return mpfr_cmp(exact(nextafter(got, Real(-INFINITY))), want) < 0 &&
           mpfr_cmp(exact(nextafter(got, Real(INFINITY))), want) > 0;
}

template <class Real>
bool inverts_within_an_ulp(Real got, oracle function, Real y)
{
    exact below, above;
    function(below, exact(nextafter(got, Real(-INFINITY))), MPFR_RNDN);
    function(above, exact(nextafter(got, Real(INFINITY))), MPFR_RNDN);
    return (mpfr_cmp(below, exact(y)) < 0) != (mpfr_cmp(above, exact(y)) < 0);
}

template <class Real>
void special_functions()
{
    for (int i = 0; i < 150; i++) {
        const Real x = random_between(-9, 30), unit = random_between(-1, 1);
        const Real tail = i % 2 ? 1 + unit : pow(10, 35 * -abs(unit));
        CHECK(is_within_an_ulp<Real>(rsqrt(abs(x)), mpfr_rec_sqrt, abs(x)));
        CHECK(is_within_an_ulp<Real>(sinpi(x), mpfr_sinpi, x));
        CHECK(is_within_an_ulp<Real>(cospi(x), mpfr_cospi, x));
        CHECK(is_within_an_ulp<Real>(erfcx(x), erfcx_of, x));
        CHECK(is_within_an_ulp<Real>(normcdf(x), normcdf_of, x));
        CHECK(inverts_within_an_ulp<Real>(erfinv(unit), mpfr_erf, unit));
        CHECK(inverts_within_an_ulp<Real>(erfcinv(tail), mpfr_erfc, tail));
        CHECK(inverts_within_an_ulp<Real>(normcdfinv(tail / 2), normcdf_of, tail / 2));
    }
    CHECK(sinpi(Real(3)) == 0 && cospi(Real(2.5)) == 0 && erfinv(Real(-1)) == -INFINITY);
    CHECK(isnan(erfinv(Real(2))) && isnan(erfcinv(Real(-1))) && erfcx(Real(INFINITY)) == 0);
}

void overloads()
{
    static_assert(is_same_v<decltype(rsqrt(1.0F)), float> && is_same_v<decltype(rsqrt(1)), double>);
    static_assert(is_same_v<decltype(sqrt(1.0F)), float> && is_same_v<decltype(min(1, 2L)), long>);
    CHECK(min(-1, 2U) == 2 && max(short(1), short(2)) == 2 && max(1.5F, 2.5) == 2.5);
    CHECK(max(NAN, 1.0F) == 1 && min(1.0F, NAN) == 1 && signbit(min(0.0, -0.0)));
    CHECK(__saturatef(NAN) == 0 && __saturatef(3) == 1 && __expf(0) == 1 && norm3df(2, 3, 6) == 7);
    CHECK(norm4df(0x2p100F, 0x4p100F, 0x5p100F, 0x6p100F) == 0x9p100F); // The squares overflow.
    CHECK(rnorm4d(1, 1, -1, 1) == 0.5);

    // (1 + 2^-10)^2 - 1 - 2^-9 is 2^-20 only if the product is not rounded.
    const _Float16 near_one = 1 + 0x1p-10, minus = -1 - 0x1p-9;
    static_assert(sizeof fma(minus, minus, minus) == 2 && sizeof fma(minus, 1.0F, minus) == 4 &&
                  sizeof fma(minus, minus, 1) == 8);
    CHECK(float(fma(near_one, near_one, minus)) == 0x1p-20F);
}

void integers(unsigned a, unsigned b, unsigned n)
{
    const uint64_t both = uint64_t(b) << 32 | a;
    const auto bit = [both](unsigned i) { return unsigned(both >> i & 1); };
    const unsigned offset = n % 32, width = n / 32 % (32 - offset);
    unsigned ones = 0, first = 0, leading = 32;
    for (unsigned i = 0; i < 32; i++) {
        const bool in_field = i >= offset && i < offset + width;
        ones += bit(i);
        first = first ? first : bit(i) * (i + 1);
        leading = bit(i) ? 31 - i : leading;
        CHECK((__brev(a) >> i & 1) == bit(31 - i) && (__brevll(both) >> i & 1) == bit(63 - i));
        CHECK((__funnelshift_r(a, b, n) >> i & 1) == bit(i + n % 32));
        CHECK((__funnelshift_lc(a, b, n % 64) >> i & 1) == bit(32 + i - min(n % 64, 32U)));
        CHECK((__byte_perm(a, b, n) >> i & 1) == bit((n >> i / 8 * 4) % 8 * 8 + i % 8));
        CHECK((__bitextract_u32(a, offset, width) >> i & 1) == (i < width && bit(offset + i)));
        CHECK((__bitinsert_u32(a, b, offset, width) >> i & 1) ==
              bit(in_field ? 32 + i - offset : i));
    }
    CHECK(__popc(a) == ones && __ffs(a) == first && __clz(a) == int(leading));
    const long double x = int(a), y = int(b);
    CHECK(__hadd(a, b) == floorl((x + y) / 2) && __rhadd(a, b) == ceill((x + y) / 2));
    CHECK(__mulhi(a, b) == floorl(x * y / 0x1p32L) && __sad(a, b, 0) == fabsl(x - y));
    CHECK(__umulhi(a, b) == floorl(1.0L * a * b / 0x1p32L));
}

int main()
{
    rounding();
    special_functions<float>();
    special_functions<double>();
    overloads();
    integers(0, 0, 0);
    for (int i = 0; i < 300; i++)
        integers(random_bits() >> i % 40, random_bits(), random_bits());
    CHECK(__mul24(0x1FFFFFF, 5) == -5 && __umul24(0x1000002, 3) == 6 && __clzll(0) == 64);
    CHECK(__mul64hi(-1, 1) == -1 && __umul64hi(~0ULL, ~0ULL) == ~1ULL);
    CHECK(__float_as_uint(-2) == 0xC0000000 && __hiloint2double(0x3FF00000, -1) < 1.000001);
    mpfr_free_cache();
    return verdict();
}
