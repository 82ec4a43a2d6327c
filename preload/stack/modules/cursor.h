/* Bounds-checked reading of a module's tables. A read past the end gives 0 and marks the cursor as
 * failed. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *next, *end;
    bool failed;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->end - cursor->next;
}

/* Splits off the next bytes as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t bytes)
{
    if (cursor->failed || bytes > cursor_left(cursor))
        return *cursor = (struct cursor){.failed = true};
    cursor->next += bytes;
    return (struct cursor){cursor->next - bytes, cursor->next, false};
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t bytes)
{
    uint64_t value = 0;
    struct cursor field = cursor_take(cursor, bytes);
    if (!field.failed)
        memcpy(&value, field.next, bytes);
    return value;
}

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = cursor_unsigned(cursor, 1);
        value |= (byte & 0x7f) << shift;
        if (byte & 0x80)
            continue;
        if (is_signed && byte & 0x40 && shift + 7 < 64)
            value |= UINT64_MAX << (shift + 7);
        return value;
    }
    *cursor = (struct cursor){.failed = true};
    return 0;
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

/* In two's complement: sums and products of damaged values wrap instead of overflowing. */
static inline uint64_t cursor_sleb128(struct cursor *cursor)
{
    return cursor_leb128(cursor, true);
}
