#include "collector/frames/memo.h"

#include "collector/base/pages.h"
#include "collector/frames/frames.h"

/* Keys that are never asked for again must not grow a memo for ever, so its size is tied to the
 * number of things that it can name. */
enum { FREE_ENTRIES = 1 << 14, ENTRIES_PER_BRANCH = 4, STORES_PER_GROWTH = 2 };

static size_t entry_count(struct memo_view view)
{
    return (size_t)1 << (64 - view.shift);
}

static void fill(struct memo_entry *entry, uint64_t check, uint64_t value)
{
    atomic_store_explicit(&entry->check, check, memory_order_release);
    atomic_store_explicit(&entry->value, value, memory_order_release);
}

/* The newest key takes the home, where it is found soonest, and the one there moves aside. */
void memo_store(struct memo_view view, uint64_t key, uint64_t value, size_t victim)
{
    size_t home = key >> view.shift, way = 0;
    while (way < MEMO_WAYS && view.entries[home ^ way].value)
        way++;
    if (way == MEMO_WAYS)
        way = 1 + victim % (MEMO_WAYS - 1);
    if (way)
        fill(&view.entries[home ^ way], view.entries[home].check, view.entries[home].value);
    fill(&view.entries[home], key ^ value, value);
}

static void grow(struct memo *memo, struct memo_view old)
{
    struct memo_view grown = {.shift = old.shift - 1};
    size_t bytes = entry_count(grown) * sizeof *grown.entries;
    if (!(grown.entries = pages_map(bytes, PAGES_STACKS)))
        return;
    pages_populate(grown.entries, bytes);
    for (size_t i = 0; i < entry_count(old); i++) {
        uint64_t value = old.entries[i].value;
        if (value)
            memo_store(grown, old.entries[i].check ^ value, value, i);
    }
    char *expected = (char *)old.entries + old.shift;
    /* Readers may still be in the old table, so it keeps its addresses and loses only its pages. */
    if (atomic_compare_exchange_strong(&memo->table, &expected,
                                       (char *)grown.entries + grown.shift))
        pages_discard(old.entries, bytes / 2);
    else
        pages_unmap(grown.entries, bytes);
}

void memo_put(struct memo *memo, uint64_t key, uint64_t value)
{
    struct memo_view view = memo_view(memo);
    size_t stores = atomic_fetch_add_explicit(&memo->stores, 1, memory_order_relaxed) + 1;
    memo_store(view, key, value, stores);
    size_t entries = entry_count(view);
    if (stores % (entries / STORES_PER_GROWTH) == 0 &&
        entries < FREE_ENTRIES + frames_branch_count() * ENTRIES_PER_BRANCH)
        grow(memo, view);
}
