/* Seeded operands for every row of the table of instructions. */
#ifndef NFP_TEST_RANDOM_TENSOR_H
#define NFP_TEST_RANDOM_TENSOR_H

#include <narrowfp/matmul.h>

#include "block/packing.h"
#include "format/format.h"
#include "support.h"

#include <math.h>

/* Exponents lie within `spread` of `centre`, as far as the format has them. */
typedef struct flavour {
    int centre;
    int spread;
    uint64_t zeros_in_8;
    uint64_t one_special_in; /* 0 for none. */
    bool positive;
} flavour;

static inline int random_between(int least, int most)
{
    return least + (int)random_below((uint64_t)(most - least) + 1);
}

static inline uint64_t random_code(nfp_format format, flavour kind)
{
    const nfp_layout layout = nfp_element_layout(format);
    const bool negative = !kind.positive && nfp_layout_is_signed(layout) && random_below(2);
    nfp_exact value = {.significand = random_bits() | UINT64_C(1) << 63,
                       .exponent = kind.centre + random_between(-kind.spread, kind.spread) - 63,
                       .negative = negative};
    if (random_below(8) < kind.zeros_in_8)
        value.significand = 0;
    if (kind.one_special_in && random_below(kind.one_special_in) == 0)
        value.kind = random_below(4) ? NFP_EXACT_INFINITE : NFP_EXACT_NAN;
    return nfp_exact_to_code(layout, value, NFP_ROUND_ZERO, false, 0);
}

static inline nfp_tensor random_tensor(nfp_format format, uint64_t rows, uint64_t columns,
                                       flavour kind)
{
    const nfp_format_info *info = nfp_format_describe(format);
    nfp_tensor tensor = {.format = format, .rank = 2, .shape = {rows, columns}};
    nfp_tensor_size size;
    assert_ok(nfp_tensor_measure(&size, &tensor, &error));
    assert_ok(nfp_tensor_allocate(&tensor, &error));
    flavour elements = kind;
    if (info->scale == NFP_E8M0)
        elements.centre = 0;
    for (uint64_t row = 0; row < rows; row++)
        for (uint64_t column = 0; column < columns; column++)
            nfp_store_code((uint8_t *)tensor.data + row * size.row_bytes, column, info->bits,
                           random_code(info->element, elements));
    const flavour scales = {kind.centre, kind.spread, 0, kind.one_special_in, true};
    for (uint64_t i = 0; i < size.scale_rows * size.scale_columns && info->scale; i++)
        nfp_store_code(tensor.scales, i, nfp_format_describe(info->scale)->bits,
                       random_code(info->scale, scales));
    if (format == NFP_NVFP4 && random_below(2))
        tensor.global_scale = (float)random_between(1, 999) / 1000;
    return tensor;
}

/* Any format that the instruction takes, those with f32 scales included. */
static inline nfp_format random_input(const nfp_instruction *instruction)
{
    for (;;) {
        const nfp_format_info *info = nfp_format_describe((nfp_format)random_below(64));
        const bool scaled = info && info->scale == NFP_F32;
        if (info && (!scaled || random_below(4) == 0) &&
            instruction->inputs >> (scaled ? info->element : info->format) & 1)
            return info->format;
    }
}

/* Ordinary, wide or sparse values, or ones whose products are near a limit of the accumulator. */
static inline flavour random_flavour(const nfp_instruction *instruction)
{
    const int half_range = instruction->accumulator == NFP_F16 ? 8 : 64;
    const flavour kinds[] = {
        {0, 2, 0, 0, false},
        {0, 1, 0, 0, true},
        {-2, 12, 1, 0, false},
        {0, half_range, 6, 0, false},
        {-half_range - 4, 6, 3, 0, false},
        {-8, 8, 7, 0, false},
        {half_range - 3, 2, 2, 0, false},
        {0, 3, 1, 200, false},
    };
    return kinds[random_below(sizeof kinds / sizeof kinds[0])];
}

/* A flavour for C, of the size of the products. */
static inline flavour squared(flavour kind)
{
    return (flavour){2 * kind.centre, 2 * kind.spread + 2, 2, kind.one_special_in, kind.positive};
}

#endif
