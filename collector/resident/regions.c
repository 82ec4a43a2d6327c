#include "collector/resident/regions.h"

#include "common/system.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/uio.h>

/* A thread's stack begins after a guard of at most this size. */
enum { GUARD_BYTES = 64 << 10 };
/* glibc gives its threads heaps of this size and alignment. */
enum { ARENA_BYTES = 64 << 20 };

struct line {
    uint64_t start, end, device, inode;
    bool is_accessible, is_writable;
    const char *name;
};

/* Also passes the character that ends it. */
static uint64_t take_number(const char **next, unsigned base)
{
    uint64_t number = 0;
    for (char digit; (digit = *(*next)++) >= '0' && digit != ':';)
        number = number * base + (digit >= 'a' ? digit - 'a' + 10 : digit - '0');
    return number;
}

/* start-end rwxp offset major:minor inode name */
static struct line parse_line(const char *next)
{
    struct line line = {.start = take_number(&next, 16)};
    line.end = take_number(&next, 16);
    line.is_accessible = strncmp(next, "---", 3) != 0;
    line.is_writable = next[1] == 'w';
    next += strlen("rwxp ");
    take_number(&next, 16);
    line.device = take_number(&next, 16) << 20;
    line.device |= take_number(&next, 16);
    line.inode = take_number(&next, 10);
    line.name = next + strspn(next, " ");
    return line;
}

static bool is_named(const struct line *line, const char *prefix)
{
    return strncmp(line->name, prefix, strlen(prefix)) == 0;
}

/* Such a heap begins with its arena, the heap before it, its size, and the size made writable. */
static bool is_arena(const struct line *line)
{
    uint64_t header[4] = {0};
    struct iovec to = {header, sizeof header}, from = {(void *)line->start, sizeof header};
    return line->start % ARENA_BYTES == 0 &&
           SYS(process_vm_readv, SYS(gettid), &to, 1, &from, 1, 0) == sizeof header &&
           header[0] % ARENA_BYTES < 256 && header[1] % ARENA_BYTES == 0 && header[2] &&
           header[2] <= header[3] && header[3] <= ARENA_BYTES;
}

static enum region_type type_of(const struct line *line, const struct line *before)
{
    if (is_named(line, "/dev/shm/") || is_named(line, "/memfd:") || is_named(line, "/SYSV") ||
        is_named(line, "/dev/zero (deleted)") || is_named(line, "[anon_shmem"))
        return REGION_SHARED;
    if (line->device)
        return REGION_FILE;
    if (is_named(line, "[heap]") || is_arena(line))
        return REGION_HEAP;
    bool follows = before->end == line->start;
    if (is_named(line, "[stack") || (follows && !before->is_accessible && !before->device &&
                                     before->end - before->start <= GUARD_BYTES))
        return REGION_STACK;
    return follows && before->device && before->is_writable ? REGION_STATIC : REGION_ANONYMOUS;
}

/* The list may change while it is read, and then repeats a range. */
static bool add_line(struct regions *regions, const char *text, struct line *before)
{
    struct line line = parse_line(text);
    if (line.start < before->end)
        return true;
    struct region region = {line.start, line.end, line.device << 32 ^ line.inode,
                            type_of(&line, before)};
    *before = line;
    if (!line.is_accessible)
        return true;
    return vector_push(regions, region);
}

bool regions_read(struct regions *regions)
{
    static char buffer[4 * PATH_MAX];
    long file = SYS(openat, AT_FDCWD, "/proc/thread-self/maps", O_RDONLY | O_CLOEXEC), got = -1;
    struct line before = {0};
    bool has_room = true;
    regions->count = 0;
    for (size_t length = 0; file >= 0 && has_room;) {
        if ((got = SYS(read, file, buffer + length, sizeof buffer - length)) <= 0)
            break;
        char *next = buffer, *end = buffer + length + got;
        for (char *stop; has_room && (stop = memchr(next, '\n', end - next)); next = stop + 1)
            has_room = add_line(regions, next, &before);
        memmove(buffer, next, length = end - next);
    }
    if (file >= 0)
        SYS(close, file);
    return got == 0 && regions->count;
}

struct region *regions_find(const struct regions *regions, uint64_t address)
{
    for (size_t low = 0, high = regions->count; low < high;) {
        struct region *middle = &regions->items[(low + high) / 2];
        if (address < middle->start)
            high = (low + high) / 2;
        else if (address >= middle->end)
            low = (low + high) / 2 + 1;
        else
            return middle;
    }
    return NULL;
}
