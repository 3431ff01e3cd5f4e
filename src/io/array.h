/* An array as a container stores it, before codes and scales are joined into tensors.
 *
 * Reading hides how it lies in the file: what comes out is row-major and little-endian, and a code
 * of fewer than 8 bits has a byte to itself. Those are the bytes that an nfp_span counts. */
#ifndef NFP_IO_ARRAY_H
#define NFP_IO_ARRAY_H

#include "io/arena.h"
#include "io/source.h"
#include "tensor/shape_text.h"

#include <narrowfp/tensor.h>

/* `count` runs of `length` bytes that start `stride` apart. In memory they follow each other. */
typedef struct nfp_span {
    uint64_t offset, length, stride, count;
} nfp_span;

typedef struct nfp_array nfp_array;

/* Reads the bytes [offset, offset + size) of an array that is not stored plainly. */
typedef nfp_status nfp_array_decoder(uint8_t *bytes, const nfp_array *array, uint64_t offset,
                                     size_t size, nfp_error *error);

struct nfp_array {
    const char *name;
    const char *type;  /* The container's word for it. */
    nfp_format format; /* Plain; NFP_NO_FORMAT for a type that we lack. */
    uint32_t rank;
    const uint64_t *shape;

    const nfp_source *source;
    uint64_t offset, bytes; /* In the source. */
    bool big_endian;
    bool fortran_order;
    nfp_array_decoder *decode; /* NULL if stored plainly. */
    void *context;             /* The decoder's. */

    const char *record; /* What narrowfp wrote about it, if anything: see record.h. */

    /* Set where the container itself says what tensor these are the codes of. */
    const nfp_tensor *tensor;
    nfp_array *scales, *global;
    const char *joined_by;

    bool needs_format; /* The file has lost its type, and the caller has not said. */
    bool is_joined;    /* It is part of an entry. */
};

/* The bytes that one element takes once read. */
size_t nfp_element_bytes(nfp_format format);

/* Returns false if it overflows. */
bool nfp_count_elements(uint64_t *count, const uint64_t *shape, uint32_t rank);

nfp_status nfp_array_read(void *bytes, const nfp_array *array, nfp_span span, nfp_error *error);

/* For arrays that are stored plainly. */
nfp_status nfp_array_write(const nfp_array *array, nfp_span span, const void *bytes,
                           nfp_error *error);

static inline nfp_span nfp_run(uint64_t offset, uint64_t length)
{
    return (nfp_span){offset, length, length, 1};
}

#endif
