#define LOOPS nfp_portable_loops
#define VECTOR_BYTES 16
#include "compare/loops_body.h"

const uint64_t nfp_ulp_bin_limits[NFP_ULP_BINS] = {
    0, 1, 2, 4, 16, 256, 65536, UINT64_MAX - 1, UINT64_MAX,
};
