#include "io/containers/dialect.h"

#include "base/sizes.h"
#include "io/array.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

const char *nfp_hex_digits(const char *word)
{
    const char *digits = word + (strncasecmp(word, "0x", 2) == 0 ? 2 : 0);
    return *digits && !digits[strspn(digits, DIGITS "abcdefABCDEF")] ? digits : NULL;
}

void nfp_trim_number(char *word)
{
    const size_t length = strlen(word);
    if (length > 1 && strchr("fF", word[length - 1]) && strchr(DIGITS ".", word[length - 2]) &&
        strpbrk(word, ".pP") && (!strpbrk(word, "xX") || strpbrk(word, "pP")))
        word[length - 1] = '\0';
}

static bool is_whole(const char *word)
{
    return *word && !word[strspn(word, DIGITS)];
}

/* Without 0x, a code must have all its digits. */
static bool may_be_bare_code(const char *word, nfp_format format)
{
    return format && nfp_hex_digits(word) == word && strlen(word) == 2 * nfp_element_bytes(format);
}

static bool is_number(const char *word)
{
    uint64_t code;
    return nfp_encode_text(&code, NFP_F64, word, NULL, NULL) == NFP_OK;
}

/* As spreadsheets and R write one. */
static bool is_missing_value(const char *word)
{
    return word[0] == '#' || strcasecmp(word, "N/A") == 0 || strcmp(word, "NA") == 0;
}

/* ---- The title ---- */

typedef struct title_line {
    uint64_t names, numbers; /* A number with a point is seldom in a title, so it counts twice. */
    bool starts_with_number, has_cells, has_commas;
    bool is_indented; /* Its first cell is empty. */
    bool follows_blanks;
    uint64_t words;
} title_line;

/* A row with one bad cell must be refused later, not dropped here. */
static bool is_title(const title_line *line)
{
    return !line->starts_with_number &&
           (line->names > line->numbers || (line->names == line->numbers && !line->has_cells));
}

static void add_to_line(title_line *line, nfp_word *word, nfp_format format)
{
    const bool is_first = line->names + line->numbers == 0;
    const char *digit = word->text + strspn(word->text, "+-.");
    nfp_trim_number(word->text);
    const bool is_value = is_number(word->text) || may_be_bare_code(word->text, format);
    if (is_first) {
        line->starts_with_number =
            is_value || (*digit >= '0' && *digit <= '9') || is_missing_value(word->text);
        line->is_indented = word->before.commas || word->before.semicolons;
        line->follows_blanks = word->before.has_space || word->before.has_tab;
    }
    line->words++;
    line->numbers += is_value ? 1 + (strchr(word->text, '.') != NULL) : 0;
    line->names += !is_value;
    line->has_commas |= !is_first && word->before.commas;
    line->has_cells |= line->has_commas || word->before.semicolons || word->before.has_tab;
}

static nfp_status refuse_labels(uint64_t line, nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_CORRUPT,
                    "line %" PRIu64 ": the first column has no title, so it may hold row labels. "
                    "Save it without them (pandas: index=False), or give it a title",
                    line);
}

/* Passes over lines of words, keeping the last in `title`, and over the start of "x = [...]". */
static nfp_status skip_title(nfp_text_place *start, title_line *title, nfp_words *words,
                             nfp_format format, nfp_error *error)
{
    nfp_word *word = &words->word;
    title_line line = {0};
    bool follows_equals = false;
    for (nfp_text_place previous_end = *start;; previous_end = word->end) {
        NFP_TRY(nfp_words_next(words, error));
        if (follows_equals && word->before.opens) {
            *start = previous_end;
            return NFP_OK;
        }
        if (line.names + line.numbers > 0 && (word->before.has_newline || !*word->text)) {
            if (!is_title(&line))
                return NFP_OK;
            *title = line;
            *start = word->line_start;
            line = (title_line){0};
        }
        if (!*word->text)
            return nfp_fail(error, NFP_ERR_CORRUPT, "it has no row of numbers");
        follows_equals = word->text[0] == '=';
        add_to_line(&line, word, format);
        if (line.starts_with_number && title->is_indented && title->has_cells && !line.is_indented)
            return refuse_labels(word->line, error);
        if (line.starts_with_number)
            return NFP_OK;
    }
}

/* ---- Commas ---- */

typedef struct survey {
    uint64_t words, on_this_line, most_on_a_line;
    bool has_brackets, has_points;
    bool has_prefixed_codes, all_bare_codes, has_hex_letters, all_whole;

    /* What parts the words of a line, tight commas aside. */
    bool has_semicolons, has_tabs, has_spaces, has_loose_commas;

    /* A tight comma has digits on both sides, and so may be a decimal one. */
    uint64_t tight_commas;
    bool has_quoted_commas;
    bool has_comma_runs;       /* As in 1,2,3. */
    bool all_may_be_thousands; /* As in 1,234. */
    uint64_t example_line;
    char example[48];
} survey;

static void note_tight_comma(survey *seen, const char *left, const nfp_word *right)
{
    left += strspn(left, "+-");
    seen->has_quoted_commas |= right->before.is_quoted;
    seen->all_may_be_thousands &=
        strlen(left) <= 3 && left[0] != '0' && is_whole(right->text) && strlen(right->text) == 3;
    if (seen->tight_commas++ == 0) {
        seen->example_line = right->line;
        snprintf(seen->example, sizeof seen->example, "%.20s,%.20s", left, right->text);
    }
}

/* Returns whether the gap is a tight comma. */
static bool note_gap(survey *seen, const char *previous, const nfp_word *word)
{
    const nfp_gap *gap = &word->before;
    if (!*previous || gap->has_newline || gap->closes)
        return false;
    const char *last = previous + strlen(previous) - 1;
    if (gap->semicolons)
        seen->has_semicolons = true;
    else if (!gap->commas)
        *(gap->has_tab ? &seen->has_tabs : &seen->has_spaces) = true;
    else if (gap->commas > 1 || gap->has_space || gap->has_tab || gap->has_quote ||
             !strchr(DIGITS, *last) || !strchr(DIGITS, word->text[0]))
        seen->has_loose_commas = true;
    else
        return true;
    return false;
}

static nfp_status take_survey(survey *seen, nfp_words *words, nfp_format format, nfp_error *error)
{
    *seen = (survey){.all_bare_codes = true, .all_whole = true, .all_may_be_thousands = true};
    const nfp_word *word = &words->word;
    char previous[sizeof word->text] = "";
    for (bool was_tight = false;; seen->words++) {
        NFP_TRY(nfp_words_next(words, error));
        const char *text = word->text, *digits = nfp_hex_digits(text);
        if (!*text)
            return NFP_OK;
        const bool is_tight = note_gap(seen, previous, word);
        if (is_tight)
            note_tight_comma(seen, previous, word);
        seen->on_this_line = word->before.has_newline ? 1 : seen->on_this_line + 1;
        seen->most_on_a_line = nfp_max(seen->most_on_a_line, seen->on_this_line);
        seen->has_comma_runs |= is_tight && was_tight;
        seen->has_brackets |= word->depth > 0;
        seen->has_points |= strchr(text, '.') != NULL;
        seen->has_prefixed_codes |= digits && digits != text;
        seen->all_bare_codes &= may_be_bare_code(text, format);
        seen->has_hex_letters |= digits && !is_whole(text);
        seen->all_whole &= is_whole(text);
        was_tight = is_tight;
        memcpy(previous, text, strlen(text) + 1);
    }
}

static nfp_status refuse_comma(const survey *seen, const char *other_meaning, const char *remedy,
                               nfp_error *error)
{
    return nfp_fail(error, NFP_ERR_CORRUPT,
                    "line %" PRIu64 ": '%s' is ambiguous: it may have a decimal comma or %s. "
                    "Write decimals with a point%s",
                    seen->example_line, seen->example, other_meaning, remedy);
}

static nfp_status judge_commas(bool *are_decimal, const survey *seen, bool title_has_commas,
                               const nfp_open_options *options, nfp_error *error)
{
    if (seen->tight_commas == 0 || seen->has_brackets)
        return NFP_OK;
    if (seen->has_semicolons || seen->has_tabs || seen->has_quoted_commas) {
        if (seen->has_points || seen->has_comma_runs || seen->all_may_be_thousands)
            return refuse_comma(seen, "one that groups thousands", ", and group no digits", error);
        *are_decimal = true;
        return NFP_OK;
    }
    if (seen->has_points || seen->has_comma_runs || title_has_commas)
        return NFP_OK;

    uint64_t count = 0;
    if (options->rank > 0)
        nfp_count_elements(&count, options->shape, options->rank);
    *are_decimal = count == seen->words - seen->tight_commas;
    /* In "1,2" above "3,-4", only a separator explains both. */
    const bool has_two_columns =
        seen->has_loose_commas && !seen->has_spaces && seen->most_on_a_line == 2;
    if (*are_decimal || count == seen->words || has_two_columns)
        return NFP_OK;
    return refuse_comma(seen, "be two numbers", ", or give the --shape", error);
}

nfp_status nfp_find_dialect(nfp_dialect *dialect, nfp_words *words, const nfp_open_options *options,
                            nfp_error *error)
{
    char mark[3] = "";
    const bool has_mark = fread(mark, sizeof mark, 1, words->stream) == 1 &&
                          memcmp(mark, "\xEF\xBB\xBF", sizeof mark) == 0;
    *dialect = (nfp_dialect){.start = {has_mark ? sizeof mark : 0, 1}};
    title_line title = {0};
    nfp_words_seek(words, dialect->start);
    NFP_TRY(skip_title(&dialect->start, &title, words, options->format, error));

    survey seen;
    nfp_words_seek(words, dialect->start);
    NFP_TRY(take_survey(&seen, words, options->format, error));
    /* As a table is printed, or saved with tabs. */
    if (title.follows_blanks && seen.most_on_a_line == title.words + 1 && !seen.has_brackets)
        return refuse_labels(dialect->start.line, error);
    dialect->has_codes = seen.has_prefixed_codes || (seen.all_bare_codes && seen.has_hex_letters);
    dialect->has_bare_codes = dialect->has_codes && !seen.has_prefixed_codes;
    dialect->semicolon_ends_row = seen.has_semicolons && seen.has_brackets;
    dialect->semicolon_ends_cell = seen.has_semicolons && !seen.has_brackets;
    if (!dialect->has_codes)
        NFP_TRY(
            judge_commas(&dialect->has_decimal_commas, &seen, title.has_commas, options, error));
    dialect->may_be_codes = seen.all_whole && !dialect->has_decimal_commas;
    return NFP_OK;
}
