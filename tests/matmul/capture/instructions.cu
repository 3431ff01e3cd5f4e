// Runs D = A * B^T + C through one of Hopper's matrix instructions, in order of K. See capture.py.
//
// Every instruction here takes 32 bytes of each row, and spreads them over a warp in the same way,
// so one kernel serves them all. A block of four warps computes 64 rows by 8 columns.
#include <cstdint>
#include <cstring>

namespace {

constexpr int step_words = 8;

struct Fragments {
    uint32_t a[4];
    uint32_t b[2];
    uint64_t b_descriptor;
    uint32_t d[4];
};

#define D_f32 "{%0, %1, %2, %3}"
#define D_f16 "{%0, %1}"
#define OPERANDS(f)                                                                                \
    : "+r"(f.d[0]), "+r"(f.d[1]), "+r"(f.d[2]), "+r"(f.d[3])                                       \
    : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]),                \
      "l"(f.b_descriptor)                                                                          \
    : "memory"

// The types of A, B and the accumulator; K; and wgmma's transposition operand, if it has one.
#define TYPES(X)                                                                                   \
    X(f16, f16, f32, 16, ", 0")                                                                    \
    X(f16, f16, f16, 16, ", 0")                                                                    \
    X(bf16, bf16, f32, 16, ", 0")                                                                  \
    X(tf32, tf32, f32, 8, "")                                                                      \
    X(e4m3, e4m3, f32, 32, "")                                                                     \
    X(e4m3, e5m2, f32, 32, "")                                                                     \
    X(e5m2, e4m3, f32, 32, "")                                                                     \
    X(e5m2, e5m2, f32, 32, "")                                                                     \
    X(e4m3, e4m3, f16, 32, "")                                                                     \
    X(e4m3, e5m2, f16, 32, "")                                                                     \
    X(e5m2, e4m3, f16, 32, "")                                                                     \
    X(e5m2, e5m2, f16, 32, "")

#define DEFINE(a, b, d, k, transposition)                                                          \
    __device__ void mma_##a##_##b##_##d(Fragments &f)                                              \
    {                                                                                              \
        asm volatile("mma.sync.aligned.m16n8k" #k ".row.col." #d "." #a "." #b "." #d " " D_##d    \
                     ", {%4, %5, %6, %7}, {%8, %9}, " D_##d ";" OPERANDS(f));                      \
    }                                                                                              \
    __device__ void wgmma_##a##_##b##_##d(Fragments &f)                                            \
    {                                                                                              \
        asm volatile("wgmma.fence.sync.aligned;"                                                   \
                     "wgmma.mma_async.sync.aligned.m64n8k" #k "." #d "." #a "." #b " " D_##d       \
                     ", {%4, %5, %6, %7}, %10, 1, 1, 1" transposition ";"                          \
                     "wgmma.commit_group.sync.aligned;"                                            \
                     "wgmma.wait_group.sync.aligned 0;" OPERANDS(f));                              \
    }
TYPES(DEFINE)

// Sizes are in 32-bit words. A lane holds `Words` of each of two rows of D.
template <void Instruction(Fragments &), int Words>
__global__ void product(uint32_t *d, const uint32_t *a, const uint32_t *b, int row_words)
{
    __shared__ alignas(128) uint32_t b_tile[2][8][4];
    const int group = threadIdx.x % 32 / 4;
    const int member = threadIdx.x % 4;
    const int row = 64 * blockIdx.y + 16 * (threadIdx.x / 32) + group;
    const auto place_in_d = [&](int i) {
        return ((row + 8 * (i / Words)) * 4 * gridDim.x + 4 * blockIdx.x + member) * Words +
               i % Words;
    };

    Fragments f = {};
    const uint64_t tile_stride = sizeof b_tile[0] / 16;
    f.b_descriptor = __cvta_generic_to_shared(b_tile) / 16 | tile_stride << 16 | tile_stride << 32;
    for (int i = 0; i < 2 * Words; i++)
        f.d[i] = d[place_in_d(i)];
    for (int word = member; word < row_words; word += step_words) {
        for (int i = 0; i < 4; i++)
            f.a[i] = a[(row + 8 * (i % 2)) * row_words + word + 4 * (i / 2)];
        for (int i = 0; i < 2; i++) {
            f.b[i] = b[(8 * blockIdx.x + group) * row_words + word + 4 * i];
            if (threadIdx.x < 32)
                b_tile[i][group][member] = f.b[i];
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncthreads();
        Instruction(f);
        __syncthreads();
    }
    for (int i = 0; i < 2 * Words; i++)
        d[place_in_d(i)] = f.d[i];
}

constexpr int words_f32 = 2;
constexpr int words_f16 = 1;

#define ROW(name, d) {#name, product<name, words_##d>},
#define ROWS(a, b, d, ...) ROW(mma_##a##_##b##_##d, d) ROW(wgmma_##a##_##b##_##d, d)
const struct {
    const char *name;
    void (*kernel)(uint32_t *, const uint32_t *, const uint32_t *, int);
} instructions[] = {TYPES(ROWS)};

} // namespace

// `d` holds C on entry. M is a multiple of 64 and N of 8. Returns a cudaError_t.
extern "C" int run_instruction(const char *name, uint32_t *d, const uint32_t *a, const uint32_t *b,
                               int m, int n, int row_bytes)
{
    for (const auto &instruction : instructions)
        if (std::strcmp(instruction.name, name) == 0) {
            instruction.kernel<<<dim3(n / 8, m / 64), 128>>>(d, a, b, row_bytes / 4);
            const cudaError_t launched = cudaGetLastError();
            return launched != cudaSuccess ? launched : cudaDeviceSynchronize();
        }
    return cudaErrorInvalidValue;
}
