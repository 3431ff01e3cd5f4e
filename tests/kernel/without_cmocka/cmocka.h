/* The little of cmocka that the cross-built tests use, since their target has no such library.
 * The first failure ends the program. */
#ifndef NFP_TEST_WITHOUT_CMOCKA_H
#define NFP_TEST_WITHOUT_CMOCKA_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define fail_msg(...) (fprintf(stderr, __VA_ARGS__), exit(EXIT_FAILURE))
#define assert_true(claim) ((claim) ? (void)0 : fail_msg("%s:%d: " #claim, __FILE__, __LINE__))
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((a) == (b))
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)

struct CMUnitTest {
    const char *name;
    void (*run)(void **state);
};

static inline int run_tests(const struct CMUnitTest *tests, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tests[i].run(NULL);
        printf("%s: ok\n", tests[i].name);
    }
    return EXIT_SUCCESS;
}

/* clang-format off */
#define cmocka_unit_test(test) {#test, test}
/* clang-format on */
#define cmocka_run_group_tests(tests, ...) run_tests(tests, sizeof(tests) / sizeof((tests)[0]))

#endif
