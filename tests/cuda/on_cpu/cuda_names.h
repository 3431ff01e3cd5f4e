// What the back end's kernels use of CUDA and our HIP headers lack.
#include <hip/hip_runtime.h>

using cudaStream_t = hipStream_t;

// Unlike the C library, a GPU passes over a signalling NaN too.
#define fminf(a, b) fminf(isnan(a) ? NAN : (a), b)

inline unsigned __vmaxu2(unsigned a, unsigned b)
{
    return max(a >> 16, b >> 16) << 16 | max(a & 0xFFFF, b & 0xFFFF);
}

inline unsigned __viaddmax_s16x2(unsigned a, unsigned b, unsigned c)
{
    const auto half = [&](int shift) {
        const short sum = short((a >> shift) + (b >> shift)), other = short(c >> shift);
        return unsigned((unsigned short)(sum > other ? sum : other)) << shift;
    };
    return half(0) | half(16);
}
