/* One array as NumPy saves it, which is a whole .npy file or a member of an .npz. */
#ifndef NFP_IO_CONTAINERS_NPY_H
#define NFP_IO_CONTAINERS_NPY_H

#include "io/container.h"

/* Reads the next `size` bytes, which the caller knows to be there. */
typedef nfp_status nfp_npy_input(void *context, void *bytes, size_t size, nfp_error *error);

/* Reads the header of an array that takes `size` bytes with it, and adds the array to the store.
 * `array` has its name and source; its offset becomes the header's size. */
nfp_status nfp_npy_read(nfp_store *store, nfp_array array, uint64_t size, nfp_npy_input *input,
                        void *context, const nfp_open_options *options, nfp_error *error);

/* Puts each array directly after a header of its own. */
nfp_container_step nfp_npy_lay_out;

#endif
