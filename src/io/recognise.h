/* Telling from names, shapes and configuration what another program's arrays mean. */
#ifndef NFP_IO_RECOGNISE_H
#define NFP_IO_RECOGNISE_H

#include "io/convention.h"
#include "io/store.h"

typedef struct nfp_clues {
    const nfp_list *arrays;     /* In order of name. */
    const json_t *quantization; /* That section of config.json, or NULL. */
    const nfp_open_options *options;
} nfp_clues;

/* From the least telling to the most. */
typedef enum nfp_verdict {
    NFP_UNSCALED,
    NFP_SCALED_OTHERWISE, /* By `scales`, in a way that we cannot decode. */
    NFP_FAULTY,           /* The arrays do not fit together, and `fault` says how. */
    NFP_RECOGNISED,
} nfp_verdict;

typedef struct nfp_finding {
    nfp_verdict verdict;
    const nfp_convention *convention;
    size_t name_length; /* The tensor's name is the start of its codes'. */
    nfp_array *scales, *global, *reciprocal;
    nfp_tensor tensor;
    nfp_error fault;
} nfp_finding;

void nfp_recognise(nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues);

/* For codes whose finding already has its convention and tensor: finds and checks the arrays. */
void nfp_confirm(nfp_finding *finding, const nfp_array *codes, const nfp_clues *clues);

/* Whether an array that no codes have claimed is nevertheless named as a convention's scales. */
bool nfp_is_orphaned_scale(const nfp_array *array, const nfp_clues *clues);

#endif
