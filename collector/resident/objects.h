/* The files and segments that a process maps, so that a job can count each once. The thread that
 * writes the capture. */
#pragma once

#include "collector/resident/page_map.h"
#include "common/capture/format.h"

enum { LISTED_OBJECTS = 10 };

/* The largest, and then the other files together and the other segments together. */
struct objects {
    struct capture_account_object items[LISTED_OBJECTS + 2];
};

/* Before any claim. False if there is no memory. */
bool objects_list(struct objects *objects, const struct regions *regions, struct page_map *pages);
