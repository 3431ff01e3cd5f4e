#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static nfp_status refuse(const nfp_output *output, nfp_error *error)
{
    return nfp_fail_errno(error, "cannot write %s", output->file.path);
}

/* Writes the path of `name` in the target's folder. */
static bool place_beside(char path[PATH_MAX], const nfp_output *output, const char *name)
{
    char target[PATH_MAX];
    memcpy(target, output->target, sizeof target);
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/%s", dirname(target), name) < PATH_MAX;
}

static bool choose_temporary_name(nfp_output *output)
{
    uint64_t unique;
    char name[32];
    if (getentropy(&unique, sizeof unique) != 0)
        return false;
    snprintf(name, sizeof name, ".narrowfp-%016" PRIx64, unique);
    return place_beside(output->temporary, output, name);
}

/* A nameless file vanishes if the process is killed. Network file systems have none. */
static int create(nfp_output *output)
{
    char folder[PATH_MAX];
    if (!place_beside(folder, output, "."))
        return -1;
    const int nameless = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (nameless >= 0 || errno != EOPNOTSUPP || !choose_temporary_name(output))
        return nameless;
    return open(output->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666);
}

nfp_status nfp_output_open(nfp_output *output, const char *path, nfp_error *error)
{
    *output = (nfp_output){.file = {.path = path, .descriptor = -1}};
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return nfp_fail(error, NFP_ERR_ARGUMENT, "cannot write %s: it is %s", path,
                        S_ISDIR(old.st_mode) ? "a folder" : "not a regular file");
    if (exists ? access(path, W_OK) != 0 || !realpath(path, output->target) : errno != ENOENT)
        return refuse(output, error);
    if (!exists)
        snprintf(output->target, sizeof output->target, "%s", path);

    output->file.descriptor = create(output);
    if (output->file.descriptor < 0)
        return refuse(output, error);
    if (exists)
        fchmod(output->file.descriptor, old.st_mode & 0777);
    return NFP_OK;
}

nfp_status nfp_output_commit(nfp_output *output, nfp_error *error)
{
    const int descriptor = output->file.descriptor;
    if (!output->temporary[0]) {
        char self[32];
        snprintf(self, sizeof self, "/proc/self/fd/%d", descriptor);
        if (!choose_temporary_name(output) ||
            linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) != 0)
            return refuse(output, error);
    }
    output->file.descriptor = -1;
    if (close(descriptor) != 0 || rename(output->temporary, output->target) != 0)
        return refuse(output, error);
    output->temporary[0] = '\0';
    return NFP_OK;
}

void nfp_output_close(nfp_output *output)
{
    nfp_source_close(&output->file);
    if (output->temporary[0])
        unlink(output->temporary);
}
