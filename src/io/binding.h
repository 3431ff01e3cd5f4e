/* An entry with the arrays that hold it, and moving its pieces between them and memory. */
#ifndef NFP_IO_BINDING_H
#define NFP_IO_BINDING_H

#include "io/region.h"

typedef struct nfp_binding {
    nfp_entry entry;
    nfp_array *codes, *scales, *global;
    nfp_array *reciprocal; /* Of a global scale that divides, for readers that multiply. */
    const struct nfp_convention *convention;
    bool may_be_packed; /* Only the caller's word says that its bytes hold one narrow code each. */
} nfp_binding;

static inline const nfp_binding *nfp_binding_of(const nfp_entry *entry)
{
    return (const nfp_binding *)entry;
}

/* A tensor in memory that is reused from piece to piece. Starts as zeros. */
typedef struct nfp_piece {
    nfp_tensor tensor;
    nfp_buffer data, scales;
    nfp_buffer stored; /* The scales as the file has them. */
} nfp_piece;

/* Makes `piece->tensor` as described, with room for its codes and scales. */
nfp_status nfp_piece_prepare(nfp_piece *piece, const nfp_tensor *description, nfp_error *error);
void nfp_piece_free(nfp_piece *piece);

/* Refuses an entry with a fault or without a format. */
nfp_status nfp_entry_check(const nfp_entry *entry, nfp_error *error);

nfp_status nfp_piece_read(nfp_piece *piece, const nfp_binding *from, const nfp_region *region,
                          nfp_error *error);

/* `piece->tensor` must be as nfp_piece_of describes it. */
nfp_status nfp_piece_write(const nfp_binding *to, const nfp_region *region, nfp_piece *piece,
                           nfp_error *error);

/* Puts the entry's file and name before the message of a call that failed. */
nfp_status nfp_locate_entry(nfp_error *error, nfp_status status, const nfp_entry *entry);

#endif
