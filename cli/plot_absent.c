/* Stands in for plot.c where libpng is missing. */
#include "plot.h"

#include "output.h"

bool cli_can_plot(const char *path)
{
    cli_fail("cannot draw %s: this build lacks libpng; install libpng-dev and build again", path);
    return false;
}

bool cli_plot(const char *path, const char *name, const nfp_comparison *comparison)
{
    (void)name;
    (void)comparison;
    return cli_can_plot(path);
}
