#include <narrowfp/random.h>
#include <narrowfp/scalar.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/random.h"
#include "base/sizes.h"

#include <math.h>

/* ---- Single numbers. Users' recorded seeds depend on every step here. ---- */

static uint64_t draw_bits(nfp_random *random)
{
    return nfp_random64(random->seed, random->position++);
}

static uint64_t draw_below(nfp_random *random, uint64_t limit)
{
    const uint64_t surplus = -limit % limit; /* of 2^64 over a multiple of `limit` */
    uint64_t bits;
    do
        bits = draw_bits(random);
    while (bits < surplus);
    return bits % limit;
}

/* In [0, 1). */
static double draw_fraction(nfp_random *random)
{
    return (double)(draw_bits(random) >> 11) * 0x1p-53;
}

/* Kinderman and Monahan's ratio of uniforms. The logarithm only accepts or rejects, so the last
 * bit of a machine's libm does not reach the result. */
static double draw_normal(nfp_random *random)
{
    for (;;) {
        const double u = 1 - draw_fraction(random);
        const double ratio = 1.7156 * (draw_fraction(random) - 0.5) / u; /* just over sqrt(8/e) */
        if (ratio * ratio <= -4 * log(u))
            return ratio;
    }
}

int32_t nfp_random_int32(nfp_random *random, int32_t low, int32_t high)
{
    const int64_t least = low < high ? low : high;
    const int64_t most = low < high ? high : low;
    return (int32_t)(least + (int64_t)draw_below(random, (uint64_t)(most - least + 1)));
}

int16_t nfp_random_int16(nfp_random *random, int16_t low, int16_t high)
{
    return (int16_t)nfp_random_int32(random, low, high);
}

nfp_bf16 nfp_random_bf16(nfp_random *random, nfp_bf16 scale, nfp_bf16 bias)
{
    const nfp_float_mode callers = nfp_float_mode_enter();
    const volatile double value =
        nfp_decode(NFP_BF16, bias.bits) + nfp_decode(NFP_BF16, scale.bits) * draw_fraction(random);
    nfp_float_mode_leave(callers);
    return nfp_bf16_from_double(value);
}

/* ---- Distributions ---- */

typedef struct distribution distribution;
struct distribution {
    double (*draw)(nfp_random *random, const distribution *shape, uint64_t index);
    double first, second;
    const nfp_tensor *tensor;
    const nfp_format_info *target;
};

static double uniform(nfp_random *random, const distribution *shape, uint64_t index)
{
    (void)index;
    const double u = draw_fraction(random);
    /* high - low may overflow, and this sum may round to just outside them. */
    return fmin(fmax(shape->first * (1 - u) + shape->second * u, shape->first), shape->second);
}

static double uniform_integer(nfp_random *random, const distribution *shape, uint64_t index)
{
    const double span = shape->second - shape->first;
    if (span >= 0x1p53)
        return uniform(random, shape, index);
    return shape->first + (double)draw_below(random, (uint64_t)span + 1);
}

static double normal(nfp_random *random, const distribution *shape, uint64_t index)
{
    (void)index;
    return shape->first + shape->second * draw_normal(random);
}

/* ---- Hard cases ----
 *
 * A format's values from zero up are numbered by magnitude: see <narrowfp/exact.h>. */

static uint64_t largest_magnitude(const nfp_format_info *info)
{
    if (info->kind == NFP_KIND_FLOAT)
        return nfp_layout_largest_magnitude(nfp_layout_of(info->format));
    return info->format == NFP_BOOL ? 1 : UINT64_MAX >> (64 - info->bits + info->is_signed);
}

static double value_at(const nfp_format_info *info, uint64_t magnitude)
{
    if (info->kind != NFP_KIND_FLOAT)
        return (double)magnitude;
    const nfp_layout layout = nfp_layout_of(info->format);
    return nfp_decode(info->format, nfp_code_from_magnitude(layout, false, magnitude));
}

/* Above the largest value, this is where overflow starts. */
static double tie_above(const nfp_format_info *info, uint64_t magnitude)
{
    const double value = value_at(info, magnitude);
    if (magnitude < largest_magnitude(info))
        return value + (value_at(info, magnitude + 1) - value) / 2;
    const double step_below = value - value_at(info, magnitude - 1);
    return value + (info->format == NFP_E8M0 ? step_below : step_below / 2);
}

/* The value next to `value`, on the side of `direction`, among those that `format` holds. */
static double neighbour(nfp_format format, double value, double direction)
{
    const nfp_options outward = {.rounding = direction > 0 ? NFP_ROUND_UP : NFP_ROUND_DOWN,
                                 .overflow = NFP_OVERFLOW_SATURATE};
    uint64_t code;
    if (nfp_encode(&code, format, nextafter(value, direction), &outward, NULL) != NFP_OK)
        return value; /* It is not a float format. */
    return nfp_decode(format, code);
}

static uint64_t draw_magnitude(nfp_random *random, const nfp_format_info *info)
{
    const uint64_t largest = largest_magnitude(info);
    const uint64_t first_normal = UINT64_C(1) << info->fraction_bits;
    const uint64_t edges[] = {0, 1, first_normal - 1, first_normal, largest - 1, largest};
    switch (draw_below(random, 4)) {
    case 0:
        return edges[draw_below(random, NFP_COUNT_OF(edges))];
    case 1:
        return draw_below(random, first_normal);
    default:
        return draw_below(random, largest);
    }
}

static double hard_case(nfp_random *random, const distribution *shape, uint64_t index)
{
    const nfp_format_info *element = nfp_format_describe(shape->target->element);
    const uint64_t magnitude = draw_magnitude(random, element);
    const double tie = tie_above(element, magnitude);
    const double cases[] = {value_at(element, magnitude), tie,
                            neighbour(shape->tensor->format, tie, 0),
                            neighbour(shape->tensor->format, tie, INFINITY)};
    double value = cases[draw_below(random, NFP_COUNT_OF(cases))];

    if (shape->target->kind == NFP_KIND_BLOCK) {
        const nfp_tensor *tensor = shape->tensor;
        const uint64_t column = tensor->rank ? index % tensor->shape[tensor->rank - 1] : 0;
        const int block = shape->target->block_columns;
        const double largest = value_at(element, largest_magnitude(element));
        value = (block ? column % (uint64_t)block : column) == 0 ? largest : fmin(value, largest);
    }
    return element->is_signed && draw_below(random, 2) ? -value : value;
}

/* ---- Filling ---- */

static const nfp_options saturating = {.overflow = NFP_OVERFLOW_SATURATE};

static double least_integer(const nfp_format_info *info)
{
    return info->is_signed ? -ldexp(1, info->bits - 1) : 0;
}

static void store_integer(void *data, const nfp_format_info *info, double value)
{
    const uint64_t largest = largest_magnitude(info);
    value = fmax(nearbyint(value), least_integer(info));
    uint64_t code = largest;
    if (value < (double)largest)
        code = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
    memcpy(data, &code, (size_t)info->bits / 8); /* The low bytes come first. */
}

/* For formats in which each element has bytes of its own. */
static nfp_status fill_in_pieces(nfp_tensor *tensor, const nfp_format_info *info, uint64_t count,
                                 nfp_random *random, const distribution *shape, nfp_error *error)
{
    enum { PIECE = 1024 };
    const size_t size = nfp_divide_up((uint64_t)info->bits, 8);
    for (uint64_t first = 0; first < count; first += PIECE) {
        char *data = (char *)tensor->data + first * size;
        const size_t length = nfp_min(count - first, PIECE);
        double values[PIECE];
        for (size_t i = 0; i < length; i++) {
            values[i] = shape->draw(random, shape, first + i);
            if (!info->is_signed) /* E8M0 would make NaN of a negative value. */
                values[i] = fmax(values[i], 0);
        }

        if (info->kind == NFP_KIND_FLOAT)
            NFP_TRY(nfp_cast(data, info->format, values, NFP_F64, length, &saturating, error));
        else
            for (size_t i = 0; i < length; i++)
                store_integer(data + i * size, info, values[i]);
    }
    return NFP_OK;
}

static nfp_status fill_at_once(nfp_tensor *tensor, uint64_t count, nfp_random *random,
                               const distribution *shape, nfp_error *error)
{
    nfp_tensor values = {.format = NFP_F64, .rank = tensor->rank};
    memcpy(values.shape, tensor->shape, sizeof values.shape);
    NFP_TRY(nfp_tensor_allocate(&values, error));
    for (uint64_t i = 0; i < count; i++)
        ((double *)values.data)[i] = shape->draw(random, shape, i);
    const nfp_status status = nfp_convert(tensor, &values, &saturating, error);
    nfp_tensor_free(&values);
    return status;
}

static nfp_status fill(nfp_tensor *tensor, nfp_random *random, const distribution *shape,
                       nfp_error *error)
{
    nfp_tensor_size size;
    NFP_TRY(nfp_tensor_measure(&size, tensor, error));
    if (size.elements > 0 && !tensor->data)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "the tensor to fill has no data");
    const nfp_format_info *info = nfp_format_describe(tensor->format);
    const bool simple = info->kind != NFP_KIND_BLOCK && (info->bits >= 8 || tensor->unpacked);

    const nfp_float_mode callers = nfp_float_mode_enter();
    const nfp_status status =
        simple ? fill_in_pieces(tensor, info, size.elements, random, shape, error)
               : fill_at_once(tensor, size.elements, random, shape, error);
    nfp_float_mode_leave(callers);
    return status;
}

nfp_status nfp_fill_uniform(nfp_tensor *tensor, nfp_random *random, double low, double high,
                            nfp_error *error)
{
    if (!isfinite(low) || !isfinite(high) || low > high)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the range is %g to %g; expected finite bounds, the lower first", low,
                        high);
    distribution shape = {.draw = uniform, .first = low, .second = high};
    const nfp_format_info *info = nfp_format_describe(tensor->format);
    if (info && info->kind == NFP_KIND_INTEGER) {
        shape.draw = uniform_integer;
        shape.first = fmax(ceil(low), least_integer(info));
        shape.second = fmin(floor(high), (double)largest_magnitude(info));
        if (shape.first > shape.second)
            return nfp_fail(error, NFP_ERR_RANGE, "%s has no value from %g to %g", info->name, low,
                            high);
    }
    return fill(tensor, random, &shape, error);
}

nfp_status nfp_fill_normal(nfp_tensor *tensor, nfp_random *random, double mean, double deviation,
                           nfp_error *error)
{
    if (!isfinite(mean) || !isfinite(deviation) || deviation < 0)
        return nfp_fail(error, NFP_ERR_ARGUMENT,
                        "the mean is %g and the deviation %g; expected finite numbers, the second "
                        "not negative",
                        mean, deviation);
    const distribution shape = {.draw = normal, .first = mean, .second = deviation};
    return fill(tensor, random, &shape, error);
}

nfp_status nfp_fill_hard_cases(nfp_tensor *tensor, nfp_random *random, nfp_format target,
                               nfp_error *error)
{
    const distribution shape = {
        .draw = hard_case, .tensor = tensor, .target = nfp_format_describe(target)};
    if (!shape.target)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "there is no format number %d", (int)target);
    return fill(tensor, random, &shape, error);
}
