/* The names, system calls and cycle counter of x86-64. Any thread. */
#pragma once

#include <stdint.h>

#define ARCH_ELF_MACHINE EM_X86_64
#define ARCH_PROGRAM_WORDS "64-bit x86"
#define ARCH_TRIPLET "x86_64-linux-gnu"
/* The kernel's clock source when it keeps time by the cycle counter. */
#define ARCH_CYCLE_CLOCK "tsc"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"
/* No user address has more bits. */
enum { ARCH_ADDRESS_BITS = 57 };

static inline long system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* Runs `function` on a new stack, and ends that task with its result. Returns the task's id, or a
 * negative errno. */
long clone_and_call(unsigned long flags, void *stack_top, void *id_word, void *thread_pointer,
                    int (*function)(void *), void *argument);

static inline uint64_t cycles_read(void)
{
    return __builtin_ia32_rdtsc();
}

/* No later instruction starts until every earlier one has its result. */
static inline void instruction_fence(void)
{
    __asm__ volatile("lfence" ::: "memory");
}

/* Asks for a cache line that another core may hold. */
static inline void prefetch_for_writing(const void *address)
{
    __asm__("prefetchw %0" : : "m"(*(const char *)address));
}

static inline void spin_pause(void)
{
    __builtin_ia32_pause();
}
