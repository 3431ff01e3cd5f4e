// Three mistakes that a GPU lets pass in silence. docs/hip.md shows how each is reported.
#include <hip/hip_runtime.h>

constexpr int lanes = 128, count = 1000;

__global__ void barrier(int *)
{
    if (threadIdx.x < 100)
        __syncthreads();
    else
        __syncthreads();
}

__global__ void overrun(int *data)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= count)
        data[i] = i;
}

__global__ void race(int *data)
{
    __shared__ int staged[lanes];
    staged[threadIdx.x] = threadIdx.x;
    data[threadIdx.x] = staged[lanes - 1 - threadIdx.x];
}

int main(int argc, char **argv)
{
    const char *name = argc == 2 ? argv[1] : "";
    int *data;
    hipMalloc(&data, count * sizeof(int));
    if (strcmp(name, "barrier") == 0)
        barrier<<<1, lanes>>>(data);
    else if (strcmp(name, "overrun") == 0)
        overrun<<<(count + lanes - 1) / lanes, lanes>>>(data);
    else if (strcmp(name, "race") == 0)
        race<<<1, lanes>>>(data);
    else
        fprintf(stderr, "usage: %s barrier|overrun|race\n", argv[0]);
    hipFree(data);
}
