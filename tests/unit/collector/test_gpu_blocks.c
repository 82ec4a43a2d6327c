/* CUDA's and pools' blocks against naive models, on seeded random events; and their errors. */
#include "tests/unit/collector/gpu_fixture.h"

enum { SEEDS = 20, STEPS = 20000, SLOTS = 24, DEVICES = 2, THREADS = 3, STRIDE = 1 << 20 };
enum { PLAIN_BASE = 1 << 28, MAPPED_BASE = 1 << 29 };

/* Handles have the same numbers as addresses, which must not confuse them. */
static uint64_t address_of(int slot)
{
    return PLAIN_BASE + (uint64_t)slot * STRIDE;
}

struct world {
    struct {
        uint64_t bytes;
        int device;
        bool has_context;
    } plain[SLOTS];
    struct {
        uint64_t bytes;
        int device, references;
    } handles[SLOTS];
    int mapped[SLOTS]; /* a handle's slot, plus 1 */
};

static bool is_alive(const struct world *world, int handle)
{
    bool is_held = world->handles[handle].references;
    for (int slot = 0; slot < SLOTS; slot++)
        is_held |= world->mapped[slot] == handle + 1;
    return is_held;
}

static struct holding recount(const struct world *world, int device)
{
    struct holding held = {0};
    for (int slot = 0; slot < SLOTS; slot++) {
        if (world->plain[slot].bytes && world->plain[slot].device == device)
            held = (struct holding){held.bytes + world->plain[slot].bytes, held.blocks + 1};
        if (is_alive(world, slot) && world->handles[slot].device == device)
            held = (struct holding){held.bytes + world->handles[slot].bytes, held.blocks + 1};
    }
    return held;
}

/* Returns whether it allocated. */
static bool grow(struct world *world, uint64_t *random)
{
    int slot = random_below(random, SLOTS), device = random_below(random, DEVICES);
    int other = random_below(random, SLOTS), choice = random_below(random, 5);
    uint64_t bytes = 1 + random_below(random, STRIDE);
    struct gpu_allocation allocation = {.device = device, .origin = ORIGIN_HANDLE};
    if (choice < 2 && !world->plain[slot].bytes) {
        world->plain[slot] = (typeof(world->plain[0])){bytes, device, choice};
        allocation.origin = choice ? ORIGIN_PLAIN : ORIGIN_STREAM_ORDERED;
        allocation.context = choice ? CONTEXT + device : 0;
    } else if (choice == 2 && !is_alive(world, slot)) {
        world->handles[slot] = (typeof(world->handles[0])){bytes, device, 1};
    } else {
        if (choice == 3 && world->handles[slot].references && !world->mapped[other]) {
            world->mapped[other] = slot + 1;
            hold(MAPPED_BASE + other * STRIDE, STRIDE, address_of(slot));
        } else if (choice == 4 && world->mapped[other]) {
            world->handles[world->mapped[other] - 1].references++;
            SEND(NULL, GPU_RETAIN, .address = address_of(world->mapped[other] - 1));
        }
        return false;
    }
    SEND(&allocation, GPU_ALLOC, .address = address_of(slot), .bytes = bytes, .stack = 1 + other);
    return true;
}

static void shrink(struct world *world, uint64_t *random)
{
    int slot = random_below(random, SLOTS), choice = random_below(random, 40);
    if (choice == 0) {
        for (int i = 0; i < SLOTS; i++)
            if (world->plain[i].has_context && world->plain[i].device == slot % DEVICES)
                world->plain[i].bytes = 0;
        begin_release(RELEASE_PRIMARY, 0, slot % DEVICES, 0, 0);
    } else if (choice < 8) {
        int count = 1 + random_below(random, 3);
        for (int i = slot; i < slot + count && i < SLOTS; i++)
            world->mapped[i] = 0;
        begin_release(RELEASE_RANGE, ORIGIN_MAPPING, MAPPED_BASE + slot * STRIDE, count * STRIDE,
                      0);
    } else if (choice < 25 && world->handles[slot].references) {
        world->handles[slot].references--;
        begin_release(RELEASE_BLOCK, ORIGIN_HANDLE, address_of(slot), 0, 0);
    } else {
        world->plain[slot].bytes = 0;
        begin_release(RELEASE_BLOCK, ORIGIN_PLAIN, address_of(slot), 0, 0);
    }
}

static void compare(const struct world *world, uint64_t peaks[DEVICES])
{
    gpu_check(&collector.gpu);
    for (int device = 0; device < DEVICES; device++) {
        struct holding held = recount(world, device);
        const struct ledger *ledger = device_ledger(device);
        peaks[device] = held.bytes > peaks[device] ? held.bytes : peaks[device];
        if (ledger->live.bytes != held.bytes || ledger->live.blocks != held.blocks ||
            ledger_peak(ledger) != peaks[device])
            ck_abort_msg("device %d differs from the model", device);
    }
}

START_TEST(cuda_blocks_match_a_naive_model)
{
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        uint64_t random = seed * 0x9e3779b97f4a7c15, peaks[DEVICES] = {0};
        int64_t allocations = 0;
        struct world world = {0};
        start();
        for (int step = 0; step < STEPS; step++) {
            use_thread(1 + random_below(&random, THREADS));
            if (random_below(&random, 2)) {
                allocations += grow(&world, &random);
            } else {
                struct world before = world;
                shrink(&world, &random);
                compare(&world, peaks);
                bool fails = random_below(&random, 5) == 0;
                SEND(NULL, fails ? GPU_RESTORE : GPU_RELEASED);
                world = fails ? before : world;
            }
            compare(&world, peaks);
        }
        ck_assert_int_eq(gpu_probe(&collector.gpu).allocations_total, allocations);
        ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, 0);
        finish();
    }
}

START_TEST(pool_blocks_match_a_naive_model)
{
    static const char *const names[] = {"torch", "arena"};
    uint64_t random = 1, bytes[2][SLOTS] = {0}, peaks[2] = {0};
    int64_t bad_frees = 0;
    start();
    for (int step = 0; step < STEPS; step++) {
        int pool = random_below(&random, 2), id = random_below(&random, SLOTS);
        bool is_free = random_below(&random, 2);
        bad_frees += is_free && !bytes[pool][id];
        bytes[pool][id] = is_free ? 0 : 1 + random_below(&random, STRIDE);
        pool_send(is_free ? POOL_FREE : POOL_ALLOC, names[pool], id, bytes[pool][id], 1 + id % 5);
        uint64_t live = 0;
        for (int i = 0; i < SLOTS; i++)
            live += bytes[pool][i];
        peaks[pool] = live > peaks[pool] ? live : peaks[pool];
        const struct ledger *ledger =
            &space_get(&collector.core, KIND_POOL, 0, names[pool])->ledger;
        if (ledger->live.bytes != live || ledger_peak(ledger) != peaks[pool])
            ck_abort_msg("step %d differs from the model", step);
    }
    ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, bad_frees);
    finish();
}

START_TEST(an_address_is_reused_while_its_release_is_under_way)
{
    start();
    allocate(ORIGIN_PLAIN, 0x1000, 100, 1);
    begin_release(RELEASE_BLOCK, ORIGIN_PLAIN, 0x1000, 0, 2);
    use_thread(2);
    allocate(ORIGIN_PLAIN, 0x1000, 70, 3);
    use_thread(1);
    SEND(NULL, GPU_RELEASED);
    ck_assert_uint_eq(device_ledger(0)->live.bytes, 70);
    ck_assert_uint_eq(ledger_peak(device_ledger(0)), 100);
    finish();
}

START_TEST(a_handle_is_given_out_again_while_its_memory_is_mapped)
{
    start();
    allocate(ORIGIN_HANDLE, 7, 100, 1);
    hold(0x1000, 100, 7);
    release(ORIGIN_HANDLE, 7, 0);
    allocate(ORIGIN_HANDLE, 7, 30, 1);
    ck_assert_uint_eq(device_ledger(0)->live.bytes, 130);
    begin_release(RELEASE_RANGE, ORIGIN_MAPPING, 0x1000, 100, 0);
    SEND(NULL, GPU_RELEASED);
    ck_assert_uint_eq(device_ledger(0)->live.bytes, 30);
    finish();
}

static void expect_error(size_t count, enum error_kind kind, uint32_t allocation_stack,
                         uint32_t free_stack)
{
    ck_assert_uint_eq(collector.gpu.errors.list.count, count);
    const struct capture_error *error = &collector.gpu.errors.list.items[count - 1].record;
    ck_assert_int_eq(error->kind, kind);
    ck_assert_int_eq(error->allocation_stack, allocation_stack);
    ck_assert_int_eq(error->free_stack, free_stack);
}

static void fail_to_free(enum origin origin, uint64_t address, bool is_blamed)
{
    begin_release(RELEASE_BLOCK, origin, address, 0, 9);
    SEND(NULL, GPU_RESTORE, .bytes = is_blamed);
}

START_TEST(bad_frees_are_errors_only_when_the_driver_agrees)
{
    start();
    allocate(ORIGIN_PLAIN, 0x1000, 100, 1);
    release(ORIGIN_PLAIN, 0x5000, 2);
    fail_to_free(ORIGIN_PLAIN, 0x5000, false);
    fail_to_free(ORIGIN_PLAIN, 0x1000, true);
    ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, 0);

    fail_to_free(ORIGIN_HOST, 0x1000, true);
    expect_error(1, ERROR_MISMATCHED_FREE, 1, 0);
    fail_to_free(ORIGIN_PLAIN, 0x1008, true);
    expect_error(2, ERROR_INVALID_FREE, 1, 0);
    ck_assert_uint_eq(device_ledger(0)->live.bytes, 100);
    release(ORIGIN_PLAIN, 0x1000, 2);
    fail_to_free(ORIGIN_PLAIN, 0x1000, true);
    fail_to_free(ORIGIN_PLAIN, 0x1000, true);
    expect_error(3, ERROR_DOUBLE_FREE, 1, 2);
    ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, 4);
    finish();
}

START_TEST(bad_frees_of_pool_blocks_are_told_apart)
{
    start();
    pool_send(POOL_ALLOC, "a", 0, 10, 1);
    pool_send(POOL_FREE, "b", 0, 0, 2);
    expect_error(1, ERROR_MISMATCHED_FREE, 1, 0);
    pool_send(POOL_FREE, "a", 0, 0, 3);
    pool_send(POOL_FREE, "a", 0, 0, 4);
    expect_error(2, ERROR_DOUBLE_FREE, 1, 3);
    pool_send(POOL_FREE, "a", 5, 0, 4);
    expect_error(3, ERROR_INVALID_FREE, 0, 0);
    finish();
}

START_TEST(pools_past_the_hundredth_are_left_out_with_a_note)
{
    start();
    for (int i = 0; i < 150; i++)
        pool_send(POOL_ALLOC, (char[]){'a' + i / 20, 'a' + i % 20, 0}, 1, 10, 1);
    pool_send(POOL_FREE, "aa", 1, 0, 2);
    ck_assert_uint_eq(collector.core.spaces.count, 100);
    ck_assert_uint_eq(collector.core.spaces.items[0]->ledger.live.bytes, 0);
    ck_assert_uint_eq(collector.core.notes.count, 1);
    ck_assert_uint_eq(collector.core.notes.items[0].unmeasured_kinds, 1 << KIND_POOL);
    finish();
}

static void touch(enum place place, uint64_t address, uint64_t span)
{
    struct gpu_copy copy = {"memset", .to = {address, span, place}};
    SEND(&copy, GPU_TOUCH, .stack = collector.core.time_ns);
}

START_TEST(operands_are_checked_against_blocks)
{
    start();
    allocate(ORIGIN_PLAIN, 0x1000, 0x100, 1);
    allocate(ORIGIN_PLAIN, 0x1100, 0x100, 2);
    allocate(ORIGIN_REGISTERED, 0x3000, 0x100, 3);
    hold(0x4000, 0x100, 1);
    hold(0x4100, 0x100, 2);
    touch(PLACE_DEVICE, 0x1080, 0x80);
    touch(PLACE_DEVICE, 0x9000, 0x80);
    touch(PLACE_HOST, 0x3080, 0x200);
    touch(PLACE_DEVICE, 0x4080, 0x180);
    ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, 0);

    touch(PLACE_DEVICE, 0x1080, 0x81);
    expect_error(1, ERROR_OUT_OF_BOUNDS, 1, 0);
    touch(PLACE_DEVICE, 0x4080, 0x181);
    expect_error(2, ERROR_OUT_OF_BOUNDS, 0, 0);
    release(ORIGIN_PLAIN, 0x1100, 4);
    touch(PLACE_UNIFIED, 0x1180, 1);
    expect_error(3, ERROR_USE_AFTER_FREE, 2, 4);

    /* The addresses may come back as the host's own, or as a module's variable. */
    touch(PLACE_HOST, 0x1180, 1);
    allocate(ORIGIN_FOREIGN, 0x1180, 8, 0);
    touch(PLACE_DEVICE, 0x1180, 8);
    ck_assert_int_eq(gpu_probe(&collector.gpu).errors_total, 3);
    finish();
}

RUN_TESTS(cuda_blocks_match_a_naive_model, pool_blocks_match_a_naive_model,
          an_address_is_reused_while_its_release_is_under_way,
          a_handle_is_given_out_again_while_its_memory_is_mapped,
          bad_frees_are_errors_only_when_the_driver_agrees, bad_frees_of_pool_blocks_are_told_apart,
          pools_past_the_hundredth_are_left_out_with_a_note, operands_are_checked_against_blocks)
