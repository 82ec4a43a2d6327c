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

/* Returned by value, so that `size_words(n).text` lasts to the end of its expression. */
struct words {
    char text[64];
};

/* Each gives "unknown" for CAPTURE_UNKNOWN. */
struct words size_words(int64_t bytes);       /* 1.5 GiB */
struct words change_words(int64_t bytes);     /* +1.5 GiB */
struct words time_words(int64_t nanoseconds); /* 12ms, 4.2s, 3m12s: parse_time reads them */
struct words count_words(int64_t count);      /* 1,234 */
/* "1 block", "2 blocks", "2 processes", "2 copies". */
struct words counted_words(int64_t count, const char *noun);
struct words share_words(int64_t part, int64_t whole); /* 31%, <1% */
/* "double free" for double_free. */
struct words name_words(const char *name);

bool starts_with(const char *string, const char *prefix);
bool ends_with(const char *string, const char *suffix);
/* Each list ends with NULL. */
bool starts_with_any(const char *string, const char *const *prefixes);
bool contains_any(const char *string, const char *const *parts);
bool equals_any(const char *string, const char *const *names);
const char *path_name(const char *path);
