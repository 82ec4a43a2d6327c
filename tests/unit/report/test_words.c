/* How the command words names and figures. */
#include "report/base/unicode.h"
#include "report/base/words.h"
#include "report/model/load.h"
#include "report/symbols/short_name.h"
#include "tests/unit/unit.h"

START_TEST(short_names_keep_only_the_qualified_name)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"void ns::f<int, std::pair<int, int> >(int) const", "ns::f"},
        {"std::vector<int> (anonymous namespace)::load[abi:cxx11](char const*)", "load"},
        {"Matrix::operator()(int, int)", "Matrix::operator()"},
        {"Matrix::operator<<(int)", "Matrix::operator<<"},
        {"bool operator< <Matrix>(Matrix, Matrix)", "operator<"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"Pool::operators(int) &&", "Pool::operators"},
        {"run(int)::{lambda(int)#1}::operator()(int) const", "run::{lambda}::operator()"},
        {"Job::run() const::{lambda()#2}::_FUN()", "Job::run::{lambda}::_FUN"},
        {"decltype ({parm#1}->size()) count<List*>(List*)", "count"},
        {"<unclosed", "<unclosed"},
    };
    struct run run = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(short_name(&run, cases[i][0]), cases[i][1]);
    run_deinit(&run);
}
END_TEST

#define ASSERT_WORDS(call, expected)            \
    do {                                        \
        struct phrase words = call;             \
        ck_assert_str_eq(words.text, expected); \
    } while (0)

START_TEST(figures_never_round_to_a_falsehood)
{
    ASSERT_WORDS(share_words(9999, 10000), "99%");
    ASSERT_WORDS(share_words(1, 10000), "<1%");
    ASSERT_WORDS(size_words(UNKNOWN), "unknown");
    ASSERT_WORDS(count_words(-1002003), "-1,002,003");
    ASSERT_WORDS(counted_words(2, "process"), "2 processes");
    ASSERT_WORDS(time_words(999999999), "1.0s");
    ASSERT_WORDS(time_words(192000000000), "3m12s");
}
END_TEST

START_TEST(cut_text_ends_on_a_character)
{
    char out[64];
    ck_assert_uint_eq(printable_copy("\xe6\x97\xa5\xe6\x9c\xac\xe8\xaa\x9e!", 6, out, sizeof out),
                      5);
    ck_assert_str_eq(out, "\xe6\x97\xa5...");
    printable_copy("a\xe6\x97", 20, out, sizeof out);
    ck_assert_str_eq(out, "a\\xe6\\x97");
}
END_TEST

RUN_TESTS(short_names_keep_only_the_qualified_name, figures_never_round_to_a_falsehood,
          cut_text_ends_on_a_character)
