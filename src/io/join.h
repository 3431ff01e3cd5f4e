/* Joining a store's arrays into entries: by the container's word, by our record, or else by the
 * names, shapes and configuration that a convention gives them. */
#ifndef NFP_IO_JOIN_H
#define NFP_IO_JOIN_H

#include "io/binding.h"
#include "io/store.h"

/* Fills `bindings` in order of name. `quantization` is that section of config.json, or NULL. */
nfp_status nfp_join(nfp_list *bindings, nfp_store *store, const json_t *quantization,
                    const nfp_open_options *options, nfp_error *error);

/* Describes `bytes` untyped bytes as the options' format and shape, packed or not as their number
 * tells. Without a shape they are one packed row. */
nfp_status nfp_describe_untyped(nfp_tensor *tensor, uint64_t bytes, const nfp_open_options *options,
                                nfp_error *error);

#endif
