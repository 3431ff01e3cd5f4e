#define LOOPS nfp_avx2_loops
#define VECTOR_BYTES 32
#include "compare/loops_body.h"
