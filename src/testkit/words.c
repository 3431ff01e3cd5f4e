/* Files of 32-bit words: instruction streams and traces. */
#include <narrowfp/testkit.h>

#include "base/error.h"

#include <inttypes.h>
#include <stdlib.h>

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define BLANKS " \t\r\n\v\f"
#define SEPARATORS BLANKS ",;"
#define WORD_ENDS SEPARATORS "#/"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Reads the word that `text` starts with, and returns its length; 0 if there is none. */
static size_t scan_word(uint32_t *word, const char *text)
{
    const size_t length = strcspn(text, WORD_ENDS);
    const size_t prefix = strncasecmp(text, "0x", 2) == 0 ? 2 : 0;
    if (length == prefix || prefix + strspn(text + prefix, HEX_DIGITS) != length)
        return 0;
    const unsigned long long value = strtoull(text, NULL, 16);
    *word = (uint32_t)value;
    return value > UINT32_MAX ? 0 : length;
}

static nfp_status refuse_word(const char *text, nfp_error *error)
{
    char shown[25] = "";
    for (size_t i = 0; i < sizeof shown - 1 && !strchr(BLANKS, text[i]); i++)
        shown[i] = text[i] > ' ' && text[i] <= '~' ? text[i] : '?';
    return nfp_fail(error, NFP_ERR_CORRUPT, "'%s' is not a 32-bit hexadecimal word", shown);
}

static nfp_status copy_line(FILE *words, const char *line, nfp_error *error)
{
    line += strspn(line, BLANKS);
    if (*line == '\0' || *line == '#' || strncmp(line, "//", 2) == 0)
        return NFP_OK;

    uint32_t word, second;
    const size_t length = scan_word(&word, line);
    if (length == 0)
        return refuse_word(line, error);
    /* The rest of the line is a remark, but an instruction must not be dropped as one. */
    if (scan_word(&second, line + length + strspn(line + length, SEPARATORS)))
        return nfp_fail(error, NFP_ERR_CORRUPT,
                        "a second word; give each its own line, or put # before a remark");
    return fwrite(&word, sizeof word, 1, words) == 1 ? NFP_OK : nfp_fail_memory(error);
}

/* A line ends with LF, CRLF or CR. */
static nfp_status copy_lines(FILE *words, char *text, nfp_error *error)
{
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    for (size_t number = 1; *text; number++) {
        char *end = text + strcspn(text, "\r\n");
        char *next = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        NFP_TRY(nfp_locate(error, copy_line(words, text, error), "line %zu", number));
        text = next;
    }
    return NFP_OK;
}

static nfp_status copy_text(FILE *words, FILE *file, nfp_error *error)
{
    nfp_status status = NFP_OK;
    char *text = NULL;
    size_t capacity = 0;
    const ssize_t size = getdelim(&text, &capacity, '\0', file);
    if (size > 0 && text[size - 1] == '\0')
        status = nfp_fail(error, NFP_ERR_CORRUPT, "a zero byte; the file is binary or UTF-16");
    else if (size > 0)
        status = copy_lines(words, text, error);
    free(text);
    return status;
}

static nfp_status copy_binary(FILE *words, FILE *file, nfp_error *error)
{
    char bytes[4096];
    size_t total = 0;
    bool all_text = true;
    for (size_t size; (size = fread(bytes, 1, sizeof bytes - 1, file)) > 0; total += size) {
        if (fwrite(bytes, 1, size, words) != size)
            return nfp_fail_memory(error);
        bytes[size] = '\0';
        all_text = all_text && strspn(bytes, HEX_DIGITS "xX" BLANKS) == size;
    }
    /* One word may look like text by chance. A stream of them does not. */
    if (all_text && total > sizeof(uint32_t))
        return nfp_fail(error, NFP_ERR_CORRUPT, "it is hexadecimal text, not binary words");
    if (total % sizeof(uint32_t) != 0)
        return nfp_fail(error, NFP_ERR_CORRUPT, "its size, %zu, is not a multiple of 4 bytes",
                        total);
    return NFP_OK;
}

typedef nfp_status copier(FILE *words, FILE *file, nfp_error *error);

static nfp_status gather(nfp_instructions *instructions, FILE *file, copier *copy, nfp_error *error)
{
    char *bytes = NULL;
    size_t size = 0;
    FILE *words = open_memstream(&bytes, &size);
    if (!words)
        return nfp_fail_memory(error);
    nfp_status status = copy(words, file, error);
    if (status == NFP_OK && !feof(file))
        status = nfp_fail_errno(error, "cannot read it");
    if (fclose(words) != 0 && status == NFP_OK)
        status = nfp_fail_memory(error);

    if (status == NFP_OK)
        *instructions = (nfp_instructions){(uint32_t *)bytes, size / sizeof(uint32_t)};
    else
        free(bytes);
    return status;
}

static nfp_status load(nfp_instructions *instructions, const char *path, copier *copy,
                       nfp_error *error)
{
    if (!path)
        return nfp_fail(error, NFP_ERR_ARGUMENT, "no instruction file was named");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return nfp_fail_errno(error, "cannot open the instruction file %s", path);
    const nfp_status status = gather(instructions, file, copy, error);
    fclose(file);
    return nfp_locate(error, status, "%s", path);
}

nfp_status nfp_instructions_load_text(nfp_instructions *instructions, const char *path,
                                      nfp_error *error)
{
    return load(instructions, path, copy_text, error);
}

nfp_status nfp_instructions_load_binary(nfp_instructions *instructions, const char *path,
                                        nfp_error *error)
{
    return load(instructions, path, copy_binary, error);
}

void nfp_instructions_free(nfp_instructions *instructions)
{
    free(instructions->words);
    *instructions = (nfp_instructions){0};
}

nfp_status nfp_trace_write(const char *path, const void *trace, size_t size, nfp_error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return nfp_fail_errno(error, "cannot create the trace %s", path);
    bool written = true;
    for (size_t i = 0; written && i < size / sizeof(uint32_t); i++) {
        uint32_t word;
        memcpy(&word, (const char *)trace + i * sizeof word, sizeof word);
        written = fprintf(file, "%08" PRIx32 "\n", word) > 0;
    }
    if (fclose(file) != 0 || !written)
        return nfp_fail_errno(error, "cannot write the trace %s", path);
    return NFP_OK;
}
