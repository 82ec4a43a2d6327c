#include "collector/base/pages.h"

#include "common/system.h"

#include <stdint.h>
#include <sys/mman.h>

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
    if (bytes >= HUGE_PAGE_BYTES)
        SYS(madvise, pages, bytes, MADV_HUGEPAGE);
}

void pages_populate(void *start, size_t bytes)
{
    enum { POPULATE_WRITE = 23 }; /* Linux 5.14; older kernels refuse, which costs only time */
    if ((uintptr_t)start % PAGE_BYTES)
        return;
    pages_prefer_huge(start, bytes);
    SYS(madvise, start, bytes, POPULATE_WRITE);
}

void pages_discard(void *start, size_t bytes)
{
    uintptr_t first = ((uintptr_t)start + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES;
    uintptr_t end = ((uintptr_t)start + bytes) & -(uintptr_t)PAGE_BYTES;
    if (first < end)
        SYS(madvise, first, end - first, MADV_DONTNEED);
}
