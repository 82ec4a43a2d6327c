#include "preload/runtime/standard_error.h"

#include "collector/inlet/order.h"
#include "common/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#ifndef SYS_close_range
#define SYS_close_range 436
#endif

enum { STDERR = 2, DESCRIPTORS_WITHOUT_PROC = 65536 };
/* Many programs close stderr as their last act, and their report must still arrive. */
static const uint64_t GRACE_NS = 2000000000;

static struct stat original;
static int programs_descriptor; /* where the program had it at the last review */
static uint64_t last_seen_ns;

static bool is_original(const struct stat *status)
{
    return original.st_mode && status->st_dev == original.st_dev &&
           status->st_ino == original.st_ino;
}

static bool we_have_it_at(int descriptor)
{
    struct stat status = {0};
    return SYS(fstat, descriptor, &status) == 0 && is_original(&status) &&
           (SYS(fcntl, descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool program_has_it_at(int descriptor)
{
    TEXT_BUFFER(path, 32);
    text_format(&path, "/proc/self/fd/%d", descriptor);
    struct stat status = {0};
    return SYS(newfstatat, AT_FDCWD, path.bytes, &status, 0) == 0 && is_original(&status);
}

/* Above every descriptor of a task, or 0 if that cannot be known. */
static int table_size(const char *status_path)
{
    static const char label[] = "FDSize:\t";
    char status[1024];
    system_read_file(status_path, status, sizeof status);
    const char *line = strstr(status, label);
    int size = 0;
    for (const char *digit = line ? line + strlen(label) : ""; *digit >= '0'; digit++)
        size = size * 10 + (*digit - '0');
    return size;
}

static int own_table_size(void)
{
    return table_size("/proc/thread-self/status") ?: DESCRIPTORS_WITHOUT_PROC;
}

static int find(bool (*has_it_at)(int), int size)
{
    for (int descriptor = 0; descriptor < size; descriptor++)
        if (has_it_at(descriptor))
            return descriptor;
    return -1;
}

void standard_error_init(void)
{
    original = (struct stat){0};
    SYS(fstat, STDERR, &original);
    programs_descriptor = STDERR;
    last_seen_ns = order_clock_ns();
}

void standard_error_isolate(bool keep)
{
    /* A thread that is started again may find it moved aside, as test runners do. */
    if (keep && original.st_mode && !we_have_it_at(STDERR))
        keep = SYS(dup3, find(we_have_it_at, own_table_size()), STDERR, 0) == STDERR;
    for (int descriptor = 0; descriptor <= STDERR; descriptor++)
        if (descriptor != STDERR || !keep || !original.st_mode)
            SYS(close, descriptor);
    if (SYS(close_range, STDERR + 1, ~0u, 0) != 0)
        for (int descriptor = own_table_size() - 1; descriptor > STDERR; descriptor--)
            SYS(close, descriptor);
}

void standard_error_review(void)
{
    if (!(S_ISFIFO(original.st_mode) || S_ISSOCK(original.st_mode)) || !we_have_it_at(STDERR))
        return;
    int size = 0;
    if (!program_has_it_at(programs_descriptor)) {
        size = table_size("/proc/self/status");
        programs_descriptor = find(program_has_it_at, size);
    }
    if (programs_descriptor >= 0 || !size)
        last_seen_ns = order_clock_ns();
    else if (order_clock_ns() - last_seen_ns >= GRACE_NS)
        SYS(close, STDERR);
}

int standard_error(void)
{
    return we_have_it_at(STDERR) ? STDERR : -1;
}
