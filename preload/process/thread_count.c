/* Python reads the count from /proc/self/stat, through stdio, straight after the fork. */
#include "preload/process/thread_count.h"

#include "preload/loader/symbols.h"
#include "preload/loader/unload.h"
#include "preload/runtime/life.h"
#include "preload/runtime/service.h"
#include "preload/runtime/thread.h"
#include "preload/stack/modules/modules.h"

#include <stdio.h>

static __thread bool has_just_forked;

void thread_count_after_fork(void)
{
    has_just_forked = true;
}

/* dladdr would wait for the loader's lock while the caller holds the GIL. */
static __attribute__((noinline)) bool is_in_python(const void *address)
{
    static const char marker[] = "PyOS_AfterFork_Parent";
    struct thread *thread = thread_enter();
    /* Once tracking has stopped, the list of modules is gone. */
    if (!thread)
        return symbol_first(marker).address;
    struct module_cache cache = {.epoch = unload_epoch()};
    const struct module *module = modules_find(&cache, (uintptr_t)address);
    thread_leave(thread);
    return module && symbol_in(module->map, marker);
}

/* Reads the line into the stream's buffer, and lowers the count there. */
static void leave_out_our_thread(FILE *file)
{
    enum { FIELDS_FROM_NAME_TO_COUNT = 18 };
    if (ungetc(getc(file), file) == EOF)
        return;
    char *end = file->_IO_read_end, *space = NULL;
    for (char *next = file->_IO_read_ptr; next < end; next++)
        space = *next == ')' ? next : space;
    for (int field = 0; space && field <= FIELDS_FROM_NAME_TO_COUNT; field++)
        space = memchr(space + 1, ' ', end - space - 1);
    if (!space)
        return;
    char *digit = space - 1;
    while (*digit == '0')
        *digit-- = '9';
    --*digit;
}

static FILE *open_after_fork(typeof(fopen) *real, const char *path, const char *mode,
                             const void *caller)
{
    has_just_forked = false;
    FILE *file = real(path, mode);
    if (file && strcmp(path, "/proc/self/stat") == 0 && process_is_ours() && service_has_thread() &&
        is_in_python(caller))
        leave_out_our_thread(file);
    return file;
}

#define OPENING_HOOK(name)                                                                \
    EXPORT FILE *name(const char *path, const char *mode)                                 \
    {                                                                                     \
        return has_just_forked                                                            \
                   ? open_after_fork(REAL(name), path, mode, __builtin_return_address(0)) \
                   : REAL(name)(path, mode);                                              \
    }

OPENING_HOOK(fopen)
OPENING_HOOK(fopen64)
