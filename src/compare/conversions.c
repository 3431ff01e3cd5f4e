#include "compare/conversions.h"

#include "base/error.h"
#include "base/sizes.h"
#include "block/quantizer.h"

nfp_status nfp_conversions_list(nfp_conversions *list, const nfp_pair *pair,
                                const nfp_tensor *target, double largest, nfp_error *error)
{
    static const nfp_scale_rule rules[] = {NFP_SCALE_FLOOR, NFP_SCALE_RCEIL, NFP_SCALE_EVEN,
                                           NFP_SCALE_CEIL};
    const nfp_format_info *format = nfp_format_describe(target->format);
    const nfp_format source = pair->expected.view.format->format;
    nfp_options given = pair->given;
    if (format != pair->actual.view.format && format->scale != NFP_E8M0)
        given.scale_rule = NFP_SCALE_DEFAULT;
    *list = (nfp_conversions){1, {given, given, given, given}};
    if (format->format == source)
        return NFP_OK;

    if (format->scale == NFP_E8M0 && !given.scale_rule && !given.like)
        for (list->count = 0; list->count < NFP_COUNT_OF(rules); list->count++)
            list->items[list->count].scale_rule = rules[list->count];
    if (format->scale == NFP_E4M3 && target->global_divides && !given.like)
        list->items[list->count++].like = NFP_LIKE_COMPRESSED_TENSORS; /* Whose way that is. */

    for (nfp_options *each = list->items; each < list->items + list->count; each++)
        if (nfp_has_global_scale(format) && given.global_scale == 0)
            NFP_TRY(nfp_global_scale(&each->global_scale, format->format, source, largest, each,
                                     error));
    return NFP_OK;
}
