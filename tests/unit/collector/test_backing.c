/* Pools' segments against a naive model, on seeded random events; and pools that share memory. */
#include "tests/unit/collector/gpu_fixture.h"

enum { CELL = 512, CELLS = 8, SEGMENTS = 6, BASE = 1 << 20, SEGMENT_BYTES = CELLS * CELL };

/* The odd ones are mapped. */
static struct model_segment {
    bool is_live, is_adopted, is_vacated;
    bool cells[CELLS];
} model[SEGMENTS];

static uint64_t address_of(int segment, int cell)
{
    return BASE + (uint64_t)segment * 2 * SEGMENT_BYTES + (uint64_t)cell * CELL;
}

static const struct backing *backing_of(const char *pool)
{
    const struct pool_part *part = pools_part(&collector.pools, pool, 0);
    return part->backings.count ? *part->backings.items : NULL;
}

static uint64_t live_in(const char *pool)
{
    const struct space *space = space_find(&collector.core, KIND_POOL, 0, pool);
    return space ? space->ledger.live.bytes : 0;
}

static bool has_cells(const struct model_segment *segment)
{
    return memchr(segment->cells, true, CELLS);
}

static void toggle_segment(int number, bool fails)
{
    struct model_segment *segment = &model[number];
    uint64_t address = address_of(number, 0);
    bool is_mapped = number % 2;
    if (!segment->is_live) {
        allocate(is_mapped ? ORIGIN_HANDLE : ORIGIN_PLAIN, address, SEGMENT_BYTES, 1);
        if (is_mapped) {
            hold(address, SEGMENT_BYTES, address);
            release(ORIGIN_HANDLE, address, 0);
        }
    } else if (is_mapped || fails || !has_cells(segment)) {
        begin_release(is_mapped ? RELEASE_RANGE : RELEASE_BLOCK,
                      is_mapped ? ORIGIN_MAPPING : ORIGIN_PLAIN, address, SEGMENT_BYTES, 0);
        SEND(NULL, fails ? GPU_RESTORE : GPU_RELEASED);
    } else {
        return;
    }
    static bool has_slept;
    if (segment->is_live && is_mapped) {
        segment->is_vacated |= segment->is_adopted;
        has_slept |= has_cells(segment);
    }
    segment->is_live = !segment->is_live || fails;
    segment->is_adopted =
        segment->is_live && (has_cells(segment) || (has_slept && segment->is_vacated));
    segment->is_vacated &= !(segment->is_live && has_slept);
}

static struct fill count_cells(uint64_t *unmapped_bytes)
{
    struct fill fill = {0};
    *unmapped_bytes = 0;
    for (const struct model_segment *segment = model; segment < model + SEGMENTS; segment++) {
        fill.segment_bytes += segment->is_adopted ? SEGMENT_BYTES : 0;
        for (int cell = 0; cell < CELLS; cell++)
            *(segment->is_live ? &fill.used_bytes : unmapped_bytes) +=
                segment->cells[cell] ? CELL : 0;
    }
    return fill;
}

START_TEST(segments_and_unmapped_blocks_match_a_count_of_cells)
{
    uint64_t random = 0x9e3779b97f4a7c15, unmapped_bytes;
    struct fill at_oom = {0};
    int mark = -1;
    start();
    for (int step = 0; step < 50000; step++) {
        int number = (int)random_below(&random, SEGMENTS), cell = (int)random_below(&random, CELLS);
        struct model_segment *segment = &model[number];
        uint64_t choice = random_below(&random, 20);
        if (choice < 3) {
            toggle_segment(number, !choice);
        } else if (choice == 3) {
            pool_send(POOL_OUT_OF_MEMORY, "p", 0, 7, 3);
            mark =
                (int)collector.gpu.ooms.list.items[collector.gpu.ooms.list.count - 1].record.mark;
            at_oom = count_cells(&unmapped_bytes);
        } else if (segment->cells[cell] || (segment->is_live && choice < 8)) {
            pool_send(segment->cells[cell] ? POOL_FREE : POOL_ALLOC, "p", address_of(number, cell),
                      CELL, 2);
            segment->is_adopted |= segment->cells[cell] = !segment->cells[cell];
        }
        const struct backing *backing = backing_of("p");
        struct fill expected = count_cells(&unmapped_bytes), found = {0}, then = {0};
        if (backing)
            found = backing->now;
        if (backing && mark >= 0)
            then = backing_at(backing, mark);
        if (memcmp(&found, &expected, sizeof found) != 0 ||
            memcmp(&then, &at_oom, sizeof then) != 0 || live_in("p") != expected.used_bytes ||
            live_in("p-unmapped") != unmapped_bytes)
            ck_abort_msg("step %d differs from the model", step);
    }
    ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, 0);
    finish();
}

START_TEST(a_peak_has_the_highest_level_until_its_space_changes)
{
    start();
    allocate(ORIGIN_PLAIN, BASE, 1000, 1);
    pool_send(POOL_ALLOC, "p", BASE, 300, 2);
    pool_send(POOL_ALLOC, "p", BASE + 300, 200, 2);
    pool_send(POOL_FREE, "p", BASE, 0, 0);
    allocate(ORIGIN_PLAIN, 2 * BASE, 50, 1);
    pool_send(POOL_ALLOC, "p", BASE, 100, 2);
    release(ORIGIN_PLAIN, 2 * BASE, 0);
    pool_send(POOL_ALLOC, "p", BASE + 500, 400, 2);
    ck_assert_uint_eq(backing_at(backing_of("p"), MARK_PEAK).used_bytes, 200 + 100);
    ck_assert_uint_eq(backing_at(backing_of("p"), MARK_PEAK).segment_bytes, 1000);
    finish();
}

START_TEST(a_segment_is_counted_for_one_pool_only)
{
    start();
    allocate(ORIGIN_PLAIN, BASE, 1000, 1);
    pool_send(POOL_ALLOC, "outer", BASE, 500, 2);
    pool_send(POOL_ALLOC, "inner", BASE + 100, 50, 2);
    ck_assert_ptr_null(backing_of("inner"));
    ck_assert(!backing_of("outer")->is_shared);
    pool_send(POOL_ALLOC, "beside", BASE + 500, 50, 2);
    ck_assert_ptr_null(backing_of("beside"));
    ck_assert(backing_of("outer")->is_shared);
    pool_send(POOL_ALLOC, "outer", BASE + 900, 101, 2);
    ck_assert_uint_eq(backing_of("outer")->now.used_bytes, 500);
    finish();
}

RUN_TESTS(segments_and_unmapped_blocks_match_a_count_of_cells,
          a_peak_has_the_highest_level_until_its_space_changes,
          a_segment_is_counted_for_one_pool_only)
