/* Loading and running a kernel through XRT, from C. Part of <narrowfp/testkit.h>; a program that
 * calls these also links libnarrowfp-xrt, which is built where XRT is installed.
 *
 * XRT's C API cannot list kernels or reach an NPU, and aborts when it finds no driver, so this is a
 * bridge to its C++ API. Whatever that throws comes back as an nfp_error. */
#ifndef NARROWFP_XRT_H
#define NARROWFP_XRT_H

#include <narrowfp/base.h>

#include <stdio.h>

/** An open kernel with its device and arguments, for one thread at a time. */
typedef struct nfp_xrt_kernel nfp_xrt_kernel;

/** Finds the first kernel of an xclbin whose name starts with `prefix`; NULL matches any.
 *
 * It needs no device. The caller frees `*name`. If none matches, the message lists them all.
 * Here and below, each step is reported to `log` unless that is NULL. */
NFP_API nfp_status nfp_xrt_find_kernel(char **name, const char *xclbin, const char *prefix,
                                       FILE *log, nfp_error *error);

/** Opens the device numbered `device`, loads the xclbin and opens the kernel found as above. */
NFP_API nfp_status nfp_xrt_open(nfp_xrt_kernel **kernel, unsigned device, const char *xclbin,
                                const char *prefix, FILE *log, nfp_error *error);

/** Also frees the kernel's buffers. Accepts NULL. */
NFP_API void nfp_xrt_close(nfp_xrt_kernel *kernel);

/** XRT's kinds of buffer. An NPU takes instructions as cacheable, and data as host-only. */
typedef enum nfp_xrt_memory { NFP_XRT_NORMAL, NFP_XRT_CACHEABLE, NFP_XRT_HOST_ONLY } nfp_xrt_memory;

/** Makes a zeroed buffer the kernel's argument number `argument`, and points `*data` at it. */
NFP_API nfp_status nfp_xrt_set_buffer(void **data, nfp_xrt_kernel *kernel, int argument,
                                      size_t size, nfp_xrt_memory memory, nfp_error *error);

NFP_API nfp_status nfp_xrt_set_scalar(nfp_xrt_kernel *kernel, int argument, const void *value,
                                      size_t size, nfp_error *error);

/** Sends the buffers, runs the kernel, waits up to `timeout_ms` (0 for ever) and fetches them.
 *
 * `seconds`, unless NULL, gets the time of the run without the transfers. */
NFP_API nfp_status nfp_xrt_run(double *seconds, nfp_xrt_kernel *kernel, unsigned timeout_ms,
                               nfp_error *error);

#ifdef __cplusplus
namespace xrt {
class device;
class kernel;
class xclbin;
} // namespace xrt

/** nfp_xrt_find_kernel and nfp_xrt_open, for C++ that goes on with XRT's own objects. */
NFP_API nfp_status nfp_xrt_find_kernel_in(char **name, const xrt::xclbin *xclbin,
                                          const char *prefix, FILE *log, nfp_error *error);
NFP_API nfp_status nfp_xrt_open_objects(xrt::device *opened, xrt::kernel *kernel, unsigned device,
                                        const char *xclbin, const char *prefix, FILE *log,
                                        nfp_error *error);
#endif

#endif
