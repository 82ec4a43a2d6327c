/* Scopes and sessions against a naive model that visits every open window at every event. */
#include "collector/collector.h"
#include "tests/unit/collector/finish.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/param.h>

enum { SEEDS = 10, STEPS = 10000, SLOTS = 60, WINDOWS = 12, THREADS = 3, STACKS = 5 };
enum { SHORT_LIVED_NS = 3000 };

struct fixture {
    struct settings settings;
    struct collector collector;
    struct capture_process process;
    uint64_t random, level, last_id;
    struct slot {
        uint64_t bytes, born_ns;
        uint32_t stack;
    } slots[SLOTS];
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

static void apply(struct fixture *f, struct memory_action action, const void *payload)
{
    f->collector.core.time_ns += 1 + random_below(&f->random, 100);
    collector_apply(&f->collector, &action, payload);
}

static void use_thread(struct fixture *f, uint32_t thread)
{
    collector_select_ring(&f->collector, thread);
    apply(f, (struct memory_action){.type = THREAD_START, .address = thread}, NULL);
}

static uint64_t start(struct fixture *f, const char *label)
{
    apply(f, (struct memory_action){.type = SCOPE_START, .address = ++f->last_id}, label);
    return f->last_id;
}

static void end(struct fixture *f, uint64_t id)
{
    apply(f, (struct memory_action){.type = SCOPE_END, .address = id}, NULL);
}

/* Frees a slot's block, or gives it one on a random device. */
static void flip_pool_slot(struct fixture *f)
{
    uint64_t id = random_below(&f->random, SLOTS), old = f->slots[id].bytes;
    uint64_t bytes = f->slots[id].bytes = old ? 0 : 1 + random_below(&f->random, 1000);
    struct pool_event event = {.device = random_below(&f->random, 3), .name = "p"};
    apply(
        f,
        (struct memory_action){.type = old ? POOL_FREE : POOL_ALLOC, .address = id, .bytes = bytes},
        &event);
    f->level += bytes - old;
}

START_TEST(overlapping_scopes_and_resets_match_the_model)
{
    struct space_pattern pool = {KIND_POOL, NO_DEVICE, "p"};
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct fixture *f = fixture_create(seed);
        struct {
            uint64_t id, start, peak;
        } open[WINDOWS] = {0};
        for (int step = 0; step < STEPS; step++) {
            use_thread(f, random_below(&f->random, THREADS));
            typeof(*open) *model = &open[random_below(&f->random, WINDOWS)];
            uint64_t choice = random_below(&f->random, 12);
            if (choice > 2) {
                flip_pool_slot(f);
                for (int i = 0; i < WINDOWS; i++)
                    open[i].peak = MAX(open[i].peak, f->level);
                continue;
            }
            if (!model->id) {
                *model = (typeof(*open)){start(f, "scope"), f->level, f->level};
                continue;
            }
            struct open_scope *scope = scopes_find(&f->collector.scopes, model->id);
            int level = core_find_level(&f->collector.core, &pool);
            struct usage usage =
                level >= 0 ? scope_read(&f->collector.scopes, scope, level) : (struct usage){0};
            ck_assert_uint_eq(usage.peak_bytes, model->peak);
            ck_assert_uint_eq(usage.peak_increase_bytes,
                              MAX(model->peak, model->start) - model->start);
            ck_assert_int_eq(usage.delta_bytes, f->level - model->start);
            if (choice == 0) {
                scopes_reset_peak(&f->collector.scopes, model->id);
                model->peak = f->level;
            } else if (choice == 1) {
                end(f, model->id);
                ck_assert_ptr_null(scopes_find(&f->collector.scopes, model->id));
                model->id = 0;
            }
        }
        fixture_destroy(f);
    }
}
END_TEST

static const struct path *current_path(struct fixture *f)
{
    return path_of(&f->collector.scopes.paths, f->collector.core.scope);
}

START_TEST(a_thread_without_scopes_takes_the_latest)
{
    struct fixture *f = fixture_create(1);
    start(f, "first");
    use_thread(f, 1);
    uint64_t outer = start(f, "outer");
    start(f, "inner");
    scopes_reset_peak(&f->collector.scopes, outer);
    use_thread(f, 0);
    ck_assert_str_eq(current_path(f)->label, "first");
    use_thread(f, 2);
    ck_assert_str_eq(current_path(f)->label, "inner");
    fixture_destroy(f);
}
END_TEST

START_TEST(scopes_that_overlap_like_tiles_do_not_nest_ever_deeper)
{
    struct fixture *f = fixture_create(1);
    for (uint64_t previous = start(f, "tile"), i = 0; i < 1000; i++) {
        uint64_t next = start(f, "tile");
        end(f, previous);
        previous = next;
    }
    ck_assert_uint_eq(f->collector.scopes.paths.list.count, 2);
    fixture_destroy(f);
}
END_TEST

START_TEST(labels_past_the_limit_lose_their_numbers_and_then_their_names)
{
    struct fixture *f = fixture_create(1);
    char label[32];
    for (int i = 0; i < 3 * MAX_SPANS; i++) {
        snprintf(label, sizeof label, "step %d", i);
        uint64_t id = start(f, label);
        ck_assert_str_eq(current_path(f)->label, i < EXACT_PATHS ? label : "step #");
        end(f, id);
    }
    ck_assert_uint_le(f->collector.scopes.spans.list.count, MAX_SPANS);
    ck_assert_uint_ge(f->collector.scopes.spans.list.count, MAX_SPANS / 4);
    for (int i = 0; i < MAX_PATHS; i++) {
        snprintf(label, sizeof label, "%c%c%c", 'a' + i % 26, 'a' + i / 26 % 26, 'a' + i / 676);
        end(f, start(f, label));
    }
    start(f, "new");
    ck_assert_str_eq(current_path(f)->label, "(other scopes)");
    ck_assert_uint_eq(f->collector.scopes.paths.list.count, MAX_PATHS);
    fixture_destroy(f);
}
END_TEST

START_TEST(pops_match_their_pushes_past_the_limit_on_open_scopes)
{
    struct fixture *f = fixture_create(1);
    apply(f, (struct memory_action){.type = SCOPE_PUSH}, "outer");
    for (int i = 0; i < MAX_OPEN_SCOPES + 10; i++)
        apply(f, (struct memory_action){.type = SCOPE_PUSH}, "inner");
    ck_assert_uint_eq(current_path(f)->depth, MAX_PATH_DEPTH);
    for (int i = 0; i < MAX_OPEN_SCOPES + 10; i++)
        apply(f, (struct memory_action){.type = SCOPE_POP}, NULL);
    ck_assert_str_eq(current_path(f)->label, "outer");
    ck_assert_uint_eq(f->collector.core.notes.count, 1);
    fixture_destroy(f);
}
END_TEST

struct session_model {
    uint64_t id, start_ns, start, peak, allocations, frees, lifetimes, lifetime_ns, short_lived;
    uint64_t sizes[SIZE_CLASSES], at_peak[STACKS];
};

static void model_peak(const struct fixture *f, struct session_model *model)
{
    model->peak = f->level;
    memset(model->at_peak, 0, sizeof model->at_peak);
    for (int i = 0; i < SLOTS; i++)
        model->at_peak[f->slots[i].stack] += f->slots[i].bytes;
}

static void host_event(struct fixture *f, enum action_type type, const struct slot *slot,
                       uint64_t bytes)
{
    uint64_t address = 4096 * (slot - f->slots + 1);
    apply(f, (struct memory_action){0, address, bytes, slot->stack, type, 0, 0}, NULL);
}

static void change_host_slot(struct fixture *f, struct session_model *models)
{
    struct slot *slot = &f->slots[random_below(&f->random, SLOTS)], old = *slot;
    if (old.bytes && !random_below(&f->random, 4)) {
        host_event(f, HOST_FREE, slot, true);
        return host_event(f, HOST_RESTORE, slot, 0);
    }
    slot->bytes = old.bytes ? 0 : 1 + random_below(&f->random, 1000);
    slot->stack = random_below(&f->random, STACKS);
    host_event(f, old.bytes ? HOST_FREE : HOST_ALLOC, slot, slot->bytes);
    slot->born_ns = f->collector.core.time_ns;
    f->level += slot->bytes - old.bytes;
    for (struct session_model *model = models; model < models + WINDOWS; model++) {
        model->allocations += !old.bytes;
        model->frees += old.bytes != 0;
        for (int power = 0; power < SIZE_CLASSES; power++)
            model->sizes[power] += slot->bytes >> power == 1;
        if (f->level > model->peak)
            model_peak(f, model);
        if (old.bytes && old.born_ns > model->start_ns) {
            model->lifetimes++;
            model->lifetime_ns += slot->born_ns - old.born_ns;
            model->short_lived += slot->born_ns - old.born_ns < SHORT_LIVED_NS;
        }
    }
}

static void check_sites_at_peak(const struct session *session, const struct session_model *model)
{
    uint64_t at_peak[STACKS] = {0};
    vector_for_each (window, &session->windows) {
        const struct ledger *ledger = &(*window)->space.ledger;
        for (uint32_t id = 0; id < ledger->sites.count; id++)
            at_peak[ledger->sites.items[id].stack] = ledger_site_at(ledger, id, MARK_PEAK).bytes;
    }
    ck_assert_mem_eq(at_peak, model->at_peak, sizeof at_peak);
}

static void stop_and_check(struct fixture *f, struct session_model *model)
{
    struct session *session = sessions_stop(&f->collector.sessions, model->id);
    check_sites_at_peak(session, model);
    const struct gpumemtrace_session_report *report = &session->outcome.report;
    uint64_t surviving = 0;
    for (int i = 0; i < SLOTS; i++)
        surviving += f->slots[i].born_ns > model->start_ns ? f->slots[i].bytes : 0;
    ck_assert_uint_eq(report->peak_bytes, model->peak);
    ck_assert_int_eq(report->delta_bytes, f->level - model->start);
    ck_assert_uint_eq(report->allocations, model->allocations);
    ck_assert_uint_eq(report->frees, model->frees);
    ck_assert_uint_eq(report->still_live_bytes, surviving);
    ck_assert_uint_eq(report->short_lived_blocks, model->short_lived);
    ck_assert_uint_eq(report->mean_lifetime_ns, model->lifetime_ns / MAX(model->lifetimes, 1));
    ck_assert_mem_eq(report->size_histogram, model->sizes, sizeof model->sizes);
    session_destroy(session);
    model->id = 0;
}

static void start_session(struct fixture *f, struct session_model *model)
{
    *model = (struct session_model){++f->last_id, f->collector.core.time_ns, .start = f->level};
    model_peak(f, model);
    struct session_request request = {
        .id = model->id,
        .name = "session",
        .options = {.short_lived_ns = SHORT_LIVED_NS},
        .patterns = {{KIND_HOST, NO_DEVICE, NULL}},
        .pattern_count = 1,
        .process = &f->process,
    };
    ck_assert(sessions_start(&f->collector.sessions, &request));
}

START_TEST(overlapping_sessions_match_the_model)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        struct fixture *f = fixture_create(seed);
        struct session_model models[WINDOWS] = {0};
        start_session(f, models);
        for (int step = 0; step < STEPS; step++) {
            struct session_model *model = &models[random_below(&f->random, WINDOWS)];
            if (random_below(&f->random, 20))
                change_host_slot(f, models);
            else if (model->id)
                stop_and_check(f, model);
            else
                start_session(f, model);
        }
        for (int i = 0; i < WINDOWS; i++)
            if (models[i].id)
                stop_and_check(f, &models[i]);
        host_event(f, HOST_ALLOC, f->slots, 1);
        ck_assert(!f->collector.host.space->is_observed);
        fixture_destroy(f);
    }
}
END_TEST

RUN_TESTS(overlapping_scopes_and_resets_match_the_model, a_thread_without_scopes_takes_the_latest,
          scopes_that_overlap_like_tiles_do_not_nest_ever_deeper,
          labels_past_the_limit_lose_their_numbers_and_then_their_names,
          pops_match_their_pushes_past_the_limit_on_open_scopes,
          overlapping_sessions_match_the_model)
