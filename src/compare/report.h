/* What the text and JSON reports share. Both are written in the C locale. */
#ifndef NFP_COMPARE_REPORT_H
#define NFP_COMPARE_REPORT_H

#include <narrowfp/compare.h>

void nfp_write_text_report(FILE *file, const nfp_comparison *comparison);
void nfp_write_json_report(FILE *file, const nfp_comparison *comparison);

/* These write a list such as "[3, 17]", and return its length. */
int nfp_write_shape(FILE *file, const nfp_tensor *tensor);
int nfp_write_index(FILE *file, const nfp_tensor *tensor, uint64_t index);

extern const char *const nfp_ulp_bin_names[NFP_ULP_BINS];

#endif
