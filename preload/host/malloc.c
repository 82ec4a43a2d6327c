/* The malloc family. Each hook is a fast path for calls that are not recorded, and a jump to a slow
 * one, which therefore starts its stack at the program's own call. */
#include "preload/host/allocator.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/recorder.h"

#include <errno.h>

#define SLOW_PATH static __attribute__((noinline))

static inline __attribute__((always_inline)) void
finish_alloc(struct thread *thread, void *block, size_t bytes, struct stack_start start)
{
    size_t asked = new_call.is_waiting ? new_call_meet(block, bytes) : bytes;
    if (sampler_takes(bytes) && block)
        push_host_alloc(thread, block, asked, start);
    thread_leave(thread);
}

#define ALLOC_HOOK(name, parameters, arguments, bytes)         \
    SLOW_PATH void *name##_slowly parameters                   \
    {                                                          \
        struct thread *thread = allocator_enter();             \
        void *block = allocator.name arguments;                \
        if (thread)                                            \
            finish_alloc(thread, block, bytes, STACK_START()); \
        if (!block && recorder_make_room(bytes))               \
            return allocator.name arguments;                   \
        return block;                                          \
    }                                                          \
    EXPORT void *name parameters                               \
    {                                                          \
        if (sampler_skips(bytes))                              \
            return allocator.name arguments;                   \
        return name##_slowly arguments;                        \
    }

ALLOC_HOOK(malloc, (size_t size), (size), size)
ALLOC_HOOK(calloc, (size_t count, size_t size), (count, size), count *size)
ALLOC_HOOK(aligned_alloc, (size_t alignment, size_t size), (alignment, size), size)
ALLOC_HOOK(memalign, (size_t alignment, size_t size), (alignment, size), size)
ALLOC_HOOK(valloc, (size_t size), (size), size)
ALLOC_HOOK(pvalloc, (size_t size), (size), size)

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (sampler_skips(size))
        return allocator.posix_memalign(block, alignment, size);
    struct thread *thread = allocator_enter();
    int error = allocator.posix_memalign(block, alignment, size);
    if (thread)
        finish_alloc(thread, error ? NULL : *block, size, STACK_START());
    if (error == ENOMEM && recorder_make_room(size))
        return allocator.posix_memalign(block, alignment, size);
    return error;
}

SLOW_PATH void free_slowly(void *block)
{
    struct thread *thread = allocator_enter();
    if (thread) {
        push_host(thread, HOST_FREE, block, 0, 0);
        thread_leave(thread);
    }
    allocator.free(block);
}

EXPORT void free(void *block)
{
    stack_before_release();
    if (!sampler_may_know(block))
        allocator.free(block);
    else if (block)
        free_slowly(block);
}

static void *realloc_again(void *old, size_t size)
{
    return recorder_make_room(size) ? allocator.realloc(old, size) : NULL;
}

SLOW_PATH void *realloc_slowly(void *old, size_t size, bool is_skipped)
{
    struct thread *thread = allocator_enter();
    if (!thread)
        return allocator.realloc(old, size) ?: realloc_again(old, size);
    bool is_released = old && sampler_may_know(old);
    if (is_released)
        push_host(thread, HOST_FREE, old, true, 0);
    void *block = allocator.realloc(old, size);
    /* With a size of 0, NULL means that the block was freed. */
    if (is_released && !block && size)
        push_host(thread, HOST_RESTORE, old, 0, 0);
    if (is_skipped)
        thread_leave(thread);
    else
        finish_alloc(thread, block, size, STACK_START());
    return block ?: realloc_again(old, size);
}

EXPORT void *realloc(void *old, size_t size)
{
    bool is_skipped = sampler_skips(size);
    if (is_skipped && !sampler_may_know(old))
        return allocator.realloc(old, size);
    return realloc_slowly(old, size, is_skipped);
}

/* These three go to whichever realloc and free the program uses, as libc's own do. */
EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    if (__builtin_mul_overflow(count, size, &size)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(old, size);
}

EXPORT void free_sized(void *block, size_t size);
EXPORT void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}
