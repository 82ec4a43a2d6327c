/* How the command words names and figures. */
#include "report/base/unicode.h"
#include "report/base/words.h"
#include "report/model/load.h"
#include "report/symbols/arguments.h"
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
        {"run(int)::{lambda(int)#1}::operator()(int) const", "run::{lambda}"},
        {"Job::run() const::{lambda()#2}::_FUN()", "Job::run::{lambda}::_FUN"},
        {"decltype ({parm#1}->size()) count<List*>(List*)", "count"},
        {"decltype(auto) ns::get<0>(int)", "ns::get"},
        {"Flag::operator bool() const", "Flag::operator bool"},
        {"bool std::operator==<int, char>(int)", "std::operator=="},
        {"void (*ns::choose<int>(int))(void*)", "ns::choose"},
        {"f(int) [clone .cold]", "f"},
        {"main::$_2::operator()<int>(int) const::{lambda()#1}::operator()() const",
         "main::{lambda}::{lambda}"},
        {"std::__1::vector<int, std::__1::allocator<int> >::resize(unsigned long)",
         "std::vector::resize"},
        {"cuda::std::__4::plus<void>::operator()(int)", "cuda::std::plus::operator()"},
        {"thrust::THRUST_200802_SM_900_NS::detail::fill()", "thrust::detail::fill"},
        {"void cub::_V_300001_SM_900::EmptyKernel<void>()", "cub::EmptyKernel"},
        {"std::__detail::_Map_base<int>::at(int)", "std::__detail::_Map_base::at"},
        {"crypto::SHA256::update(int)", "crypto::SHA256::update"},
        {"<alloc::raw_vec::RawVec<T>>::grow", "alloc::raw_vec::RawVec::grow"},
        {"<&mut app::Log<T> as core::fmt::Write>::write_str", "app::Log::write_str"},
        {"<T as alloc::string::ToString>::to_string", "alloc::string::ToString::to_string"},
        {"<(a::B, a::C) as a::Load<u8>>::load::<u8>", "a::Load::load"},
        {"<fn() -> a::B as core::ops::FnOnce<()>>::call_once", "core::ops::FnOnce::call_once"},
        {"<<a::B as a::Has>::Item as a::Load>::load", "a::B::Item::load"},
        {"<dyn core::any::Any + core::marker::Send>::is::<u8>", "core::any::Any::is"},
        {"alloc::slice::<impl [T]>::repeat", "alloc::slice::repeat"},
        {"<[u8]>::repeat", "[u8]::repeat"},
        {"app::run::<()>::{closure#0}", "app::run::{closure}"},
        {"app::run::{{closure}}", "app::run::{closure}"},
        {"alloc::vec::{impl#21}::push<u64>", "alloc::vec::push"},
        {"__grid_MOD_make_grid", "grid::make_grid"},
        {"grid_mp_make_grid_", "grid::make_grid"},
        {"_QMgridFmake_gridPinner", "grid::make_grid::inner"},
        {"_QQmain", "MAIN"},
        {"<unclosed", "<unclosed"},
    };
    struct run run = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(short_name(&run, cases[i][0]), cases[i][1]);
    run_deinit(&run);
}
END_TEST

START_TEST(arguments_are_tidied_like_names)
{
    static const char *const cases[][2] = {
        {"void ns::f<int, std::__cxx11::list<int> >(int) const", "ns::f<int, std::list<int>>"},
        {"Cart<(anonymous namespace)::Tag[abi:x], void (int)>::fill()",
         "Cart<Tag, void (int)>::fill"},
        {"void each<run(int)::{lambda(int)#2}>(int)", "each<run::{lambda#2}>"},
        {"void each<run(int)::$_1>(int)", "each<run::{lambda#2}>"},
        {"each<run(int)::<lambda(int)> >", "each<run::{lambda}>"},
        {"<alloc::vec::Vec<u64>>::extend::<[u8; 4]>", "alloc::vec::Vec<u64>::extend<[u8; 4]>"},
    };
    struct run run = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(name_with_arguments(&run, cases[i][0]), cases[i][1]);
    run_deinit(&run);
}
END_TEST

START_TEST(only_the_arguments_that_differ_are_told)
{
    /* A name, two namesakes, and what tells it from them. */
    static const char *const cases[][4] = {
        {"f<float>", "f<double>", "f<float>", "<float>"},
        {"f<float>", "f<float>", "f<float>", ""},
        {"f", "f<int>", "f", ""},
        {"f<4, a::Add<int>, 1>", "f<8, a::Mul<int>, 1>", "f<4, a::Add<int>, 1>", "<..., Add, ...>"},
        {"f<4, a::Add<int>>", "f<8, a::Add<int>>", "f<4, a::Add<long>>", "<4, ..., int>"},
        {"f<add::{lambda#1}>", "f<sub::{lambda#1}>", "f<int>", "<add>"},
        {"f<int, char>", "f<int>", "f<int>", "<..., char>"},
        {"f<g::{lambda#12}>", "f<g::{lambda#13}>", "f<g::{lambda#1}>", "<{lambda#12}>"},
    };
    struct run run = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_str_eq(telling_arguments(&run, cases[i][0], &cases[i][1], 2), cases[i][3]);
    run_deinit(&run);
}
END_TEST

/* Names come from files, so the sanitizers watch every short string of the parts that matter. */
START_TEST(malformed_names_are_survived)
{
    static const char *const parts[] = {"<",   ">", "(",        ")",  "{",  "}",   "::",   " as ",
                                        "$_0", "#", "operator", "->", "_1", "_QM", "_mp_", "&"};
    enum { PARTS = COUNT_OF(parts) };
    struct run run = {0};
    for (size_t number = 0; number < (size_t)PARTS * PARTS * PARTS * PARTS; number++) {
        struct phrase name = {""};
        for (size_t rest = number, i = 0; i < 4; i++, rest /= PARTS)
            phrase_add(&name, "%s", parts[rest % PARTS]);
        SCOPED char *exact = string_printf("%s", name.text);
        ck_assert(*short_name(&run, exact) &&
                  telling_arguments(&run, name_with_arguments(&run, exact), parts, PARTS));
    }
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

RUN_TESTS(short_names_keep_only_the_qualified_name, arguments_are_tidied_like_names,
          only_the_arguments_that_differ_are_told, malformed_names_are_survived,
          figures_never_round_to_a_falsehood, cut_text_ends_on_a_character)
