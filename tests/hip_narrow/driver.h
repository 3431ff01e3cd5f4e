/* A program that applies one function to many arguments: `driver NAME < arguments > results`.
 * A record of the input is the arguments' bytes, end to end. */
#ifndef NARROWFP_TEST_DRIVER_H
#define NARROWFP_TEST_DRIVER_H

#include <cstdio>
#include <cstdlib>
#include <cstring>

inline const char *wanted_name;

/* The input's end is the program's. */
template <class Argument>
void read_argument(Argument &argument)
{
    if (fread(static_cast<void *>(&argument), sizeof argument, 1, stdin) != 1)
        exit(ferror(stdin));
}

template <class Result>
void write_result(const Result &result)
{
    fwrite(&result, sizeof result, 1, stdout);
}

/* Offers an expression of a, b, c and d, which have the types that follow it. */
#define OFFER(name, expression, ...) OFFER_PADDED(name, expression, __VA_ARGS__, none, none, none, )
#define OFFER_PADDED(name, expression, A, B, C, D, ...)                                            \
    while (!strcmp(name, wanted_name)) {                                                           \
        A a;                                                                                       \
        B b;                                                                                       \
        C c;                                                                                       \
        D d;                                                                                       \
        read_argument(a), read_argument(b), read_argument(c), read_argument(d);                    \
        write_result(expression);                                                                  \
    }

struct none {};
inline void read_argument(none &) {}

/* Offers a function under its own name, with `tag` after it to tell overloads apart. */
#define CALL1(function, tag, A) OFFER(#function tag, function(a), A)
#define CALL2(function, tag, A) OFFER(#function tag, function(a, b), A, A)
#define CALL3(function, tag, A) OFFER(#function tag, function(a, b, c), A, A, A)

void offer_all();

#endif
