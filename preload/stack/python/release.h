/* Holds back a release of memory while Python ends. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

extern _Atomic bool stack_has_python_readers;
void stack_wait_for_python_readers(void);

/* free, munmap and a dying code object call this before they release anything, in every HOST mode
 * and also outside thread_enter. It keeps an ending Python from freeing frames that another thread
 * is reading. */
static inline void stack_before_release(void)
{
    if (__builtin_expect(atomic_load_explicit(&stack_has_python_readers, memory_order_relaxed), 0))
        stack_wait_for_python_readers();
}
