/* What the self-checking programs here share. */
#ifndef NFP_TESTS_HIP_CHECK_H
#define NFP_TESTS_HIP_CHECK_H

#include <hip/hip_runtime.h>

inline int checks, failures;

/* For the host and for lanes. */
#define CHECK(...) check(__VA_ARGS__, #__VA_ARGS__, __LINE__)

inline void check(bool holds, const char *text, int line)
{
    __atomic_fetch_add(&checks, 1, __ATOMIC_RELAXED);
    if (!holds && __atomic_fetch_add(&failures, 1, __ATOMIC_RELAXED) < 20)
        printf("line %d, thread %u: %s\n", line, threadIdx.x, text);
}

inline int verdict()
{
    CHECK(hipGetLastError() == hipSuccess);
    printf("%d checks, %d failed\n", checks, failures);
    return failures != 0;
}

#endif
