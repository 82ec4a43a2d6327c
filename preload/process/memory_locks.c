#include "preload/process/memory_locks.h"

#include "collector/base/page_list.h"
#include "common/system.h"
#include "preload/loader/symbols.h"
#include "preload/runtime/life.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

/* The linker's names for the ends of the library itself. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];

enum action { MEASURE, LOCK, LOCK_ON_FAULT };

/* These two return the number of bytes that are not ours. */
static size_t act_on_range(uintptr_t start, uintptr_t end, enum action action)
{
    size_t total = 0;
    while (start < end) {
        struct own_pages own = page_list_next(start);
        size_t bytes = MIN(end, own.end ? MAX(start, own.start) : end) - start;
        if (bytes && action != MEASURE)
            SYS(mlock2, start, bytes, action == LOCK_ON_FAULT ? MLOCK_ONFAULT : 0);
        total += bytes;
        start = own.end ?: end;
    }
    return total;
}

/* Each line of /proc/self/maps begins with two hexadecimal addresses. */
static size_t act_on_all(int maps, enum action action)
{
    size_t total = 0, field = 0;
    uintptr_t ends[2] = {0};
    char text[1024] = "";
    for (long at = 0, got; (got = SYS(pread64, maps, text, sizeof text, at)) > 0; at += got) {
        for (const char *c = text; c < text + got; c++) {
            if (*c == '\n') {
                if (!(ends[0] >> ARCH_ADDRESS_BITS))
                    total += act_on_range(ends[0], ends[1], action);
                field = ends[0] = ends[1] = 0;
            } else if (*c == '-' || *c == ' ') {
                field++;
            } else if (field < 2) {
                ends[field] = ends[field] << 4 | (*c <= '9' ? *c - '0' : *c - 'a' + 10);
            }
        }
    }
    return total;
}

/* The kernel holds the size of the whole process against the limit. */
static bool fits_without_us(int maps)
{
    struct rlimit limit = {0};
    SYS(prlimit64, 0, RLIMIT_MEMLOCK, NULL, &limit);
    return act_on_all(maps, MEASURE) <= limit.rlim_cur;
}

static void unlock(struct own_pages pages, void *unused)
{
    (void)unused;
    SYS(munlock, pages.start, pages.end - pages.start);
}

/* The first call fills no page, and tells whether the program may lock its memory. */
static bool lock_piece_by_piece(int maps, int flags)
{
    long error = SYS(mlockall, flags | MCL_ONFAULT);
    if (error && !(error == -ENOMEM && fits_without_us(maps)))
        return false;
    if (flags & MCL_FUTURE)
        SYS(mlockall, flags & ~MCL_CURRENT);
    act_on_all(maps, flags & MCL_ONFAULT ? LOCK_ON_FAULT : LOCK);
    return true;
}

static int lock_all(int flags)
{
    static atomic_bool has_listed_library;
    if (!process_is_ours())
        return (int)SYS(mlockall, flags);
    if (!atomic_exchange(&has_listed_library, true))
        page_list_add((struct own_pages){(uintptr_t)__ehdr_start, page_round_up((uintptr_t)_end),
                                         PAGES_INHERITED});
    if (flags & MCL_FUTURE)
        pages_avoid_locking();
    int maps = flags & MCL_CURRENT
                   ? (int)SYS(openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC)
                   : -1;
    int error = maps >= 0 && lock_piece_by_piece(maps, flags) ? 0 : (int)SYS(mlockall, flags);
    if (maps >= 0)
        SYS(close, maps);
    page_list_visit(unlock, NULL);
    return error;
}

int lock_programs_memory(int flags)
{
    int error = lock_all(flags);
    if (error)
        errno = -error;
    return error ? -1 : 0;
}

EXPORT int mlockall(int flags)
{
    /* A sanitizer's version locks nothing, since its shadow memory would fill the machine. */
    if (symbol_next("mlockall").module != symbol_libc())
        return REAL(mlockall)(flags);
    return lock_programs_memory(flags);
}
