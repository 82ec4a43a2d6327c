#include "common/arch/x86_64/machine.h"

#include <sys/syscall.h>

long clone_and_call(unsigned long flags, void *stack_top, void *id_word, void *thread_pointer,
                    int (*function)(void *), void *argument)
{
    void **stack = (void **)stack_top - 2;
    stack[0] = (void *)function;
    stack[1] = argument;
    register void *child_id_word __asm__("r10") = id_word;
    register void *pointer __asm__("r8") = thread_pointer;
    long result;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "xor %%ebp, %%ebp\n"
                     "pop %%rax\n"
                     "pop %%rdi\n"
                     "call *%%rax\n"
                     "mov %%eax, %%edi\n"
                     "mov %[exit], %%eax\n"
                     "syscall\n"
                     "1:"
                     : "=a"(result)
                     : "a"((long)SYS_clone), "D"(flags), "S"(stack), "d"(id_word),
                       "r"(child_id_word), "r"(pointer), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return result;
}
