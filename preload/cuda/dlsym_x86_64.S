/* The dlsym hook. Any thread. RTLD_NEXT and RTLD_DEFAULT depend on the return address, so a look-up
 * that is not ours must go on by a jump, which C cannot promise. */
#include <cet.h>

    .text
    .globl dlsym
    .type dlsym, @function
dlsym:
    .cfi_startproc
    _CET_ENDBR
    mov (%rsp), %rdx
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call route_dlsym /* returns `forward` in rax and `answer` in rdx */
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    test %rax, %rax
    jz 1f
    jmp *%rax
1:  mov %rdx, %rax
    ret
    .cfi_endproc
    .size dlsym, . - dlsym

    .section .note.GNU-stack, "", @progbits
