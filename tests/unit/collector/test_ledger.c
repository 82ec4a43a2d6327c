/* The collector's host and mmap ledgers against naive models, on seeded random events. */
#include "collector/collector.h"
#include "tests/unit/collector/finish.h"
#include "tests/unit/unit.h"

enum { SEEDS = 20, STEPS = 20000, STACKS = 40, SLOTS = 300, PAGE = 4096 };

/* Recounts and copies everything at every step. */
struct model {
    struct {
        uint64_t bytes;
        uint32_t stack; /* 0: free */
    } slots[SLOTS];
    uint64_t allocations, total_bytes, peak, peak_ns;
    uint64_t at[MARK_COUNT][STACKS + 1];
};

struct fixture {
    struct settings settings;
    struct collector collector;
    struct model model;
    uint64_t random;
};

static struct fixture *fixture_create(uint64_t seed)
{
    struct fixture *f = heap_alloc(sizeof *f);
    settings_init(&f->settings);
    collector_init(&f->collector, &f->settings);
    collector_select_ring(&f->collector, 0);
    f->random = seed * 0x9e3779b97f4a7c15;
    return f;
}

static void fixture_destroy(struct fixture *f)
{
    finish_collector(&f->collector);
    heap_free(f, sizeof *f);
}

static void apply(struct fixture *f, enum action_type type, uint64_t address, uint64_t bytes,
                  uint32_t stack, const void *payload)
{
    f->collector.core.time_ns += random_below(&f->random, 200000);
    struct memory_action action = {0, address, bytes, stack, type, 0, 0};
    collector_apply(&f->collector, &action, payload);
}

static uint64_t count_by_stack(const struct model *model, uint64_t by_stack[STACKS + 1])
{
    uint64_t level = 0;
    memset(by_stack, 0, (STACKS + 1) * sizeof *by_stack);
    for (int i = 0; i < SLOTS; i++) {
        if (model->slots[i].stack) {
            by_stack[model->slots[i].stack] += model->slots[i].bytes;
            level += model->slots[i].bytes;
        }
    }
    return level;
}

static uint64_t note_peak(struct fixture *f)
{
    uint64_t now[STACKS + 1], level = count_by_stack(&f->model, now);
    if (level > f->model.peak) {
        f->model.peak = level;
        f->model.peak_ns = f->collector.core.time_ns;
        memcpy(f->model.at[MARK_PEAK], now, sizeof now);
    }
    return level;
}

static void check_sites(const struct fixture *f, const struct ledger *ledger)
{
    uint64_t now[STACKS + 1];
    ck_assert_uint_eq(ledger->live.bytes, count_by_stack(&f->model, now));
    ck_assert_uint_eq(ledger_peak(ledger), f->model.peak);
    ck_assert_uint_eq(ledger->marks[MARK_PEAK].time_ns, f->model.peak_ns);
    for (uint32_t id = 0; id < ledger->sites.count; id++) {
        const struct site *site = &ledger->sites.items[id];
        ck_assert_uint_eq(site->live.bytes, now[site->stack]);
        for (int mark = 0; mark < MARK_COUNT; mark++)
            ck_assert_uint_eq(ledger_site_at(ledger, id, mark).bytes,
                              f->model.at[mark][site->stack]);
    }
}

static void host_step(struct fixture *f)
{
    uint64_t index = random_below(&f->random, SLOTS), address = 0x1000 + 16 * index;
    uint64_t roll = random_below(&f->random, 100);
    typeof(*f->model.slots) *slot = &f->model.slots[index];
    if (roll < 2 && f->collector.host.space) {
        space_take_mark(&f->collector.core, f->collector.host.space, MARK_OOM_A + roll);
        count_by_stack(&f->model, f->model.at[MARK_OOM_A + roll]);
    } else if (roll < 10) {
        apply(f, HOST_FREE, address, true, 0, NULL);
        apply(f, HOST_RESTORE, address, 0, 0, NULL);
    } else if (roll < 12 || (slot->stack && roll < 98)) {
        apply(f, HOST_FREE, address, 0, 0, NULL);
        slot->stack = 0;
    } else {
        slot->stack = 1 + random_below(&f->random, STACKS);
        slot->bytes = random_below(&f->random, (uint64_t)1 << random_below(&f->random, 36));
        apply(f, HOST_ALLOC, address, slot->bytes, slot->stack, NULL);
        f->model.allocations++;
        f->model.total_bytes += slot->bytes;
    }
}

START_TEST(host_ledger_matches_the_model)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct fixture *f = fixture_create(seed);
        for (int step = 1; step <= STEPS; step++) {
            host_step(f);
            note_peak(f);
            if (step % 997 == 0)
                check_sites(f, &f->collector.host.space->ledger);
        }
        const struct ledger *ledger = &f->collector.host.space->ledger;
        uint64_t blocks = 0;
        for (int i = 0; i < SLOTS; i++)
            blocks += f->model.slots[i].stack != 0;
        ck_assert_uint_eq(ledger->live.blocks, blocks);
        ck_assert_uint_eq(ledger->allocations, f->model.allocations);
        ck_assert_uint_eq(ledger->total_bytes, f->model.total_bytes);
        fixture_destroy(f);
    }
}
END_TEST

START_TEST(timeline_and_history_stay_bounded_and_true)
{
    static struct {
        uint64_t time_ns, level, by_stack[STACKS + 1];
    } steps[STEPS];
    struct fixture *f = fixture_create(7);
    for (int step = 0; step < STEPS; step++) {
        host_step(f);
        steps[step].time_ns = f->collector.core.time_ns;
        steps[step].level = count_by_stack(&f->model, steps[step].by_stack);
    }
    const struct space *space = f->collector.host.space;
    ck_assert(space->timeline.doublings && space->history.doublings);
    ck_assert_uint_le(space->timeline.closed.count, TIMELINE_MAX_POINTS);
    ck_assert_uint_le(space->history.snapshots.count, HISTORY_MAX_SNAPSHOTS);

    vector_for_each (point, &space->timeline.closed) {
        uint64_t high = 0;
        for (int step = 0; step < STEPS; step++)
            if (steps[step].time_ns >= point->first_ns && steps[step].time_ns <= point->last_ns)
                high = steps[step].level > high ? steps[step].level : high;
        ck_assert_uint_ge(point->high_bytes, high);
    }
    int step = 0;
    vector_for_each (snapshot, &space->history.snapshots) {
        while (steps[step + 1].time_ns <= snapshot->time_ns)
            step++;
        /* A step of two events has no recorded level between them. */
        if (steps[step].time_ns != snapshot->time_ns)
            continue;
        ck_assert_uint_eq(snapshot->live_bytes, steps[step].level);
        vector_for_each (site, &snapshot->sites)
            ck_assert_uint_eq(site->held.bytes,
                              steps[step].by_stack[space->ledger.sites.items[site->site].stack]);
    }
    fixture_destroy(f);
}
END_TEST

START_TEST(a_snapshot_keeps_the_largest_sites)
{
    enum { SITES = 3000 };
    struct fixture *f = fixture_create(1);
    for (uint32_t i = 0; i < SITES; i++)
        apply(f, HOST_ALLOC, 16 + 16 * i, 1 + i * 7 % SITES, 1 + i, NULL);
    f->collector.core.time_ns += 1000000000;
    apply(f, HOST_FREE, 16, 0, 0, NULL);

    const struct history *history = &f->collector.host.space->history;
    const struct snapshot *last = &history->snapshots.items[history->snapshots.count - 1];
    ck_assert_uint_eq(last->sites.count, SNAPSHOT_MAX_SITES);
    ck_assert_uint_eq(last->omitted_bytes, SITES - SNAPSHOT_MAX_SITES);
    vector_for_each (site, &last->sites)
        ck_assert_uint_gt(site->held.bytes, last->omitted_bytes);
    fixture_destroy(f);
}
END_TEST

/* Each slot is a page. One that is mapped but not accessible has a size and no stack. */
static void mmap_step(struct fixture *f)
{
    uint64_t first = random_below(&f->random, SLOTS - 20), pages = 1 + random_below(&f->random, 20);
    uint64_t address = (first + 1) * PAGE, bytes = pages * PAGE, roll = random_below(&f->random, 6);
    uint32_t stack = 1 + random_below(&f->random, STACKS);
    static const enum action_type types[] = {MMAP_MAP,     MMAP_RESERVE, MMAP_UNMAP,
                                             MMAP_PROTECT, MMAP_PROTECT, MMAP_UNMAP};
    apply(f, types[roll], address, bytes, stack, &(bool){roll == 3});
    if (roll == 5) {
        apply(f, MMAP_RESTORE, address, bytes, 0, NULL);
        return;
    }
    for (typeof(*f->model.slots) *page = f->model.slots + first; pages--; page++) {
        if (roll <= 2)
            *page = (typeof(*page)){roll == 2 ? 0 : PAGE, roll == 0 ? stack : 0};
        else if (roll == 4)
            page->stack = 0;
        else if (page->bytes && !page->stack)
            page->stack = stack;
    }
}

START_TEST(mmap_ledger_matches_the_model)
{
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct fixture *f = fixture_create(seed);
        for (int step = 1; step <= STEPS / 4; step++) {
            mmap_step(f);
            note_peak(f);
            if (step % 97 == 0)
                check_sites(f, &space_find(&f->collector.core, KIND_MMAP, NO_DEVICE, NULL)->ledger);
        }
        apply(f, MMAP_UNMAP, PAGE, SLOTS * PAGE, 0, NULL);
        ck_assert_uint_eq(
            space_find(&f->collector.core, KIND_MMAP, NO_DEVICE, NULL)->ledger.live.blocks, 0);
        ck_assert_ptr_null(f->collector.mappings.pieces.root);
        fixture_destroy(f);
    }
}
END_TEST

RUN_TESTS(host_ledger_matches_the_model, timeline_and_history_stay_bounded_and_true,
          a_snapshot_keeps_the_largest_sites, mmap_ledger_matches_the_model)
