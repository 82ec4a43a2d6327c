/* A program thread's way into the profiler: its ring and its stack walker. Each thread uses its
 * own. Nothing here changes errno. */
#pragma once

#include "collector/inlet/inlet.h"
#include "preload/stack/stack.h"

enum thread_state {
    THREAD_NEW, /* also what a forked child reads */
    THREAD_READY,
    THREAD_INSIDE,
    THREAD_RETIRED, /* tracking has stopped */
};

struct thread {
    enum thread_state state;
    int id; /* the kernel's */
    /* It is inside an allocating call of CUDA, and what the driver maps now is that block. */
    bool is_allocating_for_cuda;
    bool has_lost_slots; /* only its first page is left */
    struct stack_walker *walker;
    struct ring ring;
};

/* Never NULL: it starts at a shared object that stays THREAD_NEW. */
extern __thread struct thread *this_thread;

struct thread *thread_enter_slowly(void);
/* NULL unless the calling thread is inside the profiler, and has a ring. */
struct thread *thread_current(void);
/* Makes the calling thread count as inside the profiler for good. */
void thread_hide(void);
/* For a forked child, whose rings are gone. */
void threads_forget(void);
void thread_forget_own(void);

/* The memory of all rings. */
size_t threads_bytes(void);
/* Once tracking has stopped, unmaps the ring of each thread that is outside the profiler. True if
 * all are. */
bool threads_give_back(void);

/* A thread is marked before it looks for a failure, so that threads_give_back cannot miss it. */
static inline struct thread *thread_mark_inside(struct thread *thread)
{
    thread->state = THREAD_INSIDE;
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(!atomic_load_explicit(&inlet_flags.failure, memory_order_relaxed), 1))
        return thread;
    thread->state = THREAD_RETIRED;
    return NULL;
}

/* Starts the profiler if need be. NULL if it is off or has stopped, or this thread is inside it
 * already. Until thread_leave, every hook lets this thread's calls pass unseen. */
static inline struct thread *thread_enter(void)
{
    struct thread *thread = this_thread;
    if (__builtin_expect(thread->state != THREAD_READY, 0))
        return thread_enter_slowly();
    return thread_mark_inside(thread);
}

static inline void thread_leave(struct thread *thread)
{
    INVARIANT(thread->state != THREAD_READY);
    atomic_signal_fence(memory_order_seq_cst);
    thread->state = THREAD_READY;
}

static inline uint32_t thread_stack(struct thread *thread, struct stack_start start)
{
    return stack_take(thread->walker, start);
}

/* Stamps and publishes an event. `payload` holds action.payload_bytes bytes. */
static inline void thread_push(struct thread *thread, struct memory_action action,
                               const void *payload)
{
    INVARIANT(thread == this_thread && thread->state == THREAD_INSIDE);
    inlet_push(&thread->ring, action, payload, STAMP_OWN);
}

/* The same for events that come by the million, and whose time may be a millisecond early. */
static inline __attribute__((always_inline)) void
thread_push_cheaply(struct thread *thread, struct memory_action action, const void *payload)
{
    inlet_push(&thread->ring, action, payload, STAMP_SHARED);
}
