/* Turns the collector's state into the chunks of an update. Under the drain lock. */
#pragma once

#include "collector/capture/update.h"
#include "collector/collector.h"

/* True if what changed cannot be told by appending, so that the next update must be whole. */
bool encode_needs_whole(const struct collector *collector);
/* Puts the state's records into the open chunk. */
void encode_state(struct collector *collector, struct update *update);
/* Adds the event chunks. encode_state has numbered their stacks. */
void encode_events(struct collector *collector, struct update *update);
void encode_timeline(struct update *update, uint32_t space, struct timeline *timeline);
