// Narrow values for cuda-gdb to look at: on the GPU if there is one, and then on the host.
// The tests find their lines by the comments that say "Stop".
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp4.h>
#include <cuda_fp6.h>
#include <cuda_fp8.h>

#include <cstdio>

// The same bytes as each type. Member T_ has the type T.
#define AS(type) type type##_[size / sizeof(type)];
#define AS_1_2_4(prefix, suffix) AS(prefix##suffix) AS(prefix##x2##suffix) AS(prefix##x4##suffix)
template <int size>
union as_every_type {
    unsigned char bytes[size];
    AS_1_2_4(__nv_fp8, _e4m3)
    AS_1_2_4(__nv_fp8, _e5m2)
    AS_1_2_4(__nv_fp8, _e8m0)
    AS_1_2_4(__nv_fp6, _e2m3)
    AS_1_2_4(__nv_fp6, _e3m2)
    AS_1_2_4(__nv_fp4, _e2m1)
    AS(__half)
    AS(__half2)
    AS(__nv_bfloat16)
    AS(__nv_bfloat162)
};
using every_type = as_every_type<256>;
using every_type_in_word = as_every_type<4>;

struct plain_bytes {
    unsigned char bytes[256];
};

constexpr int large = 1 << 17; // Past GDB's max-value-size.

__constant__ every_type in_constant;
__device__ every_type in_device;
every_type on_host;

// No two kinds of memory have the same content, so a read from the wrong one shows.
__host__ __device__ void fill(unsigned char *bytes, int count, int first)
{
    for (int i = 0; i < count; i++)
        bytes[i] = static_cast<unsigned char>(first + i * 37 + i / 256);
}

__global__ void memories(every_type *in_global, every_type *in_managed, every_type *in_moved,
                         every_type *in_pinned, unsigned char *codes, const unsigned char *freed,
                         const __grid_constant__ plain_bytes in_parameter)
{
    every_type in_local;
    __shared__ every_type in_shared;
    extern __shared__ unsigned char in_dynamic[];
    fill(in_local.bytes, 256, 1);
    fill(in_shared.bytes, 256, 2);
    fill(in_dynamic, 8192, 3);
    fill(in_device.bytes, 256, 4);
    fill(in_moved->bytes, 256, 12); // This moves it to the GPU.
    const unsigned char *to_local = in_local.bytes, *to_shared = in_shared.bytes;
    __syncthreads(); // Stop: memories
    codes[large] = to_local[codes[0]] + to_shared[codes[1]] + in_dynamic[codes[2]] +
                   in_constant.bytes[codes[3]] + in_parameter.bytes[codes[4]] +
                   in_global->bytes[0] + in_managed->bytes[0] + in_pinned->bytes[0] + !freed;
}

// nvcc -G keeps a variable of a narrow type in local memory, but an integer in a register.
__global__ void registers(const unsigned *in, every_type_in_word *out)
{
    const unsigned word = *in;
    __syncthreads(); // Stop: registers
    out->bytes[0] = word % 251;
}

// Values that CUDA's own conversions make, and a scale for them.
template <class One, class Pair, class Four>
__host__ __device__ __noinline__ float made(float4 values, float multiplier)
{
    const One one(values.x);
    const Pair pair(float2{values.x, values.y});
    const Four four(values);
    const __nv_fp8_e8m0 scale(multiplier);
    return multiplier * 2; // Stop: made
}

__host__ __device__ void make_each_format()
{
    made<__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3>({448, -0x1p-9F, -0.0F, 13}, 1);
    made<__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2>({2.5F, -3072, 0x1p-16F, 57344}, 2);
    made<__nv_fp6_e2m3, __nv_fp6x2_e2m3, __nv_fp6x4_e2m3>({7.5F, -0.125F, -0.0F, 2.25F}, 4);
    made<__nv_fp6_e3m2, __nv_fp6x2_e3m2, __nv_fp6x4_e3m2>({-28, 0.0625F, 1.75F, 10}, 8);
    made<__nv_fp4_e2m1, __nv_fp4x2_e2m1, __nv_fp4x4_e2m1>({6, -1.5F, 0.5F, -0.0F}, 0.25F);
}

__global__ void formats()
{
    make_each_format();
}

static int run_on_device()
{
    static unsigned char bytes[large];
    every_type *global, *managed, *moved, *pinned;
    every_type_in_word *out;
    unsigned char *codes, *freed;
    cudaMalloc(&global, sizeof *global);
    cudaMalloc(&out, sizeof *out);
    cudaMalloc(&codes, large + 1);
    if (cudaMallocManaged(&managed, sizeof *managed) || cudaMallocHost(&pinned, sizeof *pinned))
        return 1;
    cudaMallocManaged(&moved, 1 << 22);
    cudaMalloc(&freed, 1 << 28);
    fill(bytes, 256, 5);
    cudaMemcpyToSymbol(in_constant, bytes, 256);
    fill(bytes, 256, 6);
    cudaMemcpy(global, bytes, 256, cudaMemcpyHostToDevice);
    fill(managed->bytes, 256, 7);
    fill(pinned->bytes, 256, 11);
    fill(bytes, large, 8);
    cudaMemcpy(codes, bytes, large, cudaMemcpyHostToDevice);
    plain_bytes parameter;
    fill(parameter.bytes, 256, 9);

    cudaFree(freed);
    memories<<<1, 1, 8192>>>(global, managed, moved, pinned, codes, freed + (1 << 27), parameter);
    registers<<<1, 1>>>(reinterpret_cast<unsigned *>(global), out);
    formats<<<1, 1>>>();
    const cudaError_t status = cudaDeviceSynchronize();
    return status != cudaSuccess; // Stop: host with device memory
}

int main()
{
    fill(on_host.bytes, 256, 10);
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) == cudaSuccess && gpus > 0 && run_on_device() != 0)
        return std::fprintf(stderr, "%s\n", cudaGetErrorString(cudaGetLastError())), 1;
    make_each_format(); // Stop: host formats
    return 0;           // Stop: host
}
