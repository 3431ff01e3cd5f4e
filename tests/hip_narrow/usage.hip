// The narrow headers as programs use them: sizes, members, conversions, overloads, a kernel.
#include <hip/hip_bfloat16.h>
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp4.h>
#include <hip/hip_fp6.h>
#include <hip/hip_runtime.h>

#include <cstdio>
#include <sstream>
#include <type_traits>

static int failures;

static void check(bool holds, const char *claim, int line)
{
    if (!holds)
        fprintf(stderr, "line %d: %s\n", line, claim);
    failures += !holds;
}
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)

template <size_t Size, class... Types>
constexpr bool are_plain = ((sizeof(Types) == Size && alignof(Types) == Size &&
                             std::is_trivial_v<Types> && std::is_standard_layout_v<Types>)&&...);
static_assert(are_plain<1, __hip_fp8_e4m3, __hip_fp6_e3m2, __hip_fp4_e2m1, __hip_fp4x2_e2m1,
                        __hipext_ocp_fp8_e5m2, __hipext_ocp_fp4x2_e2m1>);
static_assert(are_plain<2, __half, __half_raw, __hip_bfloat16, hip_bfloat16, __hip_fp8x2_e5m2_fnuz,
                        __hip_fp6x2_e2m3, __hip_fp4x4_e2m1, __hipext_ocp_fp8x2_e4m3>);
static_assert(are_plain<4, __half2, __half2_raw, __hip_bfloat162, __hip_bfloat162_raw,
                        __hip_fp8x4_e4m3, __hip_fp6x4_e3m2, __amd_bf16x2_storage_t>);
static_assert(sizeof(__hipext_ocp_fp6x32_e2m3) == 32 && __alignof__(__amd_fp6x32_storage_t) == 32);
static_assert(__hip_fp8x2_e5m2_fnuz::__default_interpret == 3 && __hip_fp8_e5m2::__wm == 2);

// A program's own names do not meet ours.
template <class Any>
static int convert(Any)
{
    return 7;
}

static void float16_conversions()
{
    const __half a = 1.5F;
    __half b;
    b = 2;
    const double wide = a;
    const int whole = __half(-2.75);
    float sum = 1;
    sum += static_cast<float>(b);
    CHECK(wide == 1.5 && whole == -2 && sum == 3 && static_cast<bool>(a) && convert(a) == 7);
    CHECK(static_cast<__half_raw>(a).x == 0x3e00 && __half_as_ushort(__hmul(a, 2.0F)) == 0x4200);
    CHECK(__hadd(1, 4) == 2);

    volatile __half shared;
    shared = a;
    CHECK(__half(static_cast<__half_raw>(shared)) == a);

    const __half2 pair = __floats2half2_rn(1, -2);
    CHECK(static_cast<__half2_raw>(pair).y.x == 0xc000 && __low2float(pair) == 1);
    const float2 both = __hip_bfloat162(0.5F, 3);
    CHECK(both.x == 0.5F && both.y == 3 && __bfloat16_as_ushort(HIPRT_ONE_BF16) == 0x3f80);
    CHECK(amd_mixed_dot(pair, {3, 1}, 0.5F, false) == 1.5F &&
          amd_mixed_dot(pair, pair, 0, true) == 1);
}

static void float16_operators()
{
    // 2048 + 1 is a tie in half precision; with more, the two steps would add up.
    __half total = 2048;
    total = total + __half(1) + __half(1);
    CHECK(total++ == __half(2048) && --total == __half(2047) && -total < +total);

    __hip_bfloat162 pair = {1, 2};
    pair *= pair;
    ++pair;
    CHECK(pair == __hip_bfloat162(2, 5) && pair != __hip_bfloat162(2, 6));
    CHECK(!(pair < __hip_bfloat162(3, 5)) && -pair <= pair);

    hip_bfloat16 old(3);
    old -= hip_bfloat16(0.5F);
    std::ostringstream text;
    text << old++ << ' ' << -old;
    CHECK(text.str() == "2.5 -3.5" && old > hip_bfloat16(3) && !std::isnan(old) &&
          old.data == 0x4060);
}

static void packed_types()
{
    const __hip_fp8_e4m3 fp8 = 1000;
    const __half as_half = fp8;
    CHECK(fp8.__x == 0x7e && as_half == __half(448) && __hip_bfloat16(fp8) == __hip_bfloat16(448));
    CHECK(static_cast<signed char>(fp8) == 127 && static_cast<double>(fp8) == 448);

    const __hip_fp4_e2m1 fp4(__hip_bfloat16(-1.5F));
    CHECK(fp4.__x == 0xb && __half(fp4) == __half(-1.5F));
    const double2 fp6 = __hip_fp6x2_e2m3(make_double2(7.5, -0.125));
    CHECK(fp6.x == 7.5 && fp6.y == -0.125);

    const __half2_raw raw = __half2(1, 6);
    CHECK(__hip_cvt_halfraw2_to_fp4x2(raw, __HIP_E2M1, hipRoundNearest) == 0x72);
    CHECK(__half2(__hip_cvt_fp6x2_to_halfraw2(0x1f0c, __HIP_E3M2)) == __half2(1, 28));
    CHECK(__hip_cvt_float_to_fp4(2.9F, __HIP_E2M1, hipRoundZero) == 5);
    CHECK(__hip_cvt_bfloat16raw_to_fp8(__hip_bfloat16_raw{0x3f80}, __HIP_NOSAT, __HIP_E5M2) ==
          0x3c);
}

static void ocp_structs()
{
    const unsigned always_up = 0xffffffff;
    CHECK(__hipext_ocp_fp8_e4m3(1.01F).__x == 0x38 &&
          __hipext_ocp_fp8_e4m3(1.01F, always_up).__x == 0x39);
    const __hipext_ocp_fp8_e5m2 scaled(__amd_cvt_half_to_fp16(8.0F), 0, 3);
    CHECK(static_cast<float>(scaled) == 1 && scaled.get_scaled_float(-1) == 0.5F);
    CHECK(__amd_cvt_bf16_to_hipbf16(scaled.get_scaled_bf16(2)) == __hip_bfloat16(4));

    const __amd_floatx2_storage_t two = __hipext_ocp_fp8x2_e4m3(4, -8, 2);
    CHECK(two[0] == 1 && two[1] == -2 && __hipext_ocp_fp8x2_e4m3(two).__x == 0xc038);
    CHECK(__amd_cvt_floatx2_to_fp8x2(two, __AMD_OCP_E5M2) == 0xc03c);
    CHECK(__amd_cvt_fp16x2_to_half2(__amd_cvt_fp8x2_to_fp16x2(0xc03c, __AMD_OCP_E5M2)) ==
          __half2(1, -2));

    const __hipext_ocp_fp4x2_e2m1 fp4(__amd_bf16x2_storage_t{{1.1F, -1.1F}}, always_up, 0);
    CHECK(fp4.__x == 0xb3 && fp4.get_scaled_floatx2(1)[1] == -3);

    const __hipext_ocp_fp6x32_e2m3 woven(__amd_floatx16_storage_t{2, 4},
                                         __amd_floatx16_storage_t{6, 8}, 1);
    const __amd_floatx32_storage_t all = woven.get_scaled_floatx32(0);
    CHECK(all[0] == 1 && all[1] == 3 && all[2] == 2 && all[3] == 4 && all[31] == 0);
    CHECK(__hipext_ocp_fp6x32_e3m2(__amd_floatx32_storage_t{1.01F}, always_up, 0).__x[0] == 0x0d);
}

static void ocp_helpers()
{
    CHECK(__amd_scale_to_float(0) == 1 && __amd_scale_to_float(-3) == 0.125F);
    CHECK(__amd_scale_to_float(-127) == 0 && __amd_scale_to_float(-128) == INFINITY);
    CHECK(__amd_create_fp8x2(1, 2) == 0x201 && __amd_extract_fp8(0x201, 1) == 2);
    CHECK(__amd_create_fp4x2(1, 2) == 0x21 && __amd_extract_fp4(0x21, 0) == 1);
    CHECK(__amd_create_fp4x8(1, 2, 3, 4) == 0x4030201 && __amd_extract_fp4x2(0x4030201, 2) == 3);
    const __amd_fp8x8_storage_t eight = __amd_create_fp8x8(0x201, 0x403, 0x605, 0x807);
    CHECK(eight[6] == 7 && __amd_extract_fp8x2(eight, 2) == 0x605);
}

__global__ void sum_lanes(__half2 *total, const __hip_bfloat16 *step)
{
    __shared__ __half tile[32];
    tile[threadIdx.x] = __bfloat162float(__ldg(step));
    __syncthreads();
    const __half neighbour = __shfl_xor(__hmul(tile[0], threadIdx.x % 2), 1);
    unsafeAtomicAdd(total, __halves2half2(tile[1], neighbour));
}

int main()
{
    float16_conversions();
    float16_operators();
    packed_types();
    ocp_structs();
    ocp_helpers();

    __half2 *total;
    __hip_bfloat16 *step;
    CHECK(hipMallocManaged(&total, sizeof *total) == hipSuccess);
    CHECK(hipMallocManaged(&step, sizeof *step) == hipSuccess);
    *total = {0, 0};
    *step = 0.5F;
    sum_lanes<<<16, 32>>>(total, step);
    CHECK(hipDeviceSynchronize() == hipSuccess && *total == __half2(256, 128));
    return hipFree(total) || hipFree(step) || failures;
}
