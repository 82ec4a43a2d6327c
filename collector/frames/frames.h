/* Interned stacks. Hooks add to these tables from any thread; the collector reads any entry that an
 * event has named, without a lock. Entries never change or move, and a forked child keeps them.
 * Ids count from 1, and 0 is "none". */
#pragma once

#include "common/capture/format.h"

#include <stdatomic.h>
#include <stdint.h>

/* A stack is its leaf frame. Equal stacks have equal ids. */
struct frame {
    uint32_t caller, location;
};

struct frame frames_get(uint32_t frame);
/* The record's `module` is an id of this table, not yet a capture's. */
struct capture_location frames_location(uint32_t location);
struct capture_module frames_module(uint32_t module);

/* These two return the id of the equal entry, which they add if need be, or 0 when there is no
 * memory. Texts are copied. */
uint32_t frames_intern_location(const struct capture_location *location);
uint32_t frames_intern_module(const struct capture_module *module);

/* The location that says why a stack ends. */
static inline uint32_t frames_marker(enum location_kind kind)
{
    return frames_intern_location(&(struct capture_location){.kind = kind});
}

/* Gives the ids of a chain of locations under `caller`, outermost first. Returns how many it gave:
 * fewer than `count` when there is no memory or a location is 0. */
size_t frames_intern(uint32_t caller, const uint32_t *chain, size_t count, uint32_t *ids);
/* The number of frames so far. */
uint32_t frames_count(void);
/* About the number of locations, and of stacks that are no other's callers. */
size_t frames_branch_count(void);

extern _Atomic size_t frames_stored_bytes;

/* The size of all entries and texts, without the indexes. */
static inline size_t frames_bytes(void)
{
    return atomic_load_explicit(&frames_stored_bytes, memory_order_relaxed);
}
