/* The kernel of both example hosts, standing in on the CPU runtime for one in an xclbin. */
#ifndef TANH_KERNEL_H
#define TANH_KERNEL_H

#include <narrowfp/testkit.h>

/* An xclbin's kernel takes the same things in this order, as mlir-aie's do. */
enum { OPCODE, INSTRUCTIONS, INSTRUCTION_COUNT, INPUT, OUTPUT, TRACE };
enum { RUN_OPCODE = 3 };

typedef struct tanh_job {
    const uint32_t *instructions;
    size_t instruction_count;
    const void *input; /* bf16 */
    void *output;
    size_t count;
    void *trace; /* Gets as many of the instructions as fit. */
    size_t trace_size;
} tanh_job;

NFP_API nfp_status run_tanh_on_cpu(const tanh_job *job, nfp_error *error);

#endif
