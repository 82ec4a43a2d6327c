/* Gives each thread a ring. An ended thread is recognised by asking the kernel, not by a key
 * destructor, since other destructors and libc itself still allocate and free after ours. */
#include "preload/runtime/thread.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "preload/runtime/life.h"

#include <errno.h>

/* Rings examined for each new thread. With n, at most about one ring in n lies unused. */
enum { REUSE_TRIES = 8 };

/* Never written: only their states are read. */
static const enum thread_state state_new __attribute__((aligned(64))) = THREAD_NEW;
static const enum thread_state state_inside __attribute__((aligned(64))) = THREAD_INSIDE;
static const enum thread_state state_retired __attribute__((aligned(64))) = THREAD_RETIRED;

__thread struct thread *this_thread = (struct thread *)&state_new;

static struct lock reuse_lock;
static struct ring *reuse_cursor;

void threads_forget(void)
{
    reuse_cursor = NULL;
}

void thread_forget_own(void)
{
    this_thread = (struct thread *)&state_new;
}

void thread_hide(void)
{
    this_thread = (struct thread *)&state_inside;
}

struct thread *thread_current(void)
{
    bool has_ring = this_thread->state == THREAD_INSIDE && (void *)this_thread != &state_inside;
    return has_ring ? this_thread : NULL;
}

static struct thread *owner_of(struct ring *ring)
{
    return (void *)((char *)ring - offsetof(struct thread, ring));
}

size_t threads_bytes(void)
{
    const struct ring *newest = inlet_rings();
    return newest ? (newest->number + 1) * sizeof(struct thread) : 0;
}

bool threads_give_back(void)
{
    bool have_left = true;
    for (struct ring *ring = inlet_rings(); ring; ring = ring->next) {
        struct thread *thread = owner_of(ring);
        if (__atomic_load_n(&thread->state, __ATOMIC_ACQUIRE) == THREAD_INSIDE)
            have_left = false;
        else if (!thread->has_lost_slots)
            thread->has_lost_slots =
                pages_remap(thread, sizeof *thread, offsetof(struct thread, ring.slots));
    }
    return have_left;
}

static struct thread *reuse(int pid, int id)
{
    struct thread *found = NULL;
    lock_take(&reuse_lock);
    for (int tries = 0; tries < REUSE_TRIES && !found; tries++) {
        reuse_cursor = reuse_cursor && reuse_cursor->next ? reuse_cursor->next : inlet_rings();
        if (!reuse_cursor)
            break;
        struct thread *thread = owner_of(reuse_cursor);
        if (thread->id == id || SYS(tgkill, pid, thread->id, 0) == -ESRCH) {
            found = thread;
            found->id = id;
        }
    }
    lock_release(&reuse_lock);
    return found;
}

static struct thread *create(int id)
{
    struct thread *thread = pages_map(sizeof *thread, PAGES_WIPED);
    if (!thread)
        return NULL;
    thread->walker = stack_walker_create();
    if (!thread->walker) {
        pages_unmap(thread, sizeof *thread);
        return NULL;
    }
    thread->id = id;
    inlet_add_ring(&thread->ring);
    return thread;
}

struct thread *thread_enter_slowly(void)
{
    if (this_thread->state != THREAD_NEW)
        return NULL;
    thread_hide();
    if (!process_start()) {
        thread_forget_own();
        return NULL;
    }
    int id = SYS(gettid);
    struct thread *thread = inlet_flags.failure ? NULL : reuse(SYS(getpid), id) ?: create(id);
    if (!thread || !thread_mark_inside(thread)) {
        inlet_fail(ENOMEM);
        this_thread = (struct thread *)&state_retired;
        return NULL;
    }
    this_thread = thread;
    stack_walker_adopt(thread->walker);
    thread_push(thread, (struct memory_action){.type = THREAD_START, .address = id}, NULL);
    process_adopt_thread();
    return thread;
}
