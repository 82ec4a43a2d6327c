#include "preload/process/clone.h"

#include <stdint.h>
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

size_t thread_local_depth(const void *variable)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer - (uintptr_t)variable;
}

/* Both the ABI's word and glibc's point to the block itself. */
void thread_pointer_init(void *thread_pointer)
{
    void **block = thread_pointer;
    block[0] = block[2] = block;
}
