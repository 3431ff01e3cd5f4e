#include "simt/context.h"

#if NFP_OWN_SWITCH

#define SYMBOL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"
#define BEGIN(name) ".p2align 4\n.type " #name ", %function\n" SYMBOL(name) ".cfi_startproc\n"
#define END(name) ".cfi_endproc\n.size " #name ", . - " #name "\n"

/* A new context's first return goes here, with its entry in a saved register. Backtraces end here:
 * an unwinder looks just before a return address, so an instruction stands there. */
extern const char nfp_context_starts[];

/* clang-format off */
#ifdef __x86_64__
enum { SAVED_WORDS = 7, ENTRY_WORD = 4, RETURN_WORD = 6 };
#define RETURN_REGISTER "%rip"

#define PUSH(r) "push %" #r "\n.cfi_adjust_cfa_offset 8\n.cfi_rel_offset %" #r ", 0\n"
#define POP(r) "pop %" #r "\n.cfi_adjust_cfa_offset -8\n.cfi_restore %" #r "\n"

__asm__(".pushsection .text\n"
        BEGIN(nfp_context_switch)
        PUSH(rbp) PUSH(rbx) PUSH(r12) PUSH(r13) PUSH(r14) PUSH(r15)
        "mov %rsp, (%rdi)\n"
        "mov (%rsi), %rsp\n"
        SYMBOL(nfp_context_resumes)
        POP(r15) POP(r14) POP(r13) POP(r12) POP(rbx) POP(rbp)
        "ret\n"
        END(nfp_context_switch)

        BEGIN(nfp_context_base)
        ".cfi_undefined %rip\n"
        "nop\n"
        SYMBOL(nfp_context_starts)
        "call *%rbx\n"
        "ud2\n"
        END(nfp_context_base)
        ".popsection\n");
#else
enum { SAVED_WORDS = 20, ENTRY_WORD = 2, RETURN_WORD = 1 };
#define RETURN_REGISTER "x30"

#define EACH_PAIR(f)                                                                               \
    f(x29, x30, 0) f(x19, x20, 16) f(x21, x22, 32) f(x23, x24, 48) f(x25, x26, 64)                 \
    f(x27, x28, 80) f(d8, d9, 96) f(d10, d11, 112) f(d12, d13, 128) f(d14, d15, 144)
#define STORE(a, b, at)                                                                            \
    "stp " #a ", " #b ", [sp, " #at "]\n"                                                          \
    ".cfi_offset " #a ", " #at " - 160\n.cfi_offset " #b ", " #at " - 152\n"
#define LOAD(a, b, at)                                                                             \
    "ldp " #a ", " #b ", [sp, " #at "]\n.cfi_restore " #a "\n.cfi_restore " #b "\n"

__asm__(".pushsection .text\n"
        BEGIN(nfp_context_switch)
        "sub sp, sp, 160\n.cfi_def_cfa_offset 160\n"
        EACH_PAIR(STORE)
        "mov x9, sp\n"
        "str x9, [x0]\n"
        "ldr x9, [x1]\n"
        "mov sp, x9\n"
        SYMBOL(nfp_context_resumes)
        EACH_PAIR(LOAD)
        "add sp, sp, 160\n.cfi_def_cfa_offset 0\n"
        "ret\n"
        END(nfp_context_switch)

        BEGIN(nfp_context_base)
        ".cfi_undefined x30\n"
        "nop\n"
        SYMBOL(nfp_context_starts)
        "blr x19\n"
        "brk 0\n"
        END(nfp_context_base)
        ".popsection\n");
#endif

/* Never run. A debugger shows one as the only frame of a lane that has none. */
#define PLACEHOLDER(name)                                                                          \
    ".type " #name ", %function\n.globl " #name "\n" #name ":\n.cfi_startproc\n"                   \
    ".cfi_undefined " RETURN_REGISTER "\n.fill 8\n" END(name)

__asm__(".pushsection .text\n.p2align 4\n"
        PLACEHOLDER(nfp_lane_not_started) PLACEHOLDER(nfp_lane_finished)
        PLACEHOLDER(nfp_lane_unused)
        ".popsection\n");
/* clang-format on */

void nfp_context_make(nfp_context *context, char *low, char *high, void (*entry)(void))
{
    (void)low;
    size_t *saved = (size_t *)high - SAVED_WORDS;
    for (int word = 0; word < SAVED_WORDS; word++)
        saved[word] = word == ENTRY_WORD    ? (size_t)entry
                      : word == RETURN_WORD ? (size_t)nfp_context_starts
                                            : 0;
    context->stack_pointer = saved;
}

#else

void nfp_context_make(nfp_context *context, char *low, char *high, void (*entry)(void))
{
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = low, .ss_size = (size_t)(high - low)};
    context->uc_link = NULL;
    makecontext(context, entry, 0);
}

void nfp_context_switch(nfp_context *save, const nfp_context *resume)
{
    swapcontext(save, resume);
}

#endif
