#include "report/analysis/leaks.h"

#include "report/analysis/category.h"
#include "report/analysis/fold.h"
#include "report/analysis/holders.h"
#include "report/analysis/pools.h"
#include "report/analysis/trail.h"

#include <sys/param.h>

enum { MAX_WRAPPERS = 6, MINOR_SHARE = 10 };

/* What is allocated under some innermost lines. */
struct use {
    int64_t growing_bytes, other_bytes, growing_allocations;
    int64_t least_size, most_size; /* the mean sizes of the growing sites' blocks */
};

struct uses {
    ARRAY(struct use) all;
    struct table places;
};

static struct use *use_of(struct uses *uses, const struct trail *trail, size_t depth)
{
    return array_keyed(&uses->all, &uses->places, hash_add(trail_key(trail, depth), depth),
                       {.least_size = INT64_MAX});
}

static struct trail statement_trail(const struct space *space, const struct site *site)
{
    return stack_trail(space->process->run, stack_statement(site->stack));
}

static void add_use(struct uses *uses, const struct space *space, const struct site *site,
                    bool is_growing)
{
    SCOPED struct trail trail = statement_trail(space, site);
    int64_t size = site->total_bytes / MAX(site->allocations, 1);
    for (size_t depth = 1; depth <= MAX_WRAPPERS; depth++) {
        struct use *use = use_of(uses, &trail, depth);
        *(is_growing ? &use->growing_bytes : &use->other_bytes) += site->total_bytes;
        use->growing_allocations += is_growing ? site->allocations : 0;
        use->least_size = is_growing ? MIN(use->least_size, size) : use->least_size;
        use->most_size = is_growing ? MAX(use->most_size, size) : use->most_size;
    }
}

/* A line that also serves healthy callers, or blocks of unlike sizes, only allocates for others:
 * the leak is its caller's, if that repeats. */
static uint64_t leak_key(struct uses *uses, const struct trail *trail)
{
    size_t depth = 1;
    for (; depth < MAX_WRAPPERS; depth++) {
        const struct use *use = use_of(uses, trail, depth);
        if (use->other_bytes <= use->growing_bytes / MINOR_SHARE &&
            use->most_size / 2 < use->least_size)
            break;
        if (use_of(uses, trail, depth + 1)->growing_allocations < LEAST_REPEATS)
            break;
    }
    return trail_key(trail, depth);
}

static void add_to_leak(struct leak *leak, const struct growth *growth)
{
    leak->held.bytes += growth->last.bytes;
    leak->held.blocks += growth->last.blocks;
    leak->per_second += growth->per_second;
    array_push(&leak->sites, *growth);
}

/* Moves them to the run's arena. */
static void keep_sites(struct leak *leak)
{
    SCOPED struct growth *items = leak->sites.items;
    leak->sites.items =
        arena_copy(&leak->space->process->run->arena, items, leak->sites.count * sizeof *items);
}

static struct leaks gather(const struct space *space, const struct growths *growths)
{
    struct uses uses = {0};
    SCOPED struct table growing = {0}, places = {0};
    array_for_each (growth, growths) {
        table_add(&growing, (uintptr_t)growth->site);
        add_use(&uses, space, growth->site, true);
    }
    array_for_each (site, &space->sites)
        if (site->total_bytes > growths->items->last.bytes / MINOR_SHARE / MINOR_SHARE &&
            table_add(&growing, (uintptr_t)site))
            add_use(&uses, space, site, false);

    struct leaks leaks = {0};
    array_for_each (growth, growths) {
        SCOPED struct trail trail = statement_trail(space, growth->site);
        add_to_leak(array_keyed(&leaks, &places, leak_key(&uses, &trail),
                                {space, growth->site->stack, trail_line(&trail),
                                 .was_freed = growth->was_freed}),
                    growth);
    }
    array_for_each (leak, &leaks)
        keep_sites(leak);
    free(uses.all.items);
    free(uses.places.slots);
    return leaks;
}

static bool passes_through(const struct frame *stack, const struct frame *caller)
{
    while (stack && stack != caller)
        stack = stack->caller;
    return stack;
}

static bool have_one_line(const struct leak *a, const struct leak *b)
{
    return a->line && b->line && symbol_label(a->line) == symbol_label(b->line);
}

/* Python takes small objects from mappings and large ones from malloc, so one leak can be in both.
 * The larger part stands for the sum. */
static bool join_on_host(struct leak *known, const struct leak *leak)
{
    if (known->space->kind != KIND_HOST || leak->space->kind != KIND_MMAP ||
        !have_one_line(known, leak))
        return false;
    struct leak sum = known->held.bytes > leak->held.bytes ? *known : *leak;
    sum.held = (struct holding){known->held.bytes + leak->held.bytes,
                                known->held.blocks + leak->held.blocks};
    sum.per_second = known->per_second + leak->per_second;
    *known = sum;
    return true;
}

static const struct holder *variable_of(const struct leak *leak)
{
    const struct holder *holder = leak->space->pool ? leak_holders(leak).largest->holder : NULL;
    return holder && holder->kind <= HOLDER_GRAPH ? holder : NULL;
}

/* One variable may keep the tensors of many lines, as a graph keeps its inputs. */
static bool join_by_holder(struct leak *known, const struct leak *leak)
{
    const struct holder *first = known->space == leak->space ? variable_of(known) : NULL;
    const struct holder *second = first ? variable_of(leak) : NULL;
    if (!second || first->path != second->path || first->place != second->place)
        return false;
    struct leak sum = {known->space, known->stack, known->line, .was_freed = known->was_freed,
                       .has_other_lines = known->has_other_lines || !have_one_line(known, leak)};
    array_for_each (growth, &known->sites)
        add_to_leak(&sum, growth);
    array_for_each (growth, &leak->sites)
        add_to_leak(&sum, growth);
    keep_sites(&sum);
    *known = sum;
    return true;
}

/* Whether a leak is only what comes with another: the pool beneath it, the host's records of its
 * blocks, or the inputs that its autograd graph keeps. */
static bool comes_with(const struct leak *leak, const struct leak *other)
{
    bool is_minor = leak->held.bytes < other->held.bytes / MINOR_SHARE;
    if (leak->space == other->space)
        return is_minor && space_has_tensors(leak->space) &&
               site_category(other->space, other->sites.items->site) == TAG_ACTIVATION;
    if (leak->space->kind == other->space->kind)
        return false;
    bool has_its_line = have_one_line(leak, other);
    if (space_is_gpu(leak->space) || leak->space->memory == KIND_PINNED)
        return other->space->pool && leak->held.bytes / 2 <= other->held.bytes &&
               (has_its_line ||
                (other->stack && passes_through(leak->stack, other->stack->caller)));
    return (has_its_line && leak->held.bytes <= other->held.bytes) ||
           (is_minor && space_has_tensors(other->space));
}

/* A cache grows under whichever block asks next, and is given back on demand. */
static bool is_cache(const struct leak *leak)
{
    const struct space *pool = site_pool(leak->space, leak->sites.items->site);
    return pool && pool_is_builtin(pool) && pool->is_selected;
}

ORDER(by_bytes, struct leak, FALLING(held.bytes));

static void add_space(struct leaks *all, const struct space *space, bool is_before_oom)
{
    SCOPED struct growths growths =
        is_before_oom ? space_growth_before_oom(space) : space_growth(space);
    if (!growths.count)
        return;
    SCOPED struct leaks leaks = gather(space, &growths);
    array_sort(&leaks, by_bytes);
    array_for_each (leak, &leaks) {
        bool is_known = is_cache(leak);
        array_for_each (other, all)
            is_known = is_known || join_on_host(other, leak) || join_by_holder(other, leak) ||
                       comes_with(leak, other);
        if (!is_known)
            array_push(all, *leak);
    }
}

struct leaks process_leaks(const struct process *process, bool is_before_oom)
{
    static const enum space_kind nearest_first[] = {
        KIND_POOL, KIND_DEVICE, KIND_MANAGED, KIND_PINNED, KIND_HOST, KIND_MMAP, KIND_SHARED};
    struct leaks leaks = {0};
    for (size_t i = 0; i < COUNT_OF(nearest_first); i++)
        array_for_each (space, &process->spaces)
            if (space->kind == nearest_first[i] && space->is_selected && !space->is_unmapped)
                add_space(&leaks, space, is_before_oom);
    array_sort(&leaks, by_bytes);
    return leaks;
}
