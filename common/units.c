#include "common/units.h"

#include <string.h>

typedef unsigned __int128 wide;

/* A decimal number, worth digits / scale. */
struct number {
    uint64_t digits, scale;
};

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static char lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c;
}

struct word word_trim(const char *text, size_t length)
{
    while (length && is_space(*text))
        text++, length--;
    while (length && is_space(text[length - 1]))
        length--;
    return (struct word){text, length};
}

bool word_is(struct word word, const char *lower)
{
    for (size_t i = 0; i < word.length; i++)
        if (!lower[i] || lower_case(word.text[i]) != lower[i])
            return false;
    return !lower[word.length];
}

/* Reads a number and the unit after it, which runs to the next digit. */
static bool read_quantity(const char **cursor, struct number *number, struct word *unit)
{
    const char *text = *cursor;
    while (is_space(*text))
        text++;
    *number = (struct number){0, 1};
    bool any = false, fraction = false;
    for (; is_digit(*text) || (*text == '.' && !fraction); text++) {
        if (*text == '.') {
            fraction = true;
            continue;
        }
        any = true;
        if (__builtin_mul_overflow(number->digits, 10, &number->digits) ||
            __builtin_add_overflow(number->digits, *text - '0', &number->digits) ||
            (fraction && __builtin_mul_overflow(number->scale, 10, &number->scale)))
            return false;
    }
    const char *start = text;
    while (*text && !is_digit(*text))
        text++;
    *unit = word_trim(start, text - start);
    *cursor = text;
    return any;
}

static bool add_scaled(struct number number, uint64_t factor, uint64_t *sum)
{
    wide total = *sum + (wide)number.digits * factor / number.scale;
    *sum = (uint64_t)total;
    return total <= INT64_MAX;
}

bool parse_count(const char *text, uint64_t *count)
{
    struct number number;
    struct word unit;
    *count = 0;
    return read_quantity(&text, &number, &unit) && !*text && !unit.length && number.scale == 1 &&
           add_scaled(number, 1, count);
}

/* 0 for an unknown unit. */
static uint64_t size_factor(struct word unit)
{
    if (!unit.length || word_is(unit, "b"))
        return 1;
    static const char prefixes[] = "kmgtp";
    const char *prefix = strchr(prefixes, lower_case(unit.text[0]));
    struct word rest = {unit.text + 1, unit.length - 1};
    bool binary = !rest.length || word_is(rest, "i") || word_is(rest, "ib");
    if (!prefix || !(binary || word_is(rest, "b")))
        return 0;
    uint64_t factor = 1;
    for (const char *step = prefixes; step <= prefix; step++)
        factor *= binary ? 1024 : 1000;
    return factor;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    struct number number;
    struct word unit;
    if (!read_quantity(&text, &number, &unit) || *text)
        return false;
    uint64_t factor = size_factor(unit);
    *bytes = 0;
    return factor && (factor > 1 || number.digits % number.scale == 0) &&
           add_scaled(number, factor, bytes);
}

/* 0 for an unknown unit. */
static uint64_t time_factor(struct word unit)
{
    static const struct {
        const char *name;
        uint64_t nanoseconds;
    } units[] = {
        {"ns", 1},          {"us", 1000},         {"ms", 1000000},      {"s", 1000000000},
        {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000}, {"d", 86400000000000}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (word_is(unit, units[i].name))
            return units[i].nanoseconds;
    return 0;
}

bool parse_time(const char *text, uint64_t *nanoseconds)
{
    *nanoseconds = 0;
    uint64_t previous = UINT64_MAX;
    do {
        struct number number;
        struct word unit;
        if (!read_quantity(&text, &number, &unit))
            return false;
        /* Only a lone number means seconds: the 30 of "1h30" could be either unit. */
        bool bare = !unit.length && previous == UINT64_MAX && !*text;
        uint64_t factor = bare ? 1000000000 : time_factor(unit);
        if (!factor || factor >= previous || !add_scaled(number, factor, nanoseconds))
            return false;
        previous = factor;
    } while (*text);
    return true;
}
