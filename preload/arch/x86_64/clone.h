/* Threads and processes that libc does not know of. Any thread. */
#pragma once

#include <stddef.h>

/* Runs `function` on a new stack, and ends that task with its result. Returns the task's id, or a
 * negative errno. */
long clone_and_call(unsigned long flags, void *stack_top, void *id_word, void *thread_pointer,
                    int (*function)(void *), void *argument);

/* The room that a bare thread needs for its control block and for the thread-local variables of
 * two modules, each named by one that the calling thread has. */
size_t thread_storage_bytes(const void *variable, const void *other);
/* Fills in the control block, and returns the thread pointer. */
void *thread_storage_init(char *storage, size_t bytes);
