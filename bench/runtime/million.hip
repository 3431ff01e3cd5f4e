// A launch of 2^20 lanes, for timing a breakpoint on the last.
#include <hip/hip_runtime.h>

__global__ void fill(unsigned *out)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = i;
}

int main()
{
    unsigned *out;
    hipMalloc(&out, sizeof *out << 20);
    fill<<<4096, 256>>>(out);
    return hipFree(out);
}
