/* The live blocks of the host allocator. Under the drain lock. Zero is empty. */
#pragma once

#include "collector/core/space.h"
#include "collector/host/block_table.h"
#include "collector/inlet/events.h"

struct host_block {
    uint64_t address, bytes;
    uint32_t site;
};

struct host_blocks {
    struct space *space;       /* NULL before the first block */
    struct block_table blocks; /* address to site and size, packed */
    struct map sizes;          /* address to size, where that is too large to pack */
};

void host_blocks_deinit(struct host_blocks *host);
void host_blocks_apply(struct collector *collector, const struct memory_action *action);
