/* A mutex and a futex that need no libc thread state. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Zero is free. In a forked child every lock is free again, so what one guards must be either
 * sound at every store or thrown away by the child. */
struct lock {
    _Atomic uint32_t word;
};

void lock_take(struct lock *lock);
bool lock_try(struct lock *lock);
void lock_release(struct lock *lock);
/* These block signals meanwhile. A handler could want the lock again, or never return: a garbage
 * collector's parks the thread. */
uint64_t lock_take_masked(struct lock *lock);
void lock_release_masked(struct lock *lock, uint64_t mask);

/* Rises in each forked child: state tagged with an older value is the parent's. Never 0. */
extern uint32_t fork_generation;

/* Returns when woken, when *word is not `expected`, or after timeout_ns. A fatal signal that we
 * have held back then ends the process. */
void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void futex_wake(_Atomic uint32_t *word, int waiters);
