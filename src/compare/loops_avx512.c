#define LOOPS nfp_avx512_loops
#define VECTOR_BYTES 64
#include "compare/loops_body.h"
