/* How a program's call enters a hook. Any thread. */
#pragma once

#include <stdint.h>

/* Where a walk begins: the program's call of a hook. */
struct stack_start {
    uintptr_t sp, bp; /* the caller's stack and frame pointers */
};

/* Use it in the function that the program called, or in one inlined into it. */
#define STACK_START()                                       \
    ((struct stack_start){(uintptr_t)__builtin_dwarf_cfa(), \
                          *(const uintptr_t *)__builtin_frame_address(0)})

/* Either the call goes on at `forward` as if we were not there, or `answer` is its result. */
struct detour {
    void *forward, *answer;
};

/* Exports a hook for a function that depends on its return address, and so must be passed on by a
 * jump, which C cannot promise. `route` is given that address, and then up to three arguments. */
#define TRAMPOLINE(name, route)                                                    \
    __attribute__((used)) typeof(route) route;                                     \
    __asm__(".pushsection .text\n"                                                 \
            ".globl " #name "; .type " #name ", @function\n" #name ":\n"           \
            ".cfi_startproc; endbr64\n"                                            \
            "sub $24, %rsp; .cfi_adjust_cfa_offset 24\n"                           \
            "mov %rdi, (%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp)\n"            \
            "mov %rdx, %rcx; mov %rsi, %rdx; mov %rdi, %rsi; mov 24(%rsp), %rdi\n" \
            "call " #route "\n" /* `forward` comes in rax and `answer` in rdx */   \
            "mov %rdx, %rcx\n"                                                     \
            "mov (%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx\n"            \
            "add $24, %rsp; .cfi_adjust_cfa_offset -24\n"                          \
            "test %rax, %rax; jz 1f\n"                                             \
            "jmp *%rax\n"                                                          \
            "1: mov %rcx, %rax; ret\n"                                             \
            ".cfi_endproc; .size " #name ", . - " #name "; .popsection")
