/* Reads the counts, sizes and times that users type. No locale and no allocation: any thread. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct word {
    const char *text;
    size_t length;
};

struct word word_trim(const char *text, size_t length);
/* Compares without regard to letter case; `lower` is in lower case. */
bool word_is(struct word word, const char *lower);

/* Each ignores letter case and surrounding spaces, and refuses a value above INT64_MAX. */
bool parse_count(const char *text, uint64_t *count);
/* 1048576, 512k and 1.5 GiB are binary; 2GB is decimal. */
bool parse_size(const char *text, uint64_t *bytes);
/* 90, 90s, 250ms, 5m, 1h30m. */
bool parse_time(const char *text, uint64_t *nanoseconds);
