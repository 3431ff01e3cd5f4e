/* What other libraries do where narrowfp's defaults do something else. */
#ifndef NFP_FORMAT_PRODUCER_H
#define NFP_FORMAT_PRODUCER_H

#include <narrowfp/exact.h>

typedef struct nfp_preset {
    const char *name;
    const char *version;
} nfp_preset;

/* NULL if there is no such producer. */
const nfp_preset *nfp_preset_of(nfp_producer producer);

#endif
