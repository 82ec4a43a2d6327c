#include "collector/base/pages.h"

#include "common/system.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

_Atomic size_t known_page_bytes;

/* The kernel always gives it, so errno is left alone. */
size_t read_page_bytes(void)
{
    return known_page_bytes = getauxval(AT_PAGESZ);
}

void *pages_map(size_t bytes, enum pages_fork fork)
{
    long address = SYS(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (address < 0)
        return NULL;
    if (fork == PAGES_WIPED)
        SYS(madvise, address, bytes, MADV_WIPEONFORK);
    return (void *)address;
}

void *pages_remap(void *pages, size_t old_bytes, size_t new_bytes)
{
    long address = SYS(mremap, pages, old_bytes, new_bytes, MREMAP_MAYMOVE);
    return address < 0 ? NULL : (void *)address;
}

void pages_unmap(void *pages, size_t bytes)
{
    SYS(munmap, pages, bytes);
}

void pages_prefer_huge(void *pages, size_t bytes)
{
    if (bytes >= LARGE_TABLE_BYTES)
        SYS(madvise, pages, bytes, MADV_HUGEPAGE);
}

void pages_populate(void *start, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; /* Linux 5.14; older kernels refuse, which costs only time */
    if ((uintptr_t)start % page_bytes())
        return;
    pages_prefer_huge(start, bytes);
    SYS(madvise, start, bytes, POPULATE_WRITE);
}

void pages_discard(void *start, size_t bytes)
{
    uintptr_t first = page_round_up((uintptr_t)start);
    uintptr_t end = page_of((uintptr_t)start + bytes);
    if (first < end)
        SYS(madvise, first, end - first, MADV_DONTNEED);
}

/* The kernel copies the new signal mask in before it rejects the meaningless operation. */
bool page_is_readable(uintptr_t page)
{
    return page && SYS(rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool range_is_readable(uintptr_t start, size_t bytes)
{
    if (start + bytes < start)
        return false;
    for (uintptr_t page = page_of(start); page < start + bytes; page += page_bytes())
        if (!page_is_readable(page))
            return false;
    return true;
}
