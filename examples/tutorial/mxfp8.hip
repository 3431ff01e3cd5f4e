// Rounds activations to MXFP8 and back, as a simulation of quantised inference would.
// It has one mistake, which docs/tutorial.md finds.
#include <hip/hip_fp8.h>
#include <hip/hip_runtime.h>

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int block_size = 32; // values that share a scale
constexpr int e4m3_top_exponent = 8;

__device__ float largest_in_block(float value)
{
    float largest = value;
    for (int step = 1; step < block_size; step *= 2)
        largest = fmaxf(largest, __shfl_xor(largest, step));
    return largest;
}

__global__ void round_to_mxfp8(float *out, const float *in)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float value = in[i];
    const float largest = largest_in_block(value);
    const float scale = ldexpf(1, ilogbf(largest) - e4m3_top_exponent);
    const __hip_fp8_e4m3 code(value / scale);
    out[i] = float(code) * scale;
}

int main()
{
    constexpr int count = 1 << 16, lanes = 256;
    constexpr size_t bytes = count * sizeof(float);
    std::vector<float> input(count), output(count);
    for (int i = 0; i < count; i++)
        input[i] = (i * 7 % 19 - 6) / 8.0F;
    input[41003] = -6; // an outlier

    float *in, *out;
    hipMalloc(&in, bytes);
    hipMalloc(&out, bytes);
    hipMemcpy(in, input.data(), bytes, hipMemcpyHostToDevice);
    round_to_mxfp8<<<count / lanes, lanes>>>(out, in);
    hipMemcpy(output.data(), out, bytes, hipMemcpyDeviceToHost);
    hipFree(in);
    hipFree(out);

    // Each of these inputs has at most four significant bits, so MXFP8 holds it exactly.
    int wrong = 0;
    for (int i = 0; i < count; i++)
        if (output[i] != input[i] && wrong++ == 0)
            std::printf("out[%d] is %g; expected %g\n", i, output[i], input[i]);
    std::printf("%d of %d are wrong\n", wrong, count);
    return wrong != 0;
}
