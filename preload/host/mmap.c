/* The program's own anonymous mappings. libc's malloc, thread stacks and loader pass no hook. */
#include "collector/base/pages.h"
#include "preload/host/allocator.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/recorder.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

static struct thread *enter(const void *caller)
{
    struct thread *thread = allocator_enter();
    if (thread && (sampler.mode == HOST_OFF || allocator_contains(caller))) {
        thread_leave(thread);
        return NULL;
    }
    return thread;
}

#define ENTER() enter(__builtin_return_address(0))
#define STACK_OF(action) \
    stack_take_host(thread->walker, STACK_START(), (void *)(action).address, (action).bytes)

static struct memory_action range(enum action_type type, const void *start, size_t length)
{
    return (struct memory_action){
        .type = type,
        .address = (uintptr_t)start,
        .bytes = page_round_up(length),
    };
}

static void push(struct thread *thread, struct memory_action action)
{
    if (action.type == MMAP_UNMAP) {
        holdings_remove((void *)action.address);
        stack_walker_unmapping(thread->walker);
    }
    thread_push(thread, action, NULL);
}

/* A range that the kernel is sure to refuse must not be taken out even for a moment. */
static bool is_range(const void *start, size_t length)
{
    return (uintptr_t)start % page_bytes() == 0 && length < (size_t)1 << ARCH_ADDRESS_BITS;
}

static bool should_retry(const void *result, size_t added_bytes)
{
    return result == MAP_FAILED && errno == ENOMEM && recorder_make_room(added_bytes);
}

EXPORT void *mmap(void *hint, size_t length, int protection, int flags, int file, off_t offset)
{
    struct thread *thread = flags & (MAP_ANONYMOUS | MAP_FIXED) ? ENTER() : NULL;
    void *start = REAL(mmap)(hint, length, protection, flags, file, offset);
    if (thread && start != MAP_FAILED) {
        struct memory_action action = range(MMAP_MAP, start, length);
        if (!(flags & MAP_ANONYMOUS))
            action.type = MMAP_UNMAP; /* a file has replaced whatever was there */
        else if (protection == PROT_NONE || thread->is_allocating_for_cuda)
            action.type = MMAP_RESERVE;
        else
            action.stack = STACK_OF(action);
        push(thread, action);
    }
    if (thread)
        thread_leave(thread);
    return should_retry(start, length) ? REAL(mmap)(hint, length, protection, flags, file, offset)
                                       : start;
}

EXPORT __attribute__((alias("mmap"))) typeof(mmap64) mmap64;

EXPORT int munmap(void *start, size_t length)
{
    stack_before_release();
    struct thread *thread = is_range(start, length) ? ENTER() : NULL;
    if (!thread)
        return REAL(munmap)(start, length);
    push(thread, range(MMAP_UNMAP, start, length));
    int result = REAL(munmap)(start, length);
    if (result != 0)
        push(thread, range(MMAP_RESTORE, start, length));
    thread_leave(thread);
    return result;
}

EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);

    struct thread *thread = is_range(old, old_length) ? ENTER() : NULL;
    if (thread)
        push(thread, range(MMAP_UNMAP, old, old_length));
    void *start = REAL(mremap)(old, old_length, length, flags, target);
    if (thread && start != MAP_FAILED) {
        struct memory_action action = range(MMAP_REMAP, start, length);
        action.stack = STACK_OF(action);
        push(thread, action);
    }
    if (thread && (start == MAP_FAILED || flags & MREMAP_DONTUNMAP))
        push(thread, range(MMAP_RESTORE, old, old_length));
    if (thread)
        thread_leave(thread);
    if (length > old_length && should_retry(start, length - old_length))
        return REAL(mremap)(old, old_length, length, flags, target);
    return start;
}

EXPORT int mprotect(void *start, size_t length, int protection)
{
    int result = REAL(mprotect)(start, length, protection);
    struct thread *thread = result == 0 ? ENTER() : NULL;
    if (thread) {
        bool is_accessible = protection != PROT_NONE && !thread->is_allocating_for_cuda;
        struct memory_action action = range(MMAP_PROTECT, start, length);
        action.stack = is_accessible ? STACK_OF(action) : 0;
        action.payload_bytes = sizeof is_accessible;
        thread_push(thread, action, &is_accessible);
        thread_leave(thread);
    }
    return result;
}
