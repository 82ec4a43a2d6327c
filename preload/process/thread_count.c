/* Python reads the count from /proc/self/stat, through stdio, straight after the fork. */
#include "preload/process/thread_count.h"

#include "preload/loader/symbols.h"
#include "preload/runtime/life.h"
#include "preload/runtime/service.h"
#include "preload/runtime/thread.h"

#include <stdio.h>

static __thread bool has_just_forked;

void thread_count_after_fork(void)
{
    has_just_forked = true;
}

/* Reads the line, and pushes it back with a count that is one lower. glibc takes back any number of
 * characters, and the stream stays the real file. */
static void leave_out_our_thread(FILE *file)
{
    enum { FIELDS_FROM_NAME_TO_COUNT = 18 };
    char line[1024];
    size_t length = fread(line, 1, sizeof line - 1, file);
    line[length] = 0;
    char *space = strrchr(line, ')');
    for (int field = 0; space && field <= FIELDS_FROM_NAME_TO_COUNT; field++)
        space = strchr(space + 1, ' ');
    if (space) {
        char *digit = space - 1;
        while (*digit == '0')
            *digit-- = '9';
        --*digit;
    }
    struct thread *thread = thread_enter();
    while (length)
        ungetc((unsigned char)line[--length], file);
    if (thread)
        thread_leave(thread);
}

static FILE *open_after_fork(typeof(fopen) *real, const char *path, const char *mode)
{
    has_just_forked = false;
    FILE *file = real(path, mode);
    if (file && strcmp(path, "/proc/self/stat") == 0 && *mode == 'r' && process_is_ours() &&
        service_has_thread())
        leave_out_our_thread(file);
    return file;
}

#define OPENING_HOOK(name)                                                                         \
    EXPORT FILE *name(const char *path, const char *mode)                                          \
    {                                                                                              \
        return has_just_forked ? open_after_fork(REAL(name), path, mode) : REAL(name)(path, mode); \
    }

OPENING_HOOK(fopen)
OPENING_HOOK(fopen64)
