/* Debug information for the variables that say where a lane is, written by hand for two reasons.
 * Clang describes no variable that a kernel only declares. And `threadIdx` must follow the lane
 * that is selected, even in a core file, where a debugger can write nothing.
 *
 * So its location depends on two scratch registers. When our GDB extension unwinds into another
 * lane, it gives the first the value MARK, and the second the address of that lane's position. In
 * any other frame, the location is the thread's own variable. */
#include <narrowfp/simt.h>

#define MARK "0x656e616c2d70666e" /* "nfp-lane" */

/* clang-format off */
#if defined(__x86_64__)
#define BREG_MARK "0x7b"     /* r11 */
#define BREG_POSITION "0x7a" /* r10 */
/* DW_OP_const8u OFFSET, DW_OP_form_tls_address */
#define THREAD_LOCAL(symbol) ".byte 0x0e\n.quad " #symbol "@dtpoff\n.byte 0x9b\n"

#elif defined(__aarch64__)
#define BREG_MARK "0x81"     /* x17 */
#define BREG_POSITION "0x80" /* x16 */
/* The assembler can put the offset only in an instruction, so the debugger takes it from one:
 * DW_OP_addr, DW_OP_deref_size 4, shift right by 5, and with 0xFFFF, DW_OP_form_tls_address */
#define THREAD_LOCAL(symbol)                                                                       \
    ".pushsection .rodata\n.p2align 2\n5: movz x0, #:dtprel_g0:" #symbol "\n.popsection\n"         \
    ".byte 0x03\n.quad 5b\n.byte 0x94, 4, 0x35, 0x25, 0x0a, 0xff, 0xff, 0x1a, 0x9b\n"
#endif

#ifdef THREAD_LOCAL
#define VARIABLE(name, type, location)                                                             \
    ".byte 5\n.asciz \"" #name "\"\n.long " type " - .Lunit\n.byte 2f - 1f\n1:\n" location "2:\n"
#define MEMBER(name, offset) ".byte 4\n.asciz \"" #name "\"\n.long .Lunsigned - .Lunit\n.byte " #offset "\n"

__asm__(".pushsection .debug_abbrev, \"\", %progbits\n"
        ".Labbreviations:\n"
        /* Code, tag, whether it has children, then pairs of attribute and form. */
        ".byte 1, 0x11, 1,  0x03, 0x08,  0x13, 0x0b,  0, 0\n"              /* unit: name, language */
        ".byte 2, 0x24, 0,  0x03, 0x08,  0x0b, 0x0b,  0x3e, 0x0b,  0, 0\n" /* type: name, size, encoding */
        ".byte 3, 0x13, 1,  0x03, 0x08,  0x0b, 0x0b,  0, 0\n"              /* struct: name, size */
        ".byte 4, 0x0d, 0,  0x03, 0x08,  0x49, 0x13,  0x38, 0x0b,  0, 0\n" /* member: name, type, offset */
        ".byte 5, 0x34, 0,  0x03, 0x08,  0x49, 0x13,  0x02, 0x18,  0x3f, 0x19,  0, 0\n" /* variable: name, type, location, external */
        ".byte 0\n"
        ".popsection\n"

        ".pushsection .debug_info, \"\", %progbits\n"
        ".Lunit: .long .Lend - .Lunit - 4\n.short 4\n.long .Labbreviations\n.byte 8\n"
        ".byte 1\n.asciz \"thread_idx_info.c\"\n.byte 0x0c\n"
        ".Lunsigned: .byte 2\n.asciz \"unsigned int\"\n.byte 4, 0x07\n"
        ".Lint: .byte 2\n.asciz \"int\"\n.byte 4, 0x05\n"
        ".Ldim3: .byte 3\n.asciz \"nfp_dim3\"\n.byte 12\n"
        MEMBER(x, 0) MEMBER(y, 4) MEMBER(z, 8) ".byte 0\n"
        VARIABLE(blockIdx, ".Ldim3", THREAD_LOCAL(blockIdx))
        VARIABLE(blockDim, ".Ldim3", THREAD_LOCAL(blockDim))
        VARIABLE(gridDim, ".Ldim3", THREAD_LOCAL(gridDim))
        VARIABLE(warpSize, ".Lint", THREAD_LOCAL(warpSize))
        VARIABLE(threadIdx, ".Ldim3",
                 ".byte " BREG_MARK ", 0, 0x0e\n.quad " MARK "\n"
                 ".byte 0x29, 0x28\n.short 4f - 3f\n3:\n" /* DW_OP_eq, DW_OP_bra */
                 THREAD_LOCAL(nfp_thread_idx)
                 ".byte 0x2f\n.short 2f - 4f\n"           /* DW_OP_skip */
                 "4: .byte " BREG_POSITION ", 0\n")
        ".byte 0\n"
        ".Lend:\n"
        ".popsection\n");
/* clang-format on */

#endif
