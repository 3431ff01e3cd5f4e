/* Clang's ext_vector_type(N) as g++'s vector_size, which needs the element's type. Left alone, g++
 * would ignore the attribute and compute on scalars. */
#include "list.h"
#include "rewrite.h"
#include "syntax.h"

/* Returns the `typedef` or `using` of the declaration that holds `inner`, or NULL. */
static token *find_declaration(token *inner)
{
    token *at = inner;
    for (; at->kind != TOKEN_EDGE && !token_in(at, ";{}"); at--)
        if (token_among(at, "typedef using"))
            return at;
    return NULL;
}

/* Spells the tokens from `first` to before `end`, without attributes. Sets the `last` of them. */
static const char *type_between(token **last, token *first, const token *end)
{
    const char *text = "";
    for (token *at = first; at < end; at++) {
        if (token_is(at, "__attribute__")) {
            at = step_over(at + 1) - 1;
        } else {
            text = text_of("%s %s", text, spelling(at, at));
            *last = at;
        }
    }
    return text;
}

static void rewrite_vector(token *attribute)
{
    token *keyword = find_declaration(attribute), *count_end = step_over(attribute + 1) - 1;
    const token *end = keyword ? statement_end(keyword) : NULL;
    if (!end || end <= count_end || end->kind == TOKEN_EDGE) {
        replace(attribute, "vector_size(ext_vector_type_needs_a_typedef_or_clang), aligned");
        return;
    }
    token *name = keyword + 1, *ignored;
    const char *element;
    if (token_is(keyword, "using")) {
        element = type_between(&ignored, name + 2, end);
    } else {
        type_between(&name, keyword + 1, end);
        element = type_between(&ignored, keyword + 1, name);
    }
    /* Only after the name does g++ apply it to a template's parameter. */
    insert_after(name, text_of(" __attribute__((vector_size(sizeof(%s) * %s)))", element,
                               spelling(attribute + 1, count_end)));
    drop(attribute, count_end);
}

void rewrite_vectors(token *first)
{
    for (token *at = first; at->kind != TOKEN_EDGE; at++)
        if (token_is(at, "__nfp_ext_vector_type") && token_is(at + 1, "("))
            rewrite_vector(at);
}
