/* Building a list for a message. */
#ifndef NFP_BASE_LISTING_H
#define NFP_BASE_LISTING_H

#include <stdio.h>
#include <string.h>

/* Start it as {""}. What does not fit is cut off. */
typedef struct nfp_listing {
    char text[512];
} nfp_listing;

/* The first item has no separator before it. */
static inline void nfp_append(nfp_listing *list, const char *separator, const char *item)
{
    const size_t used = strlen(list->text);
    (void)snprintf(list->text + used, sizeof list->text - used, "%s%s", used ? separator : "",
                   item);
}

#endif
