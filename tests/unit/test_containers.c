/* The map and the tree against plain arrays. */
#include "collector/base/map.h"
#include "collector/base/tree.h"
#include "tests/unit/unit.h"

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

RUN_TESTS(map_matches_an_array, tree_finds_neighbours)
