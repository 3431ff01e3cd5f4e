// A thread's share of a tensor in the fast kernels: neighbouring elements, held in registers.
#ifndef NFP_CUDA_CHUNK_CUH
#define NFP_CUDA_CHUNK_CUH

#include "cuda/kernels/instructions.cuh"

// Of f32, bf16 or f16.
template <nfp_format FORMAT>
struct chunk {
    static constexpr int PER_WORD = FORMAT == NFP_F32 ? 1 : 2, WORDS = NFP_CHUNK / PER_WORD;
    static constexpr uint32_t SIGN = 1U << (32 / PER_WORD - 1);
    uint32_t words[WORDS];

    __device__ __forceinline__ void load(const uint8_t *data, uint64_t number)
    {
        const uint4 *from = reinterpret_cast<const uint4 *>(data) + number * (WORDS / 4);
#pragma unroll
        for (int i = 0; i < WORDS; i += 4) {
            const uint4 four = __ldg(from + i / 4);
            words[i] = four.x, words[i + 1] = four.y, words[i + 2] = four.z, words[i + 3] = four.w;
        }
    }

    DEVICE float widen(uint32_t code)
    {
        if (FORMAT == NFP_F16)
            return widen_f16(uint16_t(code));
        return __uint_as_float(FORMAT == NFP_BF16 ? code << 16 : code);
    }

    __device__ __forceinline__ uint32_t code(int i) const
    {
        return PER_WORD == 1 ? words[i] : i % 2 ? words[i / 2] >> 16 : words[i / 2] & 0xFFFF;
    }

    __device__ __forceinline__ float value(int i) const { return widen(code(i)); }

    // The signs of elements 4 * quad and on, each in the top bit of a byte.
    __device__ __forceinline__ uint32_t signs(int quad) const
    {
        const uint32_t *own = words + 4 / PER_WORD * quad;
        if constexpr (PER_WORD == 2)
            return __byte_perm(own[0], own[1], 0x7531) & 0x80808080;
        else
            return __byte_perm(__byte_perm(own[0], own[1], 0x73), __byte_perm(own[2], own[3], 0x73),
                               0x5410) &
                   0x80808080;
    }

    // The largest magnitude as f32 bits, among which a NaN outranks everything.
    __device__ __forceinline__ uint32_t largest() const
    {
        uint32_t top = 0;
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            top = PER_WORD == 1 ? max(top, words[i] & 0x7FFFFFFF)
                                : __vmaxu2(top, words[i] & 0x7FFF7FFF);
        return __float_as_uint(widen(PER_WORD == 1 ? top : max(top >> 16, top & 0xFFFF)));
    }
};

struct position {
    uint64_t row, column;
};

// Finds where an element lies. Dividing by the length of a row would take longer than converting.
struct locator {
    uint64_t columns, reciprocal;
    int block_shift;
    bool in_order; // Scales follow one another just as their blocks do.

    explicit locator(const nfp_view &view)
        : columns(view.columns), reciprocal(UINT64_MAX / nfp_max(view.columns, 1)),
          block_shift(view.matrix_slots ? nfp_log2(view.block_columns) : 63),
          in_order(view.matrix_slots == 0 || nfp_view_can_flatten(&view))
    {
    }

    __device__ __forceinline__ position operator()(uint64_t place) const
    {
        const uint64_t row = __umul64hi(place, reciprocal); // It may be one short.
        const uint64_t column = place - row * columns;
        return column < columns ? position{row, column} : position{row + 1, column - columns};
    }

    __device__ __forceinline__ uint64_t slot(const nfp_view &view, uint64_t place) const
    {
        if (in_order)
            return place >> block_shift;
        const position at = (*this)(place);
        return nfp_view_slot(&view, at.row, at.column >> block_shift);
    }
};

#define FOR_FLOAT_FORMAT(format, kernel)                                                           \
    ((format) == NFP_F32    ? kernel<NFP_F32>                                                      \
     : (format) == NFP_BF16 ? kernel<NFP_BF16>                                                     \
                            : kernel<NFP_F16>)

#endif
