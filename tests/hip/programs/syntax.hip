// Every way to write a launch or a qualifier that the wrapper must understand.
#include "check.h"

#include <memory>
#include <string>

double seen;
struct pair {
    int a, b;
};

__global__ void plain(double value)
{
    seen = value;
}
__global__ void pointer(const int *p)
{
    seen = p ? *p : -1;
}
__global__ void braces(pair p, uint2 size)
{
    seen = p.a + p.b + size.x * size.y;
}
__global__ void defaulted(int a, int b = 30)
{
    seen = a + b;
}
__global__ void overloaded(int)
{
    seen = 1;
}
__global__ void overloaded(float)
{
    seen = 2;
}
__global__ void owning(std::string text)
{
    seen = text.size();
}
extern "C" __global__ void nothing()
{
    seen = 0;
}

template <class T>
__global__ void deduced(T)
{
    seen = sizeof(T);
}
template <int N, class T = float>
__global__ void partly(T)
{
    seen = N * sizeof(T);
}

namespace outer {
template <class T>
struct holder {
    template <int N>
    static __global__ void member()
    {
        seen = N;
    }
    static constexpr int size = 1;
};
__global__ void nested()
{
    seen = 7;
}
} // namespace outer

struct buffer {
    std::unique_ptr<int> owned = std::make_unique<int>(12);
    operator const int *() const { return owned.get(); }
};

struct sink {};
template <class T>
int operator<<(sink, T)
{
    return 3;
}

#define RUNS(expected, ...)                                                                        \
    do {                                                                                           \
        seen = -99;                                                                                \
        __VA_ARGS__;                                                                               \
        CHECK(seen == (expected));                                                                 \
    } while (0)

template <class T>
void from_a_template()
{
    RUNS(5, outer::holder<T>::template member<5><<<1, 1>>>());
    RUNS(sizeof(T), deduced<<<1, 1>>>(T()));
}

// clang-format off
void arguments()
{
    RUNS(3, plain<<<1, 1>>>(3));
    RUNS(-1, pointer<<<1, 1>>>(NULL));
    RUNS(-1, pointer<<<1, 1, 0, 0>>>(0));
    RUNS(12, pointer<<<1, 1>>>(buffer()));
    RUNS(15, braces<<<1, 1>>>({1, 2}, {3, 4}));
    RUNS(31, defaulted<<<1, 1>>>(1));
    RUNS(1, overloaded<<<1, 1>>>(1));
    RUNS(2, overloaded<<<1, 1>>>(1.0F));
    RUNS(5, owning<<<1, 1>>>(std::string("hello")));
    RUNS(2, deduced<<<1, 1>>>(short(1)));
    RUNS(24, partly<3><<<1, 1>>>(1.0));
    int evaluations = 0;
    RUNS(1, plain<<<1, 1>>>(++evaluations));
    pointer<<<1, 64>>>((++evaluations, nullptr));
    CHECK(evaluations == 2);
}

void callees()
{
    void (*table[])(double) = {nullptr, plain};
    struct { void (*kernel)(double); } object = {plain}, *indirect = &object;
    const auto choose = [&] { return table[1]; };
    const auto variable = plain;
    int index = 0;
    RUNS(7, ::outer::nested<<<1, 1>>>());
    RUNS(8, partly<(2 > 1) + 1, float><<<1, 1>>>(1));
    RUNS(16, partly<1 << 2><<<1, 1>>>(1));
    RUNS(1, table[++index]<<<1, 64>>>(1));
    CHECK(index == 1);
    RUNS(2, object.kernel<<<1, 1>>>(2));
    RUNS(3, indirect->kernel<<<1, 1>>>(3));
    RUNS(4, choose()<<<1, 1>>>(4));
    RUNS(5, (*variable)<<<1, 1>>>(5));
    RUNS(6, variable<<<1, 1>>>(6));
    RUNS(0, if (index) (nothing)<<<1, 1>>>(); else plain<<<1, 1>>>(1));
    RUNS(7, if (!index) {} else ::outer::nested<<<1, 1>>>());
    RUNS(0, nothing<<<8 >> 3, outer::holder<outer::holder<outer::holder<int>>>::size>>>());
    RUNS(0, nothing << < 1, 1 >> > ());
    RUNS(2, plain<<<1, 1>>>(1), plain<<<1, 1>>>(2));
    RUNS(8, hipLaunchKernelGGL(HIP_KERNEL_NAME(partly<1, double>), 1, 1, 0, 0, 1));
    RUNS(8, hipLaunchKernelGGL((partly<1, double>), dim3(1, 1), dim3(1), 0, nullptr, 1));
    RUNS(0, hipLaunchKernelGGL(nothing, 1, 1, 0, 0));
    double value = 9;
    void *packed[] = {&value};
    RUNS(9, hipLaunchKernel((const void *)plain, 1, 1, packed, 0, 0));
    RUNS(9, hipLaunchCooperativeKernel(reinterpret_cast<void *>(&plain), 1, 1, packed, 0, 0));
    from_a_template<double>();
}

void look_alikes()
{
    CHECK(strlen("k<<<1, 1>>>() __shared__") == 24);
#ifndef __clang__ // Its own preprocessor counts the lines of a raw string twice.
    CHECK(strlen(R"x(")
# 1 "k<<<1, 1>>>()")x") == 22);
#endif
    CHECK(operator<<<int>(sink(), 1) == 3);
    RUNS(1000 + '"', plain<<<1'0 / 1'0, '\'' / 39>>>(1'000 + '"'));
    outer::holder<int>::
        member<4>
        <<<1,
           1>>>
        ();
    CHECK(__builtin_LINE() == __LINE__);
}
// clang-format on

extern __shared__ int global_area[];
namespace inner {
extern __shared__ __align__(16) unsigned char global_bytes[], more_bytes[];
}
__shared__ int global_static;

__noinline__ __device__ int mirrored()
{
    return global_area[blockDim.x - 1 - threadIdx.x];
}

template <class T>
__global__ void __launch_bounds__(128, 2) shared_memory(int base)
{
#pragma unroll
    for (int turn = 0; turn < 2; turn++) {
        extern __shared__ T typed[];
        __shared__ extern volatile T rows[][4];
        HIP_DYNAMIC_SHARED(char, bytes)
        __shared__ alignas(32) T aligned[2], second;
        static __shared__ T counter;
        typed[threadIdx.x] = base + blockIdx.x + threadIdx.x;
        if (threadIdx.x == 0)
            aligned[1] = second = counter = global_static = blockIdx.x;
        __syncthreads();
        CHECK(mirrored() == int(base + blockIdx.x + blockDim.x - 1 - threadIdx.x));
        CHECK(rows[1][2] == typed[6] && (void *)&bytes == inner::global_bytes);
        CHECK(+inner::more_bytes == +inner::global_bytes);
        CHECK(aligned[1] + second + counter + global_static == int(4 * blockIdx.x));
        CHECK(uintptr_t(aligned) % 32 == 0);
        __syncthreads();
    }
}

// clang-format off
typedef float four_floats __attribute__((ext_vector_type(4)));
typedef __attribute__((__ext_vector_type__(1 + 1), may_alias)) unsigned short two_shorts;
using eight_bytes = __attribute__((ext_vector_type(8))) unsigned char;
template <class T, int N> using vector_of = T __attribute__((ext_vector_type(N)));
// clang-format on

__global__ void __attribute__((amdgpu_flat_work_group_size(1, 64))) vectors_of_clang()
{
    static_assert(sizeof(two_shorts) == 4 && sizeof(eight_bytes) == 8);
    const four_floats some = {1, 2, 3, 4};
    const vector_of<float, 4> doubled = some + some;
    const uint3 position = threadIdx;
    CHECK(doubled[position.x] == 2 + 2 * threadIdx.x && position.z == 0);
}

int main()
{
    vectors_of_clang<<<1, 4>>>();
    arguments();
    callees();
    look_alikes();
    shared_memory<int><<<5, 128, 128 * sizeof(int)>>>(100);
    shared_memory<int><<<5, 8, 60000>>>(200);

    const int before = checks;
    shared_memory<int><<<1, 129, 1024>>>(0);
    CHECK(checks == before);
    CHECK(hipGetLastError() == hipErrorLaunchFailure);
    RUNS(0, nothing<<<1, 1>>>());
    return verdict();
}
