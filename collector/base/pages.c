#include "collector/base/pages.h"

#include "collector/base/lock.h"
#include "collector/base/page_list.h"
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

static void *map_plainly(size_t bytes)
{
    long address = SYS(mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

static atomic_bool avoids_locking;

/* The kernel would lock a new mapping, or refuse it. But an unlocked one may grow, so each is cut
 * from a spare page that has grown. A fork meanwhile finds no spare. */
static void *grow_from_spare(size_t bytes)
{
    static struct lock lock;
    static char *_Atomic spare;
    uint64_t mask = lock_take_masked(&lock);
    char *page = atomic_exchange(&spare, NULL) ?: map_plainly(page_bytes());
    long address = -ENOMEM;
    if (page) {
        SYS(munlock, page, page_bytes());
        address = SYS(mremap, page, page_bytes(), bytes + page_bytes(), MREMAP_MAYMOVE);
        spare = address < 0 ? page : (char *)address + bytes;
    }
    lock_release_masked(&lock, mask);
    return address < 0 ? NULL : (void *)address;
}

void pages_avoid_locking(void)
{
    grow_from_spare(0);
    avoids_locking = true;
}

void *pages_map_unlisted(size_t bytes)
{
    if (bytes >> ARCH_ADDRESS_BITS)
        return NULL;
    return avoids_locking ? grow_from_spare(page_round_up(bytes)) : map_plainly(bytes);
}

static bool list(void *pages, size_t bytes, enum pages_use use)
{
    uintptr_t start = (uintptr_t)pages;
    return page_list_add((struct own_pages){start, page_round_up(start + bytes), use});
}

void *pages_map(size_t bytes, enum pages_use use)
{
    void *pages = pages_map_unlisted(bytes);
    if (pages && !list(pages, bytes, use)) {
        SYS(munmap, pages, bytes);
        return NULL;
    }
    if (pages && (use == PAGES_WIPED || use == PAGES_FIGURES))
        SYS(madvise, pages, bytes, MADV_WIPEONFORK);
    return pages;
}

/* Pages that cannot be listed again still serve their owner. */
void *pages_remap(void *pages, size_t old_bytes, size_t new_bytes)
{
    enum pages_use use = page_list_remove((uintptr_t)pages).use;
    long address = SYS(mremap, pages, old_bytes, new_bytes, MREMAP_MAYMOVE);
    if (address < 0) {
        list(pages, old_bytes, use);
        return NULL;
    }
    list((void *)address, new_bytes, use);
    return (void *)address;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (page_list_remove((uintptr_t)pages).end)
        SYS(munmap, pages, bytes);
}

struct total {
    enum pages_use use;
    size_t bytes;
};

static void add_up(struct own_pages pages, void *context)
{
    struct total *total = context;
    total->bytes += pages.use == total->use ? pages.end - pages.start : 0;
}

size_t pages_total(enum pages_use use)
{
    struct total total = {use, 0};
    page_list_visit(add_up, &total);
    return total.bytes;
}

static void unmap_if_for(struct own_pages pages, void *use)
{
    if (pages.use == *(enum pages_use *)use)
        pages_unmap((void *)pages.start, pages.end - pages.start);
}

void pages_unmap_all(enum pages_use use)
{
    page_list_visit(unmap_if_for, &use);
}

bool pages_would_fit(size_t bytes)
{
    void *pages = pages_map_unlisted(bytes);
    if (pages)
        SYS(munmap, pages, bytes);
    return pages;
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
