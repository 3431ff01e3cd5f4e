/* .npz: a zip archive of .npy files. A member is unpacked into a scratch file when it is first
 * read, since deflated data cannot be read by position. */
#include "io/containers/npy.h"

#include "base/sizes.h"
#include "io/writer.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

#define MEMBER_ENDING ".npy"

enum { DEFLATE_BEST_RATIO = 1032, UNPACKED_AT_ONCE = 64 << 10 };

typedef struct archive {
    zip_t *zip;
    pthread_mutex_t lock; /* For the zip, the scratch file's size and the members. */
    nfp_source scratch;
} archive;

typedef struct member {
    archive *within;
    uint64_t index;
    bool is_unpacked;
    uint64_t place; /* In the scratch file. */
} member;

static nfp_status fail_zip(zip_error_t *fault, nfp_error *error)
{
    if (zip_error_code_zip(fault) == ZIP_ER_MEMORY)
        return nfp_fail_memory(error);
    return nfp_fail(error, NFP_ERR_CORRUPT, "a truncated or damaged zip archive: %s",
                    zip_error_strerror(fault));
}

/* ---- Reading ---- */

static nfp_status read_on(void *stream, void *bytes, size_t size, nfp_error *error)
{
    const zip_int64_t got = zip_fread(stream, bytes, size);
    if (got < 0)
        return fail_zip(zip_file_get_error(stream), error);
    if ((size_t)got < size)
        return nfp_fail(error, NFP_ERR_CORRUPT, "truncated: it inflates to less than it declares");
    return NFP_OK;
}

static nfp_status copy_out(nfp_source *scratch, zip_file_t *stream, uint64_t size, nfp_error *error)
{
    uint8_t bytes[UNPACKED_AT_ONCE];
    for (size_t step; (step = nfp_min(size, sizeof bytes)) > 0; size -= step) {
        NFP_TRY(read_on(stream, bytes, step, error));
        NFP_TRY(nfp_source_append(scratch, bytes, step, error));
    }
    const zip_int64_t more = zip_fread(stream, bytes, 1); /* At the end it checks the CRC. */
    if (more > 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "it inflates past its declared shape");
    return more < 0 ? fail_zip(zip_file_get_error(stream), error) : NFP_OK;
}

static nfp_status unpack(member *wanted, const nfp_array *array, nfp_error *error)
{
    archive *within = wanted->within;
    if (within->scratch.descriptor < 0)
        NFP_TRY(nfp_source_open_scratch(&within->scratch, error));
    zip_file_t *stream = zip_fopen_index(within->zip, wanted->index, 0);
    if (!stream)
        return fail_zip(zip_get_error(within->zip), error);
    wanted->place = within->scratch.size;
    const nfp_status status =
        copy_out(&within->scratch, stream, array->offset + array->bytes, error);
    zip_fclose(stream);
    wanted->is_unpacked = status == NFP_OK;
    if (!wanted->is_unpacked)
        within->scratch.size = wanted->place;
    return status;
}

static nfp_status read_member(uint8_t *bytes, const nfp_array *array, uint64_t offset, size_t size,
                              nfp_error *error)
{
    member *wanted = array->context;
    pthread_mutex_lock(&wanted->within->lock);
    const nfp_status status = wanted->is_unpacked ? NFP_OK : unpack(wanted, array, error);
    pthread_mutex_unlock(&wanted->within->lock);
    NFP_TRY(status);
    return nfp_source_read(bytes, &wanted->within->scratch, wanted->place + array->offset + offset,
                           size, error);
}

/* `room` is what the other members have left of the file, so that none can share their bytes. */
static nfp_status check_member(const zip_stat_t *facts, uint64_t *room, nfp_error *error)
{
    if (!nfp_ends_with(facts->name, MEMBER_ENDING))
        return nfp_fail(error, NFP_ERR_CORRUPT, "an npz holds only " MEMBER_ENDING " files");
    if (facts->comp_method != ZIP_CM_STORE && facts->comp_method != ZIP_CM_DEFLATE)
        return nfp_fail(error, NFP_ERR_UNSUPPORTED, "it is neither stored nor deflated");
    const uint64_t ratio = facts->comp_method == ZIP_CM_STORE ? 1 : DEFLATE_BEST_RATIO;
    if (facts->comp_size > *room || facts->size / ratio > facts->comp_size)
        return nfp_fail(error, NFP_ERR_CORRUPT, "its %" PRIu64 " bytes cannot fit in the file",
                        (uint64_t)facts->size);
    *room -= facts->comp_size;
    return NFP_OK;
}

static nfp_status add_member(nfp_store *store, const nfp_source *source, const zip_stat_t *facts,
                             const nfp_open_options *options, nfp_error *error)
{
    archive *within = store->context;
    const int length = (int)(strlen(facts->name) - strlen(MEMBER_ENDING));
    const member described = {.within = within, .index = facts->index};
    const nfp_array array = {
        .name = nfp_arena_print(&store->arena, "%.*s", length, facts->name),
        .source = source,
        .decode = read_member,
        .context = nfp_arena_copy(&store->arena, &described, sizeof described),
    };
    if (!array.name || !array.context)
        return nfp_fail_memory(error);
    zip_file_t *stream = zip_fopen_index(within->zip, facts->index, 0);
    if (!stream)
        return fail_zip(zip_get_error(within->zip), error);
    const nfp_status status =
        nfp_npy_read(store, array, facts->size, read_on, stream, options, error);
    zip_fclose(stream);
    return status;
}

static void close_archive(void *context)
{
    archive *opened = context;
    zip_discard(opened->zip);
    nfp_source_close(&opened->scratch);
    pthread_mutex_destroy(&opened->lock);
}

static nfp_status open_archive(nfp_store *store, const nfp_source *source, nfp_error *error)
{
    archive *opened = nfp_arena_allocate(&store->arena, sizeof *opened);
    if (!opened)
        return nfp_fail_memory(error);
    if (source->size == 0) /* libzip would take that for an empty archive. */
        return nfp_fail(error, NFP_ERR_CORRUPT, "truncated: the file is empty");
    FILE *stream;
    NFP_TRY(nfp_source_stream(&stream, source, "rb", error));
    zip_error_t fault;
    zip_error_init(&fault);
    zip_source_t *input = zip_source_filep_create(stream, 0, -1, &fault);
    zip_t *zip = input ? zip_open_from_source(input, ZIP_RDONLY, &fault) : NULL;
    const nfp_status status = zip ? NFP_OK : fail_zip(&fault, error);
    zip_error_fini(&fault);
    if (zip) {
        *opened = (archive){zip, PTHREAD_MUTEX_INITIALIZER, .scratch.descriptor = -1};
        store->context = opened;
        store->close_context = close_archive;
    } else if (input) {
        zip_source_free(input);
    } else {
        fclose(stream);
    }
    return status;
}

static nfp_status read_file(nfp_store *store, nfp_source *source, const nfp_open_options *options,
                            nfp_error *error)
{
    NFP_TRY(open_archive(store, source, error));
    zip_t *zip = ((archive *)store->context)->zip;
    if (zip_name_locate(zip, "data.pkl", ZIP_FL_NODIR) >= 0)
        return nfp_refuse_pickle(error);
    uint64_t room = source->size;
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0); i++) {
        zip_stat_t facts;
        if (zip_stat_index(zip, (zip_uint64_t)i, 0, &facts) != 0 || !facts.name)
            return fail_zip(zip_get_error(zip), error);
        if (nfp_ends_with(facts.name, "/"))
            continue;
        nfp_status status = check_member(&facts, &room, error);
        if (status == NFP_OK)
            status = add_member(store, source, &facts, options, error);
        NFP_TRY(nfp_locate(error, status, "%.200s", facts.name));
    }
    return NFP_OK;
}

/* ---- Writing ---- */

/* Our output as libzip's, which would otherwise make a named temporary file of its own. */
typedef struct sink {
    nfp_source *file;
    uint64_t position;
    zip_error_t fault;
    nfp_status status;
    nfp_error *error;
} sink;

static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    sink *out = context;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&out->fault, data, size);
    case ZIP_SOURCE_TELL_WRITE:
        return (zip_int64_t)out->position;
    case ZIP_SOURCE_SEEK_WRITE:
        out->position = (uint64_t)zip_source_seek_compute_offset(out->position, out->file->size,
                                                                 data, size, &out->fault);
        return 0;
    case ZIP_SOURCE_WRITE:
        if (out->status == NFP_OK)
            out->status = nfp_source_write(out->file, out->position, data, size, out->error);
        out->position += size;
        out->file->size = nfp_max(out->file->size, out->position);
        return out->status == NFP_OK ? (zip_int64_t)size : -1;
    default:
        return 0;
    }
}

static bool add_members(zip_t *zip, nfp_writer *writer)
{
    enum { FIRST_OF_1980 = 1 << 5 | 1 }; /* A fixed date keeps the bytes the same. */
    char scratch[32];
    snprintf(scratch, sizeof scratch, "/proc/self/fd/%d", writer->scratch.descriptor);
    uint64_t start = 0;
    for (size_t i = 0; i < writer->store.arrays.count; i++) {
        const nfp_array *array = writer->store.arrays.items[i];
        const uint64_t end = array->offset + array->bytes;
        const char *name = nfp_arena_print(&writer->store.arena, "%s" MEMBER_ENDING, array->name);
        zip_source_t *data = zip_source_file(zip, scratch, start, (zip_int64_t)(end - start));
        if (!name || !data || zip_file_add(zip, name, data, ZIP_FL_ENC_UTF_8) < 0) {
            zip_source_free(data);
            return false;
        }
        if (zip_set_file_compression(zip, i, ZIP_CM_STORE, 0) != 0 ||
            zip_file_set_dostime(zip, i, 0, FIRST_OF_1980, 0) != 0)
            return false;
        start = end;
    }
    return true;
}

static nfp_status finish(nfp_writer *writer, nfp_error *error)
{
    sink out = {.file = &writer->output.file, .error = error};
    if (writer->store.arrays.count == 0) /* libzip writes no empty archive. */
        return nfp_source_append(out.file, (const char[22]){"PK\5\6"}, 22, error);
    zip_source_t *target = zip_source_function_create(serve, &out, NULL);
    zip_t *zip = target ? zip_open_from_source(target, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
    if (!zip) {
        zip_source_free(target);
        return nfp_fail_memory(error);
    }
    if (add_members(zip, writer) && zip_close(zip) == 0)
        return NFP_OK;
    if (out.status == NFP_OK)
        out.status = nfp_fail(error, NFP_ERR_SYSTEM, "cannot write %s: %s", out.file->path,
                              zip_strerror(zip));
    zip_discard(zip);
    return out.status;
}

const nfp_container nfp_npz = {
    .name = "npz",
    .endings = {".npz"},
    .magic = "PK\3\4",
    .read = read_file,
    .lay_out = nfp_npy_lay_out,
    .finish = finish,
    .holds_scales = true,
    .holds_records = true,
    .unpacks = true,
};
