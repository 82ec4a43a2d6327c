/* Keeps the collector thread's users and groups the same as the program's. libc does that only for
 * the threads that it knows of, and a thread left privileged would be a hole. Any program thread.
 */
#pragma once

#include <stdbool.h>

/* Before a call that changes them. True if credentials_follow must come after it. */
bool credentials_prepare(void);
void credentials_follow(void);
