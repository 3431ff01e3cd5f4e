/* What the C tests share: cmocka, seeded random numbers, guard pages and the shared folder. */
#ifndef NFP_TEST_SUPPORT_H
#define NFP_TEST_SUPPORT_H

#include <narrowfp/base.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

/* Defines a test; cmocka's state is never used. */
#define TEST(name) static void name(void **state __attribute__((unused)))

/* `call` takes `&error`, which these declare. */
#define assert_ok(call)                                                                            \
    do {                                                                                           \
        nfp_error error = {0};                                                                     \
        if ((call) != NFP_OK)                                                                      \
            fail_msg("%s failed: %s", #call, error.message);                                       \
    } while (0)

#define assert_refused(call, expected_status, reason)                                              \
    do {                                                                                           \
        nfp_error error = {0};                                                                     \
        assert_int_equal(call, expected_status);                                                   \
        if (!strstr(error.message, reason))                                                        \
            fail_msg("expected \"%s\" in \"%s\"", reason, error.message);                          \
    } while (0)

/* One fixed sequence for each program, or another for each NARROWFP_TEST_SEED. */
uint64_t random_bits(void);
uint64_t random_below(uint64_t limit);
void random_fill(void *bytes, size_t size);

/* `size` bytes with an unreadable page directly after them. */
void *guarded_allocate(size_t size);
void guarded_free(void *bytes, size_t size);

/* The path of a file in NARROWFP_SHARED, good until the next call. Without that folder the program
 * exits as skipped, or in CI as failed; so such tests have programs of their own. */
const char *shared_path(const char *name);

#endif
