/* What the tests in HIP's own suite expect of the header with this name, over Catch2. */
#ifndef NFP_TESTS_HIP_TEST_COMMON_HH
#define NFP_TESTS_HIP_TEST_COMMON_HH

#include <catch2/catch.hpp>
#include <hip/hip_runtime.h>

/* A call that succeeds is not counted as an assertion. */
#define HIP_CHECK(call)                                                                            \
    do {                                                                                           \
        const hipError_t hip_check_error = (call);                                                 \
        if (hip_check_error != hipSuccess)                                                         \
            FAIL(#call " gave " << hipGetErrorName(hip_check_error));                              \
    } while (0)

#endif
