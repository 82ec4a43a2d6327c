/* Hands a forked child its parent's estate; see collector/resident/estate.h. The handlers for
 * pthread_atfork, on the thread that forks. */
#pragma once

void bequest_prepare(void);
void bequest_drop(void);
void bequest_accept(void);
