/* The word follows the kernel's rules for a priority-inheriting futex. The kernel changes it only
 * while there are waiters. */
#include "collector/base/long_lock.h"

#include "common/system.h"

#include <errno.h>
#include <linux/futex.h>

static bool exchange(struct long_lock *lock, uint32_t from, uint32_t to)
{
    return atomic_compare_exchange_strong(&lock->word, &from, to);
}

bool long_lock_take(struct long_lock *lock, uint64_t timeout_ns)
{
    enum { POLL_NS = 250000 };
    int own = (int)SYS(gettid);
    for (uint64_t waited_ns = 0; waited_ns < timeout_ns; waited_ns += POLL_NS) {
        if (exchange(lock, 0, own))
            return true;
        uint64_t end_ns = system_clock_ns(CLOCK_REALTIME) + timeout_ns - waited_ns;
        struct timespec end = {end_ns / 1000000000, end_ns % 1000000000};
        long error = SYS(futex, &lock->word, FUTEX_LOCK_PI_PRIVATE, 0, &end);
        if (long_lock_holder(lock) == own)
            return true;
        if (error == -ETIMEDOUT)
            break;
        /* The holder has died, or a sandbox refuses this kind of futex. */
        SYS(nanosleep, &(struct timespec){.tv_nsec = POLL_NS}, NULL);
    }
    system_take_fatal_signals();
    return false;
}

void long_lock_release(struct long_lock *lock)
{
    /* This read is a write too, which publishes the holder's work to whomever the kernel picks. */
    uint32_t word = atomic_fetch_add(&lock->word, 0);
    if (!exchange(lock, word & FUTEX_TID_MASK, 0))
        SYS(futex, &lock->word, FUTEX_UNLOCK_PI_PRIVATE);
}

void long_lock_impose(struct long_lock *lock, int thread)
{
    exchange(lock, 0, thread);
}

int long_lock_holder(struct long_lock *lock)
{
    return (int)(lock->word & FUTEX_TID_MASK);
}

bool long_lock_was_orphaned(struct long_lock *lock)
{
    return lock->word & FUTEX_OWNER_DIED;
}
