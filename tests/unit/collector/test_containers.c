/* The containers against plain arrays. */
#include "collector/base/map.h"
#include "collector/base/tree.h"
#include "collector/host/block_table.h"
#include "tests/unit/unit.h"

#include <string.h>

enum { KEYS = 2000, STEPS = 100000 };

START_TEST(map_matches_an_array)
{
    static uint64_t values[KEYS];
    struct map map = {0};
    uint64_t random = 1, count = 0;
    for (uint64_t step = 1; step <= STEPS; step++) {
        uint64_t index = random_below(&random, KEYS), key = (index + 1) * 4096;
        struct map_entry *entry = map_find(&map, key);
        ck_assert((entry ? entry->value : 0) == values[index]);
        if (entry && random_below(&random, 3) == 0) {
            map_remove(&map, entry);
            values[index] = 0;
        } else {
            map_insert(&map, key)->value = values[index] = step;
        }
    }
    map_for_each (entry, &map) {
        ck_assert_uint_eq(entry->value, values[entry->key / 4096 - 1]);
        count++;
    }
    ck_assert_uint_eq(count, map.count);
    map_deinit(&map);
}
END_TEST

/* Strides that crowd one group, one page, and nothing. */
START_TEST(block_table_matches_an_array)
{
    enum { BLOCKS = 60000 };
    static const uint64_t strides[] = {1, 16, 4096, 1 << 30};
    for (int i = 0; i < 4; i++) {
        static uint64_t values[BLOCKS];
        memset(values, 0, sizeof values);
        struct block_table table = {0};
        uint64_t random = 1;
        for (uint64_t step = 1; step <= 5 * BLOCKS; step++) {
            uint64_t index = random_below(&random, BLOCKS), address = (index + 1) * strides[i];
            uint64_t value = 0;
            if (block_table_take(&table, address, &value) != (value != 0) || value != values[index])
                ck_abort_msg("wrong at step %lu with stride %lu", step, strides[i]);
            values[index] = random_below(&random, 4) ? step : 0;
            if (values[index])
                block_table_add(&table, (struct block_entry){address, step});
        }
        for (uint64_t index = 0, value; index < BLOCKS; index++)
            block_table_take(&table, (index + 1) * strides[i], &value);
        ck_assert_uint_eq(table.count, 0);
        for (size_t group = 0; group <= table.mask; group++)
            ck_assert(memcmp(&table.groups[group], &(struct block_group){0},
                             offsetof(struct block_group, entries)) == 0);
        block_table_deinit(&table);
    }
}
END_TEST

START_TEST(tree_finds_neighbours)
{
    static struct tree_node nodes[KEYS];
    static bool is_in[KEYS];
    struct tree tree = {0};
    uint64_t random = 1;
    for (int step = 0; step < STEPS; step++) {
        int key = random_below(&random, KEYS);
        nodes[key].key = key;
        is_in[key] = !is_in[key];
        (is_in[key] ? tree_insert : tree_remove)(&tree, &nodes[key]);

        int asked = random_below(&random, KEYS), below = asked, above = asked;
        while (below >= 0 && !is_in[below])
            below--;
        while (above < KEYS && !is_in[above])
            above++;
        ck_assert(tree_floor(&tree, asked) == (below < 0 ? NULL : &nodes[below]));
        ck_assert(tree_ceiling(&tree, asked) == (above == KEYS ? NULL : &nodes[above]));
    }
}
END_TEST

RUN_TESTS(block_table_matches_an_array, map_matches_an_array, tree_finds_neighbours)
