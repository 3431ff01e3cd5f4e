#include "compare/report.h"

#include "base/error.h"
#include "tensor/shape_text.h"

#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

const char *const nfp_ulp_bin_names[NFP_ULP_BINS] = {
    "0", "1", "2", "3-4", "5-16", "17-256", "257-65536", "more", "nan",
};

int nfp_write_shape(FILE *file, const nfp_tensor *tensor)
{
    return fprintf(file, "%s", nfp_show_shape(tensor->shape, tensor->rank).text);
}

int nfp_write_index(FILE *file, const nfp_tensor *tensor, uint64_t index)
{
    nfp_tensor position = *tensor;
    for (uint32_t axis = tensor->rank; axis-- > 0; index /= tensor->shape[axis])
        position.shape[axis] = index % tensor->shape[axis];
    return nfp_write_shape(file, &position);
}

static void write_report(FILE *file, const nfp_comparison *comparison, nfp_report_style style)
{
    fenv_t callers_mode; /* All of it, since printf rounds as the x87 unit is set to. */
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t callers_locale = uselocale(plain);
    (style == NFP_REPORT_JSON ? nfp_write_json_report : nfp_write_text_report)(file, comparison);
    uselocale(callers_locale);
    if (plain)
        freelocale(plain);
    fesetenv(&callers_mode);
}

void nfp_comparison_print(FILE *file, const nfp_comparison *comparison)
{
    write_report(file, comparison, NFP_REPORT_TEXT);
}

nfp_status nfp_comparison_report(char **report, const nfp_comparison *comparison,
                                 nfp_report_style style, nfp_error *error)
{
    if (style != NFP_REPORT_TEXT && style != NFP_REPORT_JSON)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "there is no report style %d", (int)style);
    char *text = NULL;
    size_t size;
    FILE *file = open_memstream(&text, &size);
    if (!file)
        return nfp_fail_memory(error);
    write_report(file, comparison, style);
    const bool failed = ferror(file);
    if (fclose(file) != 0 || failed) {
        free(text);
        return nfp_fail_memory(error);
    }
    *report = text;
    return NFP_OK;
}
