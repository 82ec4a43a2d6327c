/* Threads and processes that libc does not know of. Any thread. */
#pragma once

#include <stddef.h>

/* Runs `function` on a new stack, and ends that task with its result. Returns the task's id, or a
 * negative errno. */
long clone_and_call(unsigned long flags, void *stack_top, void *id_word, void *thread_pointer,
                    int (*function)(void *), void *argument);

/* How far below the thread pointer a thread-local variable of the calling thread lies. */
size_t thread_local_depth(const void *variable);
/* Fills in the control block that lies at a new thread pointer, which has a page to itself. */
void thread_pointer_init(void *thread_pointer);
