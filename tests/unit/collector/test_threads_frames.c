/* The interned tables, with several threads adding the same entries in different orders. */
#include "collector/frames/frames.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 4, STACKS = 1 << 14, LEVELS = 7, BRANCHES = 4, NAMES = 3000 };

struct worker {
    pthread_t thread;
    uint32_t stride, ids[STACKS];
};

static struct worker workers[THREADS];

static void run_workers(void *(*work)(void *))
{
    for (uint32_t i = 0; i < THREADS; i++) {
        workers[i].stride = 1 + 14 * i; /* odd, so it visits every stack */
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    for (int i = 1; i < THREADS; i++)
        ck_assert_mem_eq(workers[i].ids, workers[0].ids, sizeof workers[0].ids);
}

static uint32_t location_at(uint32_t stack, int level)
{
    return 1 + (stack >> 2 * level) % BRANCHES;
}

static void *intern_stacks(void *argument)
{
    struct worker *worker = argument;
    for (uint32_t i = 0; i < STACKS; i++) {
        uint32_t stack = i * worker->stride % STACKS, chain[LEVELS], ids[LEVELS];
        for (int level = 0; level < LEVELS; level++)
            chain[level] = location_at(stack, level);
        if (frames_intern(0, chain, LEVELS, ids) == LEVELS)
            worker->ids[stack] = ids[LEVELS - 1];
    }
    return NULL;
}

START_TEST(equal_stacks_get_one_id)
{
    run_workers(intern_stacks);
    ck_assert_uint_eq(frames_count(), (BRANCHES * STACKS - BRANCHES) / (BRANCHES - 1));
    for (uint32_t stack = 0; stack < STACKS; stack++) {
        uint32_t frame = workers[0].ids[stack];
        for (int level = LEVELS - 1; level >= 0; level--, frame = frames_get(frame).caller)
            ck_assert_uint_eq(frames_get(frame).location, location_at(stack, level));
        ck_assert_uint_eq(frame, 0);
    }
}
END_TEST

static struct capture_text name_of(uint32_t number, char buffer[static 16])
{
    return (struct capture_text){buffer, snprintf(buffer, 16, "name%u", number % NAMES)};
}

static void *intern_locations(void *argument)
{
    struct worker *worker = argument;
    for (uint32_t i = 0; i < STACKS; i++) {
        uint32_t number = i * worker->stride % STACKS;
        char buffer[16];
        worker->ids[number] = frames_intern_location(&(struct capture_location){
            .kind = LOCATION_PYTHON, .function = name_of(number, buffer), .line = number / NAMES});
    }
    return NULL;
}

START_TEST(locations_keep_copies_of_their_texts)
{
    run_workers(intern_locations);
    for (uint32_t number = 0; number < STACKS; number++) {
        char buffer[16];
        struct capture_text name = name_of(number, buffer);
        struct capture_location location = frames_location(workers[0].ids[number]);
        ck_assert_int_eq(location.line, number / NAMES);
        ck_assert_uint_eq(location.file.length, 0);
        ck_assert_uint_eq(location.function.length, name.length);
        ck_assert_mem_eq(location.function.bytes, name.bytes, name.length);
    }
}
END_TEST

START_TEST(a_rebuilt_file_is_another_module)
{
    static char path[100000];
    memset(path, 'x', sizeof path);
    struct capture_module first = {{path, sizeof path}, {"\0\1", 2}, false}, rebuilt = first;
    rebuilt.build_id.bytes = "\0\2";
    uint32_t id = frames_intern_module(&first);
    ck_assert_uint_ne(frames_intern_module(&rebuilt), id);
    ck_assert_uint_eq(frames_intern_module(&first), id);
    ck_assert_mem_eq(frames_module(id).path.bytes, path, sizeof path);
}
END_TEST

RUN_TESTS(equal_stacks_get_one_id, locations_keep_copies_of_their_texts,
          a_rebuilt_file_is_another_module)
