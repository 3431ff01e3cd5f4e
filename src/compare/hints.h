/* Where no fault fits, the comparison itself may not be the one that was meant. */
#ifndef NFP_COMPARE_HINTS_H
#define NFP_COMPARE_HINTS_H

#include <narrowfp/compare.h>

typedef struct nfp_hint {
    char text[200]; /* Empty if there is nothing to say. */
} nfp_hint;

nfp_hint nfp_hint_for(const nfp_comparison *comparison);

#endif
