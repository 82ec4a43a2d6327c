/* The program's own anonymous mappings, and its shared memory. Under the drain lock.
 *
 * A block is what one call made accessible. Unmaps and protection changes cut it into pieces, and
 * it lives until the last of them is gone. */
#pragma once

#include "collector/base/tree.h"
#include "collector/host/space.h"
#include "collector/inlet/events.h"

struct mappings {
    struct core *core;
    struct tree pieces;
};

/* The pieces that one release took out, in case it fails or turns out to be a move. */
struct released_pieces {
    struct piece *first;
};

/* Each takes an event's range. `released` is the thread's own. */
void mappings_map(struct mappings *mappings, const struct memory_action *action,
                  enum space_kind kind);
void mappings_reserve(struct mappings *mappings, const struct memory_action *action);
void mappings_protect(struct mappings *mappings, const struct memory_action *action,
                      bool is_accessible);
void mappings_unmap(struct mappings *mappings, const struct memory_action *action,
                    struct released_pieces *released);
void mappings_detach(struct mappings *mappings, uint64_t start, struct released_pieces *released);
void mappings_remap(struct mappings *mappings, const struct memory_action *action,
                    const struct released_pieces *released);
void mappings_restore(struct mappings *mappings, struct released_pieces *released);

/* Adds every piece that is charged to a space. */
void mappings_list(const struct mappings *mappings, struct host_ranges *ranges);
