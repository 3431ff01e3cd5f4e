/* HIP's error codes, with HIP's numbers. */
#ifndef NARROWFP_HIP_ERRORS_H
#define NARROWFP_HIP_ERRORS_H

/* clang-format off */
#define NFP_HIP_ERRORS(X)                                                                    \
    X(hipSuccess,                            0, "no error")                                  \
    X(hipErrorInvalidValue,                  1, "invalid argument")                          \
    X(hipErrorOutOfMemory,                   2, "out of memory")                             \
    X(hipErrorNotInitialized,                3, "initialization error")                      \
    X(hipErrorDeinitialized,                 4, "driver shutting down")                      \
    X(hipErrorInvalidConfiguration,          9, "invalid configuration argument")            \
    X(hipErrorInvalidPitchValue,            12, "invalid pitch argument")                    \
    X(hipErrorInvalidSymbol,                13, "invalid device symbol")                     \
    X(hipErrorInvalidDevicePointer,         17, "invalid device pointer")                    \
    X(hipErrorInvalidMemcpyDirection,       21, "invalid copy direction for memcpy")         \
    X(hipErrorInsufficientDriver,           35, "driver is too old for this runtime")        \
    X(hipErrorMissingConfiguration,         52, "kernel call is not configured")             \
    X(hipErrorPriorLaunchFailure,           53, "unspecified launch failure in prior launch") \
    X(hipErrorInvalidDeviceFunction,        98, "invalid device function")                   \
    X(hipErrorNoDevice,                    100, "no ROCm-capable device is detected")        \
    X(hipErrorInvalidDevice,               101, "invalid device ordinal")                    \
    X(hipErrorInvalidImage,                200, "device kernel image is invalid")            \
    X(hipErrorInvalidContext,              201, "invalid device context")                    \
    X(hipErrorNoBinaryForGpu,              209, "no kernel image for this device")           \
    X(hipErrorECCNotCorrectable,           214, "uncorrectable ECC error encountered")       \
    X(hipErrorUnsupportedLimit,            215, "limit is not supported on this architecture") \
    X(hipErrorPeerAccessUnsupported,       217, "peer access is not supported")              \
    X(hipErrorFileNotFound,                301, "file not found")                            \
    X(hipErrorOperatingSystem,             304, "operating system call failed")              \
    X(hipErrorInvalidHandle,               400, "invalid resource handle")                   \
    X(hipErrorIllegalState,                401, "operation is illegal in the present state") \
    X(hipErrorNotFound,                    500, "named symbol not found")                    \
    X(hipErrorNotReady,                    600, "device not ready")                          \
    X(hipErrorIllegalAddress,              700, "an illegal memory access was encountered")  \
    X(hipErrorLaunchOutOfResources,        701, "too many resources requested for launch")   \
    X(hipErrorLaunchTimeOut,               702, "the launch timed out and was terminated")   \
    X(hipErrorPeerAccessAlreadyEnabled,    704, "peer access is already enabled")            \
    X(hipErrorPeerAccessNotEnabled,        705, "peer access has not been enabled")          \
    X(hipErrorSetOnActiveProcess,          708, "cannot set while the device is active")     \
    X(hipErrorContextIsDestroyed,          709, "context is destroyed")                      \
    X(hipErrorAssert,                      710, "device-side assert triggered")              \
    X(hipErrorHostMemoryAlreadyRegistered, 712, "host memory is already registered")         \
    X(hipErrorHostMemoryNotRegistered,     713, "host memory is not registered")             \
    X(hipErrorLaunchFailure,               719, "unspecified launch failure")                \
    X(hipErrorCooperativeLaunchTooLarge,   720, "too many blocks in cooperative launch")     \
    X(hipErrorNotSupported,                801, "operation not supported")                   \
    X(hipErrorInvalidResourceType,         914, "invalid resource type")                     \
    X(hipErrorInvalidResourceConfiguration, 915, "invalid resource configuration")           \
    X(hipErrorStreamDetached,              916, "the stream's context is destroyed")         \
    X(hipErrorUnknown,                     999, "unknown error")

#define NFP_HIP_ERROR_ENUMERATOR(name, number, text) name = (number),
typedef enum hipError_t {
    NFP_HIP_ERRORS(NFP_HIP_ERROR_ENUMERATOR)
    hipErrorMemoryAllocation = hipErrorOutOfMemory,
    hipErrorInitializationError = hipErrorNotInitialized,
    hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
} hipError_t;
#undef NFP_HIP_ERROR_ENUMERATOR
/* clang-format on */

#endif
