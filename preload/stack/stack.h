/* Takes the calling thread's stack, with whichever unwinder was chosen. Any thread, between
 * thread_enter and thread_leave. Leaves errno alone. */
#pragma once

#include "common/settings.h"

#include <stdatomic.h>
#include <stdint.h>

/* Where a walk begins: the program's call of a hook. */
struct stack_start {
    uintptr_t sp, bp; /* the caller's stack and frame pointers */
};

/* Use it in the function that the program called, or in one inlined into it. */
#define STACK_START()                                       \
    ((struct stack_start){(uintptr_t)__builtin_dwarf_cfa(), \
                          *(const uintptr_t *)__builtin_frame_address(0)})

/* One thread's memory of its last stack. It passes to another thread when its own has ended. */
struct stack_walker;

/* Once, before any stack is taken, possibly inside the process's first malloc. */
void stack_init(const struct settings *settings);
/* Once, from our constructor, where the loader may be called. */
void stack_init_late(void);
/* NULL when there is no memory. A forked child makes new ones. */
struct stack_walker *stack_walker_create(void);
/* The walker now belongs to the calling thread. */
void stack_walker_adopt(struct stack_walker *walker);

/* Returns a frame of collector/frames/frames.h, or 0 for no stack. It is cut to DEPTH, has Python
 * frames in their places, and holds none of our own. */
uint32_t stack_take(struct stack_walker *walker, struct stack_start start);

extern _Atomic bool stack_has_python_readers;
void stack_wait_for_python_readers(void);

/* free and munmap call this before they release anything, in every HOST mode and also outside
 * thread_enter. It keeps an ending Python from freeing frames that another thread is reading. */
static inline void stack_before_release(void)
{
    if (__builtin_expect(atomic_load_explicit(&stack_has_python_readers, memory_order_relaxed), 0))
        stack_wait_for_python_readers();
}
