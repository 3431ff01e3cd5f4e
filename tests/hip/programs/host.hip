// The host API, atomics, vector types and textures.
#include "check.h"

#include <thread>

#define OK(call) CHECK((call) == hipSuccess)
#define FAILS(call, error) CHECK((call) == (error) && hipGetLastError() == (error))

__constant__ int table[4];
__device__ int total = 5;
int ran;

__global__ void mark()
{
    ran = warpSize;
}
__global__ void add_table()
{
    atomicAdd(&total, table[threadIdx.x]);
}
__global__ void trap()
{
    __trap();
}

void memory()
{
    int *device, *pinned, host[4] = {1, 2, 3, 4}, back[4] = {};
    OK(hipMalloc(&device, sizeof host));
    OK(hipHostMalloc(&pinned, sizeof host));
    CHECK(uintptr_t(device) % 256 == 0);
    OK(hipMemcpy(device, host, sizeof host, hipMemcpyHostToDevice));
    OK(hipMemset(device + 1, 1, sizeof(int)));
    OK(hipMemsetD32(device + 2, 77, 1));
    OK(hipMemcpyDtoH(back, device, sizeof back));
    CHECK(back[0] == 1 && back[1] == 0x01010101 && back[2] == 77 && back[3] == 4);
    FAILS(hipMemcpy(device + 1, host, sizeof host, hipMemcpyDefault), hipErrorInvalidValue);
    FAILS(hipMemset(device, 0, sizeof host + 1), hipErrorInvalidValue);
    FAILS(hipMemcpy(device, nullptr, 1, hipMemcpyDefault), hipErrorInvalidValue);
    FAILS(hipMemcpy(device, host, 1, hipMemcpyKind(7)), hipErrorInvalidMemcpyDirection);

    hipPointerAttribute_t about;
    CHECK(!hipPointerGetAttributes(&about, device + 1) && about.type == hipMemoryTypeDevice);
    CHECK(!hipPointerGetAttributes(&about, pinned + 1) && about.type == hipMemoryTypeHost);
    CHECK(!hipPointerGetAttributes(&about, host) && about.type == hipMemoryTypeUnregistered);
    OK(hipHostRegister(host, sizeof host, hipHostRegisterDefault));
    OK(hipHostUnregister(host));
    FAILS(hipHostUnregister(host), hipErrorHostMemoryNotRegistered);
    FAILS(hipHostFree(device), hipErrorInvalidValue);
    OK(hipHostFree(pinned));
    OK(hipFree(device));
    FAILS(hipFree(device), hipErrorInvalidValue);
    FAILS(hipMalloc(&device, SIZE_MAX), hipErrorOutOfMemory);
    CHECK(!hipMalloc(&device, 0) && !device && !hipFree(nullptr));

    size_t pitch;
    OK(hipMallocPitch(&device, &pitch, 8, 2));
    OK(hipMemcpy2D(device, pitch, host, 8, 8, 2, hipMemcpyHostToDevice));
    CHECK(device[1] == 2 && device[pitch / sizeof(int)] == 3);
    FAILS(hipMemcpy2D(device, pitch, host, 4, 8, 2, hipMemcpyDefault), hipErrorInvalidPitchValue);
    OK(hipFree(device));
}

void symbols()
{
    const int values[] = {10, 20, 30};
    int sum;
    size_t size;
    OK(hipMemcpyToSymbol(HIP_SYMBOL(table), values, sizeof values, sizeof(int)));
    add_table<<<1, 4>>>();
    CHECK(!hipMemcpyFromSymbol(&sum, total, sizeof sum) && sum == 65 && table[0] == 0);
    CHECK(!hipGetSymbolSize(&size, table) && size == sizeof table);
    FAILS(hipMemcpyToSymbol(table, values, sizeof values, 8), hipErrorInvalidValue);
    FAILS(hipMemcpyToSymbol(&total, values, sizeof total), hipErrorInvalidSymbol);
}

void streams()
{
    hipStream_t stream;
    hipEvent_t start, stop;
    float milliseconds;
    int called = 0;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    OK(hipEventCreate(&start));
    OK(hipEventCreate(&stop));
    OK(hipEventRecord(start, stream));
    FAILS(hipEventElapsedTime(&milliseconds, start, stop), hipErrorInvalidHandle);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    OK(hipLaunchHostFunc(
        stream, [](void *flag) { ++*static_cast<int *>(flag); }, &called));
    OK(hipEventRecord(stop, hipStreamPerThread));
    OK(hipStreamSynchronize(stream));
    CHECK(!hipEventElapsedTime(&milliseconds, start, stop) && milliseconds >= 2 && called == 1);
    CHECK(!hipEventDestroy(start) && !hipEventDestroy(stop) && !hipStreamDestroy(stream));
    FAILS(hipEventRecord(start), hipErrorInvalidHandle);
    mark<<<1, 1, 0, stream>>>();
    CHECK(hipGetLastError() == hipErrorInvalidHandle);
}

void volumes()
{
    char host[3][4][5], back[3][4][5] = {};
    for (unsigned i = 0; i < sizeof host; i++)
        reinterpret_cast<char *>(host)[i] = char(i);
    const hipExtent whole = make_hipExtent(5, 4, 3);
    hipMemcpy3DParms in = {}, out = {};
    OK(hipMalloc3D(&in.dstPtr, whole));
    OK(hipMemset3DAsync(in.dstPtr, 99, whole));
    in.srcPtr = make_hipPitchedPtr(host, 5, 5, 4);
    in.srcPos = make_hipPos(3, 0, 1);
    in.dstPos = make_hipPos(1, 2, 0);
    in.extent = make_hipExtent(2, 2, 2);
    OK(hipMemcpy3D(&in));
    out.srcPtr = in.dstPtr;
    out.dstPtr = make_hipPitchedPtr(back, 5, 5, 4);
    out.extent = whole;
    OK(hipMemcpy3DAsync(&out));
    for (int z = 0; z < 3; z++)
        for (int y = 0; y < 4; y++)
            for (int x = 0; x < 5; x++) {
                const bool is_copied = z < 2 && y >= 2 && (x == 1 || x == 2);
                CHECK(back[z][y][x] == (is_copied ? host[z + 1][y - 2][x + 2] : 99));
            }
    for (const hipPos outside : {hipPos{0, 3, 0}, hipPos{0, 0, 2}, hipPos{0, 0, SIZE_MAX}}) {
        in.dstPos = outside;
        FAILS(hipMemcpy3D(&in), hipErrorInvalidValue);
    }

    char *bytes = static_cast<char *>(in.dstPtr.ptr);
    OK(hipMemsetD32Async(bytes, 0x01020304, 2));
    OK(hipMemsetD16Async(bytes, 0x0506, 2));
    OK(hipMemsetD8Async(bytes, 7, 1));
    OK(hipMemset2DAsync(bytes + 3, 3, 8, 1, 2));
    OK(hipMemcpyPeerAsync(back, 0, bytes, 0, 8));
    CHECK(memcmp(back, "\7\5\6\10\4\3\10\1", 8) == 0);
    OK(hipFree(bytes));
}

void launches()
{
    hipDeviceProp_t device;
    int value;
    OK(hipGetDeviceProperties(&device, 0));
    FAILS(hipSetDevice(1), hipErrorInvalidDevice);
    CHECK(!hipDeviceGetAttribute(&value, hipDeviceAttributeMaxBlockDimY, 0) && value == 1024);
    CHECK(!hipOccupancyMaxActiveBlocksPerMultiprocessor(&value, mark, 64, 20000) && value == 3);
    hipFuncAttributes kernel;
    unsigned flags;
    CHECK(!hipFuncGetAttributes(&kernel, mark) && kernel.maxThreadsPerBlock == 1024);
    CHECK(!hipSetDeviceFlags(hipDeviceMapHost) && !hipGetDeviceFlags(&flags) && flags == 8);
    int major;
    CHECK(!hipDeviceComputeCapability(&major, &value, 0) && major == device.major);
    FAILS(hipDeviceSetSharedMemConfig(hipSharedMemConfig(3)), hipErrorInvalidValue);

    const dim3 impossible[][2] = {{0, 1}, {1, {4, 0}}, {1, 1025}, {1, {32, 32, 2}}, {1 << 23, 512}};
    for (const auto &[grid, block] : impossible) {
        mark<<<grid, block>>>();
        CHECK(hipPeekAtLastError() == hipErrorInvalidConfiguration);
        std::thread([] { OK(hipGetLastError()); }).join();
        CHECK(hipGetLastError() == hipErrorInvalidConfiguration && !hipGetLastError());
    }
    mark<<<1, 1, device.sharedMemPerBlock + 1>>>();
    CHECK(hipGetLastError() == hipErrorInvalidValue && ran == 0);

    trap<<<1, 1>>>();
    mark<<<1, 1>>>();
    CHECK(hipDeviceSynchronize() == hipErrorLaunchFailure && ran == 0);
    CHECK(hipMemset(&value, 0, 1) == hipErrorLaunchFailure);
    OK(hipDeviceReset());
    mark<<<1, 1, device.sharedMemPerBlock>>>();
    CHECK(ran == device.warpSize);
    CHECK(!strcmp(hipGetErrorName(hipErrorMemoryAllocation), "hipErrorOutOfMemory"));
    CHECK(!strcmp(hipGetErrorString(hipErrorInvalidValue), "invalid argument"));
}

struct counters {
    int sum = INT_MAX, low = 0, locked = 0, lock = 0;
    unsigned up = 0, down = 0, bits = 0;
    unsigned long long wide = 0;
    float real = 0, high = NAN;
    double difference = 0;
};

__global__ void contend(counters *c)
{
    const int self = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(&c->sum, 1);
    atomicMin(&c->low, -self);
    atomicInc(&c->up, 6);
    atomicDec(&c->down, 6);
    atomicXor(&c->bits, self + 1);
    atomicOr(&c->wide, 1ULL << self % 50);
    unsafeAtomicAdd(&c->real, 0.5);
    atomicMax(&c->high, self);
    atomicSub_system(&c->difference, 2);
    while (atomicCAS(&c->lock, 0, 1) != 0) {
    }
    c->locked++;
    __threadfence();
    atomicExch(&c->lock, 0);
}

void atomics()
{
    counters c;
    contend<<<64, 64>>>(&c);
    CHECK(c.sum == INT_MIN + 4095 && c.low == -4095 && c.locked == 4096);
    CHECK(c.up == 4096 % 7 && c.down == 7 - 4096 % 7 && c.bits == 4096);
    CHECK(c.wide == (1ULL << 50) - 1 && c.real == 2048 && c.high == 4095 && c.difference == -8192);
    int expected = 1;
    for (const bool is_swapped : {false, true})
        CHECK(__hip_atomic_compare_exchange_strong(&c.locked, &expected, 5, 0, 0, 0) == is_swapped);
    CHECK(expected == 4096 && c.locked == 5);
}

// As helper_math.h and its like do.
inline float3 operator*(float3 a, float b)
{
    return make_float3(a.x * b, a.y * b, 99);
}

void vectors()
{
    static_assert(sizeof(float3) == 12 && alignof(float3) == 4 && alignof(float4) == 16);
    static_assert(alignof(uchar2) == 2 && sizeof(double4) == 32 && std::is_trivial_v<int4>);
    static_assert(make_int2(1, 2).y == 2);
    float4 v = {1, 2, 3, 4};
    v += 1;
    CHECK(v * v - 2 * v == make_float4(0, 3, 8, 15) && -v != v && (12 / v).z == 3);
    CHECK((make_uint2(6, 9) % 4 << 1 | uint2(1)) == make_uint2(5, 3) && (~int1(0)).x == -1);
    CHECK(int4(v)[3] == 5 && (float3(1) * 2.0F).z == 99);
}

void textures()
{
    const unsigned char rows[2][4] = {{0, 51, 102, 255}, {10, 20, 30, 40}};
    const hipChannelFormatDesc format = hipCreateChannelDesc<unsigned char>();
    hipResourceDesc resource = {};
    OK(hipMallocArray(&resource.res.array.array, &format, 4, 2));
    OK(hipMemcpy2DToArray(resource.res.array.array, 0, 0, rows, 4, 4, 2, hipMemcpyHostToDevice));
    const auto sample = [&](hipTextureDesc sampler, float x, float y) {
        hipTextureObject_t texture;
        OK(hipCreateTextureObject(&texture, &resource, &sampler, nullptr));
        const float value = tex2D<float>(texture, x, y);
        OK(hipDestroyTextureObject(texture));
        return value;
    };
    hipTextureDesc sampler = {};
    CHECK(sample(sampler, 2.9F, 1) == 30 && sample(sampler, 7, -3) == 255);
    sampler.normalizedCoords = true;
    CHECK(sample(sampler, 1.3F, -0.25F) == 20);
    sampler.addressMode[0] = hipAddressModeMirror;
    CHECK(sample(sampler, 1.3F, 0) == 102 && sample(sampler, -0.3F, 0) == 51);
    sampler.addressMode[0] = hipAddressModeBorder;
    CHECK(sample(sampler, 1, 0.5F) == 0);
    sampler.filterMode = hipFilterModeLinear;
    CHECK(sample(sampler, 0.5F, 0.5F) == (51 + 102 + 20 + 30) / 4.0F);
    sampler.readMode = hipReadModeNormalizedFloat;
    CHECK(sample(sampler, 0.375F, 0.25F) == 0.2F);
    OK(hipFreeArray(resource.res.array.array));
}

int main()
{
    memory();
    volumes();
    symbols();
    streams();
    launches();
    atomics();
    vectors();
    textures();
    return verdict();
}
