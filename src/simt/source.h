/* From addresses of code to source lines, by binutils' addr2line. */
#ifndef NFP_SIMT_SOURCE_H
#define NFP_SIMT_SOURCE_H

#include <stddef.h>

/* Writes "at FILE:LINE, called from FILE:LINE..." for a backtrace, innermost first, leaving out the
 * system's code and ours. Without debug information, gives an offset and says what would help. */
void nfp_describe_trace(char *text, size_t size, void *const *trace, size_t length);

#endif
