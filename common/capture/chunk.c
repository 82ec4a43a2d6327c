/* Checksums and chunk headers. */
#include "common/capture/format.h"

#include <stdatomic.h>
#include <string.h>

/* tables[n][b] is the checksum of byte b followed by n zero bytes. Threads that race to fill them
 * store the same values. */
static _Atomic uint32_t tables[8][256];
static atomic_bool tables_ready;

static uint32_t entry(int table, uint64_t byte)
{
    return atomic_load_explicit(&tables[table][byte & 0xff], memory_order_relaxed);
}

static void fill_tables(void)
{
    for (int table = 0; table < 8; table++) {
        for (uint32_t byte = 0; byte < 256; byte++) {
            uint32_t crc = table ? entry(table - 1, byte) : byte;
            if (table)
                crc = (crc >> 8) ^ entry(0, crc);
            else
                for (int bit = 0; bit < 8; bit++)
                    crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
            atomic_store_explicit(&tables[table][byte], crc, memory_order_relaxed);
        }
    }
    tables_ready = true;
}

uint32_t capture_crc(const void *bytes, size_t length)
{
    if (!tables_ready)
        fill_tables();
    const uint8_t *next = bytes;
    uint32_t crc = UINT32_MAX;
    for (; length >= 8; length -= 8, next += 8) {
        uint64_t word;
        memcpy(&word, next, 8);
        word ^= crc;
        crc = entry(7, word) ^ entry(6, word >> 8) ^ entry(5, word >> 16) ^ entry(4, word >> 24) ^
              entry(3, word >> 32) ^ entry(2, word >> 40) ^ entry(1, word >> 48) ^
              entry(0, word >> 56);
    }
    while (length--)
        crc = (crc >> 8) ^ entry(0, crc ^ *next++);
    return ~crc;
}

static uint32_t header_crc(const struct chunk_header *header)
{
    return capture_crc(header, offsetof(struct chunk_header, header_crc));
}

void chunk_seal(uint8_t *chunk, enum chunk_kind kind, uint32_t length)
{
    struct chunk_header header = {length, kind, capture_crc(chunk + sizeof header, length), 0};
    header.header_crc = header_crc(&header);
    memcpy(chunk, &header, sizeof header);
}

bool chunk_header_is_sound(const struct chunk_header *header)
{
    return header->header_crc == header_crc(header);
}
