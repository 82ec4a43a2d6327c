/* A lock that may be held for long. A waiter can give up, and meanwhile lends its priority to the
 * holder, so that a real-time thread is not kept waiting by threads that rank below it. Any thread.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is free, and a forked child must make it so. */
struct long_lock {
    _Atomic uint32_t word;
};

/* False after `timeout_ns`. A fatal signal that has come meanwhile then ends the process. */
bool long_lock_take(struct long_lock *lock, uint64_t timeout_ns);
void long_lock_release(struct long_lock *lock);
/* Makes another thread the holder if the lock is free. */
void long_lock_impose(struct long_lock *lock, int thread);
/* The kernel's id of the thread, or 0. */
int long_lock_holder(struct long_lock *lock);
/* For the holder: true if the last one died with it. */
bool long_lock_was_orphaned(struct long_lock *lock);
