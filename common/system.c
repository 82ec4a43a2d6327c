#include "common/system.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>

uint64_t system_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    SYS(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

long system_read_file(const char *path, char *buffer, size_t size)
{
    buffer[0] = 0;
    long descriptor = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return descriptor;
    size_t length = 0;
    for (long got; (got = SYS(read, descriptor, buffer + length, size - 1 - length)) > 0;)
        length += got;
    SYS(close, descriptor);
    buffer[length] = 0;
    return (long)length;
}

int system_write_all(int descriptor, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        long written = SYS(write, descriptor, next, length);
        struct pollfd writable = {.fd = descriptor, .events = POLLOUT};
        if (written == -EINTR ||
            (written == -EAGAIN &&
             SYS(ppoll, &writable, 1, &(struct timespec){.tv_sec = 1}, NULL) > 0))
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        next += written;
        length -= written;
    }
    return 0;
}

uint64_t system_block_signals(void)
{
    uint64_t all = UINT64_MAX, previous = 0;
    SYS(rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    return previous;
}

void system_restore_signals(uint64_t mask)
{
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

int system_process_status(int pid, struct process_status *status)
{
    enum { STATE = 3, THREADS = 20, START_TICKS = 22, WAIT_STATUS = 52 };
    TEXT_BUFFER(path, 32);
    text_format(&path, pid ? "/proc/%d/stat" : "/proc/self/stat", pid);
    char line[1024] = "";
    long length = system_read_file(path.bytes, line, sizeof line);
    /* The second field is the program's name, which may hold anything. */
    const char *next = strrchr(line, ')');
    if (!next)
        return length < 0 ? (int)length : -EIO;

    *status = (struct process_status){0};
    next++;
    for (int field = 2; *next && *next != '\n'; next++) {
        if (*next == ' ')
            field++;
        else if (field == STATE)
            status->state = *next;
        else if (field == THREADS)
            status->threads = status->threads * 10 + (*next - '0');
        else if (field == START_TICKS)
            status->start_ticks = status->start_ticks * 10 + (*next - '0');
        else if (field == WAIT_STATUS)
            status->wait_status = status->wait_status * 10 + (*next - '0');
    }
    return 0;
}
