// Quantises a matrix to MXFP4: 32 values share a power-of-two scale, and each keeps four bits.
#include <hip/hip_ext_ocp.h>
#include <hip/hip_runtime.h>

constexpr int rows = 8, columns = 64, block = 32;

// A workgroup takes a row and a lane takes two values, so 16 lanes share a scale.
__global__ void quantise(__hipext_ocp_fp4x2_e2m1 *codes, __amd_scale_t *scales, const float2 *in)
{
    const int index = blockIdx.x * blockDim.x + threadIdx.x;
    const float2 pair = in[index];

    float largest = fmaxf(fabsf(pair.x), fabsf(pair.y));
    for (int step = 1; step < block / 2; step *= 2)
        largest = fmaxf(largest, __shfl_xor(largest, step));

    // The OCP rule puts the largest magnitude in E2M1's top binade, [4, 8).
    const __amd_scale_t scale = largest < 0x1p-125F ? -127 : ilogbf(largest) - 2;
    const __hipext_ocp_fp4x2_e2m1 packed(pair.x, pair.y, scale);
    codes[index] = packed;
    if (index % (block / 2) == 0)
        scales[index / (block / 2)] = scale;
}

int main()
{
    float *input;
    __hipext_ocp_fp4x2_e2m1 *codes;
    __amd_scale_t *scales;
    if (hipMallocManaged(&input, rows * columns * sizeof *input) != hipSuccess ||
        hipMallocManaged(&codes, rows * columns / 2) != hipSuccess ||
        hipMallocManaged(&scales, rows * columns / block) != hipSuccess)
        return 1;
    for (int i = 0; i < rows * columns; i++)
        input[i] = static_cast<float>(i * 37 % 101 - 50) / 16;

    quantise<<<rows, columns / 2>>>(codes, scales, reinterpret_cast<float2 *>(input));
    const hipError_t status = hipDeviceSynchronize();

    return status || hipFree(input) || hipFree(codes) || hipFree(scales);
}
