/* Codes in a row of bytes. Element 0 is in the lowest bits, and FP6 is a dense bit stream. */
#ifndef NFP_BLOCK_PACKING_H
#define NFP_BLOCK_PACKING_H

#include <narrowfp/exact.h>

#include <assert.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "codes are stored as GPUs store them");

/* Whole bytes before element `index`. */
NFP_INLINE uint64_t nfp_bytes_before(uint64_t index, int bits)
{
    return index / 8 * (uint64_t)bits + index % 8 * (uint64_t)bits / 8;
}

/* Bytes that `count` elements take, with the last one padded. */
NFP_INLINE uint64_t nfp_bytes_for(uint64_t count, int bits)
{
    return nfp_bytes_before(count, bits) + (count * (uint64_t)bits % 8 != 0);
}

NFP_INLINE uint64_t nfp_load_code(const uint8_t *row, uint64_t index, int bits)
{
    const uint8_t *first = row + nfp_bytes_before(index, bits);
    uint64_t code = 0;
    switch (bits) { /* A constant size makes each memcpy one instruction. */
    case 64:
        memcpy(&code, first, 8);
        return code;
    case 32:
        memcpy(&code, first, 4);
        return code;
    case 16:
        memcpy(&code, first, 2);
        return code;
    default: {
        const int shift = (int)(index * (uint64_t)bits % 8);
        code = first[0] | (shift + bits > 8 ? first[1] << 8 : 0);
        return code >> shift & ((1U << bits) - 1);
    }
    }
}

/* Clears the rest of the code's last byte, so a row stored in order ends in clean padding. */
NFP_INLINE void nfp_store_code(uint8_t *row, uint64_t index, int bits, uint64_t code)
{
    uint8_t *first = row + nfp_bytes_before(index, bits);
    switch (bits) {
    case 64:
        memcpy(first, &code, 8);
        return;
    case 32:
        memcpy(first, &code, 4);
        return;
    case 16:
        memcpy(first, &code, 2);
        return;
    default: {
        const int shift = (int)(index * (uint64_t)bits % 8);
        first[0] = (uint8_t)((shift ? first[0] & ((1U << shift) - 1) : 0) | code << shift);
        if (shift + bits > 8)
            first[1] = (uint8_t)(code >> (8 - shift));
    }
    }
}

/* Zeroes the bits after the last of a row's `count` elements. */
NFP_INLINE void nfp_clear_padding(uint8_t *row, uint64_t count, int bits)
{
    const unsigned used = count * (uint64_t)bits % 8;
    if (used)
        row[nfp_bytes_before(count, bits)] &= (uint8_t)((1U << used) - 1);
}

#endif
