/* Loops that only read or only write memory. Which is fastest depends on the processor, so a
 * benchmark times them all. `memory` is aligned to 64 bytes, and `size` is a multiple of that. */
#include <narrowfp/base.h>

#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
typedef long long vector __attribute__((vector_size(64)));
#define STREAM _mm512_stream_si512
#elif defined(__AVX__)
typedef long long vector __attribute__((vector_size(32)));
#define STREAM _mm256_stream_si256
#else
typedef long long vector __attribute__((vector_size(16)));
#define STREAM(to, value) (*(vector *)(to) = (value))
#endif

/* Each fetches `ahead` bytes in advance, unless that is 0. */
NFP_API long long read_memory(const vector *memory, size_t size, size_t ahead);
NFP_API void write_memory(vector *memory, size_t size, size_t ahead);
NFP_API void stream_memory(vector *memory, size_t size);

long long read_memory(const vector *memory, size_t size, size_t ahead)
{
    vector seen = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < size / sizeof seen; i++) {
        if (ahead)
            __builtin_prefetch((const char *)&memory[i] + ahead, 0, 2);
        seen |= memory[i];
    }
    long long all = 0;
    for (size_t lane = 0; lane < sizeof seen / sizeof all; lane++)
        all |= seen[lane];
    return all;
}

void write_memory(vector *memory, size_t size, size_t ahead)
{
    const vector pattern = (vector){1, 2} + (long long)size;
#pragma GCC unroll 4
    for (size_t i = 0; i < size / sizeof pattern; i++) {
        if (ahead)
            __builtin_prefetch((char *)&memory[i] + ahead, 1, 3);
        memory[i] = pattern;
    }
}

void stream_memory(vector *memory, size_t size)
{
    const vector pattern = (vector){1, 2} + (long long)size;
    for (size_t i = 0; i < size / sizeof pattern; i++)
        STREAM((void *)&memory[i], pattern);
}
