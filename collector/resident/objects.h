/* The files and segments that a process maps, so that a job can count each once. The thread that
 * writes the capture.
 *
 * There can be any number, so they are summed in buckets by their identity. An object is in the
 * same bucket in every process of a host. */
#pragma once

#include "collector/resident/page_map.h"

enum { OBJECT_BUCKETS = 64 };

struct object_pages {
    uint32_t sole, common;
};

struct objects {
    struct object_pages files[OBJECT_BUCKETS], segments[OBJECT_BUCKETS];
};

/* Before any claim. */
void objects_count(struct objects *objects, const struct regions *regions, struct page_map *pages);
/* In bytes. */
int64_t objects_difference(const struct objects *a, const struct objects *b);
