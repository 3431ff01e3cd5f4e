/* Every string here is the library's own and needs no escaping. */
#include "compare/report.h"

#include <inttypes.h>
#include <math.h>

static void write_number(FILE *file, const char *key, double value)
{
    if (isfinite(value)) /* With an exponent, so that no reader takes it for an integer. */
        fprintf(file, ", \"%s\": %.16e", key, value);
    else
        fprintf(file, ", \"%s\": \"%s\"", key, isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

/* Many readers stop at 63 bits. */
static void write_count(FILE *file, const char *key, uint64_t count)
{
    fprintf(file, ", \"%s\": %" PRIu64, key, count < INT64_MAX ? count : INT64_MAX);
}

static void write_flag(FILE *file, const char *key, bool flag)
{
    fprintf(file, ", \"%s\": %s", key, flag ? "true" : "false");
}

/* NULL and "" are null. */
static void write_text(FILE *file, const char *key, const char *text)
{
    if (text && *text)
        fprintf(file, ", \"%s\": \"%s\"", key, text);
    else
        fprintf(file, ", \"%s\": null", key);
}

static void write_difference(FILE *file, const nfp_tensor *tensor, const nfp_difference *element)
{
    fputs("{\"index\": ", file);
    nfp_write_index(file, tensor, element->index);
    write_number(file, "actual", element->actual.value);
    write_number(file, "expected", element->expected);
    write_number(file, "reference", element->reference.value);
    fprintf(file, ", \"actual_code\": \"0x%" PRIX64 "\", \"reference_code\": \"0x%" PRIX64 "\"",
            element->actual.code, element->reference.code);
    if (nfp_format_describe(tensor->format)->kind == NFP_KIND_BLOCK) {
        write_number(file, "actual_scale", element->actual.scale);
        write_number(file, "reference_scale", element->reference.scale);
    }
    if (element->ulps == UINT64_MAX)
        write_number(file, "ulps", NAN);
    else
        write_count(file, "ulps", element->ulps);
    fputc('}', file);
}

static void write_causes(FILE *file, const nfp_compare_details *details)
{
    fputs(", \"causes\": [", file);
    for (uint32_t i = 0; details && i < details->cause_count; i++) {
        fprintf(file, "%s{\"id\": \"%s\"", i ? ", " : "", details->causes[i].id);
        write_text(file, "finding", details->causes[i].finding);
        write_text(file, "remedy", details->causes[i].remedy);
        write_number(file, "share", (double)details->explained / (double)details->examined);
        write_count(file, "explained", details->explained);
        write_count(file, "examined", details->examined);
        fputc('}', file);
    }
    fputc(']', file);
}

static void write_details(FILE *file, const nfp_comparison *comparison)
{
    const nfp_compare_details *details = comparison->details;
    write_number(file, "largest_relative_error", details->largest_relative_error);
    write_count(file, "largest_ulps", details->largest_ulps);
    fputs(", \"ulp_histogram\": {", file);
    for (int bin = 0; bin < NFP_ULP_BINS; bin++)
        fprintf(file, "%s\"%s\": %" PRIu64, bin ? ", " : "", nfp_ulp_bin_names[bin],
                details->ulp_histogram[bin]);
    fputc('}', file);
    if (comparison->match)
        return;

    write_text(file, "pattern", details->pattern);
    fputs(", \"first\": ", file);
    write_difference(file, &comparison->actual, &details->first);
    fputs(", \"worst\": [", file);
    for (uint32_t i = 0; i < details->worst_count; i++) {
        fputs(i ? ", " : "", file);
        write_difference(file, &comparison->actual, &details->worst[i]);
    }
    fputc(']', file);
}

void nfp_write_json_report(FILE *file, const nfp_comparison *comparison)
{
    fprintf(file, "{\"match\": %s", comparison->match ? "true" : "false");
    write_count(file, "elements", comparison->elements);
    write_count(file, "mismatches", comparison->mismatches);
    write_causes(file, comparison->details);
    write_text(file, "format", nfp_format_name(comparison->actual.format));
    fputs(", \"shape\": ", file);
    nfp_write_shape(file, &comparison->actual);
    write_text(file, "expected_format", nfp_format_name(comparison->expected.format));
    fputs(", \"expected_shape\": ", file);
    nfp_write_shape(file, &comparison->expected);
    write_flag(file, "same_shape", comparison->same_shape);
    write_text(file, "scale_rule",
               comparison->scale_rule
                   ? nfp_choice_name(NFP_CHOICE_SCALE_RULE, (int)comparison->scale_rule)
                   : NULL);
    write_flag(file, "zeros_would_pass", comparison->zeros_would_pass);
    write_number(file, "largest_error", comparison->largest_error);
    write_number(file, "bias", comparison->bias);
    write_number(file, "sqnr", comparison->sqnr);
    if (comparison->details && comparison->same_shape)
        write_details(file, comparison);
    fputc('}', file);
}
