#include "list.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Nothing is freed before the end, so a build with AddressSanitizer should not look for leaks. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return 1;
}

void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    verrx(EXIT_BAD_USAGE, format, arguments);
}

void *make_room(void *items, size_t count, size_t item_size)
{
    /* The capacity doubles each time the count reaches a power of two. */
    if ((count & (count - 1)) != 0)
        return items;
    void *grown = reallocarray(items, count ? 2 * count : 1, item_size);
    if (!grown)
        give_up("out of memory");
    return grown;
}

char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        give_up("out of memory");
    return text;
}

void add_word(word_list *list, const char *word)
{
    list->words = make_room(list->words, list->count, sizeof *list->words);
    list->words[list->count++] = word;
}

void add_words(word_list *list, const word_list *more)
{
    for (size_t i = 0; i < more->count; i++)
        add_word(list, more->words[i]);
}
