// NVIDIA's own host code behind the same names, as an oracle.
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#define VENDOR(name) __nv_##name
#define ROUND_MODE cudaRoundMode
#include "common_offers.h"

void offer_all() {}
