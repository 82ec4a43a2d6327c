#include "preload/arch/x86_64/clone.h"

#include "collector/base/pages.h"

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

/* The variables lie below the thread pointer, and the control block has a page above it. */
size_t thread_storage_bytes(const void *variable, const void *other)
{
    enum { SPARE_BYTES = 64 << 10 };
    uintptr_t pointer, lowest = (uintptr_t)(variable < other ? variable : other);
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return page_round_up(pointer - lowest + SPARE_BYTES) + page_bytes();
}

/* Both the ABI's word and glibc's point to the block itself. */
void *thread_storage_init(char *storage, size_t bytes)
{
    void **block = (void **)(storage + bytes - page_bytes());
    return block[0] = block[2] = block;
}
