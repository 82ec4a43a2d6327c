/* What stack.c and earned.c share: one thread's walker, and the steps of taking a stack. */
#pragma once

#include "preload/stack/budget.h"
#include "preload/stack/chain.h"
#include "preload/stack/holdings.h"
#include "preload/stack/python/reader.h"
#include "preload/stack/stack.h"

struct stack_walker {
    struct python_reader reader;
    struct sample_clock clock;
    struct native_stack native;
    struct readable_frames readable;
    struct chain chain;
};

/* A stack that has been walked, and perhaps not stored. */
struct walked {
    uint64_t key, python_key; /* fingerprints of all its frames, and of Python's */
    const void *thread_state; /* NULL if it has no Python frames */
};

/* From the fingerprint of a whole stack to its id. */
extern struct memo stack_memo;
extern _Atomic bool stack_uses_libunwind;

/* The thread's Python frames can be read until walk_end. */
static inline __attribute__((always_inline)) struct walked walk_begin(struct stack_walker *walker,
                                                                      struct stack_start start)
{
    struct native_stack *native = &walker->native;
    if (__builtin_expect(atomic_load_explicit(&stack_uses_libunwind, memory_order_acquire), 0))
        libunwind_walk(native, start);
    else
        fast_walk(native, start);

    const struct native_frame *leaf = &native->frames[native->count];
    struct walked walked = {.key = leaf->key};
    bool is_whole = native->end == END_ROOT && native->count <= native->window;
    bool may_have_python = leaf->under_python || (!is_whole && interpreter_is_loaded());
    /* A signal can stop the interpreter with its frames half made. */
    if (!may_have_python || native->is_interrupted)
        return walked;
    while (!leaf->location && leaf > native->frames + 1) /* our own */
        leaf--;
    if ((walked.thread_state = python_reader_begin(&walker->reader, leaf->pc))) {
        size_t most = python_frame_limit(&interpreter.layout, native->window);
        walked.key += walked.python_key = python_key(walked.thread_state, most);
    }
    return walked;
}

static inline void walk_end(struct stack_walker *walker)
{
    python_reader_end(&walker->reader);
}

/* Stores the whole stack, and charges the account if it is new. 0 when there is no memory. */
uint32_t walk_store(struct stack_walker *walker, struct walked walked, enum account account);
/* The stack of all that cannot have their own. It adds a note. */
__attribute__((cold)) uint32_t stack_overflow(void);
