/* The program's own anonymous mappings. Under the drain lock. Zero is empty.
 *
 * A block is what one call made accessible. Unmaps and protection changes cut it into pieces, and
 * it lives until the last of them is gone. */
#pragma once

#include "collector/base/tree.h"
#include "collector/core/space.h"
#include "collector/inlet/events.h"

struct mappings {
    struct space *space; /* NULL before the first accessible mapping */
    struct tree pieces;
};

/* The pieces that one release took out, in case it fails or turns out to be a move. */
struct released_pieces {
    struct piece *first;
};

void mappings_deinit(struct mappings *mappings);
void released_pieces_deinit(struct released_pieces *released);
void mappings_apply(struct collector *collector, const struct memory_action *action,
                    const void *payload);
