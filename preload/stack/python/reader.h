/* Keeps the interpreter's finalisation from freeing a daemon thread's state while that thread reads
 * it. Each thread uses its own reader. */
#pragma once

#include "preload/stack/python/interpreter.h"
#include "preload/stack/python/release.h"

struct python_reader {
    _Atomic bool is_reading;
    bool is_first_thread;
    struct python_reader *next;
};

/* The reader must stay where it is until the process ends or forks. */
void python_reader_init(struct python_reader *reader);

/* Returns the calling thread's state, or NULL. Call python_reader_end in either case. `caller` is
 * the return address of the program's call.
 *
 * The reader announces itself and then looks for finalisation; the finaliser announces that and
 * then, in stack_before_release, looks for readers. So one of them sees the other. The first
 * thread is the one that finalises, and saves itself the fence. */
static inline void *python_reader_begin(struct python_reader *reader, uintptr_t caller)
{
    /* The loader allocates while it rebuilds the thread's table of thread-local storage, and would
     * corrupt the table if this_thread_state made it begin again. */
    if (code_range_has_call(interpreter.loader, caller))
        return NULL;
    if (reader->is_first_thread) {
        atomic_store_explicit(&reader->is_reading, true, memory_order_relaxed);
    } else {
        reader->is_reading = true;
        if (!stack_has_python_readers)
            stack_has_python_readers = true;
    }
    return interpreter.is_finalizing() ? NULL : interpreter.this_thread_state();
}

static inline void python_reader_end(struct python_reader *reader)
{
    atomic_store_explicit(&reader->is_reading, false, memory_order_release);
}
