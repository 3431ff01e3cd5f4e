/* The last error of each thread, and the fault that a kernel's mistake leaves on the device. */
#include "state.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static _Thread_local hipError_t last_error;
static _Atomic hipError_t fault;

hipError_t nfp_hip_result(hipError_t error)
{
    if (error != hipSuccess)
        last_error = error;
    return error;
}

hipError_t hipPeekAtLastError(void)
{
    return last_error != hipSuccess ? last_error : fault;
}

hipError_t hipGetLastError(void)
{
    const hipError_t error = hipPeekAtLastError();
    last_error = hipSuccess;
    return error;
}

hipError_t hipDeviceSynchronize(void)
{
    return nfp_hip_result(fault);
}

/* On a GPU such a fault aborts the program, so one that checks no errors must not seem to pass. */
static void fail_if_faulted(int status, void *unused)
{
    (void)unused;
    if (status == EXIT_SUCCESS && fault != hipSuccess) {
        fflush(NULL);
        _exit(EXIT_FAILURE);
    }
}

static void watch_exit(void)
{
    on_exit(fail_if_faulted, NULL);
}

void nfp_hip_set_fault(hipError_t error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (error != hipSuccess)
        pthread_once(&once, watch_exit);
    fault = last_error = error;
}

const char *hipGetErrorName(hipError_t error)
{
    switch (error) {
#define NAME_CASE(name, number, text)                                                              \
    case name:                                                                                     \
        return #name;
        NFP_HIP_ERRORS(NAME_CASE)
    }
    return "hipErrorUnknown";
}

const char *hipGetErrorString(hipError_t error)
{
    switch (error) {
#define TEXT_CASE(name, number, text)                                                              \
    case name:                                                                                     \
        return text;
        NFP_HIP_ERRORS(TEXT_CASE)
    }
    return "unknown error";
}
