#include "collector/base/heap.h"

#include "collector/base/lock.h"
#include "collector/base/pages.h"
#include "common/system.h"

#include <string.h>

/* Small blocks come in powers of two, carved from slabs; larger ones are mappings of their own. */
enum { MIN_SHIFT = 4, MAX_SHIFT = 14, SLAB_BYTES = 256 << 10 };

static struct lock lock;
static struct {
    uint32_t generation;
    char *next, *end;
    void *free_lists[MAX_SHIFT + 1];
} heap;

static __thread void **escape;

static bool is_small(size_t bytes)
{
    return bytes <= 1 << MAX_SHIFT;
}

static int size_class(size_t bytes)
{
    return bytes <= 1 << MIN_SHIFT ? MIN_SHIFT : 64 - __builtin_clzl(bytes - 1);
}

static void *carve(size_t bytes)
{
    if ((size_t)(heap.end - heap.next) < bytes) {
        char *slab = pages_map(SLAB_BYTES, PAGES_WIPED);
        if (!slab)
            return NULL;
        heap.next = slab;
        heap.end = slab + SLAB_BYTES;
    }
    heap.next += bytes;
    return heap.next - bytes;
}

/* A signal handler may end the process, which needs the heap. In a drain, signals are blocked
 * already. */
static uint64_t enter(void)
{
    uint64_t mask = escape ? 0 : system_block_signals();
    lock_take(&lock);
    return mask;
}

static void leave(uint64_t mask)
{
    lock_release(&lock);
    if (!escape)
        system_restore_signals(mask);
}

static void *alloc_small(int class)
{
    uint64_t mask = enter();
    if (heap.generation != fork_generation)
        heap = (typeof(heap)){.generation = fork_generation};
    void *block = heap.free_lists[class];
    if (block) {
        heap.free_lists[class] = *(void **)block;
        memset(block, 0, (size_t)1 << class);
    } else {
        block = carve((size_t)1 << class);
    }
    leave(mask);
    return block;
}

static void *checked(void *block)
{
    if (!block && escape)
        __builtin_longjmp(escape, 1);
    return block;
}

void *heap_alloc(size_t bytes)
{
    return checked(is_small(bytes) ? alloc_small(size_class(bytes))
                                   : pages_map(bytes, PAGES_WIPED));
}

void *heap_grow(void *block, size_t old_bytes, size_t new_bytes)
{
    if (!is_small(old_bytes))
        return checked(pages_remap(block, old_bytes, new_bytes));
    void *grown = heap_alloc(new_bytes);
    if (grown && block) {
        memcpy(grown, block, old_bytes);
        heap_free(block, old_bytes);
    }
    return grown;
}

void heap_free(void *block, size_t bytes)
{
    if (!block)
        return;
    if (!is_small(bytes)) {
        pages_unmap(block, bytes);
        return;
    }
    void **list = &heap.free_lists[size_class(bytes)];
    uint64_t mask = enter();
    *(void **)block = *list;
    *list = block;
    leave(mask);
}

void heap_set_escape(void **target)
{
    escape = target;
}
