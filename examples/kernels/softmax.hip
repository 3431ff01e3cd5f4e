// The softmax of each row, by one wave. Butterfly shuffles leave the result in every lane.
#include "example.h"

template <class Combine>
__device__ float across_wave(float value, Combine combine)
{
    for (int flip = warpSize / 2; flip > 0; flip /= 2)
        value = combine(value, __shfl_xor(value, flip));
    return value;
}

__global__ void softmax(float *y, const float *x, int columns)
{
    x += blockIdx.x * columns;
    y += blockIdx.x * columns;

    float top = -INFINITY;
    for (int i = threadIdx.x; i < columns; i += warpSize)
        top = fmaxf(top, x[i]);
    top = across_wave(top, [](float a, float b) { return fmaxf(a, b); });

    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += warpSize)
        sum += expf(x[i] - top);
    sum = across_wave(sum, [](float a, float b) { return a + b; });

    for (int i = threadIdx.x; i < columns; i += warpSize)
        y[i] = expf(x[i] - top) / sum;
}

int main(int argc, char **argv)
{
    expect_arguments(argc, argv, 3, "COLUMNS X.f32 Y.f32");
    const matrix<float> x(argv[2], positive(argv[1])), y(x.rows, x.columns);
    hipDeviceProp_t device;
    check(hipGetDeviceProperties(&device, 0));
    softmax<<<x.rows, device.warpSize>>>(y.data, x.data, x.columns);
    y.save(argv[3]);
}
