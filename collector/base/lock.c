#include "collector/base/lock.h"

#include "common/patience.h"
#include "common/system.h"

#include <errno.h>
#include <linux/futex.h>

/* A held lock's word is its holder's fork generation, shifted over this bit. */
enum { CONTENDED = 1 };

uint32_t fork_generation = 1;

void futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    struct timespec timeout = {timeout_ns / 1000000000, timeout_ns % 1000000000};
    if (SYS(futex, word, FUTEX_WAIT_PRIVATE, expected, &timeout) == -ETIMEDOUT)
        system_take_fatal_signals();
}

void futex_wake(_Atomic uint32_t *word, int waiters)
{
    SYS(futex, word, FUTEX_WAKE_PRIVATE, waiters);
}

bool lock_try(struct lock *lock)
{
    uint32_t word = atomic_load_explicit(&lock->word, memory_order_relaxed);
    return word >> 1 != fork_generation &&
           atomic_compare_exchange_strong(&lock->word, &word, fork_generation << 1);
}

void lock_take(struct lock *lock)
{
    for (int spin = 0; spin < 32; spin++) {
        if (lock_try(lock))
            return;
        spin_pause();
    }
    uint32_t held = fork_generation << 1 | CONTENDED;
    while (atomic_exchange(&lock->word, held) >> 1 == fork_generation)
        futex_wait(&lock->word, held, ROUND_NS);
}

void lock_release(struct lock *lock)
{
    if (atomic_exchange(&lock->word, 0) & CONTENDED)
        futex_wake(&lock->word, 1);
}

uint64_t lock_take_masked(struct lock *lock)
{
    uint64_t mask = system_block_signals();
    lock_take(lock);
    return mask;
}

void lock_release_masked(struct lock *lock, uint64_t mask)
{
    lock_release(lock);
    system_restore_signals(mask);
}
