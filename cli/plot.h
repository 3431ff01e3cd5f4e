/* A picture of where a tensor's mismatches lie. */
#ifndef NFP_CLI_PLOT_H
#define NFP_CLI_PLOT_H

#include <narrowfp/compare.h>

/* These return false after a message. */
bool cli_can_plot(const char *path);
bool cli_plot(const char *path, const char *name, const nfp_comparison *comparison);

#endif
