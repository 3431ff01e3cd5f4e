#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The message is the formatted text, then ": " and `detail` if there is one. */
__attribute__((format(printf, 4, 0))) static void
record(nfp_error *error, nfp_status status, const char *detail, const char *format, va_list args)
{
    error->status = status;
    const int length = vsnprintf(error->message, sizeof error->message, format, args);
    if (detail && length >= 0 && (size_t)length < sizeof error->message)
        snprintf(error->message + length, sizeof error->message - (size_t)length, ": %.1000s",
                 detail);
}

nfp_status nfp_fail(nfp_error *error, nfp_status status, const char *format, ...)
{
    if (error) {
        va_list args;
        va_start(args, format);
        record(error, status, NULL, format, args);
        va_end(args);
    }
    return status;
}

nfp_status nfp_fail_errno(nfp_error *error, const char *format, ...)
{
    if (error) {
        char buffer[128];
        const char *reason = strerror_r(errno, buffer, sizeof buffer);
        va_list args;
        va_start(args, format);
        record(error, NFP_ERR_SYSTEM, reason, format, args);
        va_end(args);
    }
    return NFP_ERR_SYSTEM;
}

nfp_status nfp_fail_memory(nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_MEMORY, "out of memory");
}

nfp_status nfp_locate(nfp_error *error, nfp_status status, const char *format, ...)
{
    if (error && status != NFP_OK) {
        const nfp_error inner = *error;
        va_list args;
        va_start(args, format);
        record(error, status, inner.message, format, args);
        va_end(args);
    }
    return status;
}
