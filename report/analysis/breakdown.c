#include "report/analysis/breakdown.h"

#include "report/analysis/opaque.h"
#include "report/analysis/pools.h"
#include "report/analysis/roles.h"
#include "report/base/words.h"
#include "report/symbols/symbols.h"

#include <string.h>
#include <sys/param.h>

/* Libraries that are one owner, however many files they come in. */
static const char *const families[] = {"libcublas", "libcudnn",    "libnccl",   "libnvinfer",
                                       "libcufft",  "libcusolver", "libnvshmem"};

static const char *library_owner(struct run *run, struct location *location)
{
    const char *stem = module_stem(run, location->module);
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (starts_with(stem, families[i]))
            return families[i];
    /* Some builds of PyTorch have NCCL linked in. */
    if (starts_with(stem, "libtorch"))
        location_for_each_symbol (symbol, location)
            if (symbol->function && starts_with(symbol->function, "nccl"))
                return "libnccl";
    const char *package = path_package(run, location->module->path);
    return package && !starts_with(stem, "lib") ? package : stem;
}

static const char *stack_owner(struct run *run, const struct frame *stack)
{
    const struct opaque_pool *pool = stack_opaque_pool(stack);
    const struct frame *asker = stack_asker(stack);
    if (pool)
        return pool->name;
    if (!asker || asker->location->module->is_program)
        return stack ? "program" : "program or libraries";
    return is_torch_segment(stack) ? TORCH_SEGMENTS : library_owner(run, asker->location);
}

const char *site_asker(const struct space *space, const struct site *site)
{
    struct run *run = space->process->run;
    const struct space *pool = site_pool(space, site);
    return pool ? pool_segments_words(pool) : intern(&run->strings, stack_owner(run, site->stack));
}

static struct share *held_share(struct breakdown *breakdown, const char *owner)
{
    array_for_each (share, &breakdown->shares)
        if (strcmp(share->owner, owner) == 0)
            return share;
    return array_push(&breakdown->shares, {.owner = owner, .is_held = true});
}

ORDER(by_bytes, struct share, FALLING(bytes) ?: strcmp(x->owner, y->owner));

/* At a time that has no mark, only a pool with one kind of segment and no rounding can be read. */
static struct fill fill_at(const struct backing *backing, int mark, const struct reading *reading)
{
    if (mark != NO_MARK)
        return mark == BREAKDOWN_AT_END ? backing->at_end : backing->at[mark];
    bool is_plain = backing->at_end.used_bytes == backing->pool->live.bytes &&
                    backing->space->kind != KIND_PINNED;
    array_for_each (other, &backing->pool->process->backings)
        is_plain &= other == backing || other->pool != backing->pool;
    SCOPED struct reading blocks =
        space_read(backing->pool, (struct moment){MOMENT_TIME, reading->time_ns});
    return (struct fill){0, is_plain && blocks.time_ns == reading->time_ns ? blocks.bytes : UNKNOWN,
                         0};
}

/* A site may allocate other blocks beside segments, as when stacks are short. */
static void claim_segments(struct breakdown *breakdown, const struct backing *backing,
                           const struct reading *reading, int64_t segment_bytes)
{
    const struct space *space = backing->space;
    const char *segments = pool_segments_words(backing->pool);
    for (size_t i = 0; i < space->sites.count; i++) {
        const struct site *site = &space->sites.items[i];
        if (!site->pool_number || !reading->sites[i].bytes || site_pool(space, site))
            continue;
        int64_t lacking = MAX(segment_bytes - held_share(breakdown, segments)->bytes, 0);
        struct share *asker = held_share(breakdown, site_asker(space, site));
        int64_t bytes = MIN(lacking, MIN(reading->sites[i].bytes, asker->bytes));
        asker->bytes -= bytes;
        held_share(breakdown, segments)->bytes += bytes;
    }
}

/* The driver sees only segments; their pool says how much of them its blocks fill. */
static void split_segments(struct breakdown *breakdown, const struct space *pool, struct fill fill)
{
    struct share *share = held_share(breakdown, pool_segments_words(pool));
    if (!share->bytes || fill.used_bytes == UNKNOWN ||
        fill.used_bytes > share->bytes - fill.rounding_bytes)
        return;
    int64_t unused_bytes = share->bytes - fill.used_bytes - fill.rounding_bytes;
    *share =
        (struct share){pool_blocks_words(pool), fill.used_bytes, .is_held = true, .pool = pool};
    if (pool->reserved_bytes != UNKNOWN || pool_is_builtin(pool))
        array_push(&breakdown->shares, {pool_words(pool, "cache, unused"), unused_bytes,
                                        .is_held = true, .pool = pool, .is_idle = true});
    if (fill.rounding_bytes)
        array_push(&breakdown->shares, {pool_words(pool, "rounding"), fill.rounding_bytes,
                                        .is_held = true, .pool = pool});
}

/* `mark` is one of the ledger's. For `moment`, it is BREAKDOWN_AT_END or NO_MARK. */
static void add_ledger(struct breakdown *breakdown, const struct space *space, int mark,
                       struct moment moment)
{
    SCOPED struct reading reading =
        mark >= 0 ? space_read_mark(space, mark) : space_read(space, moment);
    breakdown->held_bytes = reading.bytes;
    breakdown->time_ns = reading.time_ns;
    breakdown->scope = reading.scope;
    int64_t unlisted_bytes = reading.bytes;
    for (size_t i = 0; i < space->sites.count; i++) {
        int64_t bytes = reading.sites[i].bytes;
        if (bytes)
            held_share(breakdown, site_asker(space, &space->sites.items[i]))->bytes += bytes;
        unlisted_bytes -= bytes;
    }
    if (unlisted_bytes)
        held_share(breakdown, SMALLER_SITES)->bytes = unlisted_bytes;
    array_for_each (backing, &space->process->backings) {
        if (backing->space != space || unlisted_bytes)
            continue;
        struct fill fill = fill_at(backing, mark, &reading);
        claim_segments(breakdown, backing, &reading, fill.segment_bytes);
        split_segments(breakdown, backing->pool, fill);
    }
    size_t kept = 0;
    array_for_each (share, &breakdown->shares)
        if (share->bytes || share->pool)
            breakdown->shares.items[kept++] = *share;
    breakdown->shares.count = kept;
    array_sort(&breakdown->shares, by_bytes);
}

static bool may_have_changed(const struct space *space, int64_t after_ns, int64_t until_ns)
{
    if (!space || after_ns >= until_ns)
        return false;
    array_for_each (point, &space->timeline)
        if (point->last_ns > after_ns && point->first_ns <= until_ns)
            return true;
    return false;
}

static void add_if_any(struct breakdown *breakdown, const char *owner, int64_t bytes)
{
    if (bytes > 0)
        array_push(&breakdown->shares, {.owner = owner, .bytes = bytes, .is_measured = true});
}

static void add_driver_figures(struct breakdown *breakdown, const struct process *process,
                               int device, int mark)
{
    struct capture_breakdown polled = {
        .polled_ns = UNKNOWN,
        .used_bytes = UNKNOWN,
        .context_bytes = UNKNOWN,
        .module_bytes = UNKNOWN,
        .other_process_bytes = UNKNOWN,
        .unexplained_bytes = UNKNOWN,
    };
    /* Figures from another level of the ledger would not add up. */
    array_for_each (record, &process->breakdowns)
        if (record->device == device && record->mark == mark &&
            record->held_bytes == breakdown->held_bytes)
            polled = *record;
    breakdown->polled_ns = polled.polled_ns;
    breakdown->used_bytes = polled.used_bytes;
    breakdown->is_used_estimated =
        polled.used_bytes != UNKNOWN &&
        may_have_changed(process_find_space(process, KIND_DEVICE, device, NULL), polled.polled_ns,
                         polled.time_ns);
    if (polled.pool_cache_bytes)
        array_push(&breakdown->shares, {.owner = "pool cache", .bytes = polled.pool_cache_bytes});
    if (polled.graph_cache_bytes)
        array_push(&breakdown->shares, {.owner = "graph cache", .bytes = polled.graph_cache_bytes});
    breakdown->spilled_bytes = polled.spilled_bytes > 0 ? polled.spilled_bytes : 0;
    add_if_any(breakdown, "driver rounding", polled.rounding_bytes);
    const struct share measured[] = {
        {.owner = "CUDA context", .bytes = polled.context_bytes},
        {.owner = "loaded kernels", .bytes = polled.module_bytes},
        {.owner = "other processes", .bytes = polled.other_process_bytes},
    };
    for (size_t i = 0; i < COUNT_OF(measured); i++)
        array_push(&breakdown->shares, measured[i])->is_measured = measured[i].bytes != UNKNOWN;
    add_if_any(breakdown, "processes not visible here", polled.unseen_process_bytes);
    array_push(&breakdown->shares, {.owner = "unexplained", .bytes = polled.unexplained_bytes});
}

static const struct breakdown unknown_breakdown = {
    .time_ns = UNKNOWN, .polled_ns = UNKNOWN, .held_bytes = UNKNOWN, .used_bytes = UNKNOWN};

static struct breakdown take_breakdown(const struct process *process, int device, int mark,
                                       struct moment moment)
{
    struct breakdown breakdown = unknown_breakdown;
    breakdown.held_bytes = 0;
    const struct space *space = process_find_space(process, KIND_DEVICE, device, NULL);
    if (space)
        add_ledger(&breakdown, space, mark, moment);
    add_driver_figures(&breakdown, process, device, mark);
    return breakdown;
}

struct breakdown oom_breakdown(const struct process *process, const struct oom *oom)
{
    if (oom->mark == NO_MARK || oom->device == NO_DEVICE)
        return unknown_breakdown;
    struct breakdown breakdown =
        take_breakdown(process, oom->device, oom->mark, (struct moment){.kind = MOMENT_OOM});
    breakdown.time_ns = oom->time_ns;
    return breakdown;
}

static int mark_of(const struct process *process, struct moment moment)
{
    const struct oom *oom = moment.kind == MOMENT_OOM ? process_fatal_oom(process) : NULL;
    const int marks[] = {[MOMENT_PEAK] = MARK_PEAK,
                         [MOMENT_END] = BREAKDOWN_AT_END,
                         [MOMENT_OOM] = oom ? oom->mark : NO_MARK,
                         [MOMENT_TIME] = NO_MARK};
    return marks[moment.kind];
}

struct breakdown device_breakdown(const struct process *process, int device, struct moment moment)
{
    int mark = mark_of(process, moment);
    return moment.kind == MOMENT_OOM && mark == NO_MARK
               ? unknown_breakdown
               : take_breakdown(process, device, mark, moment);
}

struct breakdown space_breakdown(const struct space *space, struct moment moment)
{
    struct breakdown breakdown = unknown_breakdown;
    int mark = mark_of(space->process, moment);
    if (moment.kind != MOMENT_OOM || mark != NO_MARK)
        add_ledger(&breakdown, space, mark, moment);
    return breakdown;
}
