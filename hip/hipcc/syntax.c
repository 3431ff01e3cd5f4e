#include "syntax.h"

bool is_name(const token *word)
{
    return word->kind == TOKEN_WORD &&
           !token_among(word, "if else for while do switch return constexpr operator catch");
}

bool is_triple(const token *first, const char *character)
{
    return token_is(first, character) && token_is(first + 1, character) &&
           token_is(first + 2, character);
}

token *step_over(token *at)
{
    if (token_in(at, "([{"))
        at = token_partner(at);
    return at->kind == TOKEN_EDGE ? at : at + 1;
}

static token *step_back_over(token *at)
{
    if (token_in(at, ")]}"))
        at = token_partner(at);
    return at->kind == TOKEN_EDGE ? at : at - 1;
}

token *before_template_arguments(token *last)
{
    if (!token_is(last, ">"))
        return last;
    int depth = 0;
    for (token *at = last; at->kind != TOKEN_EDGE && !token_in(at, ";([{");
         at = step_back_over(at)) {
        const bool shifts = token_is(at, "<") && (token_is(at - 1, "<") || token_is(at + 1, "<"));
        if (!shifts && !token_is(at + 1, "="))
            depth += token_is(at, ">") - token_is(at, "<");
        if (depth == 0)
            return at[-1].kind == TOKEN_WORD ? at - 1 : last;
    }
    return last;
}

token *expression_start(token *last)
{
    if (token_in(last, ")]")) {
        token *open = token_partner(last);
        if (open->kind == TOKEN_EDGE)
            return NULL;
        const bool is_suffix = token_is(open, "[") || token_is(open - 1, "]") ||
                               is_name(before_template_arguments(open - 1));
        return is_suffix ? expression_start(open - 1) : open;
    }
    token *name = before_template_arguments(last);
    if (!is_name(name))
        return NULL;
    token *joint = name - 1 - token_is(name - 1, "template");
    if (token_among(joint, ". ->"))
        return expression_start(joint - 1);
    if (token_is(joint, "::"))
        return is_name(before_template_arguments(joint - 1)) ? expression_start(joint - 1) : joint;
    return name;
}

token *statement_end(token *first)
{
    if (token_is(first, "{"))
        return token_partner(first);
    if (token_among(first, "if for while switch")) {
        token *end = statement_end(step_over(first + 1 + token_is(first + 1, "constexpr")));
        const bool has_else =
            token_is(first, "if") && end->kind != TOKEN_EDGE && token_is(end + 1, "else");
        return has_else ? statement_end(end + 2) : end;
    }
    if (token_is(first, "do"))
        first = step_over(statement_end(first + 1));
    while (first->kind != TOKEN_EDGE && !token_in(first, ";}"))
        first = step_over(first);
    return first;
}

/* Steps back from a function's body over its trailing return type and qualifiers. */
static token *parameters_end(token *brace)
{
    token *at = brace - 1;
    while (at->kind == TOKEN_WORD || token_among(at, ":: * & < > ,"))
        at--;
    at = token_is(at, "->") ? at - 1 : brace - 1;
    while (token_among(at, "const noexcept mutable override final"))
        at--;
    return at;
}

bool opens_function(token **name, token *brace)
{
    if (!token_is(brace, "{"))
        return false;
    token *last = parameters_end(brace);
    if (!token_in(last, ")]"))
        return false;
    token *head = token_is(last, ")") ? before_template_arguments(step_back_over(last)) : last;
    if (token_is(head, "]")) { /* name = [...](...) {, and not array[...] { */
        token *before = step_back_over(head);
        *name = token_is(before, "=") && is_name(before - 1) ? before - 1 : NULL;
        return !is_name(before) && !token_is(before, "]");
    }
    *name = is_name(head) ? head : NULL;
    return head->kind != TOKEN_WORD || *name;
}

bool is_at_namespace_scope(token *at)
{
    while (at->kind != TOKEN_EDGE && !token_is(at, "{"))
        at = step_back_over(at);
    if (at->kind == TOKEN_EDGE || at[-1].kind == TOKEN_LITERAL) /* extern "C" { */
        return true;
    while ((at[-1].kind == TOKEN_WORD || token_is(at - 1, "::")) && !token_is(at, "namespace"))
        at--;
    return token_is(at, "namespace");
}
