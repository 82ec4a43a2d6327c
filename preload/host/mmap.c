/* The program's own anonymous mappings, and its shared memory. libc's malloc, thread stacks and
 * loader pass no hook. */
#include "preload/host/mmap.h"

#include "collector/base/pages.h"
#include "preload/host/allocator.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/recorder.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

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

#define ENTER() enter(caller.code)
#define FORWARD(name, ...)                                                             \
    (caller.is_raw ? (typeof(name(__VA_ARGS__)))REAL(syscall)(SYS_##name, __VA_ARGS__) \
                   : REAL(name)(__VA_ARGS__))
#define STACK_OF(action) \
    stack_take_host(thread->walker, caller.start, (void *)(action).address, (action).bytes)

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
    if (action.type == MMAP_UNMAP || action.type == MMAP_DETACH) {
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

/* A file of /dev/shm or another tmpfs, or a memfd. Devices lie on a tmpfs too. */
static bool is_in_memory(int file)
{
    struct statfs system = {0};
    struct stat status = {0};
    return SYS(fstatfs, file, &system) == 0 &&
           (system.f_type == TMPFS_MAGIC || system.f_type == HUGETLBFS_MAGIC) &&
           SYS(fstat, file, &status) == 0 && S_ISREG(status.st_mode);
}

static enum action_type mapping_type(const struct thread *thread, int protection, int flags,
                                     int file)
{
    if (flags & MAP_ANONYMOUS)
        return protection == PROT_NONE || thread->is_allocating_for_cuda ? MMAP_RESERVE : MMAP_MAP;
    /* Any other file only replaces whatever was there. */
    return flags & MAP_SHARED && !thread->is_allocating_for_cuda && is_in_memory(file) ? MMAP_SHARE
                                                                                       : MMAP_UNMAP;
}

void *traced_mmap(struct mapping_caller caller, void *hint, size_t length, int protection,
                  int flags, int file, off_t offset)
{
    struct thread *thread = flags & (MAP_ANONYMOUS | MAP_FIXED | MAP_SHARED) ? ENTER() : NULL;
    void *start = FORWARD(mmap, hint, length, protection, flags, file, offset);
    if (thread && start != MAP_FAILED) {
        struct memory_action action =
            range(mapping_type(thread, protection, flags, file), start, length);
        if (action.type == MMAP_MAP || action.type == MMAP_SHARE)
            action.stack = STACK_OF(action);
        push(thread, action);
    }
    if (thread)
        thread_leave(thread);
    return should_retry(start, length)
               ? FORWARD(mmap, hint, length, protection, flags, file, offset)
               : start;
}

int traced_munmap(struct mapping_caller caller, void *start, size_t length)
{
    stack_before_release();
    struct thread *thread = is_range(start, length) ? ENTER() : NULL;
    if (!thread)
        return FORWARD(munmap, start, length);
    push(thread, range(MMAP_UNMAP, start, length));
    int result = FORWARD(munmap, start, length);
    if (result != 0)
        push(thread, range(MMAP_RESTORE, start, length));
    thread_leave(thread);
    return result;
}

void *traced_mremap(struct mapping_caller caller, void *old, size_t old_length, size_t length,
                    int flags, void *target)
{
    struct thread *thread = is_range(old, old_length) ? ENTER() : NULL;
    if (thread)
        push(thread, range(MMAP_UNMAP, old, old_length));
    void *start = FORWARD(mremap, old, old_length, length, flags, target);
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
        return FORWARD(mremap, old, old_length, length, flags, target);
    return start;
}

int traced_mprotect(struct mapping_caller caller, void *start, size_t length, int protection)
{
    int result = FORWARD(mprotect, start, length, protection);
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

void *traced_shmat(struct mapping_caller caller, int id, const void *hint, int flags)
{
    struct thread *thread = ENTER();
    void *start = FORWARD(shmat, id, hint, flags);
    struct shmid_ds segment = {0};
    if (thread && start != MAP_FAILED && SYS(shmctl, id, IPC_STAT, &segment) == 0) {
        struct memory_action action = range(MMAP_SHARE, start, segment.shm_segsz);
        action.stack = STACK_OF(action);
        push(thread, action);
    }
    if (thread)
        thread_leave(thread);
    return start;
}

int traced_shmdt(struct mapping_caller caller, const void *start)
{
    struct thread *thread = ENTER();
    if (!thread)
        return FORWARD(shmdt, start);
    push(thread, range(MMAP_DETACH, start, 0));
    int result = FORWARD(shmdt, start);
    if (result != 0)
        push(thread, range(MMAP_RESTORE, start, 0));
    thread_leave(thread);
    return result;
}

EXPORT void *mmap(void *hint, size_t length, int protection, int flags, int file, off_t offset)
{
    return traced_mmap(MAPPING_CALLER(false), hint, length, protection, flags, file, offset);
}

EXPORT __attribute__((alias("mmap"))) typeof(mmap64) mmap64;

EXPORT int munmap(void *start, size_t length)
{
    return traced_munmap(MAPPING_CALLER(false), start, length);
}

EXPORT void *mremap(void *old, size_t old_length, size_t length, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    return traced_mremap(MAPPING_CALLER(false), old, old_length, length, flags, target);
}

EXPORT int mprotect(void *start, size_t length, int protection)
{
    return traced_mprotect(MAPPING_CALLER(false), start, length, protection);
}

EXPORT void *shmat(int id, const void *hint, int flags)
{
    return traced_shmat(MAPPING_CALLER(false), id, hint, flags);
}

EXPORT int shmdt(const void *start)
{
    return traced_shmdt(MAPPING_CALLER(false), start);
}
