/* Growing arrays and strings. The wrapper is short-lived, so running out of memory ends it. */
#ifndef NFP_HIPCC_LIST_H
#define NFP_HIPCC_LIST_H

#include "base/error.h"

enum { EXIT_BAD_USAGE = 2 };

/* Prints "narrowfp-hipcc: MESSAGE" and exits with EXIT_BAD_USAGE. */
_Noreturn void give_up(const char *format, ...) NFP_PRINTF(1);

/* Returns `items`, which holds `count` items and came from here, with room for one more. */
void *make_room(void *items, size_t count, size_t item_size);

/* As sprintf, into memory that lasts until the program ends. */
char *text_of(const char *format, ...) NFP_PRINTF(1);

/* Words of a command line. The list borrows them, and lasts until the program ends. */
typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

void add_word(word_list *list, const char *word);
void add_words(word_list *list, const word_list *more);

#define ADD_WORDS(list, ...)                                                                       \
    add_words(list, &(word_list){(const char *[]){__VA_ARGS__},                                    \
                                 sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

#endif
