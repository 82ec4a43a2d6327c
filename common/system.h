/* Direct system calls. They touch no errno, are no cancellation points, and pass through neither
 * our hooks nor another preload's. Errors are negative errno values. Any thread. */
#pragma once

#include "common/arch/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <time.h>

#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
    system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
/* SYS(close, descriptor) */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

uint64_t system_clock_ns(clockid_t clock);
/* Reads up to size - 1 bytes and terminates them. Returns their number. */
long system_read_file(const char *path, char *buffer, size_t size);
/* Returns 0 once every byte is written. */
int system_write_all(int descriptor, const void *bytes, size_t length);
/* False if a pipe, socket or terminal has had no room for a second. */
bool system_can_print(int descriptor);
/* Writes to a descriptor that may be one of those, and drops what it finds no room for. */
void system_print(int descriptor, const char *bytes, size_t length);

/* In the kernel's signal masks. */
static inline uint64_t signal_bit(int signal)
{
    return 1ull << (signal - 1);
}

/* Returns the mask to restore. */
uint64_t system_block_signals(void);
void system_restore_signals(uint64_t mask);
/* Between those two: unblocks the signals that the program would die of, since they run no handler.
 * False if there are none. */
bool system_admit_fatal_signals(void);
/* The same for an instant, in the middle of a long wait. */
void system_take_fatal_signals(void);

struct process_status {
    char state;
    int parent_pid;
    uint64_t threads, start_ticks;
    /* Of the first 31: those sent to this very thread; and those that are caught or ignored. */
    uint64_t pending_signals, handled_signals;
    int wait_status; /* of the first thread, once that has ended */
};
/* Reads /proc/PID/stat, or our own for pid 0. A thread's id serves as a pid. */
int system_process_status(int pid, struct process_status *status);
