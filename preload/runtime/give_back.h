/* Once tracking has stopped, the memory that it took goes back to the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Starts afresh, as a forked child must. */
void give_back_init(void);
/* As the collector thread, once tracking has stopped. What a thread is still using stays until a
 * later call. */
void give_back_now(void);
/* Whether that would make room for a request of the program's that has failed. Any thread. */
bool give_back_would_help(size_t bytes);

/* Around a use of the collector's memory or of stacks outside thread_enter. Any thread. */
void give_back_postpone(void);
void give_back_allow(void);
