/* The qualifiers that a macro cannot express: __shared__, __launch_bounds__ and __noinline__. */
#include "list.h"
#include "rewrite.h"
#include "syntax.h"

static bool is_attribute(const token *word)
{
    return token_among(word, "alignas __attribute__") && token_is(word + 1, "(");
}

/* Returns the `extern` of the declaration that holds `shared`, or NULL. */
static token *find_extern(token *shared)
{
    token *at = shared;
    while (at[-1].kind != TOKEN_EDGE && !token_in(at - 1, ";{}"))
        at--;
    for (; at->kind != TOKEN_EDGE && !token_in(at, ";{}"); at++)
        if (token_is(at, "extern") && at[1].kind != TOKEN_LITERAL)
            return at;
    return NULL;
}

/* `extern __shared__ T name[]` becomes a reference, `T (&name)[]`. In a function it is bound on the
 * spot. Outside one it is another name for a pointer that the runtime sets for each launch; that
 * would serve everywhere, but g++ ignores an asm label inside a template. */
static void rewrite_dynamic_shared(token *external, token *shared)
{
    const bool is_global = is_at_namespace_scope(shared);
    const char *binding = NULL;
    drop(external, external);
    replace(shared, is_global ? "extern __thread" : "__attribute__((unused))");
    const token *end = statement_end(shared);
    for (token *at = external < shared ? external : shared; at <= end; at++) {
        if (is_attribute(at)) {
            /* The area is aligned for anything, and a reference cannot be. */
            drop(at, step_over(at + 1) - 1);
        } else if (at->kind == TOKEN_WORD && token_is(at + 1, "[") && token_is(at + 2, "]")) {
            insert_before(at, "(&");
            insert_after(at, ")");
            binding = is_global ? " __asm__(\"nfp_hip_dynamic_shared\")"
                                : " = ::narrowfp::hip::dynamic_shared()";
        } else if (binding && token_in(at, ",;")) {
            insert_before(at, binding);
            binding = NULL;
        }
    }
}

/* A workgroup stays on one thread, so what is the thread's is the workgroup's. */
static void rewrite_shared(token *shared)
{
    token *external = find_extern(shared);
    if (external) {
        rewrite_dynamic_shared(external, shared);
        return;
    }
    token *last = shared;
    while (is_attribute(last + 1)) /* `alignas` may not follow a specifier. */
        last = step_over(last + 2) - 1;
    drop(shared, shared);
    insert_after(last, " thread_local");
}

/* Moves the bounds into a check at the top of the kernel's body, if this declaration has one. */
static void rewrite_launch_bounds(token *keyword)
{
    token *body = step_over(keyword + 1);
    if (body->kind == TOKEN_EDGE)
        return;
    const char *bounds = spelling(keyword + 1, body - 1);
    drop(keyword, body - 1);
    while (body->kind != TOKEN_EDGE && !token_in(body, "{;"))
        body = step_over(body);
    /* On the first statement's line, which is where a breakpoint on the kernel should land. */
    if (token_is(body, "{"))
        insert_after(body, text_of("%s::narrowfp::hip::check_launch_bounds%s;%s",
                                   line_marker(body + 1), bounds, line_marker(body)));
}

/* The standard library has the same word inside attributes, where it must stay. */
static void rewrite_noinline(token *keyword)
{
    if (!token_among(keyword - 1, "( , [ ::"))
        replace(keyword, "__attribute__((noinline))");
}

void rewrite_qualifiers(token *first)
{
    for (token *at = first; at->kind != TOKEN_EDGE; at++) {
        if (token_is(at, "__shared__"))
            rewrite_shared(at);
        else if (token_is(at, "__launch_bounds__") && token_is(at + 1, "("))
            rewrite_launch_bounds(at);
        else if (token_is(at, "__noinline__"))
            rewrite_noinline(at);
    }
}
