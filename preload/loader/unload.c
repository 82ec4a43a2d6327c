#include "preload/loader/unload.h"

#include "collector/base/lock.h"
#include "preload/loader/symbols.h"

#include <dlfcn.h>

_Atomic uint64_t unload_state = UNLOAD_EPOCH_STEP;

/* The process in which the running calls were counted. */
static _Atomic uint32_t counted_generation;

/* The threads that were closing something at a fork do not exist in the child. */
static void forget_parents_calls(void)
{
    static struct lock lock;
    if (counted_generation == fork_generation)
        return;
    lock_take(&lock);
    if (counted_generation != fork_generation) {
        unload_state += UNLOAD_EPOCH_STEP - unload_state % UNLOAD_EPOCH_STEP;
        counted_generation = fork_generation;
    }
    lock_release(&lock);
}

uint64_t unload_epoch_while_closing(void)
{
    forget_parents_calls();
    return UNLOAD_IN_PROGRESS;
}

void unload_noticed(void)
{
    unload_state += UNLOAD_EPOCH_STEP;
}

EXPORT int dlclose(void *handle)
{
    forget_parents_calls();
    uint32_t generation = fork_generation;
    unload_state++;
    int result = REAL(dlclose)(handle);
    /* A destructor may have forked. */
    unload_state += UNLOAD_EPOCH_STEP - (generation == fork_generation);
    return result;
}
