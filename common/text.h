/* Builds text in a fixed buffer, where printf cannot be used: it needs a locale, a large stack and
 * malloc. What does not fit is cut. Any thread, and signal handlers. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct text {
    char *bytes; /* always terminated */
    size_t length, capacity;
    bool is_cut;
};

#define TEXT_BUFFER(name, size) \
    char name##_storage[size];  \
    struct text name = text_in(name##_storage, size)

struct text text_in(char *buffer, size_t capacity);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t length);
void text_add_number(struct text *text, uint64_t number);

/* %s a string; %q a user's string, with control characters escaped; %d an int; %u a uint64_t;
 * %x a uint64_t in hexadecimal; %b an int64_t as a size, such as -1.5 GiB; %e an errno value. */
void text_format(struct text *text, const char *format, ...);
void text_vformat(struct text *text, const char *format, va_list arguments);
