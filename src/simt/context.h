/* Saving one flow of control and resuming another. libc's swapcontext makes a system call each
 * time, so it serves only processors for which we have no switch of our own. */
#ifndef NFP_SIMT_CONTEXT_H
#define NFP_SIMT_CONTEXT_H

#include <stddef.h>

#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(NFP_USE_UCONTEXT)
#define NFP_OWN_SWITCH 1

typedef struct nfp_context {
    void *stack_pointer;
} nfp_context;

/* Where every saved context stands. With its stack pointer, that lets a debugger unwind it. */
extern const char nfp_context_resumes[];

#else
#define NFP_OWN_SWITCH 0
#include <ucontext.h>

typedef ucontext_t nfp_context;
#endif

/* Makes a context that calls `entry`, which must not return, on the stack [low, high). */
void nfp_context_make(nfp_context *context, char *low, char *high, void (*entry)(void));

void nfp_context_switch(nfp_context *save, const nfp_context *resume);

#endif
