/* Python reads the count from /proc/self/stat, through stdio, straight after the fork. */
#include "preload/process/thread_count.h"

#include "preload/loader/symbols.h"
#include "preload/process/service.h"
#include "preload/process/start.h"

#include <stdio.h>

static __thread bool has_just_forked;

void thread_count_after_fork(void)
{
    has_just_forked = true;
}

static FILE *open_after_fork(typeof(fopen) *real, const char *path, const char *mode)
{
    has_just_forked = false;
    FILE *file = real(path, mode);
    if (file && strcmp(path, "/proc/self/stat") == 0 && *mode == 'r' && process_is_ours()) {
        service_pause();
        ungetc(getc(file), file); /* the kernel makes the whole line at the first read */
        service_resume();
    }
    return file;
}

#define OPENING_HOOK(name)                                                                         \
    EXPORT FILE *name(const char *path, const char *mode)                                          \
    {                                                                                              \
        return has_just_forked ? open_after_fork(REAL(name), path, mode) : REAL(name)(path, mode); \
    }

OPENING_HOOK(fopen)
OPENING_HOOK(fopen64)
