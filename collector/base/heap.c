#include "collector/base/heap.h"

#include "collector/base/lock.h"
#include "collector/base/page_list.h"
#include "common/system.h"

#include <string.h>

/* Small blocks come in powers of two, carved from slabs; larger ones are mappings of their own. */
enum { MIN_SHIFT = 4, MAX_SHIFT = 14, SLAB_BYTES = 256 << 10 };

struct heap {
    enum pages_use use;
    struct lock lock;
    struct {
        uint32_t generation;
        char *next, *end;
        void *free_lists[MAX_SHIFT + 1];
    } slabs;
};

/* What is allocated in a drain is kept apart, so that it can all be given back. */
static struct heap lasting = {.use = PAGES_WIPED}, figures = {.use = PAGES_FIGURES};

static __thread void **escape;

static bool is_small(size_t bytes)
{
    return bytes <= 1 << MAX_SHIFT;
}

static int size_class(size_t bytes)
{
    return bytes <= 1 << MIN_SHIFT ? MIN_SHIFT : 64 - __builtin_clzl(bytes - 1);
}

static void *carve(struct heap *heap, size_t bytes)
{
    if ((size_t)(heap->slabs.end - heap->slabs.next) < bytes) {
        char *slab = pages_map(SLAB_BYTES, heap->use);
        if (!slab)
            return NULL;
        heap->slabs.next = slab;
        heap->slabs.end = slab + SLAB_BYTES;
    }
    heap->slabs.next += bytes;
    return heap->slabs.next - bytes;
}

/* A signal handler may end the process, which needs the heap. In a drain, signals are blocked
 * already. */
static uint64_t enter(struct heap *heap)
{
    uint64_t mask = escape ? 0 : system_block_signals();
    lock_take(&heap->lock);
    return mask;
}

static void leave(struct heap *heap, uint64_t mask)
{
    lock_release(&heap->lock);
    if (!escape)
        system_restore_signals(mask);
}

static void *alloc_small(struct heap *heap, int class)
{
    uint64_t mask = enter(heap);
    if (heap->slabs.generation != fork_generation)
        heap->slabs = (typeof(heap->slabs)){.generation = fork_generation};
    void *block = heap->slabs.free_lists[class];
    if (block) {
        heap->slabs.free_lists[class] = *(void **)block;
        memset(block, 0, (size_t)1 << class);
    } else {
        block = carve(heap, (size_t)1 << class);
    }
    leave(heap, mask);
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
    struct heap *heap = escape ? &figures : &lasting;
    return checked(is_small(bytes) ? alloc_small(heap, size_class(bytes))
                                   : pages_map(bytes, heap->use));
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
    bool is_figure = escape || page_list_next((uintptr_t)block).use == PAGES_FIGURES;
    struct heap *heap = is_figure ? &figures : &lasting;
    void **list = &heap->slabs.free_lists[size_class(bytes)];
    uint64_t mask = enter(heap);
    *(void **)block = *list;
    *list = block;
    leave(heap, mask);
}

void heap_set_escape(void **target)
{
    escape = target;
}
