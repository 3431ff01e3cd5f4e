#include "tokens.h"

#include "list.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_quoted(const char *at)
{
    const char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

/* `quote` opens R"tag( ... )tag". */
static const char *skip_raw_string(const char *quote)
{
    const char *tag = quote + 1;
    const size_t length = strcspn(tag, "(");
    for (const char *at = strchr(tag, ')'); at; at = strchr(at + 1, ')'))
        if (strncmp(at + 1, tag, length) == 0 && at[1 + length] == '"')
            return at + length + 2;
    return skip_quoted(quote);
}

/* The quote in 1'000 opens no character literal. */
static const char *skip_number(const char *at)
{
    while (is_word_character(*at) || *at == '.' || (*at == '\'' && is_word_character(at[1])))
        at++;
    return at;
}

/* Sets the kind and length of the token that starts at `next->text`. */
static void measure(token *next)
{
    const char *end = next->text;
    next->kind = TOKEN_LITERAL;
    if (isdigit((unsigned char)*end)) {
        end = skip_number(end);
    } else if (*end == '"' || *end == '\'') {
        end = skip_quoted(end);
    } else if (is_word_character(*end)) {
        while (is_word_character(*end))
            end++;
        next->length = (int)(end - next->text);
        if (*end == '"' && token_among(next, "R LR uR UR u8R"))
            end = skip_raw_string(end);
        else
            next->kind = TOKEN_WORD;
    } else {
        next->kind = TOKEN_PUNCTUATION;
        end += strncmp(end, "::", 2) == 0 || strncmp(end, "->", 2) == 0 ? 2 : 1;
    }
    next->length = (int)(end - next->text);
}

/* Takes the place from a marker such as `# 12 "file" 1 3`, and returns the directive's end. */
static const char *read_directive(token *place, const char *hash)
{
    const char *end = strchrnul(hash, '\n');
    char *rest;
    const long line = strtol(hash + 1, &rest, 10);
    if (rest != hash + 1 && rest < end && strncmp(rest, " \"", 2) == 0) {
        const char *flags = skip_quoted(rest + 1);
        place->line = (int)line - 1;
        place->file = rest + 1;
        place->file_length = (int)(flags - place->file);
        place->in_system_header = memchr(flags, '3', (size_t)(end - flags)) != NULL;
    }
    return end;
}

/* Returns the end of the directive, comment or space at `at`; `at` itself if a token is there. */
static const char *skip_gap(token *place, const char *at)
{
    if (*at == '#')
        return read_directive(place, at);
    if (strncmp(at, "//", 2) == 0)
        return strchrnul(at, '\n');
    if (strncmp(at, "/*", 2) == 0) {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : at + 2;
    }
    return at + (isspace((unsigned char)*at) != 0);
}

token *tokenize(const char *source)
{
    token next = {.text = source, .file = "\"\"", .file_length = 2, .line = 1};
    size_t count = 0;
    token *tokens = make_room(NULL, count, sizeof next);
    tokens[count++] = next;
    while (*next.text) {
        const char *end = skip_gap(&next, next.text);
        if (end == next.text) {
            measure(&next);
            tokens = make_room(tokens, count, sizeof next);
            tokens[count++] = next;
            end += next.length;
        }
        for (; next.text < end; next.text++)
            next.line += *next.text == '\n';
    }
    next.kind = TOKEN_EDGE;
    next.length = 0;
    tokens = make_room(tokens, count, sizeof next);
    tokens[count] = next;
    return tokens;
}

bool token_is(const token *candidate, const char *text)
{
    return strncmp(candidate->text, text, (size_t)candidate->length) == 0 &&
           text[candidate->length] == '\0';
}

bool token_among(const token *candidate, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == (size_t)candidate->length && memcmp(words, candidate->text, length) == 0)
            return true;
    }
    return false;
}

bool token_in(const token *candidate, const char *set)
{
    return candidate->length == 1 && strchr(set, candidate->text[0]);
}

token *token_partner(token *bracket)
{
    const int step = token_in(bracket, "([{") ? 1 : -1;
    int depth = 0;
    for (; bracket->kind != TOKEN_EDGE; bracket += step) {
        depth += token_in(bracket, "([{") - token_in(bracket, ")]}");
        if (depth == 0)
            break;
    }
    return bracket;
}
