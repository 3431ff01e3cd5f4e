/* Filling in an nfp_error. */
#ifndef NFP_BASE_ERROR_H
#define NFP_BASE_ERROR_H

#include <narrowfp/base.h>

#define NFP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Records why a call failed, if `error` is not NULL, and returns `status`. */
nfp_status nfp_fail(nfp_error *error, nfp_status status, const char *format, ...) NFP_PRINTF(3);

/* As nfp_fail with NFP_ERR_SYSTEM, and errno's text after the message. */
nfp_status nfp_fail_errno(nfp_error *error, const char *format, ...) NFP_PRINTF(2);

nfp_status nfp_fail_memory(nfp_error *error);

/* Puts "PLACE: " before the message of a call that returned `status`, unless that is NFP_OK. */
nfp_status nfp_locate(nfp_error *error, nfp_status status, const char *format, ...) NFP_PRINTF(3);

/* Returns from the calling function if `call` fails. For functions with nothing to release. */
#define NFP_TRY(call)                                                                              \
    do {                                                                                           \
        const nfp_status tried = (call);                                                           \
        if (tried != NFP_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

#endif
