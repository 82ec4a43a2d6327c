/* The live blocks of the host allocator. Under the drain lock. */
#pragma once

#include "collector/host/block_table.h"
#include "collector/host/space.h"
#include "collector/inlet/events.h"

/* From this size a survey looks at the pages of each block, and not of a sample. */
enum { LARGE_BLOCK_BYTES = 64 << 10 };

struct host_block {
    uint64_t address, bytes;
    uint32_t site;
};

struct host_blocks {
    struct core *core;
    struct space *space;       /* NULL before the first block */
    struct block_table blocks; /* address to site and size, packed */
    struct map sizes;          /* address to size, for the large blocks */
    uint64_t padding_bytes;    /* the allocator's headers and rounding, for all live blocks */
    uint64_t lost_bytes;       /* of the blocks that were freed unseen */
};

void host_blocks_check(const struct host_blocks *host);

/* `freed` is the thread's own: the last block whose free may yet be taken back. */
void host_blocks_allocate(struct host_blocks *host, const struct memory_action *action);
void host_blocks_free(struct host_blocks *host, const struct memory_action *action,
                      struct host_block *freed);
void host_blocks_restore(struct host_blocks *host, uint64_t address, struct host_block freed);

void host_blocks_list_large(const struct host_blocks *host, struct host_ranges *ranges);
/* Adds the small blocks of about this many groups of the table. */
void host_blocks_sample_small(const struct host_blocks *host, size_t groups,
                              struct host_ranges *ranges);
