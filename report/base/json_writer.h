/* Streams JSON. It is valid UTF-8 whatever the strings hold, and safe inside an HTML script
 * element. One thread.
 *
 * Every call takes the member's key, which is NULL inside an array and at the top. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    bool needs_comma;
};

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

/* An array with an object for each `item` of an ARRAY that `is_wanted`. `members` fills it. */
#define json_objects(json, key, item, array, is_wanted, members) \
    do {                                                         \
        json_begin_array(json, key);                             \
        array_for_each (item, array) {                           \
            if (!(is_wanted))                                    \
                continue;                                        \
            json_begin_object(json, NULL);                       \
            members;                                             \
            json_end_object(json);                               \
        }                                                        \
        json_end_array(json);                                    \
    } while (0)

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
/* CAPTURE_UNKNOWN gives null. */
void json_int(struct json *json, const char *key, int64_t value);
/* For addresses and requested sizes, which can take all 64 bits. */
void json_unsigned(struct json *json, const char *key, uint64_t value);
/* An array of numbers. */
#define json_ints(json, key, ...)                             \
    json_int_array(json, key, (const int64_t[]){__VA_ARGS__}, \
                   sizeof(const int64_t[]){__VA_ARGS__} / sizeof(int64_t))
void json_int_array(struct json *json, const char *key, const int64_t *values, size_t count);
/* NULL gives null. */
void json_string(struct json *json, const char *key, const char *value);
/* `text` is a value that is JSON already. */
void json_verbatim(struct json *json, const char *key, const char *text);
/* Ends a top-level value with a newline, ready for the next. */
void json_end_line(struct json *json);
