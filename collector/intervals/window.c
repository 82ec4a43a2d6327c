#include "collector/intervals/window.h"

struct window *window_create(const struct space *source, uint32_t id, uint64_t short_lived_ns)
{
    struct window *window = heap_alloc(sizeof *window);
    window->source = source;
    window->short_lived_ns = short_lived_ns;
    window->start_bytes = source->ledger.live.bytes;
    struct space *space = &window->space;
    space->id = id;
    space->kind = source->kind;
    space->device = source->device;
    space->pool = source->pool;
    space->is_sampled = source->is_sampled;
    space->ledger.live = source->ledger.live;
    space->ledger.inherited_blocks = source->ledger.live.blocks;
    ledger_take_mark(&space->ledger, MARK_PEAK, 0, 0);
    timeline_add(&space->timeline, 0, window->start_bytes);
    return window;
}

void window_destroy(struct window *window)
{
    for (struct tree_node *node; (node = window->survivors.root);) {
        tree_remove(&window->survivors, node);
        heap_free(node, sizeof(struct survivor));
    }
    ledger_deinit(&window->space.ledger);
    timeline_deinit(&window->space.timeline);
    vector_deinit(&window->surviving);
    vector_deinit(&window->undoable);
    heap_free(window, sizeof *window);
}

static uint32_t copy_site(struct window *window, const struct site *source)
{
    uint32_t id = ledger_site(&window->space.ledger, source->stack, source->tag);
    if (id == window->surviving.count) {
        vector_push(&window->surviving, (struct holding){0});
        ledger_inherit_site(&window->space.ledger, id, source->live);
    }
    return id;
}

void window_complete(struct window *window)
{
    vector_for_each (site, &window->source->ledger.sites)
        if (site->live.blocks || site->live.bytes)
            copy_site(window, site);
    if (CHECKS_INVARIANTS)
        ledger_check(&window->space.ledger);
}

static void remove_survivor(struct window *window, struct survivor *survivor)
{
    holding_add(&window->surviving.items[survivor->site],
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
    holding_add(&window->surviving.items[site], survivor->amount);
    tree_insert(&window->survivors, &survivor->node);
}

/* Only a mapping is freed in parts. */
static struct survivor *find_survivor(const struct window *window, uint64_t address)
{
    struct survivor *survivor = (struct survivor *)tree_floor(&window->survivors, address);
    if (!survivor || survivor->node.key == address)
        return survivor;
    bool is_inside = address - survivor->node.key < survivor->amount.bytes;
    return (window->space.kind == KIND_MMAP || window->space.kind == KIND_SHARED) && is_inside
               ? survivor
               : NULL;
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

static void see_alloc(struct window *window, const struct change *change, uint64_t time_ns)
{
    struct holding amount = change->amount;
    uint64_t size = amount.blocks > 1 ? amount.bytes / amount.blocks : amount.bytes;
    holding_add(&window->sizes[SIZE_CLASSES - 1 - __builtin_clzll(size | 1)], amount);
    add_survivor(window, change->address, amount, time_ns, change->site);
}

static void see_free(struct window *window, const struct change *change, uint64_t time_ns)
{
    struct survivor *survivor = find_survivor(window, change->address);
    if (change->may_fail) {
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

static void see_restore(struct window *window, const struct change *change)
{
    struct undoable_free *freed = latest_free(window, change->address);
    if (!freed) {
        /* The free came before the window, so there is none to take off its count. */
        window->space.ledger.inherited_blocks += change->amount.blocks;
        return;
    }
    freed->is_pending = false;
    if (freed->was_survivor) {
        count_lifetime(window, freed->freed_ns - freed->born_ns, -change->amount.blocks);
        add_survivor(window, change->address, change->amount, freed->born_ns, change->site);
    }
}

void window_change(struct window *window, struct change change, uint64_t time_ns)
{
    change.site = copy_site(window, &window->source->ledger.sites.items[change.site]);
    space_record(&window->space, &change, time_ns, 0);
    if (change.type == CHANGE_ALLOC)
        see_alloc(window, &change, time_ns);
    else if (change.type == CHANGE_FREE)
        see_free(window, &change, time_ns);
    else
        see_restore(window, &change);
}

struct survivor *window_next_survivor(const struct window *window, const struct survivor *previous)
{
    if (previous && previous->node.key == UINT64_MAX)
        return NULL;
    return (struct survivor *)tree_ceiling(&window->survivors,
                                           previous ? previous->node.key + 1 : 0);
}
