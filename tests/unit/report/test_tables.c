/* The view's tables and rows: of sites, scopes, budgets and two runs. */
#include "report/view/budget.h"
#include "report/view/comparison.h"
#include "report/view/rows.h"
#include "report/view/scopes.h"
#include "tests/unit/report/fixture.h"

static const struct filters no_filters;

START_TEST(a_table_has_the_largest_rows_and_accounts_for_every_byte)
{
    enum { NAMES = 30 };
    for (uint64_t round = 1; round <= 200; round++) {
        RUN(run);
        struct space *space = add_space(add_process(&run, "app"), "host");
        uint64_t seed = round;
        int64_t sums[NAMES] = {0}, ignored = 0;
        for (uint64_t left = random_below(&seed, 60); left--;) {
            int name = (int)random_below(&seed, NAMES);
            int64_t bytes = INT64_C(1) << random_below(&seed, 20);
            struct site *site = add_site(space, phrase_of("f%d", name).text, 0, bytes);
            site->is_ignored = !random_below(&seed, 10);
            *(site->is_ignored ? &ignored : &sums[name]) += bytes;
        }
        struct filters filters = {.top = random_below(&seed, 6)};
        SCOPED struct reading reading = space_read(space, AT_END);
        struct site_table table = reading_table(space, &reading, TABLE_OF_LEVELS, &filters, 8);
        ck_assert_uint_le(table.count, filters.top ?: 8 + 1);
        ck_assert_int_eq(table.ignored_bytes, ignored);
        for (size_t i = 0; i < table.count; i++) {
            long name = strtol(table.rows[i].summary + 1, NULL, 10);
            ck_assert_int_eq(table.rows[i].held.bytes, sums[name]);
            for (int other = 0; other < NAMES; other++)
                ck_assert_int_le(sums[other], sums[name]);
            sums[name] = 0;
        }
        int64_t others = 0, other_bytes = 0;
        for (int name = 0; name < NAMES; name++) {
            others += sums[name] > 0;
            other_bytes += sums[name];
        }
        ck_assert_int_eq(table.others, others);
        ck_assert_int_eq(table.other_bytes, other_bytes);
        ck_assert(filters.top || others != 1);
    }
}
END_TEST

START_TEST(two_runs_are_matched_by_function_and_not_by_line)
{
    struct run runs[SIDES] = {0};
    static const char *const functions[] = {"grew", "same", "shrank"};
    static const int64_t peaks[SIDES][3] = {{100, 50, 70}, {400, 50, 10}};
    for (int side = 0; side < SIDES; side++) {
        struct space *space = add_space(add_process(&runs[side], "app"), "host");
        for (int i = 0; i < 3; i++)
            add_stack(space, python_stack(&runs[side], functions[i], 10 + side), peaks[side][i], 0);
    }
    struct comparisons both = compare_runs(runs, &no_filters);
    /* Neither held anything at the end. */
    ck_assert(comparison_is_empty(&array_last(&both.all)));
    const struct comparison *peak = both.all.items;
    ck_assert_int_eq(peak->bytes[AFTER] - peak->bytes[BEFORE], 460 - 220);
    ck_assert_uint_eq(peak->changes.count, 2);
    ck_assert_str_eq(peak->changes.items[0].summary, "grew (app.py:11)");
    ck_assert_int_eq(change_growth(&peak->changes.items[0]).bytes, 400 - 100);
    ck_assert_int_eq(change_growth(&peak->changes.items[1]).bytes, 10 - 70);
    comparisons_deinit(&both);
    for (int side = 0; side < SIDES; side++)
        run_discard(&runs[side]);
}
END_TEST

static enum exit_status verdict(struct run *run, const char *space, bool is_on_peak, int64_t bytes)
{
    struct budget budget = {.space = space, .is_on_peak = is_on_peak, .bytes = bytes};
    ck_assert(space_pattern_parse(space, &budget.pattern));
    SCOPED struct audit audit = audit_budget(run, &budget, &no_filters);
    ck_assert(audit.status != STATUS_OVER_BUDGET || audit.breaches.count);
    return audit.status;
}

START_TEST(a_budget_passes_only_on_a_figure_that_was_measured)
{
    RUN(run);
    struct process *process = add_process(&run, "app");
    struct space *space = add_space(process, "device:0");
    add_site(space, "weights", 600, 100)->total_bytes = 800;
    struct site *cache = add_site(space, "cache", 400, 0);
    ck_assert_int_eq(verdict(&run, "device", true, 1000), STATUS_FINE);
    ck_assert_int_eq(verdict(&run, "device", true, 999), STATUS_OVER_BUDGET);
    ck_assert_int_eq(verdict(&run, "device", false, 100), STATUS_FINE);
    ck_assert_int_eq(verdict(&run, "device", false, 99), STATUS_OVER_BUDGET);
    ck_assert_int_eq(verdict(&run, "pinned", true, 1000), STATUS_ERROR);

    /* With no event log, the weights' own peak is known only to lie from 600 to 800. */
    cache->is_ignored = true;
    ck_assert_int_eq(verdict(&run, "device", true, 599), STATUS_OVER_BUDGET);
    ck_assert_int_eq(verdict(&run, "device", true, 600), STATUS_ERROR);
    ck_assert_int_eq(verdict(&run, "device", true, 800), STATUS_FINE);
    process->ended = ENDED_KILLED;
    ck_assert_int_eq(verdict(&run, "device", true, 800), STATUS_ERROR);
}
END_TEST

START_TEST(scopes_are_chosen_by_increase_and_shown_by_nesting)
{
    RUN(run);
    struct process *process = add_process(&run, "app");
    add_space(process, "host");
    static const struct scope scopes[] = {{.path = "step"},
                                          {.path = "load"},
                                          {.path = "step/backward", .parent = 1, .depth = 1},
                                          {.path = "idle"}};
    static const int64_t increases[] = {20, 30, 40, 10};
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        struct scope *scope = array_push(&process->scopes, scopes[i]);
        scope->is_selected = true;
        array_push(&scope->usage, {"host", 50, .peak_increase_bytes = increases[i]});
    }
    SCOPED struct scope_tables tables = process_scope_tables(process, &no_filters, 3);
    ck_assert_uint_eq(tables.count, 1);
    ck_assert_uint_eq(tables.items->others, 1);
    static const char *const shown[] = {"step", "step/backward", "load"};
    ck_assert_uint_eq(tables.items->count, COUNT_OF(shown));
    for (size_t i = 0; i < COUNT_OF(shown); i++)
        ck_assert_str_eq(tables.items->rows[i].scope->path, shown[i]);
}
END_TEST

static struct cell cell_of(struct row row, const char *key)
{
    for (size_t i = 0; i < MAX_CELLS; i++)
        if (row.cells[i].key && strcmp(row.cells[i].key, key) == 0)
            return row.cells[i];
    return (struct cell){0};
}

START_TEST(a_sites_row_has_what_was_asked_for_and_admits_what_is_unknown)
{
    RUN(run);
    struct space *space = add_space(add_process(&run, "app"), "host");
    add_site(space, "small", 0, 300);
    add_site(space, "large", 0, 100);
    add_snapshot(space, 10 * SECOND, (int64_t[SNAPSHOT_SITES]){0, 200})->omitted_bytes = 40;
    add_level(space, 90 * SECOND, 400);
    struct filters filters = {.has_at = true, .at = {MOMENT_TIME, 10 * SECOND}};
    __attribute__((cleanup(site_readings_deinit))) struct site_readings readings =
        site_readings_take(space, &filters);
    ck_assert_uint_eq(readings.listed.items[0].id, 1);
    ck_assert_int_eq(cell_of(site_row(space, 1, &readings), "bytes_at").number, 200);
    struct row small = site_row(space, 0, &readings);
    ck_assert_int_eq(cell_of(small, "bytes_at").number, UNKNOWN);
    ck_assert_int_eq(cell_of(small, "live_bytes").number, 300);
    ck_assert_int_eq(cell_of(small, "growth_bytes").type, CELL_ABSENT);
    ck_assert_int_eq(cell_of(small, "owner").type, CELL_ABSENT);
}
END_TEST

RUN_TESTS(a_table_has_the_largest_rows_and_accounts_for_every_byte,
          two_runs_are_matched_by_function_and_not_by_line,
          a_budget_passes_only_on_a_figure_that_was_measured,
          scopes_are_chosen_by_increase_and_shown_by_nesting,
          a_sites_row_has_what_was_asked_for_and_admits_what_is_unknown)
