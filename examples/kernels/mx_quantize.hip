// Finite f32 values to MXFP4: each 32 of them become E2M1 codes under one power-of-two scale.
#include "example.h"

#include <hip/hip_fp4.h>

constexpr int PAIRS = 16;   // In a block. A lane takes one pair, and writes one byte.
constexpr int E2M1_TOP = 2; // The exponent of the largest code, 6.
constexpr int E8M0_BIAS = 127;

__global__ void quantize(unsigned char *codes, unsigned char *scales, const float2 *x, int pairs)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= pairs)
        return;
    const float2 pair = x[i];

    float largest = fmaxf(fabsf(pair.x), fabsf(pair.y));
    for (int flip = PAIRS / 2; flip > 0; flip /= 2)
        largest = fmaxf(largest, __shfl_xor(largest, flip));

    // OCP's rule. An f32's exponent field has the same bias as the scale.
    const int scale = max(int(__float_as_uint(largest) >> 23) - E2M1_TOP, 0);
    const float2 scaled =
        make_float2(ldexpf(pair.x, E8M0_BIAS - scale), ldexpf(pair.y, E8M0_BIAS - scale));
    codes[i] = __hip_fp4x2_e2m1(scaled).__x;
    if (i % PAIRS == 0)
        scales[i / PAIRS] = scale;
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "X.f32 CODES.u8 SCALES.u8");
    const matrix<float2> x(argv[1], PAIRS);
    const matrix<unsigned char> codes(x.rows, PAIRS), scales(x.rows, 1);
    quantize<<<divide_up(x.size(), 256), 256>>>(codes.data, scales.data, x.data, x.size());
    codes.save(argv[2]);
    scales.save(argv[3]);
}
