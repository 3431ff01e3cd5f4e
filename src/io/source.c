#include "io/source.h"

#include "base/sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES = 256 << 10 };

nfp_status nfp_source_open(nfp_source *source, nfp_error *error)
{
    struct stat facts;
    /* Without O_NONBLOCK, a pipe in a model's folder would hang the call. */
    source->descriptor = open(source->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (source->descriptor < 0 || fstat(source->descriptor, &facts) != 0)
        return nfp_fail_errno(error, "cannot read");
    if (!S_ISREG(facts.st_mode))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "not a regular file");
    source->size = (uint64_t)facts.st_size;
    return NFP_OK;
}

nfp_status nfp_source_open_scratch(nfp_source *source, nfp_error *error)
{
    const char *chosen = getenv("TMPDIR");
    const char *folder = chosen && *chosen ? chosen : P_tmpdir;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/narrowfp-XXXXXX", folder);
    source->path = source->path ? source->path : "a scratch file in TMPDIR";
    source->size = 0;
    source->descriptor = mkostemp(path, O_CLOEXEC);
    if (source->descriptor < 0)
        return nfp_fail_errno(error, "cannot make a scratch file in %s (TMPDIR)", folder);
    unlink(path);
    return NFP_OK;
}

nfp_status nfp_source_open_pipe(nfp_source *source, nfp_error *error)
{
    NFP_TRY(nfp_source_open_scratch(source, error));
    FILE *pipe = fopen(source->path, "rbe");
    if (!pipe)
        return nfp_fail_errno(error, "cannot read");
    nfp_status status = NFP_OK;
    char bytes[BUFSIZ];
    for (size_t size; status == NFP_OK && (size = fread(bytes, 1, sizeof bytes, pipe)) > 0;)
        status = nfp_source_append(source, bytes, size, error);
    if (ferror(pipe))
        status = nfp_fail_errno(error, "cannot read");
    fclose(pipe);
    return status;
}

void nfp_source_close(nfp_source *source)
{
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}

nfp_status nfp_source_read(void *bytes, const nfp_source *source, uint64_t offset, size_t size,
                           nfp_error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got =
            pread(source->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return nfp_fail(error, NFP_ERR_CORRUPT,
                            "truncated: %zu bytes were expected at byte %" PRIu64, size, offset);
        if (got < 0 && errno != EINTR)
            return nfp_fail_errno(error, "cannot read byte %" PRIu64, offset + done);
        done += got < 0 ? 0 : (size_t)got;
    }
    return NFP_OK;
}

nfp_status nfp_source_write(const nfp_source *source, uint64_t offset, const void *bytes,
                            size_t size, nfp_error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t put = pwrite(source->descriptor, (const char *)bytes + done, size - done,
                                   (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return nfp_fail_errno(error, "cannot write %s", source->path);
        done += put < 0 ? 0 : (size_t)put;
    }
    return NFP_OK;
}

nfp_status nfp_source_append(nfp_source *source, const void *bytes, size_t size, nfp_error *error)
{
    NFP_TRY(nfp_source_write(source, source->size, bytes, size, error));
    source->size += size;
    return NFP_OK;
}

nfp_status nfp_source_copy(const nfp_source *to, uint64_t to_offset, const nfp_source *from,
                           uint64_t from_offset, uint64_t size, nfp_error *error)
{
    void *bytes = malloc(nfp_min(size + 1, COPY_BYTES));
    nfp_status status = bytes ? NFP_OK : nfp_fail_memory(error);
    for (uint64_t done = 0; status == NFP_OK && done < size; done += COPY_BYTES) {
        const size_t step = nfp_min(size - done, COPY_BYTES);
        status = nfp_source_read(bytes, from, from_offset + done, step, error);
        if (status == NFP_OK)
            status = nfp_source_write(to, to_offset + done, bytes, step, error);
    }
    free(bytes);
    return status;
}

nfp_status nfp_source_stream(FILE **stream, const nfp_source *source, const char *mode,
                             nfp_error *error)
{
    nfp_source twin = {.descriptor = fcntl(source->descriptor, F_DUPFD_CLOEXEC, 0)};
    const bool is_rewound = twin.descriptor >= 0 && lseek(twin.descriptor, 0, SEEK_SET) == 0;
    *stream = is_rewound ? fdopen(twin.descriptor, mode) : NULL;
    if (*stream)
        return NFP_OK;
    const nfp_status status = nfp_fail_errno(error, "cannot open a stream");
    nfp_source_close(&twin);
    return status;
}
