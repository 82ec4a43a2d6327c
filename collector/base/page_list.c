#include "collector/base/page_list.h"

/* Whoever sets `start` has the slot. It counts from when `end` is set. */
struct slot {
    _Atomic uintptr_t start, end;
    _Atomic(enum pages_use) use;
};

enum { SLOTS = 170 };

static struct chunk {
    struct chunk *_Atomic next;
    struct slot slots[SLOTS];
} first;

#define slots_for_each(slot)                                           \
    for (struct chunk *chunk_ = &first; chunk_; chunk_ = chunk_->next) \
        for (struct slot *slot = chunk_->slots; slot < chunk_->slots + SLOTS; slot++)

static struct own_pages read_slot(const struct slot *slot)
{
    struct own_pages pages = {.start = slot->start};
    pages.end = slot->end;
    pages.use = slot->use;
    return pages.start && pages.end && pages.start == slot->start ? pages : (struct own_pages){0};
}

/* A new chunk's first entry is the chunk itself. */
static bool add_chunk(void)
{
    struct chunk *chunk = pages_map_unlisted(sizeof *chunk);
    if (!chunk)
        return false;
    chunk->slots[0] =
        (struct slot){(uintptr_t)chunk, page_round_up((uintptr_t)(chunk + 1)), PAGES_INHERITED};
    struct chunk *next = first.next;
    do
        chunk->next = next;
    while (!atomic_compare_exchange_weak(&first.next, &next, chunk));
    return true;
}

bool page_list_add(struct own_pages pages)
{
    do {
        slots_for_each (slot) {
            if (slot->start ||
                !atomic_compare_exchange_strong(&slot->start, &(uintptr_t){0}, pages.start))
                continue;
            slot->use = pages.use;
            slot->end = pages.end;
            return true;
        }
    } while (add_chunk());
    return false;
}

struct own_pages page_list_remove(uintptr_t start)
{
    slots_for_each (slot) {
        if (slot->start != start)
            continue;
        struct own_pages pages = read_slot(slot);
        slot->end = 0;
        slot->start = 0;
        return pages;
    }
    return (struct own_pages){0};
}

struct own_pages page_list_next(uintptr_t address)
{
    struct own_pages lowest = {0};
    slots_for_each (slot) {
        struct own_pages pages = read_slot(slot);
        if (pages.end > address && (!lowest.end || pages.start < lowest.start))
            lowest = pages;
    }
    return lowest;
}

void page_list_visit(void (*visit)(struct own_pages pages, void *context), void *context)
{
    slots_for_each (slot) {
        struct own_pages pages = read_slot(slot);
        if (pages.end)
            visit(pages, context);
    }
}
