/* Gives a deadline to system calls that have none, such as those on a hung file system, by making
 * them on a thread that can be left behind. Any thread. */
#pragma once

#include <stddef.h>

/* Returns the result of `work`, or -ETIMEDOUT. It gets a copy of the argument and a small stack,
 * and may use no thread-local state. Where no thread can be made, it runs on the caller's. */
int errand_run(int (*work)(void *), void *argument, size_t bytes);
