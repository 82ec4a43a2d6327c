/* The history of resident memory, against a list of every reading. */
#include "collector/resident/book.h"
#include "tests/unit/unit.h"

enum { READINGS = 20000, TICK_NS = 125000000, MIB = 1 << 20 };

static int64_t level_at(const struct book *book, int64_t time_ns)
{
    int64_t bytes = 0;
    vector_for_each (account, &book->history)
        bytes = account->figures.time_ns <= time_ns ? account->figures.bytes : bytes;
    return bytes;
}

START_TEST(a_long_history_is_bounded_and_never_below_the_truth)
{
    static struct book book;
    static struct core core;
    static const struct survey survey;
    static int64_t truth[READINGS];
    uint64_t seed = 1;
    int64_t peak = 0;
    for (int i = 0; i < READINGS; i++) {
        /* The first half is busy and low, and the second quiet but for one short rise. */
        truth[i] = MIB * (int64_t)(i < READINGS / 2        ? 10 + (int)random_below(&seed, 80)
                                   : i == READINGS * 3 / 4 ? 900
                                                           : 100 + i % 2 * 10);
        peak = MAX(peak, truth[i]);
        struct book_entry entry = {
            {truth[i], peak, .anonymous_bytes = truth[i]}, (i + 1ULL) * TICK_NS, .survey = &survey};
        book_enter(&book, &(struct tracked){.core = &core}, &entry);
        ck_assert_uint_le(book.history.count, 512);
    }
    ck_assert_int_eq(book.peak.account.figures.bytes, 900 * MIB);
    for (int i = 0; i < READINGS; i++) {
        int64_t level = level_at(&book, (i + 1LL) * TICK_NS);
        ck_assert_int_ge(level, truth[i]);
        if (i < READINGS * 45 / 100)
            ck_assert_int_lt(level, 90 * MIB);
        if (abs(i - READINGS * 3 / 4) > READINGS / 20)
            ck_assert_int_le(level, 110 * MIB);
    }
}
END_TEST

RUN_TESTS(a_long_history_is_bounded_and_never_below_the_truth)
