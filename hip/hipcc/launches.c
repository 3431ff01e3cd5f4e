/* kernel<<<grid, block>>>(arguments) becomes launch_by_name(kernel, grid, block)(arguments). */
#include "list.h"
#include "rewrite.h"
#include "syntax.h"

/* Whether the tokens are a name alone, which can be evaluated again and again. */
static bool is_plain_name(token *first, token *last)
{
    if (token_is(first, "(") && token_partner(first) == last)
        return is_plain_name(first + 1, last - 1);
    for (token *at = last; at >= first; at--) {
        at = before_template_arguments(at);
        if (at->kind != TOKEN_WORD && !token_is(at, "::"))
            return false;
    }
    return true;
}

/* Returns the `>>>` that ends a launch's configuration, or NULL. Nested templates may hold an
 * earlier one. */
static token *configuration_end(token *at)
{
    token *found = NULL;
    for (; at->kind != TOKEN_EDGE && !token_in(at, ";)]}") && !is_triple(at, "<");
         at = step_over(at))
        if (is_triple(at, ">") && token_is(at + 3, "("))
            found = at;
    return found;
}

/* A name may stand for a template or for overloads, so it travels inside lambdas. The first makes
 * no code, and reports a misspelling at the user's line. The second is what lanes run: it gets a
 * place of its own, or a breakpoint on the launch would also stop in every lane. */
static const char *launch_by_name(const char *name)
{
    return text_of(" ::narrowfp::hip::launch_by_name(R\"__(%1$s)__\","
                   "[](auto __pick) -> decltype(__pick(%1$s)) { return {}; },"
                   "\n# 1 \"<kernel launch>\" 3\n"
                   "[&](auto &...__given) -> decltype(%1$s(__given...)) { %1$s(__given...); },",
                   name);
}

static const char *launch_by_pointer(const char *expression)
{
    return text_of(" ::narrowfp::hip::launch_by_pointer(R\"__(%1$s)__\", %1$s,", expression);
}

static void rewrite_launch(token *chevrons)
{
    token *kernel = expression_start(chevrons - 1), *close = configuration_end(chevrons + 3);
    if (!kernel || !close)
        return;
    const char *text = spelling(kernel, chevrons - 1);
    const bool is_named = is_plain_name(kernel, chevrons - 1);
    insert_before(kernel, is_named ? launch_by_name(text) : launch_by_pointer(text));
    insert_before(kernel, line_marker(kernel));
    drop(kernel, chevrons + 2);
    replace(close, ")");
    drop(close, close + 2);
}

/* hipLaunchKernel((void *)kernel, ...) would lose the type that says how to read its arguments. */
static void remove_cast(token *first)
{
    token *at = first + token_among(first, "reinterpret_cast");
    if (!token_in(at++, "(<"))
        return;
    while (token_among(at, "const void"))
        at++;
    if (token_is(at, "*") && token_among(at - 1, "const void") && token_in(at + 1, ")>"))
        drop(first, at + 1);
}

void rewrite_launches(token *first)
{
    for (token *at = first; at->kind != TOKEN_EDGE; at++) {
        if (is_triple(at, "<"))
            rewrite_launch(at);
        else if (token_among(at, "hipLaunchKernel hipLaunchCooperativeKernel") &&
                 token_is(at + 1, "("))
            remove_cast(at + 2);
    }
}
