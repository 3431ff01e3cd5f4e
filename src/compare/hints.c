#include "compare/hints.h"

#include "block/quantizer.h"
#include "compare/theory.h"

#include <narrowfp/scalar.h>

#include <math.h>
#include <string.h>

/* Compares the global scale that is stored with the one that was measured from EXPECTED. */
static nfp_hint hint_at_global_scale(const nfp_comparison *comparison)
{
    const nfp_tensor *actual = &comparison->actual;
    const nfp_difference *first = &comparison->details->first;
    double stored = first->actual.scale, used = first->reference.scale;
    if (actual->format == NFP_NVFP4) {
        stored = actual->global_scale == 0 ? 1 : actual->global_scale;
        used /= nfp_decode(NFP_E4M3, first->reference.scale_code);
        used = actual->global_divides ? 1 / used : used;
    }
    nfp_hint hint = {""};
    if (fabs(stored - used) > NFP_F32_SLACK * used)
        snprintf(hint.text, sizeof hint.text,
                 "ACTUAL's global scale is %.9g, but EXPECTED was converted under %.7g. If it was "
                 "calibrated or is shared, give it as --global-scale.",
                 stored, used);
    return hint;
}

static nfp_hint hint_at_shape(const nfp_comparison *comparison)
{
    nfp_tensor_size expected = {0};
    nfp_tensor_measure(&expected, &comparison->expected, NULL);
    if (expected.elements != comparison->elements)
        return (nfp_hint){""};
    return (nfp_hint){"Both have as many elements. Raw bytes and text take a shape from --shape."};
}

nfp_hint nfp_hint_for(const nfp_comparison *comparison)
{
    if (comparison->match)
        return (nfp_hint){""};
    const nfp_format_info *actual = nfp_format_describe(comparison->actual.format);
    const nfp_format_info *expected = nfp_format_describe(comparison->expected.format);
    const nfp_compare_details *details = comparison->details;
    const bool has_cause = details->cause_count > 0;
    if (comparison->same_shape && nfp_has_global_scale(actual) && actual != expected &&
        (!has_cause || strcmp(details->causes[0].id, nfp_scale_rule_fault.id) == 0))
        return hint_at_global_scale(comparison);
    if (has_cause)
        return (nfp_hint){""};
    if ((actual->kind == NFP_KIND_INTEGER) != (expected->kind == NFP_KIND_INTEGER))
        return (nfp_hint){"One side holds integers, which were taken as numbers. If they are "
                          "codes, give their --format."};
    if (!comparison->same_shape)
        return hint_at_shape(comparison);
    if (actual->kind == NFP_KIND_FLOAT && actual->bits > expected->bits)
        return (nfp_hint){"ACTUAL has the wider format, so no rounding was allowed for. If "
                          "EXPECTED was rounded from it, exchange them. Text is f64 unless "
                          "--format says otherwise."};
    return (nfp_hint){""};
}
