#include "tanh_kernel.h"

#include <narrowfp/simt.h>

#include <math.h>

enum { GROUP_LANES = 256 };

NFP_KERNEL(tanh_kernel, (tanh_job, job))
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    const nfp_bf16 *input = job.input;
    nfp_bf16 *output = job.output;
    if (i < job.count)
        output[i] = nfp_bf16_from_float(tanhf(nfp_bf16_to_float(input[i])));

    uint32_t *trace = job.trace;
    if (i < job.instruction_count && i < job.trace_size / sizeof *trace)
        trace[i] = job.instructions[i];
}

nfp_status run_tanh_on_cpu(const tanh_job *job, nfp_error *error)
{
    const nfp_launch launch = {.grid.x = job->count / GROUP_LANES + 1, .group.x = GROUP_LANES};
    return launch_tanh_kernel(&launch, *job, error);
}
