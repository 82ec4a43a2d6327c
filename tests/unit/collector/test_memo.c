/* A memo may forget, but never gives another key's value and never grows without frames. */
#include "collector/frames/memo.h"
#include "tests/unit/unit.h"

#include <pthread.h>

MEMO_DEFINE(memo);

static uint64_t key_of(uint64_t value)
{
    return memo_mix(memo_mix(1, value), 0);
}

START_TEST(it_keeps_nearly_all_of_a_working_set)
{
    enum { KEYS = 4096 };
    int kept = 0;
    for (uint64_t value = 1; value <= KEYS; value++)
        memo_put(&memo, key_of(value), value);
    for (uint64_t value = 1; value <= KEYS; value++)
        kept += memo_get(memo_view(&memo), key_of(value)) == value;
    ck_assert_int_gt(kept, KEYS * 9 / 10);
}
END_TEST

static void *put_and_get(void *seed)
{
    uint64_t state = (uintptr_t)seed;
    uintptr_t wrong = 0;
    for (int i = 0; i < 1000000; i++) {
        uint64_t value = 1 + random_below(&state, 100000);
        uint64_t found = memo_get(memo_view(&memo), key_of(value));
        wrong += found && found != value;
        if (!found)
            memo_put(&memo, key_of(value), value);
    }
    return (void *)wrong;
}

START_TEST(racing_threads_never_get_a_wrong_value)
{
    pthread_t threads[4];
    for (uintptr_t i = 0; i < 4; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, put_and_get, (void *)(i + 1)), 0);
    for (int i = 0; i < 4; i++) {
        void *wrong;
        pthread_join(threads[i], &wrong);
        ck_assert_ptr_null(wrong);
    }
    ck_assert_uint_le(64 - memo_view(&memo).shift, 14);
}
END_TEST

RUN_TESTS(it_keeps_nearly_all_of_a_working_set, racing_threads_never_get_a_wrong_value)
