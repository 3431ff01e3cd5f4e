// Usage: mfma BUILTIN [partial|broadcast]. Runs one MFMA on the registers of two waves, which it
// reads from standard input, and writes them to standard output.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>

using short4_t = short __attribute__((vector_size(8)));
using float4_t = float __attribute__((vector_size(16)));
using float16_t = float __attribute__((vector_size(64)));

struct registers {
    long a, b;
    float d[16];
};

#define BUILTINS(X)                                                                                \
    X(16x16x16f16, short4_t, float4_t)                                                             \
    X(32x32x8f16, short4_t, float16_t)                                                             \
    X(16x16x16bf16_1k, short4_t, float4_t)                                                         \
    X(32x32x8bf16_1k, short4_t, float16_t)                                                         \
    X(16x16x32_fp8_fp8, long, float4_t)                                                            \
    X(16x16x32_fp8_bf8, long, float4_t)                                                            \
    X(16x16x32_bf8_fp8, long, float4_t)                                                            \
    X(16x16x32_bf8_bf8, long, float4_t)                                                            \
    X(32x32x16_fp8_fp8, long, float16_t)                                                           \
    X(32x32x16_fp8_bf8, long, float16_t)                                                           \
    X(32x32x16_bf8_fp8, long, float16_t)                                                           \
    X(32x32x16_bf8_bf8, long, float16_t)

#define DEFINE_KERNEL(name, Input, Sum)                                                            \
    __global__ void kernel_##name(registers *lanes, int cbsz)                                      \
    {                                                                                              \
        registers &mine = lanes[threadIdx.x];                                                      \
        Sum d;                                                                                     \
        memcpy(&d, mine.d, sizeof d);                                                              \
        d = __builtin_amdgcn_mfma_f32_##name((Input)mine.a, (Input)mine.b, d, cbsz, 0, 0);         \
        memcpy(mine.d, &d, sizeof d);                                                              \
    }
BUILTINS(DEFINE_KERNEL)

int main(int argc, char **argv)
{
    constexpr size_t count = 128;
    const char *mistake = argc > 2 ? argv[2] : "";
    const unsigned launched = strcmp(mistake, "partial") == 0 ? 40 : count;
    const int cbsz = strcmp(mistake, "broadcast") == 0;
    registers *lanes;
    if (hipMallocManaged(&lanes, count * sizeof *lanes) != hipSuccess ||
        fread(lanes, sizeof *lanes, count, stdin) != count)
        return 2;
#define LAUNCH(name, ...)                                                                          \
    if (strcmp(argv[1], #name) == 0)                                                               \
        hipLaunchKernelGGL(kernel_##name, 1, launched, 0, 0, lanes, cbsz);
    BUILTINS(LAUNCH)
    if (hipDeviceSynchronize() != hipSuccess)
        return 1;
    fwrite(lanes, sizeof *lanes, count, stdout);
    return hipFree(lanes);
}
