/* Out-of-memory events: recovery, marks, the largest blocks and a pool's gaps. */
#include "tests/unit/collector/gpu_fixture.h"

static void refuse(uint64_t bytes, uint32_t stack)
{
    SEND(&(struct gpu_failure){.call = "alloc"}, GPU_OUT_OF_MEMORY, .bytes = bytes, .stack = stack);
}

static void grant(uint64_t bytes, uint32_t stack)
{
    allocate(ORIGIN_PLAIN, collector.core.time_ns << 20, bytes, stack);
}

static const struct oom *latest(size_t age)
{
    return &collector.gpu.ooms.list.items[collector.gpu.ooms.list.count - 1 - age];
}

START_TEST(only_the_same_threads_retry_recovers)
{
    start();
    refuse(500, 1);
    refuse(500, 2);
    use_thread(2);
    grant(500, 1);
    ck_assert(!latest(0)->record.recovered);
    use_thread(1);
    grant(500, 3);
    ck_assert(latest(0)->record.recovered && latest(1)->record.recovered);

    refuse(900, 4);
    grant(450, 4);
    ck_assert(latest(0)->record.recovered);

    refuse(900, 4);
    grant(8, 5);
    grant(900, 4);
    ck_assert(!latest(0)->record.recovered);
    finish();
}

START_TEST(a_pool_that_gave_up_does_not_recover_by_its_next_segment)
{
    start();
    refuse(20, 1);
    pool_send(POOL_OUT_OF_MEMORY, "torch", 0, 4000, 2);
    grant(20, 3);
    pool_send(POOL_ALLOC, "torch", 1, 8, 4);
    ck_assert(!latest(0)->record.recovered && !latest(1)->record.recovered);
    ck_assert_int_eq(gpu_probe(&collector.gpu).oom_total, 1);
    finish();
}

START_TEST(the_last_unrecovered_one_keeps_its_record_and_mark)
{
    start();
    for (int round = 0; round < 1000; round++) {
        if (round == 100) {
            refuse(12345, 7);
            grant(1, 8);
        }
        refuse(10, 1);
        refuse(10, 1);
        grant(10, 1);
    }
    const struct oom *fatal = NULL;
    vector_for_each (oom, &collector.gpu.ooms.list)
        if (!oom->record.recovered)
            fatal = oom;
    ck_assert_ptr_nonnull(fatal);
    ck_assert_int_eq(fatal->record.requested_bytes, 12345);
    ck_assert_uint_eq(device_ledger(0)->marks[fatal->record.mark].held.bytes, 100 * 10);
    ck_assert_uint_lt(collector.gpu.ooms.list.count, 100);
    ck_assert_int_eq(gpu_probe(&collector.gpu).oom_total, 2001);
    finish();
}

START_TEST(the_largest_blocks_come_first)
{
    start();
    for (int i = 1; i < 101; i++)
        grant(i * 37 % 101, 1);
    refuse(1000, 2);
    ck_assert_int_eq(latest(0)->largest_count, OOM_BLOCKS);
    for (int i = 0; i < OOM_BLOCKS; i++)
        ck_assert_int_eq(latest(0)->largest[i].bytes, 100 - i);
    finish();
}

/* Two plain segments that adjoin, then three mappings that form one. */
START_TEST(the_largest_gap_matches_a_count_of_cells)
{
    enum { CELL = 512, CELLS = 16, PARTS = 5, BASE = 1 << 20 };
    static const int starts[] = {0, CELLS, 2 * CELLS, PARTS * CELLS};
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed * 0x9e3779b97f4a7c15;
        start();
        for (int part = 0; part < PARTS; part++) {
            uint64_t address = BASE + part * CELLS * CELL;
            allocate(part < 2 ? ORIGIN_PLAIN : ORIGIN_HANDLE, address, CELLS * CELL, 1);
            if (part >= 2)
                hold(address, CELLS * CELL, address);
        }
        int64_t expected = CAPTURE_UNKNOWN;
        for (int segment = 0; segment < 3; segment++) {
            int64_t run = 0, longest = 0, used = 0;
            for (int cell = starts[segment]; cell < starts[segment + 1]; cell++) {
                run = random_below(&random, 1 + seed % 40) ? run + CELL : 0;
                longest = run > longest ? run : longest;
                used += !run;
                if (!run)
                    pool_send(POOL_ALLOC, "torch", BASE + cell * CELL, CELL, 2);
            }
            expected = used && longest > expected ? longest : expected;
        }
        pool_send(POOL_OUT_OF_MEMORY, "torch", 0, 1000, 3);
        ck_assert_int_eq(latest(0)->record.largest_gap_bytes, expected);
        finish();
    }
}

RUN_TESTS(only_the_same_threads_retry_recovers,
          a_pool_that_gave_up_does_not_recover_by_its_next_segment,
          the_last_unrecovered_one_keeps_its_record_and_mark, the_largest_blocks_come_first,
          the_largest_gap_matches_a_count_of_cells)
