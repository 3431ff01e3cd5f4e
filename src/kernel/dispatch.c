/* Choosing the kernels, and feeding them whole groups. */
#include "kernel/kernel.h"

#include "base/sizes.h"
#include "block/packing.h"

const nfp_kernels *nfp_kernels_for(nfp_isa isa)
{
    switch (isa) {
#if defined(__x86_64__)
    case NFP_ISA_AVX512:
        return &nfp_avx512_kernels;
    case NFP_ISA_AVX2:
        return &nfp_avx2_kernels;
#elif defined(__aarch64__)
    case NFP_ISA_NEON:
        return &nfp_neon_kernels;
#endif
    default:
        return &nfp_portable_kernels;
    }
}

/* Room for a group of the widest elements that a kernel takes. */
typedef struct group {
    uint8_t bytes[NFP_GROUP * sizeof(float)];
} group;

/* The elements after the last whole group, and zeros after them. */
static group last_group(const uint8_t *from, size_t count, int bits)
{
    group padded = {{0}};
    const size_t whole = count - count % NFP_GROUP;
    memcpy(padded.bytes, from + nfp_bytes_before(whole, bits), nfp_bytes_for(count - whole, bits));
    return padded;
}

static nfp_recoding for_last_group(group *picks, const nfp_recoding *how, size_t count)
{
    nfp_recoding last = *how;
    last.bypasses_cache = false;
    const int shift = how->scaling.shift;
    const size_t first_block = (count - count % NFP_GROUP) >> shift;
    if (how->scaling.picks) {
        *picks = (group){{0}};
        memcpy(picks->bytes, how->scaling.picks + first_block,
               ((count - 1) >> shift) + 1 - first_block);
        last.scaling.picks = picks->bytes;
    } else if (how->scaling.factors) {
        last.scaling.factors += first_block;
    }
    return last;
}

/* A vector kernel derives one key for its random bits, which serves up to a multiple of 2^32. */
static nfp_recode_kernel *recoder_for(const nfp_kernels *kernels, size_t count, uint64_t index,
                                      const nfp_recoding *how)
{
    const bool changes_key = index >> 32 != (index + count - 1) >> 32;
    return how->to->rounding == NFP_ROUND_STOCHASTIC && changes_key ? nfp_portable_kernels.recode
                                                                    : kernels->recode;
}

bool nfp_recode(const nfp_kernels *kernels, uint8_t *to, const uint8_t *from, size_t count,
                uint64_t index, const nfp_recoding *how)
{
    const size_t left = count % NFP_GROUP;
    const size_t whole = count - left;
    bool met_nan = whole && recoder_for(kernels, whole, index, how)(to, from, whole, index, how);
    if (left) {
        const group in = last_group(from, count, how->from_bits);
        group out;
        group picks;
        const nfp_recoding rest = for_last_group(&picks, how, count);
        met_nan |= recoder_for(kernels, left, index + whole, how)(out.bytes, in.bytes, NFP_GROUP,
                                                                  index + whole, &rest);
        nfp_clear_padding(out.bytes, left, how->to_bits);
        memcpy(to + nfp_bytes_before(whole, how->to_bits), out.bytes,
               nfp_bytes_for(left, how->to_bits));
    }
    return met_nan;
}

void nfp_raise_maxima(const nfp_kernels *kernels, uint32_t *maxima, const uint8_t *from,
                      size_t count, const nfp_search *how)
{
    const size_t whole = count - count % NFP_GROUP;
    if (whole)
        kernels->raise_maxima(maxima, from, whole, how);
    if (whole < count) {
        const group in = last_group(from, count, nfp_layout_of(how->from).bits);
        kernels->raise_maxima(maxima + (whole >> how->shift), in.bytes, NFP_GROUP, how);
    }
}
