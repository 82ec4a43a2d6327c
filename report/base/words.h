/* Figures as people read them, and small questions about strings. Any thread. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* In a function whose parameters end with `format, ...`: prints them into a buffer, cut to fit. */
#define PRINT_ARGUMENTS(buffer, size, format)       \
    do {                                            \
        va_list arguments;                          \
        va_start(arguments, format);                \
        vsnprintf(buffer, size, format, arguments); \
        va_end(arguments);                          \
    } while (0)

enum { PHRASE_COLUMNS = 100 };

/* Returned by value, so that `size_words(n).text` lasts to the end of its expression. */
struct phrase {
    char text[4 * PHRASE_COLUMNS + 8];
};

__attribute__((format(printf, 1, 2))) struct phrase phrase_of(const char *format, ...);
__attribute__((format(printf, 2, 3))) void phrase_add(struct phrase *phrase, const char *format,
                                                      ...);
/* Adds an item to a list, after a comma if it is not the first. */
void phrase_list(struct phrase *list, const char *item);

/* Each gives "unknown" for CAPTURE_UNKNOWN. */
struct phrase size_words(int64_t bytes);       /* 1.5 GiB */
struct phrase change_words(int64_t bytes);     /* +1.5 GiB */
struct phrase time_words(int64_t nanoseconds); /* 12ms, 4.2s, 3m12s: parse_time reads them */
struct phrase count_words(int64_t count);      /* 1,234 */
/* "1 block", "2 blocks", "2 processes", "2 copies". */
struct phrase counted_words(int64_t count, const char *noun);
struct phrase share_words(int64_t part, int64_t whole); /* 31%, <1% */
/* "double free" for double_free. */
struct phrase name_words(const char *name);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* Each list ends with NULL. */
bool starts_with_any(const char *string, const char *const *prefixes);
bool contains_any(const char *string, const char *const *parts);
bool equals_any(const char *string, const char *const *names);
const char *path_name(const char *path);
