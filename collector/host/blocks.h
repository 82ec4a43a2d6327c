/* The live blocks of the host allocator. Under the drain lock. */
#pragma once

#include "collector/host/block_table.h"
#include "collector/host/space.h"
#include "collector/inlet/events.h"

struct host_block {
    uint64_t address, bytes;
    uint32_t site;
};

struct host_blocks {
    struct core *core;
    struct space *space;       /* NULL before the first block */
    struct block_table blocks; /* address to site and size, packed */
    struct map sizes;          /* address to size, where that is too large to pack */
    uint64_t lost_bytes;       /* of the blocks that were freed unseen */
};

void host_blocks_check(const struct host_blocks *host);

/* `freed` is the thread's own: the last block whose free may yet be taken back. */
void host_blocks_allocate(struct host_blocks *host, const struct memory_action *action);
void host_blocks_free(struct host_blocks *host, const struct memory_action *action,
                      struct host_block *freed);
void host_blocks_restore(struct host_blocks *host, uint64_t address, struct host_block freed);
