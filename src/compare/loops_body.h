/* The one body of <compare/loops.h>, in the compiler's vector notation. Its includer defines LOOPS,
 * the table's name, and VECTOR_BYTES, and is compiled for an instruction set with such vectors.
 *
 * Sums are kept in the lanes of 64 bytes, however many vectors that takes. */
#include "compare/loops.h"

#include <math.h>
#include <string.h>

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef float half_floats __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t longs __attribute__((vector_size(VECTOR_BYTES))); /* Masks too. */
typedef uint64_t counts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t flags __attribute__((vector_size(VECTOR_BYTES / 8)));

enum {
    LINE = 64,
    PARTS = LINE / VECTOR_BYTES,
    FLOATS = VECTOR_BYTES / sizeof(float),
    DOUBLES = VECTOR_BYTES / sizeof(double),
    PREFETCH_BYTES = 1024,
};

#define INLINE static inline __attribute__((always_inline))
#define LOAD(type, from) (*(type *)memcpy(&(type){0}, from, sizeof(type)))
#define SELECT(mask, yes, no) (((mask) & (yes)) | (~(mask) & (no)))

/* The bits of floats that are not negative are ordered as the floats are, with NaN on top. */
INLINE words larger_words(words a, words b)
{
    for (int lane = 0; lane < FLOATS; lane++)
        a[lane] = a[lane] > b[lane] ? a[lane] : b[lane];
    return a;
}

INLINE doubles choose(longs mask, doubles yes, doubles no)
{
    return (doubles)SELECT(mask, (longs)yes, (longs)no);
}

INLINE doubles larger(doubles a, doubles b)
{
    return choose(a > b, a, b);
}

INLINE doubles magnitude(doubles values)
{
    return (doubles)((longs)values & INT64_MAX);
}

INLINE longs is_nan(doubles values)
{
    return values != values; /* NOLINT(misc-redundant-expression) */
}

/* ---- Screening ---- */

typedef struct screening {
    floats error_sum, noise, signal;
    words largest_error;
    words margins; /* Negative while every element is close. */
} screening;

INLINE void screen_line(screening *parts, const char *actual, const char *expected, float rtol,
                        float atol)
{
    for (int part = 0; part < PARTS; part++) {
        screening *sums = &parts[part];
        const floats wanted = LOAD(floats, expected + part * VECTOR_BYTES);
        const floats error = LOAD(floats, actual + part * VECTOR_BYTES) - wanted;
        const words distance = (words)error & INT32_MAX;
        const words size = (words)wanted & INT32_MAX;
        sums->error_sum += error;
        sums->noise += error * error;
        sums->signal += wanted * wanted;
        sums->largest_error = larger_words(sums->largest_error, distance);
        /* Staying a step short of the allowance makes up for its rounding among subnormals. */
        const words allowance = (words)((floats)size * rtol + atol);
        sums->margins &= distance - larger_words(allowance, (words){0} + 1);
    }
}

static bool all_zeros(const char *values, size_t count)
{
    words any = {0};
    size_t at = 0;
    for (; count - at >= FLOATS; at += FLOATS)
        any |= LOAD(words, values + at * sizeof(float));
    int32_t bits = 0;
    for (; at < count; at++)
        bits |= LOAD(int32_t, values + at * sizeof(float));
    for (int lane = 0; lane < FLOATS; lane++)
        bits |= any[lane];
    return (bits & INT32_MAX) == 0;
}

static bool screen(nfp_figures *figures, bool *close, const void *actual, const void *expected,
                   size_t count, double rtol, double atol)
{
    const double caution = 1 - 0x1p-20; /* More than f32's rounding can add. */
    const float safe_rtol = (float)fmin(rtol * caution, 0x1p20);
    const float safe_atol = (float)fmin(atol * caution, 0x1p100);
    screening parts[PARTS];
    for (int part = 0; part < PARTS; part++)
        parts[part] = (screening){.margins = ~(words){0}};

    /* Loads are aligned, which turns the lanes round but leaves each lane's sum as it is. */
    const size_t bytes = count * sizeof(float);
    const size_t skew = (uintptr_t)actual % sizeof(float) ? 0 : (uintptr_t)actual % LINE;
    const char *const sides[] = {actual, expected};
    size_t at = LINE - skew < bytes ? LINE - skew : bytes;
    char ends[2][2][LINE] = {0};
    for (int side = 0; side < 2; side++)
        memcpy(ends[0][side] + skew, sides[side], at);
    screen_line(parts, ends[0][0], ends[0][1], safe_rtol, safe_atol);
#pragma GCC unroll 2
    for (const size_t last = bytes - (bytes - at) % LINE; at < last; at += LINE) {
        __builtin_prefetch((const void *)((uintptr_t)actual + at + PREFETCH_BYTES));
        __builtin_prefetch((const void *)((uintptr_t)expected + at + PREFETCH_BYTES));
        /* Keeps the prefetches ahead of the loads. The other order is a quarter slower on Zen 4. */
        __asm__ volatile("" ::: "memory");
        screen_line(parts, sides[0] + at, sides[1] + at, safe_rtol, safe_atol);
    }
    for (int side = 0; side < 2; side++)
        memcpy(ends[1][side], sides[side] + at, bytes - at);
    screen_line(parts, ends[1][0], ends[1][1], safe_rtol, safe_atol);

    screening totals[PARTS]; /* A copy, so that only this has to leave the registers. */
    memcpy(totals, parts, sizeof totals);
    *figures = (nfp_figures){.finite = count};
    *close = true;
    for (size_t turn = 0; turn < LINE / sizeof(float); turn++) {
        const size_t place = (turn + skew / sizeof(float)) % (LINE / sizeof(float));
        const screening *sums = &totals[place / FLOATS];
        const size_t lane = place % FLOATS;
        const float largest = ((floats)sums->largest_error)[lane];
        figures->error_sum += sums->error_sum[lane];
        figures->noise += sums->noise[lane];
        figures->signal += sums->signal[lane];
        figures->largest_error =
            largest > figures->largest_error ? largest : figures->largest_error;
        *close &= sums->margins[lane] < 0;
    }
    const double least_sum = 0x1p-90; /* Squares that underflow are as nothing beside it. */
    return isfinite(figures->noise + figures->signal) &&
           (figures->noise > least_sum || figures->largest_error == 0) &&
           (figures->signal > least_sum || all_zeros(expected, count));
}

/* ---- Judging ---- */

static void widen(double *values, const void *narrow, size_t count)
{
    const char *bytes = narrow;
    size_t at = 0;
    for (; count - at >= DOUBLES; at += DOUBLES) {
        __builtin_prefetch((const void *)((uintptr_t)bytes + at * sizeof(float) + PREFETCH_BYTES));
        const doubles wide =
            __builtin_convertvector(LOAD(half_floats, bytes + at * sizeof(float)), doubles);
        memcpy(values + at, &wide, sizeof wide);
    }
    for (; at < count; at++)
        values[at] = LOAD(float, bytes + at * sizeof(float));
}

typedef struct judging {
    doubles error_sum, noise, signal, largest_error, largest_relative_error;
    longs not_finite, mismatches; /* Negated, as sums of masks. */
} judging;

/* How far a value is from zero, in steps of a double; with its sign, modulo 2^64. */
INLINE counts position(doubles values, const nfp_ruler *ruler)
{
    const doubles least_normal = (doubles){0} + ruler->least_normal;
    const doubles end = (doubles){0} + ruler->end;
    const doubles size = choose(magnitude(values) < end, magnitude(values), end);
    const counts small = (counts)(size + least_normal);
    const counts large = (counts)size + (UINT64_C(1) << 52);
    const counts steps = SELECT((counts)(size < least_normal), small, large) - (counts)least_normal;
    return SELECT((counts)(values < 0), -steps, steps);
}

INLINE counts steps_between(doubles a, doubles b, const nfp_ruler *ruler)
{
    const counts ahead = position(a, ruler) - position(b, ruler);
    const counts apart = SELECT((counts)(a < b), -ahead, ahead);
    const counts steps = (apart + (UINT64_C(1) << ruler->shift >> 1)) >> ruler->shift;
    return steps - (counts)(steps == 0);
}

INLINE void judge_vector(judging *sums, const nfp_docket *docket, size_t at, const nfp_ruler *ruler,
                         const nfp_compare_options *options)
{
    const doubles zero = {0};
    const doubles actual = LOAD(doubles, docket->actual + at);
    const doubles reference = LOAD(doubles, docket->reference + at);
    const doubles expected = LOAD(doubles, docket->expected + at);

    const longs finite = magnitude(actual - expected) < INFINITY;
    const doubles error = choose(finite, actual - expected, zero);
    const doubles size = choose(finite, magnitude(expected), zero);
    sums->not_finite += ~finite;
    sums->error_sum += error;
    sums->noise += error * error;
    sums->signal += size * size;
    sums->largest_error = larger(magnitude(error), sums->largest_error);
    sums->largest_relative_error =
        larger(choose(size > 0, magnitude(error) / size, zero), sums->largest_relative_error);

    const longs equal = (actual == reference) | (is_nan(actual) & is_nan(reference));
    const longs lone_nan = is_nan(actual) ^ is_nan(reference);
    const doubles unit = docket->scale ? 1 / LOAD(doubles, docket->scale + at) : zero + 1;
    const counts steps = steps_between(actual * unit, reference * unit, ruler);
    const counts ulps = (steps & ~(counts)equal) | (counts)lone_nan;

    longs passes = (ulps <= options->ulps) & ~lone_nan;
    if (docket->bound || options->rtol > 0 || options->atol > 0) {
        const doubles bound = docket->bound ? LOAD(doubles, docket->bound + at) : zero;
        passes |= finite & (magnitude(error) <= size * options->rtol + options->atol + bound);
    }
    sums->mismatches += ~passes;
    const flags misses = __builtin_convertvector(passes + 1, flags);
    memcpy(docket->misses + at, &misses, sizeof misses);
    memcpy(docket->ulps + at, &ulps, sizeof ulps);
}

static void judge(nfp_figures *figures, const nfp_docket *docket, const nfp_ruler *ruler,
                  const nfp_compare_options *options)
{
    /* Copies, which the stores cannot alias. */
    const nfp_docket arrays = *docket;
    const nfp_ruler marks = *ruler;
    const nfp_compare_options tolerance = *options;
    judging parts[PARTS] = {0};
    for (size_t at = 0; at < arrays.count; at += PARTS * DOUBLES)
        for (int part = 0; part < PARTS; part++)
            judge_vector(&parts[part], &arrays, at + part * DOUBLES, &marks, &tolerance);

    *figures = (nfp_figures){.finite = arrays.count};
    for (int part = 0; part < PARTS; part++) {
        const judging sums = parts[part];
        for (int lane = 0; lane < DOUBLES; lane++) {
            figures->finite += (uint64_t)sums.not_finite[lane];
            figures->mismatches -= (uint64_t)sums.mismatches[lane];
            figures->error_sum += sums.error_sum[lane];
            figures->noise += sums.noise[lane];
            figures->signal += sums.signal[lane];
            figures->largest_error = fmax(figures->largest_error, sums.largest_error[lane]);
            figures->largest_relative_error =
                fmax(figures->largest_relative_error, sums.largest_relative_error[lane]);
        }
    }
}

static void count_ulps(uint64_t histogram[NFP_ULP_BINS], uint64_t *largest, const uint64_t *ulps,
                       size_t count)
{
    counts beyond[NFP_ULP_BINS - 1] = {0};
    counts top = {0}; /* One more than the ULPs, which turns a NaN's into 0. */
    for (size_t at = 0; at < count; at += DOUBLES) {
        const counts these = LOAD(counts, ulps + at);
        top = SELECT((counts)(these + 1 > top), these + 1, top);
        for (int bin = 0; bin < NFP_ULP_BINS - 1; bin++)
            beyond[bin] -= (counts)(these > nfp_ulp_bin_limits[bin]);
    }
    histogram[0] += count;
    for (int lane = 0; lane < DOUBLES; lane++) {
        if (top[lane] > *largest)
            *largest = top[lane] - 1;
        for (int bin = 0; bin < NFP_ULP_BINS - 1; bin++) {
            histogram[bin] -= beyond[bin][lane];
            histogram[bin + 1] += beyond[bin][lane];
        }
    }
}

/* ---- Summaries ---- */

static void summarize(nfp_summary *summary, const double *values, const double *codes, size_t count,
                      nfp_code_limits limits)
{
    const doubles endless = (doubles){0} + INFINITY;
    longs index;
    for (int lane = 0; lane < DOUBLES; lane++)
        index[lane] = lane;
    doubles greatest = -endless, negated_least = -endless;
    longs zeros = {0}, small = {0}, saturated = {0}, nans = {0}, nan_values = {0}, infinities = {0};
    /* A table for each lane, since neighbours often share a binade. The last row is for the rest.
     */
    uint32_t binades[NFP_BINADES + 1][DOUBLES] = {0};

    for (size_t at = 0; at < count; at += DOUBLES, index += DOUBLES) {
        const longs present = index < (int64_t)count;
        const doubles value = LOAD(doubles, values + at);
        const doubles code = magnitude(LOAD(doubles, codes + at));
        const longs finite = present & (magnitude(value) < INFINITY);
        greatest = larger(choose(finite, value, -endless), greatest);
        negated_least = larger(choose(finite, -value, -endless), negated_least);
        zeros -= present & (code == 0);
        small -= (code > 0) & (code < limits.least_normal);
        saturated -= (code >= limits.largest) & (code < INFINITY);
        nans -= is_nan(code);
        nan_values -= is_nan(value);
        infinities -= magnitude(value) == INFINITY;

        const doubles size = larger(magnitude(value), (doubles){0} + 0x1p-127);
        const longs field = (longs)choose(size < 0x1p128, size, (doubles){0} + 0x1p128) >> 52;
        const longs binade =
            SELECT(finite & (value != 0), field - (1023 - NFP_BINADE_OF_ONE), NFP_BINADES);
        for (int lane = 0; lane < DOUBLES; lane++)
            binades[binade[lane]][lane]++;
    }

    summary->elements = count;
    summary->least = summary->greatest = NAN;
    for (int lane = 0; lane < DOUBLES; lane++) {
        if (isfinite(greatest[lane])) { /* Adding 0 makes either zero positive. */
            summary->least = fmin(summary->least, -negated_least[lane]) + 0.0;
            summary->greatest = fmax(summary->greatest, greatest[lane]) + 0.0;
        }
        summary->zeros += (uint64_t)zeros[lane];
        summary->subnormals += (uint64_t)small[lane];
        summary->saturated += (uint64_t)saturated[lane];
        summary->nans += (uint64_t)nans[lane];
        summary->nan_scaled += (uint64_t)(nan_values[lane] - nans[lane]);
        summary->infinities += (uint64_t)infinities[lane];
        for (int binade = 0; binade < NFP_BINADES; binade++)
            summary->binades[binade] += binades[binade][lane];
    }
}

const nfp_loops LOOPS = {screen, widen, judge, count_ulps, summarize};
