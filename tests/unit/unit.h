/* What every Check suite shares. */
#pragma once

#include <check.h>
#include <stdint.h>

/* Defines main, which runs the tests named. CK_RUN_CASE picks one. */
#define RUN_TESTS(...)                                         \
    int main(void)                                             \
    {                                                          \
        const TTest *tests[] = {__VA_ARGS__};                  \
        return run_tests(tests, sizeof tests / sizeof *tests); \
    }

static inline int run_tests(const TTest *const *tests, size_t count)
{
    Suite *suite = suite_create("unit");
    for (size_t i = 0; i < count; i++) {
        TCase *single = tcase_create(tests[i]->name);
        tcase_set_timeout(single, 240);
        tcase_add_test(single, tests[i]);
        suite_add_tcase(suite, single);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner), run = srunner_ntests_run(runner);
    srunner_free(runner);
    return failed || !run;
}

/* A seeded generator; the state must not be 0. */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    *state ^= *state << 13;
    *state ^= *state >> 7;
    *state ^= *state << 17;
    return (*state >> 8) % bound;
}
