/* Showing the runtime which lanes a GPU would bring to a shuffle or a vote together.
 *
 * An operation with no mask serves the lanes that are at the same point of the same turn of every
 * loop. So a loop in which lanes may miss one gets a rejoin at the end of each turn. And since
 * optimised code has no chain of calls to read, each call that leads to one says which it is. */
#include "list.h"
#include "rewrite.h"
#include "syntax.h"

#include <stdlib.h>
#include <string.h>

static const char unmasked_operations[] =
    "__shfl __shfl_up __shfl_down __shfl_xor __ballot __ballot64 __any __all __activemask "
    "__match_any __match_all __syncwarp coalesced_threads __builtin_amdgcn_wave_barrier "
    "__builtin_amdgcn_ds_bpermute __builtin_amdgcn_readlane __builtin_amdgcn_readfirstlane";

typedef struct function {
    token *name; /* May be NULL. */
    token *open, *close;
    bool uses_wave;
} function;

typedef struct program {
    function *functions; /* In order of their opening braces. */
    size_t count;
    bool marks_calls;
} program;

/* The numbering of one function's calls and rejoins, in the order in which lanes come to them. */
typedef struct numbering {
    const program *whole;
    unsigned next, count; /* A first round with a `count` of 0 only counts. */
} numbering;

static bool is_same_word(const token *a, const token *b)
{
    return a->length == b->length && memcmp(a->text, b->text, (size_t)a->length) == 0;
}

static bool names_wave_function(const program *whole, const token *name)
{
    for (const function *at = whole->functions; at < whole->functions + whole->count; at++)
        if (at->uses_wave && at->name && is_same_word(at->name, name))
            return true;
    return false;
}

/* If `open` begins the arguments of a call that leads to an unmasked operation, returns its name.
 */
static token *wave_callee(const program *whole, token *open)
{
    if (!token_is(open, "("))
        return NULL;
    token *name = before_template_arguments(open - 1);
    const bool leads = name->kind == TOKEN_WORD && !name->is_dropped &&
                       (token_among(name, unmasked_operations) || names_wave_function(whole, name));
    return leads ? name : NULL;
}

static bool has_wave_call(const program *whole, token *first, const token *last)
{
    for (token *at = first; at <= last; at++)
        if (wave_callee(whole, at))
            return true;
    return false;
}

static void find_functions(program *whole, token *first)
{
    for (token *at = first, *name; at->kind != TOKEN_EDGE; at++) {
        if (at->in_system_header || !opens_function(&name, at))
            continue;
        whole->functions = make_room(whole->functions, whole->count, sizeof(function));
        whole->functions[whole->count++] = (function){name, at, step_over(at) - 1, false};
    }
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (function *at = whole->functions; at < whole->functions + whole->count; at++)
            if (!at->uses_wave && has_wave_call(whole, at->open, at->close))
                at->uses_wave = has_grown = true;
    }
}

static const char *next_place(numbering *places)
{
    return text_of("%u, %u", places->next++, places->whole->marks_calls ? places->count : 0);
}

static void mark_call(numbering *places, token *open)
{
    token *start = expression_start(open - 1), *after = step_over(open);
    /* `float total(0)` declares a variable, whatever else has that name. */
    if (!start || is_name(before_template_arguments(start - 1)) || token_is(after, "{"))
        return;
    const char *place = next_place(places);
    if (places->count > 0 && places->whole->marks_calls) {
        insert_before(start, text_of(" (__extension__({ ::narrowfp::hip::place __at(%s); ", place));
        insert_after(after - 1, "; }))");
    }
}

/* Where all lanes meet every operation in a turn, those keep them together already. */
static bool needs_rejoin(const program *whole, token *keyword, const token *end)
{
    bool may_branch = false;
    for (token *at = keyword + 1; at <= end; at++) {
        const token *callee = wave_callee(whole, at);
        may_branch |= token_among(at, "if switch for while ?") ||
                      (token_in(at, "&|") && at[1].text[0] == at->text[0]) ||
                      (callee && names_wave_function(whole, callee));
    }
    return may_branch && has_wave_call(whole, keyword, end);
}

/* The rejoin goes where `continue` does. `end` is the loop's last token. */
static void add_rejoin(token *keyword, token *end, const char *place)
{
    const char *rejoin = text_of("::narrowfp::hip::rejoin(%s)", place);
    if (token_is(keyword, "do")) {
        if (token_is(end - 1, ")"))
            insert_after(token_partner(end - 1), text_of("%s, ", rejoin));
        return;
    }
    token *close = step_over(keyword + 1) - 1;
    if (token_is(keyword, "while")) {
        replace(keyword, "for");
        insert_after(keyword + 1, "; ");
        insert_before(close, text_of("; %s", rejoin));
        return;
    }
    token *second = NULL;
    for (token *at = keyword + 2, *first = NULL; at < close; at = step_over(at))
        if (token_is(at, ";"))
            *(first ? &second : &first) = at;
    if (second)
        insert_after(second, text_of("%s%s", rejoin, second + 1 == close ? "" : ", "));
    else /* A loop over a range has no step to put it in. */
        insert_after(close, text_of(" if (::narrowfp::hip::rejoin_on_exit __turn{%s}; false) {} "
                                    "else ",
                                    place));
}

/* `tail` is the `while` of a `do`, and no loop of its own. */
static void number_places(numbering *places, token *first, const token *last, const token *tail)
{
    for (token *at = first; at <= last; at++) {
        if (wave_callee(places->whole, at))
            mark_call(places, at);
        if (!token_among(at, "for while do") || at == tail)
            continue;
        token *end = statement_end(at);
        if (end > last || end->kind == TOKEN_EDGE || !needs_rejoin(places->whole, at, end))
            continue;
        number_places(places, at + 1, end, token_is(at, "do") ? statement_end(at + 1) + 1 : NULL);
        const char *place = next_place(places);
        if (places->count > 0)
            add_rejoin(at, end, place);
        at = end;
    }
}

/* Whether a lambda's name is used other than to call it, before its scope ends. */
static bool is_passed_on(const function *lambda)
{
    int depth = 0;
    for (const token *at = lambda->close + 1; at->kind != TOKEN_EDGE && depth >= 0; at++) {
        depth += token_is(at, "{") - token_is(at, "}");
        if (is_same_word(at, lambda->name) && !token_is(at + 1, "("))
            return true;
    }
    return false;
}

/* Operators, and lambdas that are passed on, are called by names that are not their own. */
static bool has_hidden_callers(const function *callee)
{
    if (!callee->name)
        return !token_is(callee->close + 1, "("); /* It is not called where it stands. */
    return token_is(callee->name + 1, "=") && is_passed_on(callee);
}

static const char *find_hidden_callee(const program *whole)
{
    for (const function *at = whole->functions; at < whole->functions + whole->count; at++)
        if (at->uses_wave && has_hidden_callers(at))
            return text_of("%.*s:%d", at->open->file_length - 2, at->open->file + 1,
                           at->open->line);
    return NULL;
}

const char *rewrite_waves(token *first, bool is_optimized)
{
    program whole = {.marks_calls = is_optimized};
    find_functions(&whole, first);
    const token *done = first;
    for (function *at = whole.functions; at < whole.functions + whole.count; at++) {
        if (!at->uses_wave || at->open < done) /* A lambda was numbered with its surroundings. */
            continue;
        numbering counting = {&whole, 0, 0};
        number_places(&counting, at->open, at->close, NULL);
        number_places(&(numbering){&whole, 0, counting.next}, at->open, at->close, NULL);
        done = at->close;
    }
    const char *hidden = is_optimized ? find_hidden_callee(&whole) : NULL;
    free(whole.functions);
    return hidden;
}
