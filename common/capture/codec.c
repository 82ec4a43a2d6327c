/* Encodes and decodes records, led by the field lists. */
#include "common/capture/format.h"

#include "common/capture/limits.h"

#include <string.h>

enum { MAX_VARINT = 10 };

#define INT_LETTER(name) "i"
#define TEXT_LETTER(name) "t"
/* One letter for each member of a record, none of which needs padding. */
static const char *const layouts[] = {
#define X(number, NAME, name) [number] = NAME##_FIELDS(INT_LETTER, TEXT_LETTER),
    CAPTURE_RECORDS(X)
#undef X
};
_Static_assert(sizeof layouts / sizeof *layouts <= 128, "a type is encoded in one byte");

static size_t member_size(char letter)
{
    return letter == 'i' ? sizeof(int64_t) : sizeof(struct capture_text);
}

static uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static bool get_varint(struct capture_cursor *cursor, uint64_t *value)
{
    *value = 0;
    for (int shift = 0; shift < 64 && cursor->next < cursor->end; shift += 7) {
        uint8_t byte = *cursor->next++;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool get_span(struct capture_cursor *cursor, struct capture_cursor *span)
{
    uint64_t length;
    if (!get_varint(cursor, &length) || length > (uint64_t)(cursor->end - cursor->next))
        return false;
    *span = (struct capture_cursor){cursor->next, cursor->next + length};
    cursor->next = span->end;
    return true;
}

size_t capture_bound(enum record_type type, const void *record)
{
    size_t bound = 1 + MAX_VARINT;
    const char *member = record;
    for (const char *letter = layouts[type]; *letter; member += member_size(*letter++))
        bound += MAX_VARINT + (*letter == 't' ? ((const struct capture_text *)member)->length : 0);
    return bound;
}

uint8_t *capture_encode(enum record_type type, const void *record, uint8_t *out)
{
    *out++ = (uint8_t)type;
    uint8_t *body = out + 1, *end = body;
    const char *member = record;
    for (const char *letter = layouts[type]; *letter; member += member_size(*letter++)) {
        if (*letter == 'i') {
            /* The zigzag of CAPTURE_UNKNOWN is all ones, which wraps to 0. */
            int64_t value = *(const int64_t *)member;
            end = put_varint(end, (((uint64_t)value << 1) ^ (uint64_t)(value >> 63)) + 1);
            continue;
        }
        const struct capture_text *text = (const struct capture_text *)member;
        size_t length = text->length < MAX_TEXT_BYTES ? text->length : MAX_TEXT_BYTES;
        end = put_varint(end, length);
        if (length)
            memcpy(end, text->bytes, length);
        end += length;
    }
    /* One byte was left for the length, which is enough for nearly every record. */
    size_t length = end - body;
    if (length >= 0x80) {
        uint8_t scratch[MAX_VARINT];
        memmove(out + (put_varint(scratch, length) - scratch), body, length);
    }
    return put_varint(out, length) + length;
}

bool capture_decode(struct capture_cursor *cursor, uint64_t *type, union capture_record *record)
{
    struct capture_cursor body;
    if (!get_varint(cursor, type) || !get_span(cursor, &body))
        return false;
    if (*type >= sizeof layouts / sizeof *layouts || !layouts[*type])
        return true;

    char *member = (char *)record;
    for (const char *letter = layouts[*type]; *letter; member += member_size(*letter++)) {
        bool present = body.next < body.end;
        if (*letter == 'i') {
            uint64_t coded = 0;
            if (present && !get_varint(&body, &coded))
                return false;
            coded--;
            *(int64_t *)member = (int64_t)((coded >> 1) ^ -(coded & 1));
            continue;
        }
        struct capture_cursor text = {body.end, body.end};
        if (present && !get_span(&body, &text))
            return false;
        *(struct capture_text *)member =
            (struct capture_text){(const char *)text.next, text.end - text.next};
    }
    return true;
}
