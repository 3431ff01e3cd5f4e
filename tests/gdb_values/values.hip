// What the debugger's tests look at. They stop in `stop_here` and go up a frame.
#include <hip/hip_ext_ocp.h>
#include <hip/hip_fp4.h>
#include <hip/hip_runtime.h>
#include <narrowfp/tensor.h>

#include <sys/mman.h>
#include <vector>

#include "look_alikes.h"

typedef __hip_fp8_e4m3 weight;
typedef const __amd_scale_t constant_scale;

struct layer {
    weight weights[2];
    __half bias;
    __amd_scale_t scales[3];
};

namespace other {
struct nfp_bf16 {
    float value;
};
} // namespace other

struct hip_bfloat16 {
    double value; // A namesake of another size.
};

// The tests fill these from a file.
unsigned char buffer[1 << 17]; // Past GDB's max-value-size.
unsigned char scale_buffer[1 << 13];
float f32s[1 << 11];

__attribute__((noinline)) void stop_here()
{
    asm volatile("");
}

int main()
{
    __hipext_ocp_fp8_e4m3 single(112.0F);
    __hipext_ocp_fp8x2_e4m3 zeros(0.0F, -0.0F);
    const __hipext_ocp_fp4x2_e2m1 pair(3.0F, -1.5F, 0);
    const __hipext_ocp_fp4x2_e2m1 &pair_reference = pair;
    __hipext_ocp_fp4x2_e2m1 pairs[2] = {pair, {0.5F, 6.0F, 0}};
    __hipext_ocp_fp6x32_e2m3 sixes[2] = {{__amd_floatx32_storage_t{7.5F, -1.25F}, 0},
                                         {__amd_floatx32_storage_t{0.125F}, 0}};
    __amd_scale_t unit = 0;
    constant_scale halving = -1;
    const __amd_scale_t &halving_reference = halving;
    __amd_scale_t lowest = -127;
    __amd_scale_t poisoned = -128;
    layer dense = {{1.5F, -448.0F}, 0.25F, {0, 1, -2}};
    volatile __half shaky = __half(2.5F);
    __half2 both(1.0F, -2.0F);
    __hip_bfloat16 tile[2][3] = {{1, 2, 3}, {4, 5, 0.1F}};
    __hip_fp4_e2m1 nibbles[3] = {0.5F, -6.0F, 2.0F};
    std::vector<__half> halves = {1.0F, -0.5F, 3.0F}, none;
    std::vector<unsigned char> many(1 << 17, 0x38);
    weight *nowhere = nullptr;
    // As CUDA reserves a GPU's addresses.
    auto *reserved = (weight *)mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    weight *weights = dense.weights;
    hip_bfloat16 namesake = {1.5};
    other::nfp_bf16 neighbour = {1.5F};
    ck_tile::fp8_t unknowable = 0x3c;
    block_mxfp4 ggml[2] = {{128, {0x21, 0x08}}, {255, {0x01}}};
    block_nvfp4 ggml_nv = {{0x40, 0x7f, 0xb8, 0xff}, {0x21, 0x08}};
    ggml_nv.qs[8] = ggml_nv.qs[16] = ggml_nv.qs[24] = 0x02;

    uint32_t word = 0xf7a21080;
    float floats[2][2] = {{1, 2}, {3, 0.1F}};
    int rows = 2;
    unsigned char codes[2][16] = {{0x21, 0xf7}, {0x43}};
    unsigned char exponents[2] = {126, 130};
    struct {
        unsigned char *begin, *end;
    } span = {codes[0], codes[1]};
    nfp_tensor tensor = {};
    tensor.format = NFP_MXFP4;
    tensor.rank = 2;
    tensor.shape[0] = 2;
    tensor.shape[1] = 32;
    tensor.data = codes;
    tensor.scales = exponents;

    stop_here();
    return 0;
}
