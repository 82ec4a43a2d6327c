/* Thread-local storage for a thread that libc does not know of. Any thread. */
#pragma once

#include <stddef.h>

/* The room that a bare thread needs for its control block and for the thread-local variables of
 * two modules, each named by one that the calling thread has. */
size_t thread_storage_bytes(const void *variable, const void *other);
/* Fills in the control block, and returns the thread pointer. */
void *thread_storage_init(char *storage, size_t bytes);
