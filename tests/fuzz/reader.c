/* A libFuzzer target for one reader. The input becomes the file FUZZED_FILE, which is opened and
 * read in every way that a command would. See fuzz.py. */
#include <narrowfp/io.h>

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ENTRIES = 16, MOST_ELEMENTS = 1 << 14 };

static nfp_status decode_piece(void *context, const nfp_tensor *piece, const nfp_place *place,
                               nfp_error *error)
{
    (void)context;
    (void)place;
    static float values[MOST_ELEMENTS];
    nfp_tensor decoded = {.format = NFP_F32, .rank = piece->rank, .data = values};
    memcpy(decoded.shape, piece->shape, sizeof decoded.shape);
    return nfp_convert(&decoded, piece, NULL, error);
}

static void read_entry(const nfp_entry *entry)
{
    nfp_tensor_size size;
    nfp_error error = {0};
    assert(entry->name && entry->type);
    if (nfp_tensor_measure(&size, &entry->tensor, NULL) != NFP_OK) {
        assert(entry->fault || !entry->tensor.format);
        return;
    }
    nfp_element last;
    nfp_entry_element(&last, entry, size.elements - 1, NULL);
    if (size.elements > MOST_ELEMENTS || size.scale_bytes > MOST_ELEMENTS)
        return;
    uint64_t dirty;
    nfp_tensor whole;
    nfp_entry_dirty_padding(&dirty, entry, NULL);
    if (nfp_entry_read(&whole, entry, NULL) == NFP_OK)
        nfp_tensor_free(&whole);
    if (nfp_walk(&entry, 1, decode_piece, NULL, &error) != NFP_OK)
        assert(*error.message);
}

/* The last three bytes choose what a user would give as --format, --shape and --scale-layout. */
static nfp_open_options options_from(const uint8_t bytes[3])
{
    nfp_open_options options = {.scale_layout = (nfp_scale_layout)(bytes[2] % 3)};
    if (nfp_format_describe((nfp_format)bytes[0]))
        options.format = (nfp_format)bytes[0];
    options.rank = bytes[1] >> 6;
    for (uint32_t axis = 0; axis < options.rank; axis++)
        options.shape[axis] = axis + 1 == options.rank ? bytes[1] % 64 : bytes[2] / 3;
    return options;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < 3)
        return 0;
    size -= 3;
    remove(FUZZED_FILE); /* Truncating it would wait for the disk. */
    FILE *stream = fopen(FUZZED_FILE, "wb");
    if (!stream || fwrite(bytes, 1, size, stream) != size || fclose(stream) != 0)
        abort();

    const nfp_open_options options = options_from(bytes + size);
    nfp_file *file;
    nfp_error error = {0};
    if (nfp_file_open(&file, OPENED_PATH, &options, &error) != NFP_OK) {
        assert(*error.message);
        return 0;
    }
    for (size_t i = 0; i < nfp_file_count(file) && i < MOST_ENTRIES; i++)
        read_entry(nfp_file_entry(file, i));
    nfp_file_close(file);
    return 0;
}
