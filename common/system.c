#include "common/system.h"

#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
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
        if (written == -EINTR || (written == -EAGAIN && system_can_print(descriptor)))
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        next += written;
        length -= written;
    }
    return 0;
}

bool system_can_print(int descriptor)
{
    struct pollfd writable = {.fd = descriptor, .events = POLLOUT};
    return descriptor >= 0 && SYS(ppoll, &writable, 1, &(struct timespec){.tv_sec = 1}, NULL) != 0;
}

/* The descriptor's flags are the program's too, so it cannot be made non-blocking. But a pipe that
 * has room takes this much at once. */
void system_print(int descriptor, const char *bytes, size_t length)
{
    for (size_t part; length && system_can_print(descriptor); bytes += part, length -= part) {
        part = length < PIPE_BUF ? length : PIPE_BUF;
        if (system_write_all(descriptor, bytes, part))
            return;
    }
}

/* The signals that this thread would take if we had not blocked them. */
static __thread uint64_t held_back;

static uint64_t open_in(uint64_t mask)
{
    return ~(mask | signal_bit(SIGKILL) | signal_bit(SIGSTOP));
}

uint64_t system_block_signals(void)
{
    uint64_t all = UINT64_MAX, previous = 0;
    SYS(rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    held_back |= open_in(previous);
    return previous;
}

void system_restore_signals(uint64_t mask)
{
    if (open_in(mask))
        held_back = 0;
    SYS(rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}

bool system_admit_fatal_signals(void)
{
    /* Our own writes may raise these three. */
    uint64_t fatal = held_back & ~(signal_bit(SIGPIPE) | signal_bit(SIGXFSZ) | signal_bit(SIGTTOU));
    for (int signal = 1; signal < NSIG; signal++) {
        uintptr_t action[4] = {(uintptr_t)SIG_IGN};
        if (fatal & signal_bit(signal))
            SYS(rt_sigaction, signal, NULL, action, sizeof fatal);
        if (action[0] != (uintptr_t)SIG_DFL)
            fatal &= ~signal_bit(signal);
    }
    return fatal && SYS(rt_sigprocmask, SIG_UNBLOCK, &fatal, NULL, sizeof fatal) == 0;
}

void system_take_fatal_signals(void)
{
    if (system_admit_fatal_signals())
        system_block_signals();
}

int system_process_status(int pid, struct process_status *status)
{
    enum { PARENT = 4, THREADS = 20, START_TICKS = 22, WAIT_STATUS = 52 };
    enum { PENDING = 31, IGNORED = 33, CAUGHT = 34 };
    TEXT_BUFFER(path, 32);
    text_format(&path, pid ? "/proc/%d/stat" : "/proc/self/stat", pid);
    char line[1024] = "";
    long length = system_read_file(path.bytes, line, sizeof line);
    /* The second field is the program's name, which may hold anything. */
    const char *next = strrchr(line, ')');
    if (!next)
        return length < 0 ? (int)length : -EIO;

    uint64_t fields[WAIT_STATUS + 1] = {0};
    const char *state = ++next;
    for (int field = 2; *next && *next != '\n'; next++) {
        if (*next == ' ')
            field++;
        else if (field <= WAIT_STATUS)
            fields[field] = fields[field] * 10 + (*next - '0');
    }
    *status = (struct process_status){
        .state = state[*state == ' '],
        .parent_pid = (int)fields[PARENT],
        .threads = fields[THREADS],
        .start_ticks = fields[START_TICKS],
        .pending_signals = fields[PENDING],
        .handled_signals = fields[IGNORED] | fields[CAUGHT],
        .wait_status = (int)fields[WAIT_STATUS],
    };
    return 0;
}
