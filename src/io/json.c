#include "io/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

nfp_status nfp_json_open(nfp_json_stream *in, const nfp_source *source, uint64_t offset,
                         uint64_t size, nfp_error *error)
{
    *in = (nfp_json_stream){.size = size};
    if (size > NFP_MAX_JSON_BYTES)
        return nfp_fail(error, NFP_ERR_RANGE, "%" PRIu64 " bytes of JSON; the limit is 32 MiB",
                        size);
    in->text = calloc(size + 1, 1);
    return in->text ? nfp_source_read(in->text, source, offset, size, error)
                    : nfp_fail_memory(error);
}

bool nfp_json_take(nfp_json_stream *in, const char *word)
{
    in->position += strspn(in->text + in->position, " \t\r\n");
    const bool found = strncmp(in->text + in->position, word, strlen(word)) == 0;
    in->position += found ? strlen(word) : 0;
    return found;
}

static nfp_status refuse(const nfp_json_stream *in, const char *reason, nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_CORRUPT, "bad JSON after %zu bytes: %s", in->position, reason);
}

nfp_status nfp_json_next(json_t **value, nfp_json_stream *in, nfp_error *error)
{
    json_error_t fault;
    errno = 0;
    *value = json_loadb(in->text + in->position, in->size - in->position,
                        JSON_REJECT_DUPLICATES | JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &fault);
    in->position += (size_t)fault.position;
    if (*value)
        return NFP_OK;
    /* Jansson leaves most failed allocations without a message, or with a wrong one. */
    return errno == ENOMEM || !fault.text[0] ? nfp_fail_memory(error)
                                             : refuse(in, fault.text, error);
}

nfp_status nfp_json_visit(nfp_json_stream *in, nfp_json_visitor *visit, void *context,
                          nfp_error *error)
{
    if (!nfp_json_take(in, "{"))
        return refuse(in, "expected an object", error);
    if (nfp_json_take(in, "}"))
        return NFP_OK;
    do {
        json_t *key;
        NFP_TRY(nfp_json_next(&key, in, error));
        const nfp_status status = json_is_string(key) && nfp_json_take(in, ":")
                                      ? visit(context, json_string_value(key), in, error)
                                      : refuse(in, "expected a key and a colon", error);
        json_decref(key);
        NFP_TRY(status);
    } while (nfp_json_take(in, ","));
    return nfp_json_take(in, "}") ? NFP_OK : refuse(in, "expected ',' or '}'", error);
}

nfp_status nfp_json_end(nfp_json_stream *in, nfp_error *error)
{
    nfp_json_take(in, "");
    return in->position == in->size ? NFP_OK : refuse(in, "expected its end", error);
}

nfp_status nfp_json_read(json_t **object, const nfp_source *source, nfp_error *error)
{
    nfp_json_stream in;
    json_t *value = NULL;
    nfp_status status = nfp_json_open(&in, source, 0, source->size, error);
    if (status == NFP_OK) {
        nfp_json_take(&in, "\xEF\xBB\xBF");
        status = nfp_json_next(&value, &in, error);
    }
    if (status == NFP_OK)
        status = json_is_object(value) ? nfp_json_end(&in, error)
                                       : refuse(&in, "expected an object", error);
    if (status == NFP_OK)
        *object = json_incref(value);
    json_decref(value);
    free(in.text);
    return status;
}

nfp_status nfp_json_shape(uint64_t shape[NFP_MAX_RANK], uint32_t *rank, const json_t *list,
                          nfp_error *error)
{
    if (!json_is_array(list))
        return nfp_fail(error, NFP_ERR_CORRUPT, "expected a list");
    const size_t count = json_array_size(list);
    if (count > NFP_MAX_RANK)
        return nfp_fail(error, NFP_ERR_RANGE, "%zu dimensions; the limit is %d", count,
                        NFP_MAX_RANK);
    for (size_t axis = 0; axis < count; axis++) {
        const json_t *extent = json_array_get(list, axis);
        if (!json_is_integer(extent) || json_integer_value(extent) < 0)
            return nfp_fail(error, NFP_ERR_CORRUPT, "expected whole numbers that are not negative");
        shape[axis] = (uint64_t)json_integer_value(extent);
    }
    *rank = (uint32_t)count;
    return NFP_OK;
}

json_t *nfp_json_from_shape(const uint64_t *shape, uint32_t rank)
{
    json_t *list = json_array();
    for (uint32_t axis = 0; axis < rank; axis++) {
        if (json_array_append_new(list, json_integer((json_int_t)shape[axis])) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

const char *nfp_json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
