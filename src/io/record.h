/* What narrowfp writes beside a tensor's codes, so that reading it back takes no guess:
 *
 *     {"format":"nvfp4","shape":[8,35],"column_blocks":true,"scale_layout":"nvidia"}
 *
 * Files that hold one must stay readable for good; docs/files.md describes the members. */
#ifndef NFP_IO_RECORD_H
#define NFP_IO_RECORD_H

#include "io/arena.h"
#include "io/convention.h"

#define NFP_LAYOUT_VERSION "1"

/* Returns NULL if memory runs out. */
const char *nfp_record_write(nfp_arena *arena, const nfp_tensor *tensor,
                             const nfp_convention *convention);

nfp_status nfp_record_read(nfp_tensor *tensor, const nfp_convention **convention,
                           const char *record, nfp_error *error);

nfp_status nfp_check_layout_version(const char *version, nfp_error *error);

#endif
