/* The allocator behind our hooks, and the events that describe its work. Any thread. */
#pragma once

#include "collector/inlet/sampling.h"
#include "preload/host/sampler.h"
#include "preload/runtime/thread.h"
#include "preload/stack/holdings.h"
#include "preload/stack/python/release.h"

#include <malloc.h>
#include <stdlib.h>

#define ALLOCATOR_FUNCTIONS(X) \
    X(malloc)                  \
    X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) X(pvalloc) X(free)

/* Filled in once allocator_enter has been called. */
extern struct allocator {
#define X(name) typeof(name) *name;
    ALLOCATOR_FUNCTIONS(X)
#undef X
} allocator;

/* During start-up, once the settings are read. */
void host_init(void);
/* Notes what the hooks cannot see in this process. Between thread_enter and thread_leave. */
void host_note_blind_spots(void);

void allocator_find(void);
/* True for code of an allocator other than libc's, whose mappings are not the program's. */
bool allocator_contains(const void *code);

static inline struct thread *allocator_enter(void)
{
    if (__builtin_expect(!allocator.free, 0))
        allocator_find();
    return thread_enter();
}

static inline __attribute__((always_inline)) void push_host(struct thread *thread,
                                                            enum action_type type,
                                                            const void *block, uint64_t bytes,
                                                            uint32_t stack)
{
    if (type != HOST_FREE && sampler.mode == HOST_SAMPLED)
        sample_filter_add((uintptr_t)block, 1);
    if (type == HOST_FREE)
        holdings_remove(block);
    struct memory_action action = {
        .type = type, .address = (uintptr_t)block, .bytes = bytes, .stack = stack};
    thread_push_cheaply(thread, action, NULL);
}

static inline __attribute__((always_inline)) void
push_host_alloc(struct thread *thread, const void *block, size_t bytes, struct stack_start start)
{
    push_host(thread, HOST_ALLOC, block, bytes,
              stack_take_host(thread->walker, start, block, bytes));
}

/* What passes between operator new and a malloc that it calls. */
extern __thread struct new_call {
    bool is_waiting; /* for the next malloc */
    size_t asked_bytes, most_bytes;
    const void *block; /* that malloc's, if it was the operator's */
} new_call;

/* Returns the size to record. The next malloc need not be the operator's: one that fails runs the
 * program's new handler, and allocates an exception. */
static inline size_t new_call_meet(const void *block, size_t bytes)
{
    new_call.is_waiting = false;
    if (bytes < new_call.asked_bytes || bytes > new_call.most_bytes)
        return bytes;
    new_call.block = block;
    return new_call.asked_bytes;
}
