/* JSON in files, through Jansson. */
#ifndef NFP_IO_JSON_H
#define NFP_IO_JSON_H

#include "io/source.h"

#include <narrowfp/tensor.h>

#include <jansson.h>

enum { NFP_MAX_JSON_BYTES = 32 << 20 };

/* A text that is parsed a value at a time. The tree of a whole header would be ten times its size,
 * and take longer to build and free than everything else that opening does. */
typedef struct nfp_json_stream {
    char *text; /* For the caller to free, whatever nfp_json_open returns. */
    size_t size, position;
} nfp_json_stream;

nfp_status nfp_json_open(nfp_json_stream *in, const nfp_source *source, uint64_t offset,
                         uint64_t size, nfp_error *error);

/* Moves past `word`, if that is next. */
bool nfp_json_take(nfp_json_stream *in, const char *word);

/* Parses the next value, which the caller releases. */
nfp_status nfp_json_next(json_t **value, nfp_json_stream *in, nfp_error *error);

/* Must move past the member's value. */
typedef nfp_status nfp_json_visitor(void *context, const char *key, nfp_json_stream *in,
                                    nfp_error *error);

/* Visits each member of the object that is next. Keys may repeat. */
nfp_status nfp_json_visit(nfp_json_stream *in, nfp_json_visitor *visit, void *context,
                          nfp_error *error);

/* Refuses anything more but white space. */
nfp_status nfp_json_end(nfp_json_stream *in, nfp_error *error);

/* Parses a whole file as an object, which the caller releases. */
nfp_status nfp_json_read(json_t **object, const nfp_source *source, nfp_error *error);

/* Reads a list of whole numbers that are not negative. */
nfp_status nfp_json_shape(uint64_t shape[NFP_MAX_RANK], uint32_t *rank, const json_t *list,
                          nfp_error *error);
json_t *nfp_json_from_shape(const uint64_t *shape, uint32_t rank);

/* The string at `key` of an object; "" if there is none. */
const char *nfp_json_text(const json_t *object, const char *key);

#endif
