/* Another preload, whose string functions work only on a thread that libc made. */
#include "tests/preload/process/programs/common.h"

static void require_a_real_thread(void)
{
    clockid_t clock;
    if (pthread_getcpuclockid(pthread_self(), &clock) != 0)
        __builtin_trap();
}

size_t strlen(const char *string)
{
    require_a_real_thread();
    return (const char *)rawmemchr(string, 0) - string;
}

void *memcpy(void *restrict to, const void *restrict from, size_t bytes)
{
    require_a_real_thread();
    mempcpy(to, from, bytes);
    return to;
}
