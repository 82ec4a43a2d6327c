#include "collector/intervals/window.h"

struct window *window_create(const struct space *space, uint64_t short_lived_ns)
{
    struct window *window = heap_alloc(sizeof *window);
    window->space = space;
    window->short_lived_ns = short_lived_ns;
    window->start_bytes = space->ledger.live.bytes;
    window->peak = (struct mark){.epoch = 1, .held = space->ledger.live};
    timeline_add(&window->timeline, 0, window->start_bytes);
    return window;
}

void window_destroy(struct window *window)
{
    for (struct tree_node *node; (node = window->survivors.root);) {
        tree_remove(&window->survivors, node);
        heap_free(node, sizeof(struct survivor));
    }
    timeline_deinit(&window->timeline);
    vector_deinit(&window->sites);
    map_deinit(&window->site_places);
    vector_deinit(&window->undoable);
    heap_free(window, sizeof *window);
}

static void add(struct holding *sum, struct holding amount)
{
    sum->bytes += amount.bytes;
    sum->blocks += amount.blocks;
}

struct window_site window_site(const struct window *window, uint32_t id)
{
    const struct map_entry *entry = map_find(&window->site_places, id + (uint64_t)1);
    struct window_site site = {.site = id};
    if (entry)
        site = window->sites.items[entry->value - 1];
    if (site.epoch != window->peak.epoch)
        site.at_peak = window->space->ledger.sites.items[id].live;
    return site;
}

/* Saves what the site held at the peak, since it is about to change. */
static struct window_site *touch(struct window *window, uint32_t id)
{
    struct map_entry *entry = map_insert(&window->site_places, id + (uint64_t)1);
    if (!entry->value) {
        vector_push(&window->sites, (struct window_site){.site = id});
        entry->value = window->sites.count;
    }
    struct window_site *site = &window->sites.items[entry->value - 1];
    if (site->epoch != window->peak.epoch) {
        site->at_peak = window->space->ledger.sites.items[id].live;
        site->epoch = window->peak.epoch;
    }
    return site;
}

static void remove_survivor(struct window *window, struct survivor *survivor)
{
    add(&touch(window, survivor->site)->surviving,
        (struct holding){-survivor->amount.bytes, -survivor->amount.blocks});
    tree_remove(&window->survivors, &survivor->node);
    heap_free(survivor, sizeof *survivor);
}

static void add_survivor(struct window *window, uint64_t address, struct holding amount,
                         uint64_t born_ns, uint32_t site)
{
    struct tree_node *same = tree_floor(&window->survivors, address);
    if (same && same->key == address)
        remove_survivor(window, (struct survivor *)same);
    struct survivor *survivor = heap_alloc(sizeof *survivor);
    *survivor = (struct survivor){{.key = address}, amount, born_ns, site};
    survivor->amount.blocks += !amount.blocks;
    add(&touch(window, site)->surviving, survivor->amount);
    tree_insert(&window->survivors, &survivor->node);
}

/* Only a mapping is freed in parts. */
static struct survivor *find_survivor(const struct window *window, uint64_t address)
{
    struct survivor *survivor = (struct survivor *)tree_floor(&window->survivors, address);
    if (!survivor || survivor->node.key == address)
        return survivor;
    bool is_inside = address - survivor->node.key < survivor->amount.bytes;
    return window->space->kind == KIND_MMAP && is_inside ? survivor : NULL;
}

static void cut_out(struct window *window, struct survivor *survivor, const struct change *change)
{
    struct survivor whole = *survivor;
    remove_survivor(window, survivor);
    uint64_t before = change->address - whole.node.key, used = before + change->amount.bytes;
    if (before)
        add_survivor(window, whole.node.key, (struct holding){before, 1}, whole.born_ns,
                     whole.site);
    if (used < whole.amount.bytes)
        add_survivor(window, whole.node.key + used, (struct holding){whole.amount.bytes - used, 1},
                     whole.born_ns, whole.site);
}

/* `blocks` is negative to take a free back. */
static void count_lifetime(struct window *window, uint64_t lifetime_ns, int64_t blocks)
{
    window->lifetimes.total_ns += (double)lifetime_ns * (double)blocks;
    window->lifetimes.blocks += blocks;
    if (lifetime_ns < window->short_lived_ns)
        window->lifetimes.short_lived_blocks += blocks;
}

static void rise(struct window *window, const struct change *change, uint64_t time_ns)
{
    struct holding level = window->space->ledger.live;
    add(&level, change->amount);
    timeline_add(&window->timeline, time_ns, level.bytes);
    if (level.bytes > window->peak.held.bytes)
        window->peak = (struct mark){window->peak.epoch + 1, time_ns, level, 0};
}

void window_alloc(struct window *window, const struct change *change, uint64_t time_ns)
{
    struct holding amount = change->amount;
    uint64_t size = amount.blocks > 1 ? amount.bytes / amount.blocks : amount.bytes;
    add(&touch(window, change->site)->allocated, amount);
    add(&window->allocated, amount);
    add(&window->sizes[SIZE_CLASSES - 1 - __builtin_clzll(size | 1)], amount);
    add_survivor(window, change->address, amount, time_ns, change->site);
    rise(window, change, time_ns);
}

void window_free(struct window *window, const struct change *change, uint64_t time_ns,
                 bool may_fail)
{
    touch(window, change->site);
    window->frees += change->amount.blocks;
    timeline_add(&window->timeline, time_ns,
                 window->space->ledger.live.bytes - change->amount.bytes);
    struct survivor *survivor = find_survivor(window, change->address);
    if (may_fail) {
        if (window->undoable.count < UNDOABLE_FREES)
            vector_push(&window->undoable, (struct undoable_free){0});
        window->undoable.items[window->undoable_total++ % UNDOABLE_FREES] = (struct undoable_free){
            change->address, survivor ? survivor->born_ns : 0, time_ns, true, survivor != NULL};
    }
    if (survivor) {
        count_lifetime(window, time_ns - survivor->born_ns, change->amount.blocks);
        cut_out(window, survivor, change);
    }
}

static struct undoable_free *latest_free(const struct window *window, uint64_t address)
{
    for (uint64_t age = 1; age <= window->undoable.count; age++) {
        struct undoable_free *freed =
            &window->undoable.items[(window->undoable_total - age) % UNDOABLE_FREES];
        if (freed->is_pending && freed->address == address)
            return freed;
    }
    return NULL;
}

void window_restore(struct window *window, const struct change *change, uint64_t time_ns)
{
    touch(window, change->site);
    struct undoable_free *freed = latest_free(window, change->address);
    if (freed) {
        freed->is_pending = false;
        window->frees -= change->amount.blocks;
    }
    if (freed && freed->was_survivor) {
        count_lifetime(window, freed->freed_ns - freed->born_ns, -change->amount.blocks);
        add_survivor(window, change->address, change->amount, freed->born_ns, change->site);
    }
    rise(window, change, time_ns);
}

struct survivor *window_next_survivor(const struct window *window, const struct survivor *previous)
{
    if (previous && previous->node.key == UINT64_MAX)
        return NULL;
    return (struct survivor *)tree_ceiling(&window->survivors,
                                           previous ? previous->node.key + 1 : 0);
}
