// The kernels that run.py times. kernels.cl has the same reduction and product for OpenCL.
#include <hip/hip_runtime.h>

constexpr unsigned lanes = 256, tile = 16;

__global__ void saxpy(float *y, const float *x, float a, unsigned count)
{
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] = a * x[i] + y[i];
}

__global__ void barriers(unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        __syncthreads();
}

__global__ void shuffles(float *out, unsigned count)
{
    float value = threadIdx.x;
    for (unsigned i = 0; i < count; i++)
        value = __shfl_xor(value, 1);
    out[threadIdx.x] = value;
}

__global__ void reduce(float *sums, const float *values)
{
    __shared__ float partial[lanes];
    const unsigned lane = threadIdx.x;
    partial[lane] = values[blockIdx.x * lanes + lane];
    for (unsigned step = lanes / 2; step > 0; step /= 2) {
        __syncthreads();
        if (lane < step)
            partial[lane] += partial[lane + step];
    }
    if (lane == 0)
        sums[blockIdx.x] = partial[0];
}

__global__ void square(float *product, const float *matrix, unsigned size)
{
    __shared__ float left[tile][tile], right[tile][tile];
    const unsigned x = threadIdx.x, y = threadIdx.y;
    const unsigned row = blockIdx.y * tile + y, column = blockIdx.x * tile + x;
    float sum = 0;
    for (unsigned start = 0; start < size; start += tile) {
        left[y][x] = matrix[row * size + start + x];
        right[y][x] = matrix[(start + y) * size + column];
        __syncthreads();
        for (unsigned k = 0; k < tile; k++)
            sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    product[row * size + column] = sum;
}

extern "C" {

void scalar_saxpy(float *y, const float *x, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        y[i] = 0.5F * x[i] + y[i];
}

void run_saxpy(float *y, const float *x, unsigned count)
{
    saxpy<<<(count + lanes - 1) / lanes, lanes>>>(y, x, 0.5F, count);
}

void run_barriers(unsigned group_lanes, unsigned count)
{
    barriers<<<1, group_lanes>>>(count);
}

void run_shuffles(float *out, unsigned count)
{
    shuffles<<<1, lanes>>>(out, count);
}

void run_reduce(float *sums, const float *values, unsigned count)
{
    reduce<<<count / lanes, lanes>>>(sums, values);
}

void run_square(float *product, const float *matrix, unsigned size)
{
    square<<<dim3(size / tile, size / tile), dim3(tile, tile)>>>(product, matrix, size);
}
}
