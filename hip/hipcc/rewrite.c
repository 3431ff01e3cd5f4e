#include "rewrite.h"

#include "list.h"

#include <stdlib.h>

static const char *or_nothing(const char *text)
{
    return text ? text : "";
}

void insert_before(token *next, const char *text)
{
    next->before = text_of("%s%s", or_nothing(next->before), text);
}

void insert_after(token *previous, const char *text)
{
    previous->after = text_of("%s%s", text, or_nothing(previous->after));
}

void drop(token *first, const token *last)
{
    for (; first <= last; first++)
        first->is_dropped = true;
}

void replace(token *old, const char *text)
{
    drop(old, old);
    insert_before(old, text);
}

const char *spelling(const token *first, const token *last)
{
    char *text = text_of("%.*s", first->length, first->text);
    for (const token *at = first + 1; at <= last; at++) {
        const bool touches = at->text == at[-1].text + at[-1].length;
        char *longer = text_of("%s%s%.*s", text, touches ? "" : " ", at->length, at->text);
        free(text);
        text = longer;
    }
    return text;
}

const char *line_marker(const token *place)
{
    return text_of("\n# %d %.*s%s\n", place->line, place->file_length, place->file,
                   place->in_system_header ? " 3" : "");
}

/* What lies between tokens, line markers and pragmas among it, is always kept. */
static void write_out(FILE *out, const char *source, const token *first)
{
    for (const token *at = first; at->kind != TOKEN_EDGE; at++) {
        if (!at->before && !at->after && !at->is_dropped)
            continue;
        fwrite(source, 1, (size_t)(at->text - source), out);
        fprintf(out, "%s%.*s%s", or_nothing(at->before), at->is_dropped ? 0 : at->length, at->text,
                or_nothing(at->after));
        source = at->text + at->length;
    }
    fputs(source, out);
}

const char *rewrite_hip(FILE *out, const char *source, bool is_optimized)
{
    token *tokens = tokenize(source), *first = tokens + 1;
    rewrite_launches(first);
    rewrite_qualifiers(first);
    rewrite_vectors(first);
    const char *hidden = rewrite_waves(first, is_optimized);
    write_out(out, source, first);
    free(tokens);
    return hidden;
}
