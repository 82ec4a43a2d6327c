/* The capture's encoding. */
#include "common/capture/format.h"
#include "tests/unit/unit.h"

#include <string.h>
#include <zlib.h>

START_TEST(checksum_is_zlibs)
{
    uint8_t bytes[300];
    uint64_t random = 1;
    for (size_t length = 0; length < sizeof bytes; length++) {
        ck_assert_uint_eq(capture_crc(bytes, length), crc32(0, bytes, length));
        bytes[length] = random_below(&random, 256);
    }
}
END_TEST

START_TEST(a_record_has_the_documented_bytes)
{
    struct capture_note note = {{"hi", 2}, -65};
    uint8_t out[64], expected[] = {RECORD_NOTE, 5, 2, 'h', 'i', 0x82, 0x01};
    ck_assert_int_eq(capture_encode(RECORD_NOTE, &note, out) - out, sizeof expected);
    ck_assert_mem_eq(out, expected, sizeof expected);
}
END_TEST

START_TEST(records_survive_and_no_prefix_of_one_decodes)
{
    static const int64_t numbers[] = {0, -1, 127, INT64_MAX, INT64_MIN + 1, CAPTURE_UNKNOWN};
    static const size_t lengths[] = {0, 1, 125, 126, 127, 128, 20000};
    static char text[20000];
    static uint8_t out[20100];
    memset(text, 0xff, sizeof text);
    for (size_t i = 0; i < 6 * 7; i++) {
        struct capture_note note = {{text, lengths[i / 6]}, numbers[i % 6]};
        uint8_t *end = capture_encode(RECORD_NOTE, &note, out);
        ck_assert_uint_le(end - out, capture_bound(RECORD_NOTE, &note));

        union capture_record record;
        uint64_t type;
        ck_assert(!capture_decode(&(struct capture_cursor){out, end - 1}, &type, &record));
        ck_assert(capture_decode(&(struct capture_cursor){out, end}, &type, &record));
        ck_assert(type == RECORD_NOTE && record.note.unmeasured_kinds == note.unmeasured_kinds);
        ck_assert_uint_eq(record.note.text.length, note.text.length);
        ck_assert(memcmp(record.note.text.bytes, text, note.text.length) == 0);
    }
}
END_TEST

START_TEST(older_and_newer_records_decode)
{
    const uint8_t bytes[] = {RECORD_FRAME, 1, 3, RECORD_FRAME, 3, 3, 5, 7, 127, 2, 0xff, 0xff};
    struct capture_cursor cursor = {bytes, bytes + sizeof bytes};
    union capture_record record;
    uint64_t type;
    ck_assert(capture_decode(&cursor, &type, &record));
    ck_assert(record.frame.caller == 1 && record.frame.location == CAPTURE_UNKNOWN);
    ck_assert(capture_decode(&cursor, &type, &record));
    ck_assert(record.frame.caller == 1 && record.frame.location == 2);
    ck_assert(capture_decode(&cursor, &type, &record));
    ck_assert(type == 127 && cursor.next == cursor.end);
}
END_TEST

RUN_TESTS(checksum_is_zlibs, a_record_has_the_documented_bytes,
          records_survive_and_no_prefix_of_one_decodes, older_and_newer_records_decode)
