#include "rewrite.h"

#include "base/sizes.h"
#include "tokens.h"

#include <stdlib.h>

typedef struct rewriter {
    FILE *out;
    const char *copied; /* The source before this has been written out or dropped. */
} rewriter;

/* ---- Writing ---- */

static void copy_up_to(rewriter *edit, const token *stop)
{
    if (stop->text <= edit->copied)
        return;
    fwrite(edit->copied, 1, (size_t)(stop->text - edit->copied), edit->out);
    edit->copied = stop->text;
}

/* Leaves out one token. What is written next stands in its place. */
static void drop(rewriter *edit, const token *dropped)
{
    copy_up_to(edit, dropped);
    edit->copied = dropped->text + dropped->length;
}

static void replace(rewriter *edit, const token *old, const char *text)
{
    drop(edit, old);
    fputs(text, edit->out);
}

static void insert_before(rewriter *edit, const token *next, const char *text)
{
    copy_up_to(edit, next);
    fputs(text, edit->out);
}

/* Writes the tokens [first, end) on one line. */
static void spell(FILE *out, const token *first, const token *end)
{
    for (const token *at = first; at < end; at++) {
        if (at > first && at->text != at[-1].text + at[-1].length)
            fputc(' ', out);
        fwrite(at->text, 1, (size_t)at->length, out);
    }
}

/* Writes `pattern`, with the tokens [first, end) for each @. */
static void fill_in(FILE *out, const char *pattern, const token *first, const token *end)
{
    for (; *pattern; pattern++) {
        if (*pattern == '@')
            spell(out, first, end);
        else
            fputc(*pattern, out);
    }
}

static void mark_place(FILE *out, const token *place)
{
    fprintf(out, "\n# %d %.*s%s\n", place->line, place->file_length, place->file,
            place->in_system_header ? " 3" : "");
}

/* ---- kernel<<<grid, block>>>(arguments) ---- */

static bool is_triple(const token *first, const char *character)
{
    return token_is(first, character) && token_is(first + 1, character) &&
           token_is(first + 2, character);
}

/* A word that can end an operand, as `else` cannot. */
static bool is_name(const token *word)
{
    static const char *const keywords[] = {"if",     "else",   "for",       "while",   "do",
                                           "switch", "return", "constexpr", "operator"};
    for (size_t i = 0; i < NFP_COUNT_OF(keywords); i++)
        if (token_is(word, keywords[i]))
            return false;
    return word->kind == TOKEN_WORD;
}

/* Returns the `<` that pairs with `close`, or an edge. */
static const token *template_opening(const token *close)
{
    int depth = 0;
    for (const token *at = close;; at--) {
        if (token_in(at, ")]}"))
            at = token_partner(at);
        const bool shifts = token_is(at, "<") && (token_is(at - 1, "<") || token_is(at + 1, "<"));
        const bool compares = at->kind != TOKEN_EDGE && token_is(at + 1, "=");
        if (!shifts && !compares)
            depth += token_is(at, ">") - token_is(at, "<");
        if (depth == 0 || at->kind == TOKEN_EDGE)
            return at;
    }
}

/* Returns the first token of the postfix expression that ends at `last`, or NULL. */
static const token *expression_start(const token *last)
{
    if (token_in(last, ")]")) {
        const token *open = token_partner(last);
        if (open->kind == TOKEN_EDGE)
            return NULL;
        const bool is_suffix = token_is(open, "[") || is_name(open - 1) || token_in(open - 1, ">]");
        return is_suffix ? expression_start(open - 1) : open;
    }
    if (token_is(last, ">")) {
        const token *open = template_opening(last);
        return open->kind == TOKEN_EDGE ? NULL : expression_start(open - 1);
    }
    if (!is_name(last))
        return NULL;
    const token *joint = last - 1 - token_is(last - 1, "template");
    if (token_is(joint, ".") || token_is(joint, "->"))
        return expression_start(joint - 1);
    if (token_is(joint, "::"))
        return is_name(joint - 1) || token_is(joint - 1, ">") ? expression_start(joint - 1) : joint;
    return last;
}

/* Whether [first, end) is a name alone, which can be evaluated again and again. */
static bool is_plain_name(const token *first, const token *end)
{
    if (token_is(first, "(") && token_partner(first) == end - 1)
        return is_plain_name(first + 1, end - 1);
    for (const token *at = end - 1; at >= first; at--) {
        if (token_is(at, ">"))
            at = template_opening(at);
        else if (at->kind != TOKEN_WORD && !token_is(at, "::"))
            return false;
    }
    return true;
}

/* Returns the `>>>` that ends a launch's configuration, or NULL. Nested templates may hold an
 * earlier one. */
static const token *configuration_end(const token *first)
{
    const token *found = NULL;
    for (const token *at = first; at->kind != TOKEN_EDGE; at++) {
        if (token_in(at, ";)]}") || is_triple(at, "<"))
            break;
        if (is_triple(at, ">") && token_is(at + 3, "("))
            found = at;
        if (token_in(at, "([{") && (at = token_partner(at))->kind == TOKEN_EDGE)
            break;
    }
    return found;
}

/* A name may stand for a template or for overloads, so it travels inside lambdas. The first makes
 * no code, and reports a misspelling at the user's line. The second is what lanes run: it gets a
 * place of its own, or a breakpoint on the launch would also stop in every lane. */
static void write_named_kernel(FILE *out, const token *first, const token *end)
{
    fill_in(out,
            " ::narrowfp::hip::launch_by_name(R\"__(@)__\","
            "[](auto __pick) -> decltype(__pick(@)) { return {}; },"
            "\n# 1 \"<kernel launch>\" 3\n"
            "[&](auto &...__arguments) -> decltype(@(__arguments...)) { @(__arguments...); },",
            first, end);
}

static void rewrite_launch(rewriter *edit, const token *chevrons)
{
    const token *kernel = expression_start(chevrons - 1);
    const token *close = configuration_end(chevrons + 3);
    if (!kernel || !close || kernel->text < edit->copied)
        return;

    copy_up_to(edit, kernel);
    if (is_plain_name(kernel, chevrons))
        write_named_kernel(edit->out, kernel, chevrons);
    else
        fill_in(edit->out, " ::narrowfp::hip::launch_by_pointer(R\"__(@)__\", @,", kernel,
                chevrons);
    mark_place(edit->out, chevrons + 2);
    edit->copied = chevrons[2].text + 1;

    replace(edit, close, ")");
    drop(edit, close + 1);
    drop(edit, close + 2);
}

/* ---- __shared__ ---- */

static bool is_attribute(const token *word)
{
    return (token_is(word, "alignas") || token_is(word, "__attribute__")) &&
           token_is(word + 1, "(") && token_partner(word + 1)->kind != TOKEN_EDGE;
}

/* Returns the `extern` of the declaration that holds `shared`, or NULL. */
static const token *find_extern(const token *shared)
{
    const token *at = shared;
    while (at[-1].kind != TOKEN_EDGE && !token_in(at - 1, ";{}"))
        at--;
    for (; at->kind != TOKEN_EDGE && !token_in(at, ";{}"); at++)
        if (token_is(at, "extern"))
            return at;
    return NULL;
}

static bool is_in_function(const token *at)
{
    while (at->kind != TOKEN_EDGE && !token_is(at, "{")) {
        if (token_is(at, "}") && (at = token_partner(at))->kind == TOKEN_EDGE)
            break;
        at--;
    }
    if (at->kind == TOKEN_EDGE || at[-1].kind == TOKEN_LITERAL) /* extern "C" { */
        return false;
    while ((at[-1].kind == TOKEN_WORD || token_is(at - 1, "::")) && !token_is(at, "namespace"))
        at--;
    return !token_is(at, "namespace");
}

/* `extern __shared__ T name[]` becomes a reference, `T (&name)[]`. In a function it is bound on the
 * spot. Outside one it is another name for a pointer that the runtime sets for each launch; that
 * would serve everywhere, but g++ ignores an asm label inside a template. */
static void rewrite_dynamic_shared(rewriter *edit, const token *first)
{
    const bool is_local = is_in_function(first);
    bool needs_value = false;
    for (const token *at = first; at->kind != TOKEN_EDGE; at++) {
        if (is_attribute(at)) {
            /* The area is aligned for anything, and a reference cannot be. */
            for (const token *end = token_partner(at + 1); at < end; at++)
                drop(edit, at);
            drop(edit, at);
        } else if (token_is(at, "extern")) {
            drop(edit, at);
        } else if (token_is(at, "__shared__")) {
            replace(edit, at, is_local ? "__attribute__((unused))" : "extern __thread");
        } else if (at->kind == TOKEN_WORD && token_is(at + 1, "[") && token_is(at + 2, "]")) {
            drop(edit, at);
            fill_in(edit->out, "(&@)", at, at + 1);
            needs_value = true;
        } else if (needs_value && token_in(at, ",;")) {
            insert_before(edit, at,
                          is_local ? " = ::narrowfp::hip::dynamic_shared()"
                                   : " __asm__(\"nfp_hip_dynamic_shared\")");
            needs_value = false;
        }
        if (token_is(at, ";"))
            return;
    }
}

/* A workgroup stays on one thread, so what is the thread's is the workgroup's. */
static void rewrite_shared(rewriter *edit, const token *shared)
{
    const token *external = find_extern(shared);
    if (external) {
        rewrite_dynamic_shared(edit, external < shared ? external : shared);
        return;
    }
    drop(edit, shared);
    const token *next = shared + 1;
    while (is_attribute(next)) /* `alignas` may not follow a specifier. */
        next = token_partner(next + 1) + 1;
    insert_before(edit, next, "thread_local ");
}

/* ---- __launch_bounds__ and __noinline__ ---- */

/* Moves the bounds into a check at the top of the kernel's body, if this declaration has one. */
static void rewrite_launch_bounds(rewriter *edit, const token *keyword)
{
    const token *close = token_partner(keyword + 1);
    if (!token_is(keyword + 1, "(") || close->kind == TOKEN_EDGE)
        return;
    for (const token *at = keyword; at <= close; at++)
        drop(edit, at);

    const token *body = close + 1;
    while (body->kind != TOKEN_EDGE && !token_in(body, "{;")) {
        if (token_is(body, "(") && (body = token_partner(body))->kind == TOKEN_EDGE)
            return;
        body++;
    }
    if (!token_is(body, "{"))
        return;
    /* On the first statement's line, which is where a breakpoint on the kernel should land. */
    drop(edit, body);
    fputc('{', edit->out);
    mark_place(edit->out, body + 1);
    fill_in(edit->out, "::narrowfp::hip::check_launch_bounds@;", keyword + 1, close + 1);
    mark_place(edit->out, body);
}

/* The standard library uses the same word inside attributes, so it cannot be a macro. */
static void rewrite_noinline(rewriter *edit, const token *keyword)
{
    if (!token_in(keyword - 1, "(,[") && !token_is(keyword - 1, "::"))
        replace(edit, keyword, "__attribute__((noinline))");
}

void rewrite_hip(FILE *out, const char *source)
{
    token *tokens = tokenize(source);
    rewriter edit = {out, source};
    const token *at = tokens + 1;
    for (; at->kind != TOKEN_EDGE; at++) {
        if (at->text < edit.copied)
            continue;
        if (is_triple(at, "<"))
            rewrite_launch(&edit, at);
        else if (token_is(at, "__shared__"))
            rewrite_shared(&edit, at);
        else if (token_is(at, "__launch_bounds__"))
            rewrite_launch_bounds(&edit, at);
        else if (token_is(at, "__noinline__"))
            rewrite_noinline(&edit, at);
    }
    copy_up_to(&edit, at);
    free(tokens);
}
