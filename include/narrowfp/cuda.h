/* Conversion, comparison and the matrix product on an NVIDIA GPU, with the same bits as on the CPU.
 *
 * These live in libnarrowfp-cuda, which needs a driver only once one of them is called. Each takes
 * the arguments of the function without `cuda_` in its name, and a stream. The structs stay on the
 * host, but every tensor's `data` and `scales` are memory of one GPU, on which the work is done.
 *
 * Work is queued on `stream`, a cudaStream_t or CUstream; NULL is the default stream. A call waits
 * for the stream only where its comment says so. Scratch memory comes from a pool that keeps up to
 * 256 MiB of each GPU between calls. */
#ifndef NARROWFP_CUDA_H
#define NARROWFP_CUDA_H

#include <narrowfp/compare.h>
#include <narrowfp/matmul.h>

/** Returns NFP_ERR_SYSTEM, and says why, if there is no driver or no GPU. So do all the others. */
NFP_API nfp_status nfp_cuda_check(nfp_error *error);

/** It waits if the host needs something back: a global scale that `options` does not give, the
 * scales of a producer in `like`, or word that no value was refused (by a float format that has no
 * NaN, or an FNUZ twin). */
NFP_API nfp_status nfp_cuda_convert(nfp_tensor *to, const nfp_tensor *from,
                                    const nfp_options *options, void *stream, nfp_error *error);

/** It waits. */
NFP_API nfp_status nfp_cuda_largest_finite(double *largest, const nfp_tensor *tensor, void *stream,
                                           nfp_error *error);

/** It waits. A match is settled on the GPU, and its error figures may differ from the CPU's in the
 * last digits. To fill in `details`, the tensors are copied to the host. */
NFP_API nfp_status nfp_cuda_compare(nfp_comparison **result, const nfp_tensor *actual,
                                    const nfp_tensor *expected, const nfp_compare_options *options,
                                    void *stream, nfp_error *error);

/** Any GPU gives any unit's bits. It waits only if converting the sums to D's format does, and
 * reports no progress. */
NFP_API nfp_status nfp_cuda_matmul(nfp_tensor *d, const nfp_tensor *a, const nfp_tensor *b,
                                   const nfp_matmul_options *options, void *stream,
                                   nfp_error *error);

#endif
