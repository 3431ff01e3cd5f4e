#include "inputs.h"

#include "block/packing.h"
#include "support.h"

#include <inttypes.h>

static bool one_in(uint64_t count)
{
    return random_below(count) == 0;
}

nfp_format random_format(void)
{
    static const nfp_format usual[] = {NFP_F32, NFP_BF16, NFP_F16};
    if (one_in(3))
        return usual[random_below(3)];
    for (;;) {
        const nfp_format_info *info = nfp_format_describe((nfp_format)random_below(64));
        if (info && info->kind != NFP_KIND_INTEGER)
            return info->format;
    }
}

nfp_tensor random_description(nfp_format format, const nfp_tensor *shape)
{
    const nfp_format_info *info = nfp_format_describe(format);
    nfp_tensor tensor = {.format = format, .rank = shape->rank, .unpacked = one_in(4)};
    memcpy(tensor.shape, shape->shape, sizeof tensor.shape);
    if (info->kind == NFP_KIND_BLOCK) {
        tensor.column_blocks = tensor.rank > 1 && one_in(4);
        if (info->scale != NFP_F32 && one_in(4))
            tensor.scale_layout = one_in(2) ? NFP_SCALES_NVIDIA : NFP_SCALES_AMD;
        tensor.global_scale = one_in(2) ? 0 : (float)(1 + random_below(1000)) / 77;
        tensor.global_divides = one_in(2);
    }
    return tensor;
}

nfp_options random_options(nfp_format target)
{
    const nfp_format_info *info = nfp_format_describe(target);
    const bool can_overflow = nfp_format_describe(info->element)->specials != NFP_SPECIALS_NONE;
    return (nfp_options){
        .rounding = one_in(2) ? NFP_ROUND_DEFAULT : (nfp_rounding)random_below(8),
        .overflow = one_in(2) ? NFP_OVERFLOW_DEFAULT : (nfp_overflow)random_below(2 + can_overflow),
        .scale_rule = info->scale == NFP_E8M0 ? (nfp_scale_rule)random_below(5) : NFP_SCALE_DEFAULT,
        .seed = random_bits(),
        .first_index = one_in(8) ? (UINT64_C(1) << 32) - random_below(200) : random_below(1000),
        .global_scale = one_in(4) ? (float)(1 + random_below(1000)) / 999 : 0,
    };
}

guarded_tensor guarded_tensor_create(nfp_tensor description, size_t slack)
{
    guarded_tensor guarded = {description, .slack = slack};
    assert_ok(nfp_tensor_measure(&guarded.size, &description, &error));
    guarded.tensor.data = guarded_allocate(guarded.size.data_bytes + slack);
    guarded.tensor.scales = guarded_allocate(guarded.size.scale_bytes + slack);
    return guarded;
}

void guarded_tensor_destroy(guarded_tensor *guarded)
{
    const uint8_t *data_end = (uint8_t *)guarded->tensor.data + guarded->size.data_bytes;
    const uint8_t *scales_end = (uint8_t *)guarded->tensor.scales + guarded->size.scale_bytes;
    for (size_t i = 0; i < guarded->slack; i++)
        assert_int_equal(data_end[i] | scales_end[i], 0);
    guarded_free(guarded->tensor.data, guarded->size.data_bytes + guarded->slack);
    guarded_free(guarded->tensor.scales, guarded->size.scale_bytes + guarded->slack);
}

/* A value of few significant bits is a tie in some format; a step to either side of it is not. */
static uint64_t hard_code(nfp_layout layout, int exponent, int spread, bool specials)
{
    if (specials && one_in(100))
        return one_in(2)
                   ? nfp_nan_code(layout, one_in(2)) | random_below(4)
                   : nfp_exact_to_code(layout, (nfp_exact){0, 0, one_in(2), NFP_EXACT_INFINITE},
                                       NFP_ROUND_NEAREST_EVEN, false, 0);
    if (one_in(20))
        return nfp_code_from_magnitude(layout, one_in(2), one_in(2) ? 0 : random_below(4));
    const int kept = one_in(4) ? 53 : 1 + (int)random_below(12);
    const nfp_exact value = {(random_bits() | UINT64_C(1) << 63) >> (64 - kept),
                             exponent - kept - (int)random_below((uint64_t)spread),
                             nfp_layout_is_signed(layout) && one_in(2), NFP_EXACT_FINITE};
    const uint64_t code = nfp_exact_to_code(layout, value, NFP_ROUND_ZERO, true, 0);
    const uint64_t magnitude = nfp_code_magnitude(layout, code);
    const bool inside = magnitude > 0 && magnitude < nfp_layout_largest_magnitude(layout);
    return code + (inside ? random_below(3) - 1 : 0);
}

static void fill_codes(uint8_t *codes, uint64_t bytes, nfp_format format, bool specials)
{
    const nfp_layout layout = nfp_layout_of(format);
    if (layout.bits < 8 || (layout.bits == 8 && specials)) {
        random_fill(codes, bytes);
        return;
    }
    static const int centres[] = {0, 0, 3, 9, 17, -10, -120, -140, 128};
    const int exponent = centres[random_below(layout.exponent_bits < 8 ? 5 : 9)];
    const int spread = one_in(8) ? 280 : one_in(2) ? 30 : 4;
    for (uint64_t i = 0; i < bytes * 8 / (uint64_t)layout.bits; i++)
        nfp_store_code(codes, i, layout.bits, hard_code(layout, exponent, spread, specials));
}

void fill_with_hard_values(guarded_tensor *guarded)
{
    const nfp_format_info *info = nfp_format_describe(guarded->tensor.format);
    fill_codes(guarded->tensor.data, guarded->size.data_bytes, info->element, one_in(4));
    if (info->kind == NFP_KIND_BLOCK)
        fill_codes(guarded->tensor.scales, guarded->size.scale_bytes, info->scale, one_in(4));
}

static uint64_t first_difference(const uint8_t *a, const uint8_t *b, uint64_t size)
{
    uint64_t at = 0;
    while (at < size && a[at] == b[at])
        at++;
    return at;
}

void assert_same_tensors(const guarded_tensor *got, const guarded_tensor *want,
                         const nfp_tensor *source, const nfp_options *options, const char *what)
{
    const nfp_tensor *a = &got->tensor;
    const nfp_tensor *b = &want->tensor;
    const uint64_t data = first_difference(a->data, b->data, got->size.data_bytes);
    const uint64_t scale = first_difference(a->scales, b->scales, got->size.scale_bytes);
    if (data == got->size.data_bytes && scale == got->size.scale_bytes &&
        a->global_scale == b->global_scale)
        return;
    fail_msg("%s: %s to %s, last axis %" PRIu64 ", rounding %d, overflow %d, rule %d, like %d: the "
             "first %" PRIu64 " of %" PRIu64 " data bytes and %" PRIu64 " of %" PRIu64
             " scale bytes agree",
             what, nfp_format_name(source->format), nfp_format_name(a->format),
             a->shape[a->rank - 1], options->rounding, options->overflow, options->scale_rule,
             options->like, data, got->size.data_bytes, scale, got->size.scale_bytes);
}
