/* The layout of a capture, the only thing that the library and the command tell each other.
 * Any thread. Integers are little-endian.
 *
 *   file    = magic[8]  u32 version  chunk...
 *   chunk   = u32 length  u32 kind  u32 crc32(payload)  u32 crc32(these 12 bytes)  payload[length]
 *   payload = record...
 *   record  = varint type  varint length  field...
 *   field   = INT:  varint, 0 for unknown, else the zigzag of the value, plus 1
 *           | TEXT: varint length, then that many bytes, in no promised encoding
 *
 * A state chunk is one consistent update: apply all of it or none. A record replaces an earlier one
 * with the same key. Readers skip unknown records and surplus fields; fields that a record lacks
 * read as unknown or empty. So fields and records may be appended within a version, and nothing may
 * be renumbered or reordered. */
#pragma once

#include "common/capture/gpu_records.h"
#include "common/capture/pool_records.h"
#include "common/capture/records.h"
#include "common/capture/resident_records.h"
#include "common/capture/scope_records.h"
#include "common/capture/tensor_records.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define CAPTURE_MAGIC "\x89GMTRC\r\n"
#define CAPTURE_SUFFIX ".gmt"
#define CAPTURE_UNKNOWN INT64_MIN
enum { CAPTURE_VERSION = 1, CAPTURE_RECENT_EVENTS = 100000 };

struct capture_header {
    char magic[8];
    uint32_t version;
};

/* Event chunks hold only the records of the event log. */
enum chunk_kind { CHUNK_STATE = 1, CHUNK_EVENTS };

struct chunk_header {
    uint32_t length, kind, payload_crc, header_crc;
};

struct capture_text {
    const char *bytes; /* not terminated */
    size_t length;
};

/* `string` may be NULL. */
static inline struct capture_text capture_string(const char *string)
{
    return (struct capture_text){string, string ? strlen(string) : 0};
}

#define CAPTURE_RECORDS(X) \
    CORE_RECORDS(X)        \
    RESIDENT_RECORDS(X) GPU_RECORDS(X) POOL_RECORDS(X) TENSOR_RECORDS(X) SCOPE_RECORDS(X)

#define CAPTURE_INT_MEMBER(name) int64_t name;
#define CAPTURE_TEXT_MEMBER(name) struct capture_text name;
#define X(number, NAME, name)                                  \
    struct capture_##name {                                    \
        NAME##_FIELDS(CAPTURE_INT_MEMBER, CAPTURE_TEXT_MEMBER) \
    };
CAPTURE_RECORDS(X)
#undef X

enum record_type {
#define X(number, NAME, name) RECORD_##NAME = (number),
    CAPTURE_RECORDS(X)
#undef X
};

union capture_record {
#define X(number, NAME, name) struct capture_##name name;
    CAPTURE_RECORDS(X)
#undef X
};

struct capture_cursor {
    const uint8_t *next, *end;
};

/* The CRC-32 of zlib. */
uint32_t capture_crc(const void *bytes, size_t length);
/* Writes the header at `chunk`, for the payload of `length` bytes that follows it. */
void chunk_seal(uint8_t *chunk, enum chunk_kind kind, uint32_t length);
bool chunk_header_is_sound(const struct chunk_header *header);

/* The most bytes that encoding this record can take. */
size_t capture_bound(enum record_type type, const void *record);
/* Returns the end of what it wrote. A text is cut at MAX_TEXT_BYTES. */
uint8_t *capture_encode(enum record_type type, const void *record, uint8_t *out);
/* False for malformed input. Texts point into the input. An unknown type leaves `record` alone. */
bool capture_decode(struct capture_cursor *cursor, uint64_t *type, union capture_record *record);
