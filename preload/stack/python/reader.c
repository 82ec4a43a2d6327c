#include "preload/stack/python/reader.h"

#include "collector/base/lock.h"
#include "common/system.h"

/* A reader that takes longer was left by a longjmp from a signal handler. */
enum { MAX_WAITS = 20000, WAIT_NS = 100000 };

_Atomic bool stack_has_python_readers;

static struct lock lock;
static struct python_reader *_Atomic readers;
static _Atomic uint32_t readers_generation;

void python_reader_init(struct python_reader *reader)
{
    lock_take(&lock);
    reader->next = readers_generation == fork_generation ? readers : NULL;
    readers = reader;
    readers_generation = fork_generation;
    lock_release(&lock);
}

void stack_wait_for_python_readers(void)
{
    if (!interpreter_is_loaded() || !interpreter.is_finalizing())
        return;
    atomic_thread_fence(memory_order_seq_cst);
    struct python_reader *reader = readers_generation == fork_generation ? readers : NULL;
    for (int waits = 0; reader; reader = reader->next)
        for (; reader->is_reading && waits < MAX_WAITS; waits++)
            SYS(nanosleep, &(struct timespec){.tv_nsec = WAIT_NS}, NULL);
    stack_has_python_readers = false;
}
