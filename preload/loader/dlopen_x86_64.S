/* The hooks of dlopen and dlmopen. Any thread. The loader searches the run path of the module that
 * the return address lies in, so they must go on by a jump, which C cannot promise. */
#include <cet.h>

/* `notice` gets the same arguments, and returns the function to jump to. */
.macro HOOK name, notice
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    call \notice
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    HOOK dlopen, notice_dlopen
    HOOK dlmopen, notice_dlmopen

    .section .note.GNU-stack, "", @progbits
