/* Finding where C++'s constructs begin and end, from brackets and keywords alone. */
#ifndef NFP_HIPCC_SYNTAX_H
#define NFP_HIPCC_SYNTAX_H

#include "tokens.h"

/* Whether this word can end an operand, as `else` cannot. */
bool is_name(const token *word);

/* Whether `first` begins three of `character`, as in `<<<`. */
bool is_triple(const token *first, const char *character);

/* Returns the token after `at`, or after its partner if it opens a bracket. An edge stays put. */
token *step_over(token *at);

/* Returns the word before the template arguments that `last` closes; `last` if it closes none. */
token *before_template_arguments(token *last);

/* Returns the first token of the postfix expression that ends at `last`, or NULL. */
token *expression_start(token *last);

/* Returns the last token of the statement that begins at `first`, or an edge. */
token *statement_end(token *first);

/* Whether `brace` opens the body of a function or lambda. If so, `name` is that by which it is
 * called, or NULL. */
bool opens_function(token **name, token *brace);

bool is_at_namespace_scope(token *at);

#endif
