#include "io/containers/words.h"

#include <inttypes.h>
#include <string.h>

static bool is_one_of(int character, const char *set)
{
    return character > 0 && strchr(set, character);
}

static bool is_digit(int character)
{
    return character >= '0' && character <= '9';
}

static int peek_further(const nfp_words *words)
{
    return ungetc(getc_unlocked(words->stream), words->stream);
}

/* Returns the character that it moves past. A line ends in LF, CR LF or CR. */
static int advance(nfp_words *words)
{
    const int used = words->next;
    words->next = getc_unlocked(words->stream);
    words->place.offset++;
    if (used == '\n' || (used == '\r' && words->next != '\n')) {
        words->place.line++;
        words->line_start = words->place;
    }
    return used;
}

void nfp_words_seek(nfp_words *words, nfp_text_place place)
{
    fseeko(words->stream, (off_t)place.offset, SEEK_SET);
    *words = (nfp_words){.stream = words->stream,
                         .has_decimal_commas = words->has_decimal_commas,
                         .next = getc_unlocked(words->stream),
                         .place = place,
                         .line_start = place};
}

static void skip_line(nfp_words *words)
{
    while (words->next != EOF && !is_one_of(words->next, "\r\n"))
        advance(words);
}

/* Stops before the parenthesis that ends the call. */
static void skip_keywords(nfp_words *words)
{
    for (uint64_t open = 0; words->next != EOF && (open > 0 || words->next != ')');) {
        const int character = advance(words);
        open += (uint64_t)((character == '(') - (character == ')'));
    }
}

static void close_bracket(nfp_words *words, nfp_gap *gap)
{
    if (!(words->calls & 1)) {
        words->depth--; /* With none open it wraps, which no number's depth will match. */
        gap->closes++;
    }
    words->calls >>= 1;
}

/* Markdown's fence counts as one, but not a spreadsheet's error value, such as #N/A. */
static bool starts_comment(const nfp_words *words)
{
    if (words->next == '/' || words->next == '`')
        return peek_further(words) == words->next;
    return words->next == '#' && !is_one_of(peek_further(words), "NDVR");
}

static void read_gap(nfp_words *words, nfp_gap *gap)
{
    while (starts_comment(words) || is_one_of(words->next, " \t|\r\n,;\"'[{()}]")) {
        if (starts_comment(words)) {
            skip_line(words);
            continue;
        }
        const int character = advance(words);
        gap->commas += character == ',';
        gap->semicolons += character == ';';
        gap->has_space |= character == ' ';
        gap->has_tab |= character == '\t' || character == '|';
        if (character == '\n' || character == '\r') {
            gap->has_newline = true;
            gap->commas = gap->semicolons = 0;
            gap->is_quoted = words->is_in_quotes = false;
        } else if (character == '"' || character == '\'') {
            words->is_in_quotes = !words->is_in_quotes;
            gap->has_quote = true;
            gap->is_quoted = false;
        } else if (is_one_of(character, "[{(")) {
            words->calls <<= 1;
            words->depth++;
            gap->opens++;
        } else if (is_one_of(character, ")}]")) {
            close_bracket(words, gap);
        }
    }
}

/* An equals sign is a word of its own. */
static nfp_status read_text(nfp_words *words, nfp_error *error)
{
    static const char minus_sign[] = "\xE2\x88\x92";
    char *text = words->word.text;
    size_t length = 0;
    while (words->next != EOF) {
        const bool is_point = words->has_decimal_commas && words->next == ',' && length > 0 &&
                              is_digit(text[length - 1]) && is_digit(peek_further(words));
        if (!is_point && length > 0 &&
            (text[0] == '=' || is_one_of(words->next, " \t|\r\n,;\"'[{()}]=")))
            break;
        if (words->next == '\0')
            return nfp_fail(error, NFP_ERR_CORRUPT,
                            "line %" PRIu64 " has a NUL byte; expected text in UTF-8, not UTF-16",
                            words->place.line);
        if (length + 1 == sizeof words->word.text)
            return nfp_fail(error, NFP_ERR_RANGE, "line %" PRIu64 ": a word of over %zu characters",
                            words->place.line, length);
        const int character = advance(words);
        text[length++] = (char)(is_point ? '.' : character);
        if (length >= 3 && memcmp(text + length - 3, minus_sign, 3) == 0) {
            length -= 2;
            text[length - 1] = '-';
        }
    }
    text[length] = '\0';
    return ferror(words->stream) ? nfp_fail_errno(error, "cannot read") : NFP_OK;
}

nfp_status nfp_words_next(nfp_words *words, nfp_error *error)
{
    nfp_word *word = &words->word;
    word->before = (nfp_gap){.is_quoted = words->is_in_quotes};
    for (;;) {
        read_gap(words, &word->before);
        word->line = words->place.line;
        word->line_start = words->line_start;
        word->depth = words->depth;
        NFP_TRY(read_text(words, error));
        word->end = words->place;
        const bool is_name = word->text[0] >= 'A';
        if (is_name && words->next == '(') {
            advance(words);
            words->calls = words->calls << 1 | 1;
        } else if (is_name && words->next == '=' && (words->calls & 1)) {
            skip_keywords(words);
        } else {
            return NFP_OK;
        }
    }
}
